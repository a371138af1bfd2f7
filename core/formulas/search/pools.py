"""Stocks of terms to try, and rating all of them at once by what each would add to a fit."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...expressions.tree import Expression, call, multiply, subtract
from ...shared_types import Array
from .forms import Form
from .selecting import Sum
from .targets import Target

# How unusual each exponent is. A pool holds the products whose total is least.
_EXPONENTS = {0: 0, 1: 1, -1: 1.1, 2: 1.6, -2: 1.9, 0.5: 2.2, 3: 2.4, -0.5: 2.6, 4: 3, -3: 3, 1.5: 3.2}
_EXPONENTS |= {-1.5: 3.6, 2.5: 3.8, 3.5: 4, 5: 4.2, 6: 4.4, -4: 4.6}
_MOST_PAIRED = 10  # inputs, for differences and products of two to be offered
_BENDS = 4  # the degree of the polynomial that stands in for any smooth function of an index


def rate_terms(multipliers: Array, lines: Array, basis: Array, residuals: Array, target: Target) -> Array:
    """The cost that each multiplier times each line would save, beside the orthonormal `basis`."""
    lenses = multipliers[:, None] * np.vstack([residuals - basis.dot(residuals).dot(basis), basis])
    target.meter.spend(50_000 + lines.size * (1.5 + lenses.size / len(residuals) / 12))
    products = lenses.reshape(-1, len(residuals)).dot(lines.T).reshape(len(multipliers), -1, len(lines))
    wholes = (
        np.einsum("pn,pn,n->p", lines, lines, multipliers[0] ** 2)[None]
        if len(multipliers) == 1
        else (multipliers**2).dot((lines * lines).T)
    )
    novelty = wholes - np.einsum("akp,akp->ap", products[:, 1:], products[:, 1:])
    gains = products[:, 0] ** 2 / (np.abs(novelty) + 1e-12 * wholes)
    return np.where(np.isfinite(gains), gains, 0.0)


@lru_cache(maxsize=64)
def list_monomials(kinds: tuple[tuple[bool, bool], ...], count: int, choices: int) -> tuple[Array, Array]:
    """The exponents and oddities of the `count` plainest products, from the first `choices` of exponent.

    `kinds` says whether each input has zeros and negatives, which rule some exponents out.
    """
    exponents, oddities = np.zeros((1, 0)), np.zeros(1)
    for has_zero, has_negative in kinds:
        allowed = [
            e for e in list(_EXPONENTS)[:choices] if not ((has_zero and e < 0) or (has_negative and e % 1))
        ]
        totals = (oddities[:, None] + [_EXPONENTS[exponent] for exponent in allowed]).ravel()
        kept = np.argsort(totals, kind="stable")[:count]
        exponents = np.column_stack([exponents[kept // len(allowed)], np.take(allowed, kept % len(allowed))])
        oddities = totals[kept]
    return exponents, oddities


class Pool(NamedTuple):
    """Products of powers of `leaves`, with their values. The plainest have the lowest `oddities`."""

    leaves: Sequence[Expression]
    exponents: Array
    oddities: Array
    lines: Array

    @classmethod
    def of(cls, leaves: Sequence[Expression], exponents: Array, oddities: Array, target: Target) -> "Pool":
        found = [target.leaf(leaf) for leaf in leaves]
        logs = exponents.dot([leaf.logs for leaf in found])
        lines = np.exp(logs - logs.mean(axis=1, keepdims=True))
        for column, leaf in zip(exponents.T, found, strict=True):
            if leaf.has_negative or leaf.has_zero:
                lines[np.round(column) % 2 == 1] *= np.sign(leaf.values)
                lines[column != 0] *= leaf.values != 0
        target.meter.spend(12 * lines.size)
        return cls(leaves, exponents, oddities, lines)

    def tabulate(self, found: Sum[int], target: Target) -> Array:
        """A sum of these products, with a line for each term: its coefficient and its exponents."""
        exponents = self.exponents[list(found.keys)]
        sizes = np.exp(exponents.dot([target.leaf(leaf).logs.mean() for leaf in self.leaves]))
        return np.column_stack([found.coefficients / sizes, exponents])

    def place(self, form: Form, index: int, exponent: float = 1.0) -> tuple[Form, dict[int, float]]:
        """`form` with the leaves of one product, and that product's exponents by base, times `exponent`."""
        powers = {}
        for column in np.flatnonzero(self.exponents[index]).tolist():
            form, base = form.with_base(self.leaves[column])
            powers[base] = exponent * float(self.exponents[index, column])
        return form, powers


