"""Settling: of all the boundaries that fit the rows, move to the one with the smallest weights.

The first weights that fit are an accident of the seed. A weight penalty pulls every seed toward the same
smooth boundary, and is then eased until each row is back on its side.
"""

import math
from collections.abc import Generator
from functools import partial
from itertools import islice

import numpy as np

from ..models.network import Network
from ..shared_types import Array
from .initialization import initialize_weights
from .objective import Objective
from .problem import Iterate
from .solvers.minimize import minimize

_PENALTIES = (1e-3, 1e-4, 1e-5)
_SAME_VALLEY = 0.01  # two starts that end within this share of each other have found the lowest


def sharpen(objective: Objective, vector: Array, goal: float, *, sure: float = 0.49) -> Array | None:
    """Scale the output's weights up until the MSE meets `goal`. The boundary doesn't move.

    This needs every row's error, as last measured, below `sure`, and no lock or moved threshold in the way.
    Otherwise: None.
    """
    worst = float(np.abs(objective.errors).max())
    if not worst < sure or objective.model.cutoff:
        return None
    model = objective.model
    assert isinstance(model, Network)
    into_output = model.graph.ends[1] >= model.graph.layers[-1].start
    if model.parameters[into_output & model.locked].any():
        return None
    wanted = min(0.9 * math.sqrt(max(goal, 1e-30)), 0.4)
    factor = math.log(1 / wanted - 1) / math.log(1 / worst - 1) if worst > wanted else 1.0
    sharp = np.where(into_output[objective.free], factor * vector, vector)
    objective.measure(sharp)
    return sharp


def settle(
    objective: Objective, vector: Array, random: np.random.Generator, allowance: int, *, may_restart: bool
) -> Generator[Iterate, None, Array]:
    """Settle `vector` in about `allowance` steps, and return where it ends up."""

    def relax(
        start: Array, penalty: float, most: int, *, is_fresh: bool = False
    ) -> Generator[Iterate, None, tuple[float, int, Array]]:
        path = islice(minimize(objective, start, penalty, random, window=3, gain=5e-4), max(3, most))
        for count, (reached, cost) in enumerate(path, start=1):
            restore, is_restart = partial(objective.restore, reached), count == 1 and is_fresh
            yield Iterate(restore, objective.mse, 1 + objective.mse, "settling", True, is_restart)
            end = (cost, count, reached)
        return end

    # The penalized cost has side valleys too. While steps remain, look for a lower one from fresh starts.
    ends = [(yield from relax(vector, _PENALTIES[0], allowance * 3 // 5))]
    may_restart = may_restart and len(vector) < 40
    while may_restart and (left := allowance * 3 // 5 - sum(end[1] for end in ends)) >= 20:
        ends.append(
            (yield from relax(initialize_weights(objective, random), _PENALTIES[0], left, is_fresh=True))
        )
        lowest, second = sorted(end[0] for end in ends)[:2]
        if second < lowest * (1 + _SAME_VALLEY):
            break
    vector = min(ends, key=lambda end: end[0])[2]
    for penalty in _PENALTIES[1:]:
        vector = (yield from relax(vector, penalty, allowance // 6))[2]
    return vector
