"""Cross-validation: the folds, and what a model's answers on rows that it hasn't seen are worth."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...models.activations import sigmoid, softmax
from ...shared_types import Array
from ...tables.samples import Samples
from ..losses import encode_targets
from ..settings import Settings

_FOLDS = 5
_FEW_ROWS, _FOLDS_FOR_FEW = 60, 10  # with few numbers, each one that is left out of a fit is missed
_ENOUGH_TESTED, _ENOUGH_OF_A_CLASS = 2_000, 100  # further folds would hardly sharpen the figures
_MOST_TESTED = 4_000  # in one fold
_MOST_TRAINING = 10_000
_NO_ANSWER = 10.0  # a row outside the model's domain counts as off by this many standard deviations


@dataclass(frozen=True)
class Trial:
    """A design at its best penalty. `error` is the cross-validated share of rows wrong, or RMS error.

    `misses` counts the wrong rows of each class.
    """

    design: str
    parameters: int
    penalty: float
    error: float
    misses: tuple[int, ...]


class Fold(NamedTuple):
    """`held` is this fold's part of the tested rows."""

    training: Samples
    held: Samples


class Validator:
    """The folds on which every model of one search is scored. It calls `pulse` as work goes on.

    `tested` holds the held rows of all folds, in turn. On a large table those are a sample, as is `studied`.
    Methods take the `scores` of the first so many tested rows.
    """

    def __init__(
        self, samples: Samples, settings: Settings, pulse: Callable[[], None], *, by_target: bool = False
    ) -> None:
        self.settings = Settings(seed=settings.seed, goal=settings.goal, relative=settings.relative)
        self.pulse = pulse
        order, groups = samples.deal_groups(settings.seed, by_target=by_target)
        if not groups[-1]:  # All rows are alike, so they can only be tested on each other.
            groups = np.arange(len(groups))
        is_few = not samples.classes and groups[-1] < _FEW_ROWS
        count = min(int(groups[-1]) + 1, _FOLDS_FOR_FEW if is_few else _FOLDS)
        self.studied = samples.take(_thin(order, _MOST_TRAINING))
        self.folds: list[Fold] = []
        picked = np.arange(0)
        for number in range(count):
            held = _thin(np.flatnonzero(groups % count == number), _MOST_TESTED)
            training = _thin(order[groups % count != number], _MOST_TRAINING)
            self.folds.append(Fold(samples.take(training), samples.take(order[held])))
            picked = np.append(picked, held)
            self.tested = samples.take(order[picked])
            rarest = np.bincount(self.tested.targets).min() if samples.classes else math.inf
            if len(picked) >= _ENOUGH_TESTED and rarest >= _ENOUGH_OF_A_CLASS:
                break
        self._groups = np.unique(groups[picked], return_inverse=True)[1]
        self._wanted = encode_targets(self.tested.targets, samples.classes).T
        self._spread = float(samples.targets.std()) or 1.0
        self._units = np.abs(self.tested.targets) if settings.relative else np.full(len(picked), self._spread)
        # Plain guessing answers each fold with the mean of the others.
        means = [encode_targets(fold.training.targets, samples.classes).mean(axis=1) for fold in self.folds]
        self._guesses = np.repeat(means, [len(fold.held) for fold in self.folds], axis=0)

    def measure_losses(self, scores: Array, *, is_calibrated: bool = False) -> Array:
        """Each row's squared error: in standard deviations of the target, or of its probabilities.

        That tells close rivals apart better than a count of misses. Calibrated probabilities are drawn toward
        guessing as far as helps, since a model that is often right and too sure does worse than guessing.
        """
        rows, classes = len(scores), self.tested.classes
        wanted, guesses = self._wanted[:rows], self._guesses[:rows]
        if not classes:
            gaps = np.nan_to_num((scores - wanted)[:, 0] / self._units[:rows], nan=_NO_ANSWER)
            squares: Array = np.square(gaps.clip(-1e6, 1e6))
            return squares
        claims = np.nan_to_num((softmax(scores.T).T if classes > 2 else sigmoid(scores)) - guesses)
        if is_calibrated:
            claims *= np.clip(np.vdot(claims, wanted - guesses) / (np.vdot(claims, claims) or 1.0), 0.0, 1.0)
        losses: Array = np.square(guesses + claims - wanted).sum(axis=1)
        return losses

    def measure_guessing_losses(self, rows: int) -> Array:
        guesses = self._guesses[:rows]
        if not self.tested.classes:
            return self.measure_losses(guesses)
        losses: Array = np.square(guesses - self._wanted[:rows]).sum(axis=1)
        return losses

    def measure_guessing_error(self) -> float:
        """That of always answering the commonest class, or the mean."""
        if self.tested.classes:
            return 1.0 - float(np.bincount(self.tested.targets).max()) / len(self.tested)
        return math.sqrt(np.square(self._guesses - self._wanted).mean())

    def measure_gap(self, losses: Array, rival: Array) -> tuple[float, float]:
        """By how much the mean of `losses` is higher, and the standard error of that. Copies count once."""
        gaps = losses - rival
        sums = np.bincount(self._groups[: len(gaps)], gaps - gaps.mean())
        return float(gaps.mean()), math.sqrt(sums.dot(sums)) / len(gaps)

    def predict_classes(self, scores: Array) -> Array:
        predicted: Array = scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)
        return predicted

    def summarize(self, design: str, parameters: int, penalty: float, scores: Array) -> Trial:
        targets, classes = self.tested.targets, self.tested.classes
        if classes:
            is_wrong = (self.predict_classes(scores) != targets) | np.isnan(scores).any(axis=1)
            misses = np.bincount(targets[is_wrong], minlength=classes)
            return Trial(design, parameters, penalty, float(is_wrong.mean()), tuple(misses.tolist()))
        gaps = np.nan_to_num(scores[:, 0] - targets, nan=_NO_ANSWER * self._spread).clip(-1e150, 1e150)
        return Trial(design, parameters, penalty, math.sqrt(np.square(gaps).mean()), ())


def _thin(indices: Array, most: int) -> Array:
    thinned: Array = indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(int)]
    return thinned
