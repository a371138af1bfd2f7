"""Cross-validation: scoring a design on rows that it wasn't trained on, and finding its best penalty."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...models.activations import ACTIVATIONS
from ...models.designs import count_free_parameters
from ...models.model import Model
from ...models.network import Network
from ...shared_types import Array
from ...tables.samples import Samples
from ..driver import Run, fit
from ..duplicates import sort_rows
from ..metrics import measure_differences
from ..settings import Settings

_FOLD_BUDGET = 120
_FIVE_FOLDS_UP_TO, _THREE_FOLDS_UP_TO = 1_000, 6_000
_MOST_TESTED = 5_000
_TRAINING_ROWS_PER_INPUT = 400
_CLASS_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
_NUMBER_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-9, 0.0)
USUAL_PENALTY = 0.3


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


class Validation(NamedTuple):
    """`losses` holds each tested row's squared error: of its chances, or as a share of the target's variance.

    It tells close rivals apart better than a count of misses.
    """

    trial: Trial
    losses: Array

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


class Validator:
    """Scores models, always over the same folds. It calls `pulse` at every step of every fit.

    `tested` holds the rows that are predicted, and `studied` all that are used.
    """

    def __init__(self, samples: Samples, settings: Settings, pulse: Callable[[], None]) -> None:
        self.settings = Settings(seed=settings.seed, goal=settings.goal, relative=settings.relative)
        self._pulse = pulse
        dealt = _deal(samples, settings.seed)
        place = np.arange(len(dealt))
        if len(dealt) <= _THREE_FOLDS_UP_TO:
            count = min(len(dealt), 5 if len(dealt) <= _FIVE_FOLDS_UP_TO else 3)
            self.tested = self.studied = dealt
            self._folds = [(dealt.take(place % count != f), place % count == f) for f in range(count)]
            return
        # Rows are plenty, so one split will do. More inputs need more rows before a network shows its worth.
        self.tested = _thin(dealt.take(place % 3 == 0), _MOST_TESTED)
        most = _TRAINING_ROWS_PER_INPUT * max(10, dealt.inputs.shape[1])
        self.studied = _thin(dealt.take(place % 3 != 0), most)
        self._folds = [(self.studied, np.ones(len(self.tested), bool))]

    def fit(self, model: Model, samples: Samples, settings: Settings) -> Run:
        def watch(*_: object) -> bool:
            self._pulse()
            return False

        self._pulse()
        return fit(model, samples, settings, watch=watch)

    def score(self, design: str, model: Model, penalty: float) -> Validation:
        tested, settings = self.tested, self.settings
        settings = replace(settings, penalty=penalty, budget=_FOLD_BUDGET if penalty else 3 * _FOLD_BUDGET)
        squares, is_wrong = np.empty(len(tested)), np.zeros(len(tested), bool)
        for training, is_held in self._folds:
            fitted, held = self.fit(model, training, settings).model, tested.take(is_held)
            # A row outside the model's domain has no answer, and counts as a bad miss.
            gaps = np.nan_to_num(measure_differences(fitted, held), nan=10 * self._unit).clip(-1e150, 1e150)
            squares[is_held] = np.square(gaps).sum(axis=1)
            if tested.classes:
                is_wrong[is_held] = fitted.predict(held.inputs) != held.targets
        misses: tuple[int, ...] = ()
        if tested.classes:
            misses = tuple(np.bincount(tested.targets[is_wrong], minlength=tested.classes).tolist())
            error, losses = float(is_wrong.mean()), np.minimum(squares, 2.0)
        else:
            units = np.abs(tested.targets) if settings.relative else self._unit
            error, losses = math.sqrt(squares.mean()), np.minimum(np.sqrt(squares), 1e6 * units) / units
            losses = np.square(losses)
        return Validation(Trial(design, count_free_parameters(model), penalty, error, misses), losses)

    @property
    def _unit(self) -> float:
        return float(self.tested.targets.std()) or 1.0

    def tune(self, design: str, model: Model, noise: float = 1.0) -> Validation:
        """Walk the penalties in whichever direction helps. A power sum takes none.

        `noise` is the lowest loss that any design has had: the less noise, the less penalty is called for.
        """
        if not isinstance(model, Network):
            return self.score(design, model, 0.0)
        ladder = _CLASS_PENALTIES if self.tested.classes else _NUMBER_PENALTIES
        is_polynomial = all(ACTIVATIONS[node.activation].degree for node in model.graph.nodes[:-1])
        if is_polynomial and not self.tested.classes:
            unpenalized = self.score(design, model, 0.0)
            if unpenalized.loss < self.settings.goal:
                return unpenalized
        first = USUAL_PENALTY if self.tested.classes else min(USUAL_PENALTY, 10 * noise)
        # A polynomial's coefficients are products of weights, which a penalty can trap at zero.
        first /= 10 if is_polynomial else 1
        at = start = int(np.abs(np.log(np.divide(ladder[:-1], first + 1e-12))).argmin())
        best = self.score(design, model, ladder[at])
        for direction in (1, -1):
            # On a plateau the penalty may have flattened the network, so a tie is worth one more step.
            probe, ties = at, 0
            while 0 <= (probe := probe + direction) < len(ladder) and best.loss >= self.settings.goal:
                rival = self.score(design, model, ladder[probe])
                if rival.loss < 0.99 * best.loss:
                    at, best = probe, rival
                elif (
                    (ties := ties + 1) > 1 or direction < 0 or is_polynomial or rival.loss > 1.02 * best.loss
                ):
                    break
            if at != start:
                break
        return best


def _deal(samples: Samples, seed: int) -> Samples:
    """Shuffled within each class, so that every n-th row is a fair sample whatever the table's order."""
    shuffled = sort_rows(samples)[0].take(np.random.default_rng(seed).permutation(len(samples)))
    return shuffled.take(np.argsort(shuffled.targets, kind="stable")) if samples.classes else shuffled


def _thin(samples: Samples, most: int) -> Samples:
    return samples.take(np.linspace(0, len(samples) - 1, min(most, len(samples))).astype(int))
