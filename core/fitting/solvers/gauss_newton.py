"""Damped Gauss-Newton (Levenberg-Marquardt): jump to the bottom of a quadratic fitted to the cost."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from scipy.linalg.blas import dsyrk, ssyrk
from scipy.linalg.lapack import dposv, sposv

from ...shared_types import Array

_MOMENTUM = 0.9


class Linearizable(Protocol):
    """What Gauss-Newton needs of a cost. `Objective` describes each part."""

    penalized: Array

    def measure(self, vector: Array) -> float: ...

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]: ...


def descend_gauss_newton(
    objective: Linearizable, vector: Array, penalty: float, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each better vector, with its penalized cost, until no step helps.

    Damping usually pulls a step toward zero. Here it pulls toward the step before, so that the run keeps its
    speed along a curved valley. On spirals that takes a quarter of the steps.
    """
    ridge = penalty * objective.penalized
    cost = objective.measure(vector) + 0.5 * float(ridge.dot(vector * vector))
    yield vector, cost
    damping = 0.02 * cost + 1e-12
    most = max(256, 2 * len(vector))
    previous = np.zeros(len(vector))
    while True:
        gradient, jacobian = objective.linearize(most, random)
        if penalty:
            gradient = gradient + ridge * vector
        is_tall = len(vector) > max(48, 1.3 * jacobian.shape[1])
        curvature = None if is_tall else _square(jacobian.T, 1)
        rhs = gradient + (_MOMENTUM * damping) * previous
        for attempt in range(10):
            diagonal = ridge + damping if penalty else damping
            if curvature is None:
                step = _solve_by_rows(jacobian, diagonal, rhs)
            else:
                step = _solve(curvature.copy(), diagonal, rhs)
            if step is not None:
                trial = vector - step
                trial_cost = objective.measure(trial)
                if penalty:
                    trial_cost += 0.5 * float(ridge.dot(trial * trial))
                if trial_cost < cost:
                    break
            damping, rhs = damping * 3 * (1 + attempt), gradient
        else:
            return
        # Trust the quadratic more when it predicted the gain well, and less when it didn't.
        predicted = float(step.dot(gradient)) - 0.5 * float(step.dot(rhs) - damping * step.dot(step))
        gain = 1.2 * (cost - trial_cost) / predicted if predicted > 0 else 0.0
        damping = max(damping * max(0.15, 1.0 - (2.0 * min(gain, 1.0) - 1.0) ** 3), 1e-200)
        vector, cost, previous = trial, trial_cost, step
        yield vector, cost


def _square(matrix: Array, transposed: int) -> Array:
    """M·Mᵀ, or Mᵀ·M if `transposed`. It is symmetric, so only the half that `_solve` reads is filled in."""
    square: Array = (dsyrk if matrix.itemsize == 8 else ssyrk)(1.0, matrix, 0.0, None, transposed, 1).T
    return square


def _solve(matrix: Array, diagonal: Array | float, right: Array) -> Array | None:
    """Solve (matrix + diagonal)·step = right, overwriting `matrix`. None if rounding has spoiled it."""
    matrix.ravel()[:: len(matrix) + 1] += diagonal
    _, step, failure = (dposv if matrix.itemsize == 8 else sposv)(matrix.T, right, 1, 1)
    return None if failure else step


def _solve_by_rows(jacobian: Array, diagonal: Array | float, right: Array) -> Array | None:
    """With fewer columns than parameters, Woodbury's identity gives the same step from a smaller system."""
    root = np.asarray(diagonal**-0.5, jacobian.dtype)
    scaled, rhs = jacobian * root[..., None], (right * root).astype(jacobian.dtype)
    inner = _solve(_square(scaled.T, 0), 1.0, rhs.dot(scaled))
    return None if inner is None else (rhs - scaled.dot(inner)) * root
