"""L-BFGS: learn the cost's curvature from recent gradients, with no system of equations to solve."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from ...models.network import Network
from ...shared_types import Array
from ..objective import Objective

_MEMORY = 10
_GUESS_EVERY = 10


def descend_lbfgs(
    objective: Objective, vector: Array, penalty: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each better vector, with its penalized cost, until no step helps."""
    ridge = penalty * objective.penalized
    cost = objective.measure(vector) + 0.5 * float(ridge.dot(vector * vector))
    gradient = objective.gradient() + ridge * vector
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    for number in count():
        if number % _GUESS_EVERY == 0:
            precondition = _build_preconditioner(objective)
        yield vector, cost
        direction, alphas = -gradient, []
        for step, change, curvature in reversed(memory):
            alphas.append(step.dot(direction) / curvature)
            direction -= alphas[-1] * change
        direction = precondition(direction)
        if memory:
            _, change, curvature = memory[-1]
            direction *= curvature / change.dot(precondition(change))
        else:
            direction /= np.linalg.norm(direction) + 1e-300
        for step, change, curvature in memory:
            direction += (alphas.pop() - change.dot(direction) / curvature) * step
        for _ in range(20):
            trial = vector + direction
            trial_cost = objective.measure(trial) + 0.5 * float(ridge.dot(trial * trial))
            if trial_cost < cost + 1e-4 * gradient.dot(direction):
                break
            direction *= 0.3
        else:
            return
        trial_gradient = objective.gradient() + ridge * trial
        change = trial_gradient - gradient
        if (curvature := float(direction.dot(change))) > 0:
            memory.append((direction, change, curvature))
        vector, cost, gradient = trial, trial_cost, trial_gradient


def _build_preconditioner(objective: Objective) -> Callable[[Array], Array]:
    """What the memory starts from: it undoes the correlations within each layer, as in K-FAC.

    That saves most of the steps for a numeric target. For classes the curvature moves too fast to be of use.
    """
    model = objective.model
    if objective.classes or not isinstance(model, Network):
        return lambda gradient: gradient
    graph = model.graph
    inverses = [(_invert(deltas), _invert(sources)) for deltas, sources in objective.kronecker_factors()]
    places = np.arange(graph.plan[-1].weights.stop)[graph.slots][objective.free]

    def precondition(gradient: Array) -> Array:
        matrices = np.zeros(graph.plan[-1].weights.stop)
        matrices[places] = gradient
        for layer, (left, right) in zip(graph.plan, inverses, strict=True):
            matrices[layer.weights] = (
                left.dot(matrices[layer.weights].reshape(layer.shape)).dot(right).ravel()
            )
        return matrices[places]

    return precondition


def _invert(matrix: Array) -> Array:
    padding = 0.03 * float(matrix.trace()) / len(matrix)
    identity = np.eye(len(matrix))
    return np.linalg.inv(matrix + padding * identity) if 1e-30 < padding < np.inf else identity
