"""A formula whose numbers can still move: a sum of terms, each a coefficient times some factors."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...expressions.tree import Expression, Number, call, power, scale
from ...shared_types import Array
from ..polynomials import Polynomial, move


class FactorKind(NamedTuple):
    """A function of u, a variable minus its shift, and of a rate. `slopes` are by u and by the rate."""

    form: str
    value: Callable[[Array, float], Array]
    slopes: Callable[[Array, float], tuple[Any, Any]]
    symbolic: Callable[[Expression, float], Expression]


def find_fraction(exponent: float) -> Fraction | None:
    """The small fraction that `exponent` is, such as 1/2 or -2/3, if it is one."""
    fraction = Fraction(exponent).limit_denominator(6) if math.isfinite(exponent) else None
    return fraction if fraction is not None and abs(fraction - exponent) < 1e-10 else None


def _raise(base: Expression, exponent: float) -> Expression:
    if (fraction := find_fraction(exponent)) and fraction.denominator % 3 == 0:
        return call("power", base, call("divide", Number(fraction.numerator), Number(fraction.denominator)))
    return power(base, exponent)


KINDS = {
    "plain": FactorKind("polynomial", lambda u, rate: u, lambda u, rate: (1.0, 0.0), lambda u, rate: u),
    "abs": FactorKind(
        "absolute value",
        lambda u, rate: np.abs(u),
        lambda u, rate: (np.sign(u), 0.0),
        lambda u, rate: call("abs", u),
    ),
    "sin": FactorKind(
        "sine",
        lambda u, rate: np.sin(rate * u),
        lambda u, rate: (rate * (wave := np.cos(rate * u)), u * wave),
        lambda u, rate: call("sin", scale(rate, u)),
    ),
    "cos": FactorKind(
        "sine",
        lambda u, rate: np.cos(rate * u),
        lambda u, rate: (-rate * (wave := np.sin(rate * u)), -u * wave),
        lambda u, rate: call("cos", scale(rate, u)),
    ),
    "exp": FactorKind(
        "exponential",
        lambda u, rate: np.exp(rate * u),
        lambda u, rate: (0.0, u * np.exp(rate * u)),
        lambda u, rate: call("exp", scale(rate, u)),
    ),
    "power": FactorKind(
        "power sum",
        lambda u, rate: u**rate,
        lambda u, rate: (0.0, u**rate * np.log(np.abs(u) + (u == 0))),
        _raise,
    ),
    "log": FactorKind(
        "logarithm", lambda u, rate: np.log(u), lambda u, rate: (0.0, 0.0), lambda u, rate: call("log", u)
    ),
    "tanh": FactorKind(
        "S-curve",
        lambda u, rate: np.tanh(rate * u),
        lambda u, rate: (rate * (slope := 1 - np.tanh(rate * u) ** 2), u * slope),
        lambda u, rate: call("tanh", scale(rate, u)),
    ),
    "bell": FactorKind(
        "bell curve",
        lambda u, rate: np.exp(rate * u * u),
        lambda u, rate: (2 * rate * u * (bell := np.exp(rate * u * u)), u * u * bell),
        lambda u, rate: call("exp", scale(rate, power(u, 2))),
    ),
    "inverse": FactorKind(
        "reciprocal",
        lambda u, rate: 1 / u,
        lambda u, rate: (-1 / (u * u), 0.0),
        lambda u, rate: call("divide", Number(1.0), u),
    ),
}
RATED = ("sin", "cos", "exp", "power", "tanh", "bell")
_SHIFTED = ("abs", "sin", "cos", "tanh", "bell", "inverse")  # the kinds whose shift is fitted


class Factor(NamedTuple):
    """Its shift is `inner[slot]`. Unless it is plain, its rate comes next."""

    variable: int
    kind: str
    slot: int


Term: TypeAlias = tuple[Factor, ...]


def plain_term(monomial: Iterable[int]) -> Term:
    return tuple(Factor(variable, "plain", variable) for variable in monomial)


def is_plain(term: Term) -> bool:
    return all(factor.kind == "plain" for factor in term)


@dataclass(frozen=True, eq=False)
class Sketch:
    """`inner` holds the numbers inside the factors, starting with the shift that each variable's plain
    factors share. Fitting and rounding may move the `loose` ones. Points have shape (variables, count).
    """

    terms: tuple[Term, ...]
    coefficients: Array
    inner: Array
    loose: tuple[int, ...] = ()

    @classmethod
    def of(cls, polynomial: Polynomial, shifts: Array) -> "Sketch":
        return cls(tuple(map(plain_term, polynomial)), np.array(list(polynomial.values()), float), shifts)

    @cached_property
    def factors(self) -> list[Factor]:
        return sorted({factor for term in self.terms for factor in term})

    @property
    def polynomial(self) -> Polynomial:
        """The plain terms, in the shifted variables."""
        pairs = zip(self.terms, self.coefficients.tolist(), strict=True)
        return {tuple(factor.variable for factor in term): value for term, value in pairs if is_plain(term)}

    @property
    def numbers(self) -> Array:
        """Everything that can move: the coefficients, then the loose inner numbers."""
        return np.concatenate([self.coefficients, self.inner[list(self.loose)]])

    def with_numbers(self, numbers: Array) -> "Sketch":
        inner = self.inner.copy()
        inner[list(self.loose)] = numbers[len(self.terms) :]
        return Sketch(self.terms, numbers[: len(self.terms)], inner, self.loose)

    def with_terms(self, monomials: Iterable[Sequence[int]]) -> "Sketch":
        """Add plain terms, at 0."""
        new = tuple(term for term in map(plain_term, monomials) if term not in self.terms)
        return replace(
            self, terms=self.terms + new, coefficients=np.append(self.coefficients, [0] * len(new))
        )

    def with_factor(self, variable: int, kind: str, shift: float, rate: float) -> "Sketch":
        """Add a term of one factor, at 0."""
        slot = len(self.inner)
        loose = (slot,) * (kind in _SHIFTED) + (slot + 1,) * (kind in RATED)
        terms, inner = (*self.terms, (Factor(variable, kind, slot),)), np.append(self.inner, [shift, rate])
        return Sketch(terms, np.append(self.coefficients, 0.0), inner, self.loose + loose)

    def keeping(self, mask: Array) -> "Sketch":
        terms = tuple(term for term, is_kept in zip(self.terms, mask.tolist(), strict=True) if is_kept)
        slots = {f.slot + step for term in terms for f in term for step in range(1 + (f.kind != "plain"))}
        return Sketch(terms, self.coefficients[mask], self.inner, tuple(s for s in self.loose if s in slots))

    def shifted_to(self, shifts: Array) -> "Sketch":
        """The same function, with its plain terms multiplied out around other shifts."""
        moved = Sketch.of(move(self.polynomial, (shifts - self.inner[: len(shifts)]).tolist()), shifts)
        rest = self.keeping(np.array([not is_plain(term) for term in self.terms], bool))
        coefficients = np.concatenate([moved.coefficients, rest.coefficients])
        inner = np.concatenate([shifts, self.inner[len(shifts) :]])
        return Sketch(moved.terms + rest.terms, coefficients, inner, rest.loose)

    def rephased(self, homes: Array) -> "Sketch":
        """The same function, with each sine's shift moved by quarter turns toward its variable's home."""
        terms, coefficients, inner = list(self.terms), self.coefficients.copy(), self.inner.copy()
        for index, term in enumerate(self.terms):
            if len(term) == 1 and term[0].kind == "sin":
                variable, _, slot = term[0]
                turns = np.rint((inner[slot] - homes[variable]) * inner[slot + 1] / (math.pi / 2))
                if turns and np.isfinite(turns):
                    inner[slot] -= turns * (math.pi / 2) / inner[slot + 1]
                    terms[index] = (Factor(variable, "cos" if turns % 2 else "sin", slot),)
                    coefficients[index] *= -1 if turns % 4 in (1, 2) else 1
        return Sketch(tuple(terms), coefficients, inner, self.loose)

    def rate(self, factor: Factor) -> float:
        return 1.0 if factor.kind == "plain" else float(self.inner[factor.slot + 1])

    def _measure_factors(self, points: Array) -> dict[Factor, Array]:
        return {
            factor: KINDS[factor.kind].value(
                points[factor.variable] - self.inner[factor.slot], self.rate(factor)
            )
            for factor in self.factors
        }

    def columns(self, points: Array) -> Array:
        """Each term without its coefficient: shape (terms, count)."""
        factors, columns = self._measure_factors(points), np.ones((len(self.terms), points.shape[1]))
        for column, term in zip(columns, self.terms, strict=True):
            for factor in term:
                column *= factors[factor]
        return columns

    def evaluate(self, points: Array) -> Array:
        values: Array = self.coefficients @ self.columns(points)
        return values

    def jacobian(self, points: Array) -> Array:
        """The slope for each of `numbers`: shape (numbers, count)."""
        if not self.loose:
            return self.columns(points)
        factors, slopes = self._measure_factors(points), np.zeros((len(self.loose), points.shape[1]))
        for term, coefficient in zip(self.terms, self.coefficients.tolist(), strict=True):
            for position, factor in enumerate(term):
                others: Any = coefficient
                for other in term[:position] + term[position + 1 :]:
                    others = others * factors[other]
                shifted = points[factor.variable] - self.inner[factor.slot]
                by_shifted, by_rate = KINDS[factor.kind].slopes(shifted, self.rate(factor))
                if factor.slot in self.loose:
                    slopes[self.loose.index(factor.slot)] -= others * by_shifted
                if factor.kind != "plain" and factor.slot + 1 in self.loose:
                    slopes[self.loose.index(factor.slot + 1)] += others * by_rate
        return np.concatenate([self.columns(points), slopes])
