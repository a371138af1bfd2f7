"""Damped Gauss-Newton (Levenberg-Marquardt): jump to the bottom of a bowl fitted to the cost."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.lapack import dposv

from ..shared_types import Array
from .objective import Objective


def descend_gauss_newton(
    objective: Objective, vector: Array, penalty: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each better vector, with its penalized cost, until no step helps."""
    ridge = penalty * objective.penalized
    cost = objective.measure(vector) + 0.5 * float(ridge.dot(vector * vector))
    yield vector, cost
    damping = 0.03 * cost + 1e-12
    most = max(256, 3 * len(vector))
    while True:
        gradient, jacobian = objective.linearize(most, random)
        if penalty:
            gradient = gradient + ridge * vector
        solve = _prepare(jacobian, gradient)
        for attempt in range(10):
            step = solve(ridge + damping)
            if step is not None:
                trial = vector - step
                trial_cost = objective.measure(trial)
                if penalty:
                    trial_cost += 0.5 * float(ridge.dot(trial * trial))
                if trial_cost < cost:
                    break
            damping *= 3 * (1 + attempt)
        else:
            return
        # Trust the bowl more when it foretold the gain well, and less when it didn't.
        foretold = 0.5 * float(step.dot(gradient + damping * step))
        gain = (cost - trial_cost) / foretold if foretold > 0 else 0.0
        damping *= max(0.15, 1.0 - (2.0 * min(gain, 1.0) - 1.0) ** 3)
        vector, cost = trial, trial_cost
        yield vector, cost


def _prepare(jacobian: Array, gradient: Array) -> Callable[[Array], Array | None]:
    """A solver of (J·Jᵀ + diagonal)·step = gradient. It gives None if rounding has spoiled the system."""
    size, columns = jacobian.shape
    if size <= max(48, 1.3 * columns):
        curvature = jacobian.dot(jacobian.T)
        return lambda diagonal: _solve(curvature.astype(float), diagonal, gradient)

    def solve_by_rows(diagonal: Array) -> Array | None:
        """With fewer rows than parameters, Woodbury's identity gives the same step from a smaller system."""
        root = diagonal**-0.5
        scaled, pull = jacobian * root[:, None].astype(jacobian.dtype), gradient * root
        inner = _solve(
            scaled.T.dot(scaled).astype(float, copy=False), 1.0, pull.astype(scaled.dtype).dot(scaled)
        )
        return None if inner is None else (pull - scaled.dot(inner.astype(scaled.dtype))) * root

    return solve_by_rows


def _solve(matrix: Array, diagonal: Array | float, right: Array) -> Array | None:
    matrix.reshape(-1)[:: len(matrix) + 1] += diagonal
    _, solution, failure = dposv(matrix.T, right, 1, 1)
    return None if failure else solution
