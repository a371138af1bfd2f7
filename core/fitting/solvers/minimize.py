"""Going downhill from one start, by the method that suits the problem's size, until it stops paying."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ...shared_types import Array
from ..objective import Objective
from .gauss_newton import descend_gauss_newton
from .lbfgs import descend_lbfgs

LARGEST_SYSTEM = 450
"""Gauss-Newton solves a system with the size of the parameters or of the rows, whichever is less."""
_DEAR_SYSTEM, _CHEAP, _OPENING = 250, 8, 6


def is_held_back(parameters: int, penalty: float) -> bool:
    """Whether a network is large and under a real penalty.

    Its valleys are then all about as deep, and cheap steps from one timid start predict as well as any.
    """
    return parameters > LARGEST_SYSTEM and penalty >= 0.01


def minimize(
    objective: Objective,
    vector: Array,
    penalty: float,
    random: np.random.Generator,
    *,
    window: int,
    gain: float,
) -> Iterator[tuple[Array, float]]:
    """Yield vectors and their costs until `window` steps together gain less than the share `gain`."""
    system = min(len(vector), objective.targets.size)
    is_small = system <= LARGEST_SYSTEM and not is_held_back(len(vector), penalty)
    if is_small and system > _DEAR_SYSTEM and objective.classes and not penalty:
        # Cheap steps do the easy start just as well, and often all of it. Several count as one dear step.
        cheap = descend_lbfgs(objective, vector, penalty, random)
        for state in islice(cheap, _CHEAP, _CHEAP * _OPENING + 1, _CHEAP):
            vector = state[0]
            yield state
    window *= 1 if is_small else 4
    costs: list[float] = []
    for state in (descend_gauss_newton if is_small else descend_lbfgs)(objective, vector, penalty, random):
        yield state
        costs.append(state[1])
        if len(costs) > window and not costs[-1] < (1.0 - gain) * costs[-1 - window]:
            return
