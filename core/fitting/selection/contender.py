"""One design in a race: fitted fold by fold, down a path of penalties, each fit starting from the last."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ...models.activations import ACTIVATIONS
from ...models.designs import count_free_parameters
from ...models.model import Model
from ...models.network import Network
from ...shared_types import Array
from ...tables.samples import Samples
from ..driver import Run, fit
from ..initialization import TIMID, initialize_weights
from ..objective import Objective
from ..settings import LossName, Settings
from ..solvers.gauss_newton import descend_gauss_newton
from ..solvers.lbfgs import descend_lbfgs
from ..solvers.minimize import LARGEST_SYSTEM
from .cross_validation import Fold, Trial, Validator

USUAL_PENALTY = 0.3
FEW_INPUTS = 3
"""Up to so many input nodes a table is a picture, which polynomials and smooth networks draw best."""
_CLASS_PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
_NUMBER_PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6, 1e-9)
_PENALTY_PER_NOISE = 15.0  # where a path starts, for each share of guessing's loss that is unexplained
_CHEAP_SYSTEM = 100  # parameters or rows, up to which a Gauss-Newton step is worth its price
_NEWTON_STEPS, _LBFGS_STEPS = 20, 40  # for one penalty
_GAIN = 2e-3  # the share of the cost below which further steps aren't worth taking
_FOLD_BUDGET, _UNPENALIZED_BUDGET = 40, 300  # steps, for a model that has no path
_BOLDNESS, _JOLT = 0.5, 0.1
_GRAIN = 2.0**-12  # of a standard deviation
_TIE = 0.01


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
        self._has_path = penalty is None and _is_smooth_network(self._first)
        ladder = _CLASS_PENALTIES if validator.tested.classes else _NUMBER_PENALTIES
        usual = USUAL_PENALTY if isinstance(self._first, Network) else 0.0
        self._penalties = list(ladder if self._has_path else [usual if penalty is None else penalty])
        self._scores: list[Array] = []  # for each penalty, of the rows tested so far
        self._best, self.folds = 0, 0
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
        validator, is_polynomial = self._validator, _is_polynomial(self._first)
        if self._has_path and is_polynomial and _is_plain_regression(self._first):
            self._penalties = [0.0]
        elif self._has_path:
            highest = _PENALTY_PER_NOISE * noise * (2 if validator.tested.classes else 1)
            is_line = isinstance(self._first, Network) and len(self._first.graph.layers) == 2
            # A polynomial's coefficients are products of weights, which a penalty can trap at zero.
            highest *= 10 if is_line else 0.01 if is_polynomial else 1
            self._penalties = [p for p in self._penalties if p <= highest] or self._penalties[-1:]
        lowest, ties = np.inf, 0
        for parts in zip(*map(self._walk, validator.folds[:folds]), strict=True):
            self._scores.append(np.concatenate(parts))
            loss = float(validator.measure_losses(self._scores[-1]).mean())
            guessing = float(validator.measure_guessing_losses(len(self._scores[-1])).mean())
            # A high penalty can flatten a network, so a plateau may come before the slope.
            ties = 0 if loss < (1 - _TIE) * lowest else ties + (1 if loss < (1 + _TIE) * lowest else 2)
            lowest = min(lowest, loss)
            if ties > 1 or lowest < validator.settings.goal * guessing:
                break
        self.folds = folds
        return self._rank()

    def extend(self, *, is_settled: bool) -> None:
        """Take on the next fold. Unless the penalty `is_settled`, the next lower one stays in the running."""
        kept = self._scores[: self._best + (1 if is_settled else 2)]
        path = self._walk(self._validator.folds[self.folds])
        self._scores = [np.concatenate(pair) for pair in zip(kept, path, strict=False)]
        self.folds += 1
        self._rank()

    def _rank(self) -> "Contender":
        losses = [self._validator.measure_losses(scores) for scores in self._scores]
        self._best = int(np.argmin([each.mean() for each in losses]))
        self.losses = losses[self._best]
        return self

    def _walk(self, fold: Fold) -> Iterator[Array]:
        """The scores of the fold's held rows, at each penalty in turn."""
        validator, (training, held) = self._validator, fold
        model = self._first if fold is validator.folds[0] else self.build(training)
        if not self._has_path:
            budget = _FOLD_BUDGET if self._penalties[0] else _UNPENALIZED_BUDGET
            settings = replace(
                validator.settings, penalty=self._penalties[0], budget=budget, relative=self.is_relative
            )
            scores = fit_pulsing(model, training, settings, validator.pulse).model.scores(held.inputs)
            yield scores + (self._optimism**0.5 - 1) * np.nan_to_num(scores - held.targets[:, None])
            return
        if validator.settings.relative and not training.classes:
            training = training.weigh_relatively()
        is_newton = min(count_free_parameters(model), len(training) * model.output_count) <= _CHEAP_SYSTEM
        is_fine = is_newton and not training.classes
        loss: LossName = "cross-entropy" if training.classes else "mse"
        objective = Objective(model, training, loss, precision=np.float64 if is_fine else np.float32)
        if not _is_polynomial(model):
            # Other units change the last bits, and descent would blow that up into another choice.
            objective.features = np.round(objective.features / _GRAIN) * _GRAIN
            objective = objective.subset(np.arange(objective.rows))
        random = np.random.default_rng(validator.settings.seed)
        boldness = (
            TIMID if len(objective.start) > LARGEST_SYSTEM else 1.0 if _is_polynomial(model) else _BOLDNESS
        )
        vector = initialize_weights(objective, random, boldness)
        jolt = _JOLT * vector
        for penalty in self._penalties:
            vector = _relax(objective, vector, penalty, random, validator.pulse, is_newton=is_newton)
            yield objective.restore(vector).scores(held.inputs)
            # Nodes that the last penalty flattened have no slope, and would never come back by themselves.
            vector = vector + jolt


def fit_pulsing(model: Model, samples: Samples, settings: Settings, pulse: Callable[[], None]) -> Run:
    def watch(*_: object) -> bool:
        pulse()
        return False

    return fit(model, samples, settings, watch=watch)


def _relax(
    objective: Objective,
    start: Array,
    penalty: float,
    random: np.random.Generator,
    pulse: Callable[[], None],
    *,
    is_newton: bool,
) -> Array:
    descend = descend_gauss_newton if is_newton else descend_lbfgs
    steps, window = (_NEWTON_STEPS, 2) if is_newton else (_LBFGS_STEPS, 8)
    gain = _GAIN if penalty else _GAIN**2
    vector, costs = start, []
    for vector, cost in islice(descend(objective, start, penalty, random), steps):  # noqa: B007 (the last is wanted)
        pulse()
        costs.append(cost)
        if len(costs) > window and cost > (1 - gain) * costs[-1 - window]:
            break
    return vector


def _is_plain_regression(model: Model) -> bool:
    """Whether a polynomial has so few inputs that people would expect plain least squares."""
    return not model.classes and isinstance(model, Network) and len(model.graph.layers[0]) <= FEW_INPUTS


def _is_smooth_network(model: Model) -> bool:
    if not isinstance(model, Network) or model.locked.all():
        return False
    return all(node.activation != "step" for node in model.graph.nodes)


def _is_polynomial(model: Model) -> bool:
    if not isinstance(model, Network):
        return False
    return all(
        ACTIVATIONS[node.activation].degree for node in model.graph.nodes[: model.graph.layers[-1].start]
    )
