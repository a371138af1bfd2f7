"""Making a row that was placed on purpose count, even against a penalty and a crowd of other rows."""

from dataclasses import replace

import numpy as np

from ..models.model import Model
from ..shared_types import Array
from ..tables.samples import Samples
from .driver import Run, Watcher, fit
from .duplicates import sort_rows
from .metrics import find_wrong, measure_errors
from .settings import Settings

_TRIES = 5
_CLOSE_ENOUGH = 0.02  # of the standard deviation of a numeric target: about a dot's width on the plot


def fit_weighted(
    model: Model,
    samples: Samples,
    forcing: Array,
    settings: Settings,
    *,
    fresh: bool = True,
    watch: Watcher | None = None,
    insist: bool = False,
    tries: int = _TRIES,
) -> Run:
    """Like `fit`. Under a penalty, or with `insist`, rows in the mask `forcing` gain weight until met."""
    if not (settings.penalty or insist) or not forcing.any():
        return fit(model, samples, settings, fresh=fresh, watch=watch)
    weights = samples.weights * np.where(forcing, max(5.0, len(samples) / 20), 1.0)
    runs: list[tuple[int, Run]] = []
    for _ in range(tries):
        run = fit(model, replace(samples, weights=weights), settings, fresh=fresh, watch=watch)
        if run.stop == "stopped":
            return run
        ignored = find_ignored(run.model, samples, forcing)
        if not ignored.any():
            return run
        runs.append((int(ignored.sum()), run))
        weights = np.where(ignored, 6 * weights, weights)
    return min(runs, key=lambda pair: pair[0])[1]


def find_ignored(model: Model, samples: Samples, forcing: Array) -> Array:
    """The `forcing` rows that are on the wrong side, or further from the curve than most other rows.

    Forcing rows that contradict each other are left out, since nothing could meet them.
    """
    if samples.classes:
        ignored = forcing & find_wrong(model, samples)
    else:
        errors = measure_errors(model, samples)
        usual = float(np.median(errors[~forcing])) if not forcing.all() else 0.0
        ignored = forcing & (errors > max(usual, _CLOSE_ENOUGH * float(samples.targets.std())))
    if ignored.any() and (groups := sort_rows(samples)[1].groups):
        placed = set(samples.rows[forcing].tolist())
        torn = [row for group in groups if len(placed.intersection(group)) > 1 for row in group]
        ignored &= ~np.isin(samples.rows, torn)
    return ignored
