"""Gradient descent, plain or with momentum, and Adam: take small steps down the gradient."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from ...errors import InputError
from ...models.graph import name_node
from ...models.model import Model
from ...models.network import Network
from ...models.power_sum import PowerSum
from ...shared_types import Array
from ..initialization import initialize_weights
from ..metrics import measure_errors, measure_mse
from ..objective import Objective
from ..problem import Iterate, Iterates, Problem
from ..settings import OptimizerName
from . import perceptron

POWER_SUM_RATE = 1e-6
_BLOWN_UP = 1e6
_STUCK = 1 - 1e-9
# A sound rate is back near its best cost within so many steps, and leaves few rows sure of a wrong class.
_RECOVERY_STEPS, _NEAR_BEST, _SURE, _MOST_SURE_AND_WRONG = 50, 1.05, 0.999, 0.1


def default_rate(optimizer: OptimizerName, model: Model) -> float:
    if optimizer != "descent":
        return 0.02 if optimizer == "adam" else perceptron.DEFAULT_RATE
    return POWER_SUM_RATE if isinstance(model, PowerSum) else 0.5 if model.classes else 0.03


def make_momentum(rate: float, momentum: float) -> Callable[[Array], Array]:
    """A function from a gradient to the update against it, which remembers the moves before."""
    velocity: Array | float = 0.0

    def update(gradient: Array) -> Array:
        nonlocal velocity
        velocity = change = momentum * velocity - rate * gradient
        return change

    return update


def make_adam(rate: float) -> Callable[[Array], Array]:
    """Adam moves each weight by its recent mean gradient, measured against that gradient's recent size."""
    steps = 0
    mean: Array | float = 0.0
    square: Array | float = 0.0

    def update(gradient: Array) -> Array:
        nonlocal steps, mean, square
        steps += 1
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient * gradient
        change: Array = -rate / (1 - 0.9**steps) * mean / (np.sqrt(square / (1 - 0.999**steps)) + 1e-8)
        return change

    return update


def shuffle_batches(objective: Objective, size: int, random: np.random.Generator) -> Iterator[Objective]:
    """One pass over the rows, in shuffled batches."""
    order = random.permutation(objective.rows)
    return (objective.subset(order[start : start + size]) for start in range(0, objective.rows, size))


def optimize(problem: Problem) -> Iterates:
    """Each step is one pass over the rows, against the mean loss plus the L1 and L2 penalties."""
    model, samples, settings = problem.model, problem.samples, problem.settings
    _require_gradients(problem)
    objective = Objective(
        model, samples, settings.loss, standardize=settings.standardize, pulse=problem.pulse
    )
    random = np.random.default_rng(settings.seed)
    vector = initialize_weights(objective, random, 0.5) if problem.fresh else objective.start
    usual = default_rate(settings.optimizer, model)
    rate = settings.rate or usual
    update = make_adam(rate) if settings.optimizer == "adam" else make_momentum(rate, settings.momentum)
    # The objective sums half the squared errors; the lessons' MSE has no half.
    factor = 2.0 if settings.loss == "mse" else 1.0
    l1, l2 = settings.l1 * objective.penalized, settings.l2 * objective.penalized
    first, best, best_number = None, np.inf, 0
    for number in count():
        cost = factor * objective.measure(vector) / objective.rows
        cost += float(l1.dot(np.abs(vector)) + l2.dot(vector * vector))
        restore = partial(objective.restore, vector)
        mse = measure_mse(restore(), samples) if settings.loss == "perceptron" else objective.mse
        if first is None and not np.isfinite(cost):
            raise InputError(
                "The model has no value for some rows at its starting weights. Use auto instead."
            )
        first = cost if first is None else first
        best, best_number = min((best, best_number), (cost, number))
        is_adrift = cost > _NEAR_BEST * best and number > best_number + _RECOVERY_STEPS
        is_thrown = rate > usual and (
            is_adrift or (settings.loss != "perceptron" and _is_saturated(objective))
        )
        phase = "overshooting" if is_thrown else "searching"
        yield Iterate(restore, mse, cost, "diverged" if cost > _BLOWN_UP * max(first, 1e-9) else phase)
        before, is_whole = vector, not 0 < settings.batch < objective.rows
        for batch in [objective] if is_whole else shuffle_batches(objective, settings.batch, random):
            if not is_whole:
                batch.measure(vector)
            gradient = factor * batch.gradient() / batch.rows + l1 * np.sign(vector) + 2 * l2 * vector
            vector = vector + update(gradient)
        if np.array_equal(vector, before):
            # A probability can't blow up. Thrown too far, it sticks at the flat, wrong end.
            if model.classes and cost != first and measure_errors(restore(), samples).max() > _STUCK:
                yield Iterate(restore, mse, cost, "diverged")
            break
    return None


def _is_saturated(objective: Objective) -> bool:
    """Whether many rows sit at the flat, wrong end of a probability, where they have no gradient."""
    if not objective.classes:
        return False
    return bool((np.abs(objective.errors).max(axis=0) > _SURE).mean() >= _MOST_SURE_AND_WRONG)


def _require_gradients(problem: Problem) -> None:
    model = problem.model
    if isinstance(model, PowerSum):
        has_free_exponent = (~model.locked[:-1]).reshape(model.terms.shape)[:, 1:].any(axis=0)
        if (problem.samples.inputs[:, has_free_exponent] < 0).any():
            raise InputError(
                "Descent moves an exponent smoothly, and a negative input has no fractional power. "
                "Lock those exponents, or use the auto optimizer, which tries whole numbers."
            )
    if not isinstance(model, Network):
        return
    # The perceptron error is taken on the output's sum, so a step there does no harm.
    end = model.graph.layers[-1].start if problem.settings.loss == "perceptron" else None
    steps = [name_node(i) for i, node in enumerate(model.graph.nodes[:end]) if node.activation == "step"]
    if steps:
        raise InputError(
            f"Descent can't train the step node {steps[0]}: a step is flat on both sides, so it has no slope "
            "to follow. Make it a sigmoid, which is a rounded step, or use the auto optimizer."
        )
