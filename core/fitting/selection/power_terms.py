"""Choosing how many terms a power sum needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ... import limits
from ...models.power_sum import PowerSum
from ...shared_types import Progress, ignore_progress
from ...tables.samples import Samples
from ..driver import fit, watch_by
from ..settings import Settings

_MOST_ROWS = 3_000
_SPARE = 2
_CLOSE = 1e-8  # of the variance: what is left below this is most likely the table's rounding


def choose_terms(
    inputs: Sequence[str], samples: Samples, settings: Settings, progress: Progress = ignore_progress
) -> int:
    """The terms that the search uses when it has some to spare. It leaves out any that only follow noise."""
    if len(samples) > _MOST_ROWS:
        samples = samples.take(samples.deal(settings.seed)[:_MOST_ROWS])
    settings, terms = replace(settings, optimizer="auto", budget=0), 1 + _SPARE
    while True:
        watch = watch_by(progress, f"Trying power:{terms}", terms / (limits.POWER_TERMS + 1), 0.1)
        run = fit(PowerSum.of(inputs, terms), samples, settings, watch=watch)
        model = run.model
        assert isinstance(model, PowerSum)
        used = max(1, int(np.count_nonzero(model.terms[:, 0])))
        if (
            used < terms
            or (run.stop == "goal" and run.mse < _CLOSE * samples.targets.var())
            or terms == limits.POWER_TERMS
        ):
            return used
        terms = min(terms + _SPARE, limits.POWER_TERMS)
