"""One design in a race: fitted fold by fold, at the penalties that are still in the running."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...models.designs import count_free_parameters
from ...models.model import Model
from ...models.network import Network
from ...shared_types import Array
from ...tables.samples import Samples
from ..driver import Run, fit
from ..settings import Settings
from .cross_validation import Fold, Trial, Validator
from .penalty_path import STAGNANT, Rung, can_walk, is_polynomial, list_penalties, walk_path

USUAL_PENALTY = 0.3
_BUDGET, _UNPENALIZED_BUDGET = 40, 300  # steps, for a model that has no path
_TIE = 0.01
_LEAST_PENALTY = 0.03  # for each share of guessing's loss that is left
_STRIKES = 4  # a path ends after so many: one for a stagnant rung, two for a tie, and all for a worse loss


class Contender:
    """`build` makes the model for some training rows, since its inputs may depend on them.

    With a `penalty` there is no path: each fold gets the driver's fit under it.
    Squared errors of numbers are multiplied by `optimism`.
    """

    def __init__(
        self,
        design: str,
        build: Callable[[Samples], Model],
        validator: Validator,
        penalty: float | None = None,
        optimism: float = 1.0,
    ) -> None:
        self.design, self.build, self._validator = design, build, validator
        self._optimism, self.is_relative = optimism, validator.settings.relative
        self._first = build(validator.folds[0].training)
        self._has_path = penalty is None and can_walk(self._first)
        usual = USUAL_PENALTY if isinstance(self._first, Network) else 0.0
        self._penalties = [usual if penalty is None else penalty]
        self._scores: list[Array] = []  # for each penalty, of the rows tested so far
        self._best, self.folds, self.training_mse = 0, 0, np.inf
        self.losses: Array = np.empty(0)

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def parameters(self) -> int:
        return count_free_parameters(self._first)

    @property
    def scores(self) -> Array:
        return self._scores[self._best]

    @property
    def trial(self) -> Trial:
        return self._validator.summarize(
            self.design, self.parameters, self._penalties[self._best], self.scores
        )

    def open(self, folds: int, noise: float = 1.0) -> "Contender":
        """On the first `folds`, lower the penalty for as long as that helps.

        `noise` is the share of guessing's loss that no design has explained. Less calls for less penalty.
        """
        validator = self._validator
        if self._has_path and isinstance(self._first, Network):
            self._penalties = list_penalties(self._first, noise)
        lowest, fitted, strikes = np.inf, np.inf, 0
        for rungs in zip(*map(self._walk, validator.folds[:folds]), strict=True):
            self._scores.append(np.concatenate([rung.scores for rung in rungs]))
            loss = float(validator.measure_losses(self._scores[-1]).mean())
            mse = self.training_mse = sum(rung.mse for rung in rungs) / folds
            if loss < (1 - _TIE) * lowest:
                fitted, strikes = mse, 0
            elif mse > STAGNANT * fitted and not is_polynomial(self._first):
                strikes += 1  # A high penalty can hold a network to a straight line, for several rungs.
            else:
                strikes += _STRIKES // 2 if loss < (1 + _TIE) * lowest else _STRIKES
            lowest = min(lowest, loss)
            guessing = float(validator.measure_guessing_losses(len(self._scores[-1])).mean())
            # With next to no penalty, noise can buy weights that spike between the rows.
            is_low = self._penalties[len(self._scores) - 1] * guessing < _LEAST_PENALTY * lowest
            if strikes >= _STRIKES or is_low or lowest < validator.settings.goal * guessing:
                break
        self.folds = folds
        return self._rank()

    def extend(self, *, is_settled: bool) -> None:
        """Take on the next fold. Unless the penalty `is_settled`, the next lower one stays in the running."""
        kept = self._scores[: self._best + (1 if is_settled else 2)]
        path = self._walk(self._validator.folds[self.folds])
        self._scores = [np.concatenate([old, rung.scores]) for old, rung in zip(kept, path, strict=False)]
        self.folds += 1
        self._rank()

    def _rank(self) -> "Contender":
        losses = [self._validator.measure_losses(scores) for scores in self._scores]
        self._best = int(np.argmin([each.mean() for each in losses]))
        self.losses = losses[self._best]
        return self

    def _walk(self, fold: Fold) -> Iterator[Rung]:
        validator, (training, held) = self._validator, fold
        model = self._first if fold is validator.folds[0] else self.build(training)
        if self._has_path:
            yield from walk_path(model, fold, self._penalties, validator.settings, validator.pulse)
            return
        (penalty,) = self._penalties
        budget = _BUDGET if penalty else _UNPENALIZED_BUDGET
        settings = replace(validator.settings, penalty=penalty, budget=budget, relative=self.is_relative)
        run = fit_pulsing(model, training, settings, validator.pulse)
        scores = run.model.scores(held.inputs)
        yield Rung(
            scores + (self._optimism**0.5 - 1) * np.nan_to_num(scores - held.targets[:, None]), run.mse
        )


def fit_pulsing(model: Model, samples: Samples, settings: Settings, pulse: Callable[[], None]) -> Run:
    def watch(*_: object) -> bool:
        pulse()
        return False

    return fit(model, samples, settings, watch=watch)
