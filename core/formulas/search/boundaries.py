"""Boundaries between two sides: polynomials, a line with one curved term, and regions within several
facets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from ...expressions.tree import Expression
from ...shared_types import Array
from .forms import ROOT, Form
from .growing import Growth
from .pools import Stock, rate_terms
from .regression import fit_form, regress
from .selecting import Sum, select_terms
from .simplifying import is_sensible, shorten, simplify
from .targets import Target
from .writing import express

Monomial = tuple[int, ...]

_MOST_CURVED = 4  # terms beyond those at the start
_MOST_FACETS = 8
_MOST_FACET_TERMS = 48
_NEGLIGIBLE = 0.004  # of the points' weight, on the wrong side


def measure_monomials(points: Array, monomials: Sequence[Monomial]) -> dict[Monomial, Array]:
    return {monomial: points[list(monomial)].prod(axis=0) for monomial in monomials}


def measure_misses(values: Array, target: Target) -> float:
    return float(target.weights.dot(~(values * target.wanted > 0)) / target.weights.sum())


def select_polynomials(
    points: Array, line: Sequence[Monomial], curved: Sequence[int], target: Target
) -> list[Sum[Monomial]]:
    """The best of each size, from the `line` and products of the `curved` variables. Fewer allow more
    degrees."""
    degrees = (2, 3, 4) if len(curved) <= 2 else (2, 3) if len(curved) <= 3 else (2,)
    monomials = [m for degree in degrees for m in combinations_with_replacement(curved, degree)]
    monomials = [m for m in monomials if len(set(m)) == 1 or (len(m) < 4 and len(curved) <= 12)]
    start = [*line, *(m for m in monomials if len(m) == 2 and len(curved) <= 3)]
    monomials = [*line, *monomials]
    lines = np.array(list(measure_monomials(points, monomials).values()))
    # A higher degree has to gain more, or x⁴ would stand in for x² on the strength of a few points.
    discounts = [0.7 ** len(monomial) for monomial in monomials]

    def offer(
        keys: tuple[Monomial, ...], roots: Array, basis: Array, residuals: Array
    ) -> tuple[Monomial, Array] | None:
        # Near the boundary the roots vanish with the errors, and a large residual marks a point on the wrong
        # side.
        if target.weights.dot(residuals**2 > target.weights) < _NEGLIGIBLE * target.weights.sum():
            return None
        gains = rate_terms(roots[None], lines, basis, residuals, target)[0] * discounts
        gains[[monomial in keys for monomial in monomials]] = 0
        return (monomials[gains.argmax()], lines[gains.argmax()]) if gains.any() else None

    starts, most = measure_monomials(points, start), len(start) + _MOST_CURVED
    # Those of low degree stay on the list even where one of higher degree and the same size is a little
    # closer.
    rounds = (
        select_terms(target, starts, 1, most, source) for source in ((None, offer) if curved else (None,))
    )
    return list({frozenset(found.keys): found for sums in rounds for found in sums.values()}.values())


def find_bends(inputs: Sequence[Expression], target: Target) -> Iterator[Expression]:
    """Functions of the inputs, such as a sine or an exponential, that might bend a line into the boundary."""
    form = Form.of(inputs).with_term(ROOT, 0.0, {})
    for base in range(1, len(inputs) + 1):
        form = form.with_term(ROOT, 0.0, {base: 1.0})
    line = fit_form(form, target)
    fits = (fit_form(form, target) for form in Growth(Stock(inputs, target)).add_shapes(line)) if line else ()
    for fit in sorted(filter(None, fits), key=lambda fit: fit.cost)[:2]:
        if is_sensible(fit := simplify(fit)):
            form = (fit := shorten(fit)).form
            for term in form.nodes[ROOT][
                (form.numbers[form.nodes[ROOT], 1:] * form.is_node[1:]).any(axis=1)
            ].tolist():
                alone = form.with_power(term, 0, 1.0, free=False, odd=False)
                yield express(
                    replace(
                        fit, form=alone.keeping((form.owners != ROOT) | (np.arange(len(form.owners)) == term))
                    )
                )


def guess_owners(points: Array, target: Target, side: int) -> tuple[Array, Array]:
    """Two first guesses at which facet keeps out each point: by its direction from `side`, and inner or
    outer."""
    inside = points[:, target.wanted == side]
    offsets = (points - inside.mean(axis=1, keepdims=True)) / (inside.std(axis=1, keepdims=True) + 1e-300)
    radii = np.linalg.norm(offsets, axis=0)
    return np.vstack([offsets, -offsets]).argmax(axis=0), 1 * (
        radii > np.median(radii[target.wanted == side])
    )


def build_facets(
    lines: dict[Monomial, Array], target: Target, owners: Array, side: int, rounds: int
) -> list[tuple[Sum[Monomial], Array]]:
    """Enclose one side with two facets or more, if that can be done. Each comes with how each point is owned.

    A facet keeps out the points that it owns, by a first guess `owners`. In each of the `rounds`, the points
    go to the facet that keeps them out best, and the facets are refitted. Last, each loses its idle terms.
    """
    is_inside, matrix = target.wanted == side, np.array(list(lines.values()))
    is_open, facets = ~is_inside, list[Array]()

    def refit(start: Array | None, is_owned: Array) -> Array:
        rows = is_inside | is_owned
        return regress(matrix[:, rows], target.take(rows), start, steps=7)

    while (len(facets) + 1) * len(lines) <= _MOST_FACET_TERMS and len(facets) < _MOST_FACETS:
        if target.weights.dot(is_open) < _NEGLIGIBLE * target.weights.sum():
            break
        owner = np.bincount(owners[is_open], target.weights[is_open]).argmax()
        facets.append(refit(None, is_open & (owners == owner)))
        is_open &= (side * facets[-1].dot(matrix) > 0) & (owners != owner)
    for _ in range(rounds if len(facets) > 1 else 0):
        values = side * np.dot(facets, matrix)
        is_kept_out = (values <= 0) & ~is_inside
        # A facet is needed if it alone keeps out a fair number of points.
        needs = (is_kept_out & (is_kept_out.sum(axis=0) == 1)).dot(target.weights)
        if needs.min() < _NEGLIGIBLE / 4 * target.weights.sum():
            values[needs.argmin()] = np.inf
        owners = values.argmin(axis=0)
        facets = [refit(facets[owner], owners == owner) for owner in np.unique(owners[~is_inside])]
    if len(facets) < 2 or measure_misses(side * (side * np.dot(facets, matrix)).min(axis=0), target) > 0.1:
        return []
    parts, values = [], side * np.dot(facets, matrix)
    for facet in range(len(facets)):
        rows = is_inside | (values.argmin(axis=0) == facet)
        task = target.take(rows)
        sums = list(select_terms(task, {key: line[rows] for key, line in lines.items()}, 1, 0).values())
        misses = [measure_misses(found.coefficients.dot(found.lines), task) for found in sums]
        parts.append(
            (next(s for s, miss in zip(sums, misses, strict=True) if miss <= min(misses) + _NEGLIGIBLE), rows)
        )
    return parts
