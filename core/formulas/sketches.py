"""A polynomial whose numbers can still move, written around a shift of each variable."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..shared_types import Array
from .polynomials import Polynomial, move


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each of `terms` lists its variables. Rounding may move the coefficients, and the `loose` variables'
    shifts. Points have shape (variables, count)."""

    terms: tuple[tuple[int, ...], ...]
    coefficients: Array
    shifts: Array
    loose: tuple[int, ...] = ()

    @classmethod
    def of(cls, polynomial: Polynomial, shifts: Array) -> "Sketch":
        return cls(tuple(polynomial), np.array(list(polynomial.values()), float), shifts)

    @cached_property
    def variables(self) -> list[int]:
        return sorted({variable for term in self.terms for variable in term})

    @property
    def polynomial(self) -> Polynomial:
        return dict(zip(self.terms, self.coefficients.tolist(), strict=True))

    @property
    def numbers(self) -> Array:
        """Everything that can move: the coefficients, then the loose shifts."""
        return np.concatenate([self.coefficients, self.shifts[list(self.loose)]])

    def with_numbers(self, numbers: Array) -> "Sketch":
        shifts = self.shifts.copy()
        shifts[list(self.loose)] = numbers[len(self.terms) :]
        return replace(self, coefficients=numbers[: len(self.terms)], shifts=shifts)

    def keeping(self, which: Array) -> "Sketch":
        """The terms picked by an index array or a mask."""
        terms = tuple(self.terms[index] for index in np.arange(len(self.terms))[which].tolist())
        loose = tuple(variable for variable in self.loose if any(variable in term for term in terms))
        return Sketch(terms, self.coefficients[which], self.shifts, loose)

    def shifted_to(self, shifts: Array) -> "Sketch":
        """The same function, multiplied out around other shifts."""
        return Sketch.of(move(self.polynomial, (shifts - self.shifts).tolist()), shifts)

    def columns(self, points: Array) -> Array:
        """Each term without its coefficient: shape (terms, count)."""
        shifted = {variable: points[variable] - self.shifts[variable] for variable in self.variables}
        columns = np.ones((len(self.terms), points.shape[1]))
        for column, term in zip(columns, self.terms, strict=True):
            for variable in term:
                column *= shifted[variable]
        return columns

    def evaluate(self, points: Array) -> Array:
        values: Array = self.coefficients @ self.columns(points)
        return values

    def jacobian(self, points: Array) -> Array:
        """The slope for each of `numbers`: shape (numbers, count)."""
        slopes = []
        for variable in self.loose:
            derivative = {
                term[: term.index(variable)] + term[term.index(variable) + 1 :]: -term.count(variable) * value
                for term, value in self.polynomial.items()
                if variable in term
            }
            slopes.append(Sketch.of(derivative, self.shifts).evaluate(points))
        return np.vstack([self.columns(points), *slopes])
