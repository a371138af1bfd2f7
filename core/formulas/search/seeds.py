"""Formulas to start from, each of which is found by linear algebra alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, islice

import numpy as np

from ...expressions.tree import Expression
from ...shared_types import Array
from .forms import ROOT, Form
from .growing import fit_product, list_factors
from .pools import Pool, Stock, rate_terms
from .regression import Fit, decompose, fit_form, solve
from .selecting import Sum, select_terms
from .simplifying import loosen
from .targets import Target

_MOST_MONOMIALS = 70
_HIGHEST_DEGREE = 8


def _list_polynomial(inputs: Sequence[Expression], target: Target, most: int) -> Pool:
    """The terms of the largest polynomial that has no more than `most`, or of a line."""
    width = len(inputs)
    degree = max(d for d in range(_HIGHEST_DEGREE + 1) if d < 2 or math.comb(width + d, d) <= most)
    factors = np.array(list(combinations_with_replacement(range(width + 1), degree)))
    exponents = (factors[:, :, None] == np.arange(1, width + 1)).sum(axis=1).astype(float)
    return Pool.of(inputs, exponents, exponents.sum(axis=1), target)


def list_polynomial_sums(inputs: Sequence[Expression], target: Target) -> tuple[Pool, dict[int, Sum[int]]]:
    """The most useful terms of the largest polynomial that the rows can pin down."""
    pool = _list_polynomial(inputs, target, min(_MOST_MONOMIALS, len(target) * 2 // 3))
    return pool, select_terms(target, dict(enumerate(pool.lines)), 0, 0)


def select_from(pool: Pool, target: Target, most: int) -> dict[int, Sum[int]]:
    def offer(keys: tuple[int, ...], roots: Array, basis: Array, residuals: Array) -> tuple[int, Array]:
        gains = rate_terms(roots[None], pool.lines, basis, residuals, target)[0]
        left = np.maximum(residuals.dot(residuals) - gains, 1e-9 * residuals.dot(residuals))
        best = int(np.argmin(np.log(left) + 0.04 * pool.oddities))
        return best, pool.lines[best]

    return select_terms(target, {}, 0, most, offer)


def pick_size(sums: dict[int, Sum[int]], most: int) -> Sum[int]:
    """The sum past which a further term no longer halves the cost."""
    return min(
        (found for size, found in sums.items() if 0 < size <= most),
        key=lambda s: math.log(s.cost) + 0.7 * len(s.keys),
    )


def _build_sum(form: Form, pool: Pool, keys: Iterable[int]) -> Form:
    for key in keys:
        form, powers = pool.place(form, key)
        form = form.with_term(ROOT, 1.0, powers)
    return form


def list_first(blank: Form, inputs: Sequence[Expression], target: Target) -> Iterator[Fit | None]:
    """A constant, a product of powers, a line, its exponential, and for an input or two a ratio of lines."""
    constant = blank.with_term(ROOT, 1.0, {})
    yield fit_form(constant, target)
    relative = replace(target, floor=target.floors[-1])
    yield fit_form(fit_product(constant, relative, *list_factors(inputs, target)), relative)
    for base in range(1, len(inputs) + 1):
        constant = constant.with_term(ROOT, 1.0, {base: 1.0})
    yield fit_form(constant, target)
    if target.wanted.min() > 0 and (
        line := fit_form(constant, replace(target, wanted=np.log(target.wanted)))
    ):
        yield fit_form(line.form.wrap("exp").tidy(), relative)
    if len(inputs) <= 2:
        yield from islice(list_ratios(blank, inputs, target), 1)


def list_power_sums(blank: Form, stock: Stock, target: Target) -> Iterator[Fit | None]:
    """A polynomial and a sum of monomials, if either is exact. Others come later, with more to choose
    from."""
    if len(stock.inputs) > 4:
        return
    pool, sums = list_polynomial_sums(stock.inputs, target)
    fits = [fit_form(_build_sum(blank, pool, pick_size(sums, 10).keys), target)]
    for found in list(select_from(stock.monomials, target, min(6, len(target) // 3)).values())[2:5]:
        form = _build_sum(blank, stock.monomials, found.keys)
        fits.append(fit_form(loosen(form, target, np.ones_like(form.free)), target, 25, 0.05))
    yield from (fit for fit in fits if fit and fit.is_exact)


def list_sums(blank: Form, stock: Stock, target: Target) -> Iterator[Fit | None]:
    """Sums for the target, its square, its reciprocal and its logarithm."""
    target, y = replace(target, floor=target.floors[-1]), target.wanted
    links = [("sum", 1.0, y, np.ones(len(y)))]
    if y.min() > 0 or y.max() < 0:
        y = np.abs(y) / np.abs(y).mean()
        links += [("sum", 0.5, y * y, 2 * y), ("sum", -1.0, 1 / y, y**-2), ("exp", 1.0, np.log(y), 1 / y)]
    for place, (function, exponent, wanted, slopes) in enumerate(links):
        weights = (target.roots / slopes / (target.roots / slopes).max()) ** 2
        linked = replace(target, wanted=wanted, weights=weights, floor=math.inf)
        for pool, sums in (
            list_polynomial_sums(stock.inputs, linked),
            (stock.terms, select_from(stock.terms, linked, min(7, len(y) // 3))),
        ):
            target.meter.report("Trying sums")
            inner = (
                fit_form(_build_sum(blank, pool, pick_size(sums, 10).keys), linked) if len(sums) > 1 else None
            )
            if inner and place:
                yield fit_form(inner.form.wrap(function, exponent).tidy(), target)
            elif inner:
                yield fit_form(inner.form, target)


def list_ratios(blank: Form, inputs: Sequence[Expression], target: Target) -> Iterator[Fit | None]:
    """Ratios of two polynomials. If y = P/Q, then y·Q - P is 0, which is linear in their coefficients."""
    target = replace(target, floor=target.floors[-1])
    above = _list_polynomial(
        inputs, target, min(_MOST_MONOMIALS // (4 if len(inputs) < 3 else 1), len(target) // 3)
    )
    for degree in range(1, min(int(above.oddities.max()), 3) + 1):
        below = np.flatnonzero(above.oddities <= degree)
        uses = np.flatnonzero(above.oddities <= degree + 2)
        lines = above.lines[below] * target.wanted
        basis, triangle = decompose(lines * target.roots)
        rest = basis - basis.dot((span := solve(above.lines[uses] * target.roots, target.roots)[1]).T).dot(
            span
        )
        if not np.isfinite(rest).all():
            return
        shares = np.linalg.lstsq(np.triu(triangle), np.linalg.eigh(rest.dot(rest.T))[1][:, 0])[0]
        pivot = int(np.abs(shares * np.linalg.norm(lines * target.roots, axis=1)).argmax())
        start = {int(key): above.lines[key] for key in uses}
        start |= {
            ~int(key): -line
            for place, (key, line) in enumerate(zip(below, lines, strict=True))
            if place != pivot
        }
        weights = (target.roots / np.abs(above.lines[below[pivot]]).clip(0.1) / target.roots.max()) ** 2
        found = pick_size(
            select_terms(replace(target, wanted=lines[pivot], weights=weights, floor=math.inf), start, 0, 0),
            8,
        )
        # Keys below 0 stand for terms of Q.
        keys = (~int(below[pivot]), *found.keys)
        whole = found._replace(
            keys=tuple(max(key, ~key) for key in keys), coefficients=np.append(1.0, found.coefficients)
        )
        form, node = blank.with_base("sum")
        for key, (coefficient, *exponents) in zip(keys, above.tabulate(whole, target).tolist(), strict=True):
            powers = dict(enumerate(exponents, start=1))
            form = (
                form.with_term(node, coefficient, powers)
                if key < 0
                else form.with_term(ROOT, coefficient, powers | {node: -1.0})
            )
        yield fit_form(form.tidy(), target) if max(found.keys) >= 0 else None