class Stock:
    """The pools for one table. `terms` can be added to a sum, and a function can be taken of `indices`."""

    def __init__(self, inputs: Sequence[Expression], target: Target) -> None:
        self.inputs, self.target = inputs, target
        self._kinds = tuple((leaf.has_zero, leaf.has_negative) for leaf in map(target.leaf, inputs))
        self._pairs = list(combinations(inputs, 2)) if len(inputs) <= _MOST_PAIRED else []

    @cached_property
    def monomials(self) -> Pool:
        return Pool.of(self.inputs, *list_monomials(self._kinds, 2_200, len(_EXPONENTS)), self.target)

    @cached_property
    def _differences(self) -> list[Expression]:
        """Only of inputs of about the same size, which might be in the same units."""
        sizes = {leaf: self.target.leaf(leaf).logs.mean() for leaf in self.inputs}
        pairs = [(b, a) if sizes[b] > sizes[a] + 0.2 else (a, b) for a, b in self._pairs]
        return [subtract(a, b) for a, b in pairs if sizes[a] - sizes[b] < 2.5]

    @cached_property
    def _logarithms(self) -> list[Expression]:
        return [
            call("log", leaf) for leaf, kind in zip(self.inputs, self._kinds, strict=True) if not any(kind)
        ]

    @cached_property
    def terms(self) -> Pool:
        """Monomials, and plain ones times a difference, a logarithm or the sine or cosine of an angle."""
        inner = [*self.inputs[:_MOST_PAIRED], *self._differences, *map(multiply, self._pairs)]
        angles = [angle for angle in inner if np.abs(self.target.leaf(angle).values).max() < 30]
        extras = [(call(wave, angle), 1.0) for angle in angles for wave in ("sin", "cos")]
        extras += [(logarithm, 1.0) for logarithm in self._logarithms]
        extras += [(difference, 2.0) for difference in self._differences]
        return self._cross(list_monomials(self._kinds, 1_200, len(_EXPONENTS)), extras, 2_400, 6)

    @cached_property
    def indices(self) -> Pool:
        """Monomials, of which none is a power of another, and plain ones times a difference or a
        logarithm."""
        exponents, oddities = list_monomials(self._kinds, 1_500, 5)
        firsts = np.take_along_axis(exponents, (exponents != 0).argmax(axis=1)[:, None], 1)[:, 0]
        can_invert = ~(exponents * [has_zero for has_zero, _ in self._kinds]).any(axis=1)
        is_kept = (np.abs(exponents) == 1).any(axis=1) & ((firsts > 0) | ~can_invert)
        extras = [(leaf, 1.0) for leaf in (*self._differences, *self._logarithms)]
        return self._cross((exponents[is_kept], oddities[is_kept]), extras, 250, 3)

    def _cross(
        self, plain: tuple[Array, Array], extras: list[tuple[Expression, float]], count: int, choices: int
    ) -> Pool:
        small, oddities = list_monomials(self._kinds, max(1, min(120, count // (len(extras) + 1))), choices)
        powers = np.diag([exponent for _, exponent in extras]).reshape(len(extras), len(extras))
        crossed = np.hstack([np.tile(small, (len(extras), 1)), powers.repeat(len(small), axis=0)])
        exponents = np.vstack([np.pad(plain[0], ((0, 0), (0, len(extras)))), crossed])
        oddities = np.concatenate([plain[1], np.tile(oddities + 2.5, len(extras))])
        return Pool.of([*self.inputs, *(leaf for leaf, _ in extras)], exponents, oddities, self.target)

    @cached_property
    def _bends(self) -> tuple[Array, Array]:
        """Powers of each index's logarithm, shape (indices, powers, rows), and the rows in each index's
        order."""
        lines = self.indices.lines
        logs = np.where(lines.min(axis=1, keepdims=True) > 0, np.log(lines), np.arcsinh(lines / 2))
        logs = (logs - logs.mean(axis=1, keepdims=True)) / (logs.std(axis=1, keepdims=True) + 1e-12)
        self.target.meter.spend(60 * lines.size)
        return np.cumprod(logs[:, None].repeat(_BENDS, axis=1), axis=1), lines.argsort(axis=1)

    def measure_leftovers(self, multiplier: Array, basis: Array, residuals: Array) -> Array:
        """For each index, the share of the cost left by `multiplier` times the best smooth function of it."""
        bends = self._bends[0]
        self.target.meter.spend(200_000 + bends.size * (5 + len(basis) / 10))
        residuals = residuals - basis.dot(residuals).dot(basis)
        lenses = np.vstack([residuals, basis]) * multiplier
        products = bends.reshape(-1, len(residuals)).dot(lenses.T).reshape(len(bends), _BENDS, -1)
        whole = (bends * multiplier**2) @ bends.transpose(0, 2, 1)
        novelty = whole - products[:, :, 1:] @ products[:, :, 1:].transpose(0, 2, 1)
        novelty += np.eye(_BENDS) * (1e-9 * whole + 1e-300)
        gains = np.vecdot(products[:, :, 0], np.linalg.solve(novelty, products[:, :, :1])[:, :, 0])
        left: Array = np.maximum(1 - gains / residuals.dot(residuals), 1e-6)
        return left

    def screen(self, multiplier: Array, basis: Array, residuals: Array) -> tuple[Array, Array]:
        """The indices in order of promise, were the residuals `multiplier` times some function of one.

        The first order is for a smooth function, and the second for one that may swing many times.
        """
        left, orders = self.measure_leftovers(multiplier, basis, residuals), self._bends[1]
        residuals = residuals - basis.dot(residuals).dot(basis)
        # Along the right index, neighbors have nearly the same residual, whatever the function.
        ratios = (residuals * multiplier / (multiplier**2 + 0.01 * np.mean(multiplier**2)))[orders]
        roughness = np.abs(np.diff(ratios, axis=1)).sum(axis=1)
        return np.argsort(np.log(left) + 0.02 * self.indices.oddities), np.argsort(
            roughness * (1 + 1e-3 * self.indices.oddities)
        )
