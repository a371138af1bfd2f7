"""L-BFGS: learn the cost's curvature from recent slopes, for models too large to solve for it."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ..shared_types import Array
from .objective import Objective


def descend_lbfgs(
    objective: Objective, vector: Array, penalty: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each better vector, with its penalized cost, until no step helps."""
    ridge = penalty * objective.penalized
    cost = objective.measure(vector) + 0.5 * float(ridge.dot(vector * vector))
    slope = objective.gradient() + ridge * vector
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=12)
    length = 1.0 / (float(np.linalg.norm(slope)) + 1e-300)
    while True:
        yield vector, cost
        direction, shares = -slope, []
        for move, turn, inverse in reversed(memory):
            shares.append(inverse * move.dot(direction))
            direction -= shares[-1] * turn
        direction *= length
        for move, turn, inverse in memory:
            direction += (shares.pop() - inverse * turn.dot(direction)) * move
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
            memory.append((direction, turn, 1.0 / bend))
            length = bend / float(turn.dot(turn))
        vector, cost, slope = trial, trial_cost, trial_slope
