"""The model with no layers: a sum of terms, each a coefficient times the inputs raised to exponents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import limits
from ..errors import InputError
from ..expressions.tree import Expression, Number, Variable, add, multiply, power, scale
from ..shared_types import Array
from .model import Model


@dataclass(frozen=True, eq=False)
class PowerSum(Model):
    """Parameters go term by term (the coefficient, then an exponent for each input), then the constant."""

    def __post_init__(self) -> None:
        terms, extra = divmod(len(self.parameters) - 1, len(self.inputs) + 1)
        if self.classes:
            raise InputError("A power sum predicts a number. For classes, choose a network design.")
        if terms < 1 or extra or len(self.locked) != len(self.parameters):
            raise InputError("A power sum needs at least one term, with an exponent for each input.")
        limits.require_at_most(terms, limits.POWER_TERMS, "terms")

    @classmethod
    def of(
        cls, inputs: Sequence[str], terms: int | Sequence[Sequence[str]], *, constant: bool = False
    ) -> Self:
        """All ones. `terms` is a count, or the inputs in each term; the other exponents are locked at 0."""
        chosen = [inputs] * terms if isinstance(terms, int) else terms
        used = [flag for term in chosen for flag in (True, *(name in term for name in inputs))]
        free = np.array([*used, constant])
        return cls(tuple(inputs), 0, free.astype(float), ~free)

    @property
    def terms(self) -> Array:
        """Shape (terms, 1 + inputs)."""
        return self.parameters[:-1].reshape(-1, len(self.inputs) + 1)

    def features(self, points: Array) -> Array:
        return np.array(points.T, float, order="C")

    def evaluator(self, features: Array) -> "PowerEvaluator":
        return PowerEvaluator(features)

    def expressions(self) -> list[Expression]:
        terms = [
            scale(coefficient, multiply(map(power, map(Variable, self.inputs), exponents)))
            for coefficient, *exponents in self.terms.tolist()
        ]
        return [add([*terms, Number(float(self.parameters[-1]))])]

    def parameter_names(self) -> list[str]:
        parts = ["coefficient", *(f"exponent of {name}" for name in self.inputs)]
        return [*(f"term {k + 1} {part}" for k in range(len(self.terms)) for part in parts), "constant"]

    def renamed(self, old: str, new: str) -> Self:
        return replace(self, inputs=tuple(new if name == old else name for name in self.inputs))

    def explain_gap(self, point: Array) -> str:
        for exponents in self.terms[self.terms[:, 0] != 0, 1:].tolist():
            for name, value, exponent in zip(self.inputs, point.tolist(), exponents, strict=True):
                if (value < 0 and exponent % 1) or (value == 0 and exponent < 0):
                    return f"{name} is {value:g}, which can't be raised to the power {exponent:g}"
        return super().explain_gap(point)


class PowerEvaluator:
    """The `Evaluator` of a power sum."""

    def __init__(self, features: Array) -> None:
        self.load(features)

    def load(self, features: Array) -> None:
        self._inputs = features
        self._logarithms: Array | None = None

    def forward(self, parameters: Array) -> Array:
        self._terms = parameters[:-1].reshape(-1, len(self._inputs) + 1)
        self._products = np.ones((len(self._terms), self._inputs.shape[1]))
        for product, (coefficient, *exponents) in zip(self._products, self._terms.tolist(), strict=True):
            for column, exponent in zip(self._inputs, exponents, strict=True):
                if exponent:
                    product *= column**exponent
            if not coefficient:  # A term that is switched off leaves no gap in the domain.
                product[~np.isfinite(product)] = 0.0
        scores: Array = self._terms[:, 0].dot(self._products)[None] + parameters[-1]
        return scores

    def gradient(self, deltas: Array) -> Array:
        gradient: Array = self.jacobian(deltas).sum(axis=1)
        return gradient

    def jacobian(self, deltas: Array) -> Array:
        if self._logarithms is None:
            # x^b rises with b by x^b·ln x, which tends to 0 at x = 0.
            self._logarithms = np.log(np.abs(self._inputs) + (self._inputs == 0))
        jacobian = np.empty((self._terms.size + 1, deltas.shape[1]))
        by_term = jacobian[:-1].reshape(*self._terms.shape, -1)
        by_term[:, 0] = self._products * deltas
        by_term[:, 1:] = (self._terms[:, :1] * by_term[:, 0])[:, None] * self._logarithms
        jacobian[-1] = deltas[0]
        return jacobian
