"""L-BFGS: learn the cost's curvature from recent slopes, with no system of equations to solve."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from ..models.network import Network
from ..shared_types import Array
from .objective import Objective

_MEMORY = 10
_GUESS_EVERY = 10


def descend_lbfgs(
    objective: Objective, vector: Array, penalty: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each better vector, with its penalized cost, until no step helps."""
    ridge = penalty * objective.penalized
    cost = objective.measure(vector) + 0.5 * float(ridge.dot(vector * vector))
    slope = objective.gradient() + ridge * vector
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    for number in count():
        if number % _GUESS_EVERY == 0:
            flatten = _guess_inverse_curvature(objective)
        yield vector, cost
        direction, shares = -slope, []
        for move, turn, bend in reversed(memory):
            shares.append(move.dot(direction) / bend)
            direction -= shares[-1] * turn
        direction = flatten(direction)
        if memory:
            _, turn, bend = memory[-1]
            direction *= bend / turn.dot(flatten(turn))
        else:
            direction /= np.linalg.norm(direction) + 1e-300
        for move, turn, bend in memory:
            direction += (shares.pop() - turn.dot(direction) / bend) * move
        for _ in range(20):
            trial = vector + direction
            trial_cost = objective.measure(trial) + 0.5 * float(ridge.dot(trial * trial))
            if trial_cost < cost + 1e-4 * slope.dot(direction):
                break
            direction *= 0.3
        else:
            return
        trial_slope = objective.gradient() + ridge * trial
        turn = trial_slope - slope
        if (bend := float(direction.dot(turn))) > 0:
            memory.append((direction, turn, bend))
        vector, cost, slope = trial, trial_cost, trial_slope


def _guess_inverse_curvature(objective: Objective) -> Callable[[Array], Array]:
    """What the memory starts from: it undoes the correlations within each layer, as in K-FAC.

    That saves most of the steps for a numeric target. For classes the curvature moves too fast to be of use.
    """
    model = objective.model
    if objective.classes or not isinstance(model, Network):
        return lambda slope: slope
    wiring = model.wiring
    inverses = [(_invert(blames), _invert(sources)) for blames, sources in objective.factor_curvature()]
    places = np.arange(wiring.plan[-1].weights.stop)[wiring.slots][objective.free]

    def flatten(slope: Array) -> Array:
        sheet = np.zeros(wiring.plan[-1].weights.stop)
        sheet[places] = slope
        for layer, (left, right) in zip(wiring.plan, inverses, strict=True):
            sheet[layer.weights] = left.dot(sheet[layer.weights].reshape(layer.shape)).dot(right).ravel()
        return sheet[places]

    return flatten


def _invert(matrix: Array) -> Array:
    padding = 0.03 * float(matrix.trace()) / len(matrix)
    identity = np.eye(len(matrix))
    return np.linalg.inv(matrix + padding * identity) if 1e-30 < padding < np.inf else identity
