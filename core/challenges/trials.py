"""Trying a set of new rows: a fresh fit from a new seed each time, within a budget."""

from dataclasses import replace

import numpy as np

from ..fitting.budget import estimate_seconds
from ..fitting.sample_weights import fit_weighted
from ..fitting.settings import Settings
from ..models.model import Model
from ..shared_types import Array, Progress
from ..tables.samples import Samples
from .target import Miss, Target

_SECONDS = 6.0
_LONGEST = 1.3  # hard curves run over the budget, and the progress bar leaves room for that
_FEWEST_TRIALS = 4
_UNEVENNESS = 2.0  # the spread of the logarithms of the rows' random weights


class Trials:
    """Fits of `model` to `samples` plus rows at given places. `closest` holds the best places so far."""

    def __init__(
        self,
        model: Model,
        samples: Samples,
        forcing: Array,
        settings: Settings,
        target: Target,
        tolerance: float,
        progress: Progress,
    ) -> None:
        self.model, self.settings, self.target, self.tolerance = model, settings, target, tolerance
        self._samples, self._forcing, self._progress = samples, forcing, progress
        self._random = np.random.default_rng(settings.seed)
        self._spent, self._count = 0.0, 0
        self._least, self.closest = np.inf, np.empty((0, 2))

    @property
    def used(self) -> float:
        """The share of the budget that has gone."""
        return min(self._spent / _SECONDS, self._count / _FEWEST_TRIALS)

    def afford(self, share: float) -> int:
        """How many fits, at their cost so far, take this share of the budget."""
        return int(share * _SECONDS * self._count / self._spent)

    def fit(
        self, points: Array, labels: Array, settings: Settings, *, uneven: bool = False, doing: str = ""
    ) -> Model:
        old = self._samples
        weights = np.append(old.weights, np.ones(len(labels)))
        if uneven:
            weights *= np.exp(self._random.normal(0, _UNEVENNESS, len(weights)))
        share, steps = 0.1 + 0.85 * min(1.0, self.used / _LONGEST), [0]
        doing = doing or f"Trying {len(labels)} new {'row' if len(labels) == 1 else 'rows'}"

        def watch(frames: object, number: int, budget: int) -> bool:
            self._progress(share, doing)
            # One call can be several fits, each of which counts its steps from 0.
            if number < steps[-1]:
                steps.append(0)
            steps[-1] = number
            return False

        inputs, targets = np.vstack([old.inputs, points]), np.append(old.targets, labels)
        table = Samples(inputs, targets, 2, weights, np.arange(len(targets)))
        forcing = np.append(self._forcing, np.ones(len(labels), bool))
        run = fit_weighted(self.model, table, forcing, settings, watch=watch)
        # Measuring the result costs time too.
        looking = 2e-3 + 3e-6 * len(self.model.parameters)
        self._spent += looking + estimate_seconds(run.model, len(table), sum(steps))
        self._count += 1
        return run.model

    def run(self, places: Array, *, loose: bool = False, own_seed: bool = False) -> Miss:
        """A `loose` fit weighs the rows at random and isn't settled, so it shows how much room they leave.

        The teaching optimizers are too slow for hundreds of fits, so every trial uses auto.
        """
        seed = self.settings.seed if own_seed else int(self._random.integers(2**32))
        settings = replace(self.settings, optimizer="auto", seed=seed)
        if self.settings.optimizer != "auto":
            settings = Settings(seed=seed)
        if loose:
            settings = replace(settings, settle=False)
        fitted = self.fit(*self.target.make_rows(places), settings, uneven=loose)
        miss = self.target.measure(fitted, 0.8 * self.tolerance)
        # More rows have to earn their place.
        if not loose and (cost := miss.distance * (1 + 0.01 * len(places))) < self._least:
            self._least, self.closest = cost, places
        return miss
