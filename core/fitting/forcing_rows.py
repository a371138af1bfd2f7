"""Making a row that was placed on purpose count, even against a penalty and a crowd of other rows."""

from dataclasses import replace

import numpy as np

from ..models.model import Model
from ..shared_types import Array
from ..tables.samples import Samples
from .driver import Run, Watcher, fit
from .metrics import find_wrong
from .settings import Settings

_TRIES = 5


def fit_forcing(
    model: Model,
    samples: Samples,
    forcing: Array,
    settings: Settings,
    *,
    fresh: bool = True,
    watch: Watcher | None = None,
) -> Run:
    """Like `fit`. Under a penalty, the rows in the mask `forcing` gain weight until they are on their side."""
    if not settings.penalty or not forcing.any():
        return fit(model, samples, settings, fresh=fresh, watch=watch)
    weights = np.where(forcing, max(5.0, len(samples) / 20), 1.0)
    runs: list[tuple[int, Run]] = []
    for _ in range(_TRIES):
        run = fit(model, replace(samples, weights=weights), settings, fresh=fresh, watch=watch)
        ignored = forcing & find_wrong(run.model, samples) if samples.classes else np.zeros_like(forcing)
        runs.append((int(ignored.sum()), run))
        if not ignored.any() or run.stop == "stopped":
            return run
        weights = np.where(ignored, 6 * weights, weights)
    return min(runs, key=lambda pair: pair[0])[1]
