"""Gauss-Newton on constants of any sizes, by measuring each in units of its own effect."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ....shared_types import Array
from ..gauss_newton import Linearizable, descend_gauss_newton

_STEPS_IN_ONE_UNIT = 25  # a constant's effect changes as it moves, so the units are taken anew
_REACH = 0.1  # a first step is up to four units long, and shouldn't carry a constant past 0 or a pole
_WINDOW = 3


class _Rescaled:
    """`objective` around `origin`, in units that make the cost and each constant's curvature about 1.

    A constant with little effect would then leap out of sight, so its unit is no more than its `reach`.
    """

    def __init__(
        self, objective: Linearizable, origin: Array, cost: float, reach: Array, random: np.random.Generator
    ) -> None:
        self._objective, self._origin, self._cost = objective, origin, cost
        jacobian = objective.linearize(max(256, 2 * len(origin)), random)[1]
        self._units = np.fmin(np.sqrt(cost / np.square(jacobian).sum(axis=1)), reach)
        self.penalized = np.zeros(len(origin))

    def restore(self, vector: Array) -> Array:
        restored: Array = self._origin + self._units * vector
        return restored

    def measure(self, vector: Array) -> float:
        return self._objective.measure(self.restore(vector)) / self._cost

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        gradient, jacobian = self._objective.linearize(most, random)
        return gradient * self._units / self._cost, jacobian * (self._units / self._cost**0.5)[:, None]


def descend(
    objective: Linearizable, vector: Array, sizes: Array, gain: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and each better vector with its cost, until a few steps gain less than that share.

    At each yield, `objective` was last measured at that vector. `sizes` are the constants' likely sizes.
    """
    costs = [objective.measure(vector)]
    yield vector, costs[0]
    while len(vector) and 0 < costs[-1] < math.inf:
        unit, before = costs[-1], len(costs)
        rescaled = _Rescaled(objective, vector, unit, _REACH * np.maximum(np.abs(vector), sizes), random)
        path = descend_gauss_newton(rescaled, np.zeros(len(vector)), 0.0, random)
        for step, cost in islice(path, 1, _STEPS_IN_ONE_UNIT + 1):
            vector = rescaled.restore(step)
            costs.append(cost * unit)
            yield vector, costs[-1]
            if len(costs) > _WINDOW and costs[-1] > (1 - gain) * costs[-1 - _WINDOW]:
                return
        if len(costs) - before < _STEPS_IN_ONE_UNIT:
            return
