"""Choosing how many terms a power sum needs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ... import limits
from ...models.power_sum import PowerSum
from ...shared_types import Progress, ignore_progress
from ...tables.samples import Samples
from ..driver import fit, watch_by
from ..settings import Settings
from ..solvers.power.rows import EXACT

_MOST_ROWS = 3_000
_PATIENCE = 2


def choose_terms(
    inputs: Sequence[str], samples: Samples, settings: Settings, progress: Progress = ignore_progress
) -> int:
    """The fewest terms that fit exactly, or else the number past which more terms only follow noise."""
    if len(samples) > _MOST_ROWS:
        samples = samples.take(samples.deal(settings.seed)[:_MOST_ROWS])
    settings = replace(settings, optimizer="auto", budget=0)
    chosen, lowest, margin = 1, math.inf, 2.0
    for terms in range(1, limits.POWER_TERMS + 1):
        if terms > chosen + _PATIENCE:
            break

        doing, start = f"Trying power:{terms}", (terms - 1) / limits.POWER_TERMS
        progress(start, doing)
        watch = watch_by(progress, doing, start, 1 / limits.POWER_TERMS)
        run = fit(PowerSum.of(inputs, terms), samples, settings, watch=watch)
        assert isinstance(run.model, PowerSum)
        cost = _measure_cost(run.model, samples, relative=settings.relative)
        criterion = _judge(run.model, cost, len(samples))
        if criterion < lowest - margin:
            chosen, lowest = terms, criterion
            if cost <= EXACT:
                break
            # What is left below the goal is often the table's rounding: a term must halve it to count.
            margin = len(samples) * math.log(4) if run.stop == "goal" else 2.0
    return chosen


def _measure_cost(model: PowerSum, samples: Samples, *, relative: bool) -> float:
    """The weighted squared error, as a share of what a model that always answers 0 would have."""
    units = np.abs(samples.targets) if relative else np.abs(samples.targets).max() or 1.0
    errors = (model.predict(samples.inputs) - samples.targets) / units
    return float(
        samples.weights.dot(errors**2) / (samples.weights.dot((samples.targets / units) ** 2) or 1.0)
    )


def _judge(model: PowerSum, cost: float, rows: int) -> float:
    """The Bayesian information criterion, made stricter as the fitted numbers near the count of rows."""
    used = model.terms[model.terms[:, 0] != 0]
    exponents = used[:, 1:]
    # A round exponent is one of only a few choices, so it counts as half a number.
    numbers = len(used) + (np.count_nonzero(exponents) + np.count_nonzero(2 * exponents % 1)) / 2
    # A steep power can serve a single row, so it counts as more.
    numbers += np.log2(np.maximum(np.abs(exponents) / 4, 1.0)).sum()
    if numbers >= rows:
        return math.inf
    strictness = rows / max(rows - numbers - 1, 0.5)
    return float(rows * math.log(max(cost, EXACT)) + numbers * strictness * (math.log(rows) + 2))
