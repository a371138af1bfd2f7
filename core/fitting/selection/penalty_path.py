"""Fitting a network to one fold down a path of penalties, each fit starting from the last."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...models.activations import ACTIVATIONS
from ...models.designs import count_free_parameters
from ...models.model import Model
from ...models.network import Network
from ...shared_types import Array
from ...tables.samples import Samples
from ..initialization import TIMID, initialize_weights
from ..objective import Objective
from ..settings import LossName, Settings
from ..solvers.gauss_newton import descend_gauss_newton
from ..solvers.lbfgs import descend_lbfgs
from ..solvers.minimize import LARGEST_SYSTEM
from .cross_validation import Fold

FEW_INPUTS = 3
"""Up to so many input nodes a table is a picture, which polynomials and smooth networks draw best."""
STAGNANT = 0.85
"""A training error that keeps this share of itself under a lower penalty has found nothing new."""

_CLASS_PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
_NUMBER_PENALTIES = (*_CLASS_PENALTIES, 1e-6, 1e-9)
# Where a path starts when nothing is explained: a little above the best penalty on any table tried.
_HIGHEST_FOR_CLASSES, _HIGHEST_FOR_NUMBERS = 30.0, 15.0
_CHEAP_SYSTEM = 110  # parameters or rows, up to which a Gauss-Newton step is worth its price
_NEWTON_STEPS, _LBFGS_STEPS = 20, 40  # for one penalty
_GAIN = 2e-3  # the share of the cost below which further steps aren't worth taking
_OVERTIME, _OVERTIME_GAIN = 5, 0.015  # a descent may take so many times its steps, while it gains this much
_BOLDNESS, _JOLT = 0.5, 0.1
_GRAIN = 2.0**-12  # of a standard deviation


class Rung(NamedTuple):
    """At one penalty: the scores of a fold's held rows, and the error on its training rows."""

    scores: Array
    mse: float


def can_walk(model: Model) -> bool:
    if not isinstance(model, Network) or model.locked.all():
        return False
    return all(node.activation != "step" for node in model.graph.nodes)


def is_polynomial(model: Model) -> bool:
    if not isinstance(model, Network):
        return False
    inner = model.graph.nodes[: model.graph.layers[-1].start]
    return all(ACTIVATIONS[node.activation].degree for node in inner)


def list_penalties(model: Network, noise: float) -> list[float]:
    """From the highest down. `noise` is the share of guessing's loss that no design has explained."""
    if is_polynomial(model) and not model.classes and len(model.graph.layers[0]) <= FEW_INPUTS:
        return [0.0]  # Of a polynomial in a few numbers, people expect plain least squares.
    highest = noise * (_HIGHEST_FOR_CLASSES if model.classes else _HIGHEST_FOR_NUMBERS)
    if is_polynomial(model):
        # A line bears any penalty. A curve's coefficients are products of weights, which one can trap at 0.
        highest *= 10 if len(model.graph.layers) == 2 else 0.01
    ladder = _CLASS_PENALTIES if model.classes else _NUMBER_PENALTIES
    return [penalty for penalty in ladder if penalty <= highest] or [ladder[-1]]


def walk_path(
    model: Model, fold: Fold, penalties: Sequence[float], settings: Settings, pulse: Callable[[], None]
) -> Iterator[Rung]:
    rows = len(fold.training) * model.output_count
    is_newton = min(count_free_parameters(model), rows) <= _CHEAP_SYSTEM
    objective = _build_objective(model, fold.training, settings, is_fine=is_newton and not model.classes)
    random, is_picture = np.random.default_rng(settings.seed), len(model.inputs) <= FEW_INPUTS
    boldness = 1.0 if is_picture or is_polynomial(model) else _BOLDNESS
    vector = start = initialize_weights(
        objective, random, TIMID if len(objective.start) > LARGEST_SYSTEM else boldness
    )
    guessing = float(objective.targets.var(axis=1).mean()) * objective.standardizer.target_spread**2
    mse, evaluator = np.inf, model.evaluator(model.features(fold.held.inputs))
    for penalty in penalties:
        vector = _descend(objective, vector, penalty, random, pulse, is_newton=is_newton)
        yield Rung(evaluator.forward(objective.restore(vector).parameters).T.copy(), objective.mse)
        # Nodes that a penalty has flattened have no slope, and would never come back by themselves.
        is_flat, mse = is_picture and objective.mse > max(STAGNANT * mse, guessing / 2), objective.mse
        vector = start if is_flat else vector + _JOLT * start


def _build_objective(model: Model, samples: Samples, settings: Settings, *, is_fine: bool) -> Objective:
    samples = samples.weigh_relatively() if settings.relative and not samples.classes else samples
    loss: LossName = "cross-entropy" if samples.classes else "mse"
    objective = Objective(model, samples, loss, precision=np.float64 if is_fine else np.float32)
    if is_polynomial(model):
        return objective
    # Other units change the last bits, and descent would blow that up into another choice.
    objective.features = np.round(objective.features / _GRAIN) * _GRAIN
    return objective.subset(np.arange(objective.rows))


def _descend(
    objective: Objective,
    start: Array,
    penalty: float,
    random: np.random.Generator,
    pulse: Callable[[], None],
    *,
    is_newton: bool,
) -> Array:
    steps, window = (_NEWTON_STEPS, 2) if is_newton else (_LBFGS_STEPS, 8)
    states = (descend_gauss_newton if is_newton else descend_lbfgs)(objective, start, penalty, random)
    costs: list[float] = []
    for state in islice(states, _OVERTIME * steps):
        pulse()
        costs.append(state[1])
        gain = _GAIN**2 if not penalty else _GAIN if len(costs) < steps else _OVERTIME_GAIN
        if len(costs) > window and costs[-1] > (1 - gain) * costs[-1 - window]:
            break
    return state[0]
