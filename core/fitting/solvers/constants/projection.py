"""Variable projection: constants that enter linearly are solved for outright, and only the rest searched."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dgesdd

from ....expressions.derivatives import is_linear
from ....models.formula import FormulaModel
from ....shared_types import Array

_RANK = 1e-14  # singular values below this share of the largest are rounding
_RIDGE = 1e-12


def find_linear(model: FormulaModel) -> list[int]:
    """A large set of free constants in which the formula is linear, all at once."""

    def gather(order: Sequence[int]) -> list[int]:
        chosen: list[int] = []
        for index in order:
            if is_linear(model.formulas[0], {model.constants[i] for i in (*chosen, index)}):
                chosen.append(index)
        return sorted(chosen)

    free = np.flatnonzero(~model.locked).tolist()
    if is_linear(model.formulas[0], {model.constants[index] for index in free}):
        return list(free)
    return max(gather(free), gather(free[::-1]), key=len)


class Projection:
    """Half the weighted squared error of a formula with one score, by its free constants but the `linear`.

    Those others are the `searched` ones. After `measure`, `parameters` holds all the constants.
    """

    def __init__(
        self, model: FormulaModel, features: Array, targets: Array, weights: Array, linear: Sequence[int]
    ) -> None:
        self._tape, self._features, self._evaluator = model.tape, features, model.evaluator(features)
        self._roots, self._targets, self._linear = np.sqrt(weights)[None], targets, list(linear)
        self.searched = np.setdiff1d(np.flatnonzero(~model.locked), self._linear)
        self.parameters = self._fixed = model.parameters
        self.penalized = np.zeros(len(self.searched))

    def _place(self, vectors: Array) -> Array:
        """All the constants, along the last axis, with the linear ones at 0."""
        parameters = np.tile(self._fixed, (*vectors.shape[:-1], 1))
        parameters[..., self.searched], parameters[..., self._linear] = vectors, 0.0
        return parameters

    def measure(self, vector: Array) -> float:
        self.parameters = self._place(vector)
        wanted = ((self._targets - self._evaluator.forward(self.parameters)) * self._roots)[0]
        self._span = np.empty((len(wanted), 0))
        if not np.isfinite(wanted).all():
            return math.inf
        if self._linear:
            terms = self._evaluator.jacobian(self._roots)[self._linear]
            sizes = np.abs(terms).max(axis=1) + 1e-300
            left, singular, right, _ = dgesdd(terms.T / sizes, full_matrices=False)
            rank = np.count_nonzero(singular > _RANK * singular[0])
            self._span = left[:, :rank]
            self.parameters[self._linear] = (wanted.dot(self._span) / singular[:rank]).dot(
                right[:rank]
            ) / sizes
        # The formula is worked out again, so that the cost includes what rounding does to large constants.
        self._errors = ((self._evaluator.forward(self.parameters) - self._targets) * self._roots)[0]
        cost = 0.5 * float(self._errors.dot(self._errors))
        return cost if math.isfinite(cost) else math.inf

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Kaufman's Jacobian: each slope, less what the linear constants can make up for."""
        jacobian = self._evaluator.jacobian(self._roots)[self.searched]
        jacobian -= jacobian.dot(self._span).dot(self._span.T)
        return jacobian.dot(self._errors), jacobian

    def screen(self, vectors: Array) -> Array:
        """Roughly the cost at each of many `vectors`, all in one pass."""
        values = self._tape.forward(self._place(vectors).T[:, :, None], self._features)
        shape = (len(vectors), self._roots.shape[1])
        errors = np.broadcast_to((self._targets - values[self._tape.outputs[0]]) * self._roots, shape)
        if self._linear:
            slopes = self._tape.backward(values, self._roots)
            terms = np.stack([np.broadcast_to(slopes[index], shape) for index in self._linear], axis=1)
            terms /= np.sqrt(np.square(terms).sum(axis=2, keepdims=True)) + 1e-300
            terms[~np.isfinite(terms)] = 0.0
            gram = terms @ terms.swapaxes(1, 2) + _RIDGE * np.eye(len(self._linear))
            solved = np.linalg.solve(gram, terms @ errors[:, :, None])
            errors = errors - (solved.swapaxes(1, 2) @ terms)[:, 0]
        costs = 0.5 * np.square(errors).sum(axis=1)
        return np.where(np.isfinite(costs), costs, np.inf)
