"""Short sums for ordinary tables: inputs, logarithms, hinges, steps and categories, and products of a few."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...expressions.tree import BLANK, Expression, Number, add, call, evaluate, subtract
from ...shared_types import Array
from ...tables.encoding import Encoder, Encoding
from .forms import ROOT, Form
from .pools import rate_terms
from .regression import regress
from .selecting import Sum, select_terms
from .targets import Target

Product = tuple[int, ...]
"""A term, as the sorted indices of its features. The constant has none."""

_MOST_FACTORS = 3
_MOST_FEATURES = 500
_SHORTLIST = 48  # terms that are rated exactly, after a rough rating of all
_LEAST_SUPPORT = 5  # rows on which a term must be other than 0
_LEAST_GAIN = 3.0  # in chi-squared, after the price of looking: below this a sum stops growing
# What a term must gain for each factor, in chi-squared: the more there are to choose from, the more.
_PLAIN, _CURVED, _PLACED, _PRODUCT = 0.0, 2.0, 4.0, 4.0


@dataclass(frozen=True, eq=False)
class Features:
    """What terms are made of. Each is a formula of one column, its `owner`, and has a price."""

    expressions: list[Expression]
    owners: Array
    prices: Array

    @classmethod
    def of(cls, inputs: Sequence[str], encoder: Encoder, target: Target) -> "Features":
        numbers = [encoder[at].filled(name) for at, name in enumerate(inputs) if not encoder[at].is_category]
        lines = np.array([np.ones(len(target)), *(evaluate(number, target.columns) for number in numbers)])
        lines = lines[: 1 if len(lines) > len(target) / 4 else None]
        roots, residuals = target.linearize(regress(lines, target, steps=3).dot(lines))
        knots = int(np.clip(min(len(target) // 12, _MOST_FEATURES // (3 * len(numbers) + 1)), 1, 11))
        found = [
            (feature, at, price)
            for at, name in enumerate(inputs)
            for feature, price in (
                _list_sets(name, encoder[at], target.columns[name], roots, residuals)
                if encoder[at].is_category
                else _list_curves(name, encoder[at], target, knots)
            )
        ]
        owners, prices = (np.array([entry[part] for entry in found]) for part in (1, 2))
        return cls([entry[0] for entry in found], owners, prices)

    def measure(self, target: Target) -> Array:
        """Their values, shape (features, rows)."""
        target.meter.spend(len(self.expressions) * (20_000 + 4 * len(target)))
        return np.array([evaluate(feature, target.columns) for feature in self.expressions]).reshape(
            -1, len(target)
        )

    def build(self, found: Sum[Product]) -> Form:
        """The sum as a form, with its strongest term first."""
        form = Form.of([])
        for term in np.argsort(-np.abs(found.coefficients) * found.lines.std(axis=1), kind="stable").tolist():
            powers = {}
            for feature in found.keys[term]:
                form, base = form.with_base(self.expressions[feature])
                powers[base] = float(found.keys[term].count(feature))
            form = form.with_term(ROOT, float(found.coefficients[term]), powers)
        return form


def _list_sets(
    name: str, encoding: Encoding, column: Array, roots: Array, residuals: Array
) -> Iterator[tuple[Expression, float]]:
    """Each category, and those that lie furthest to either side of what the numbers alone predict."""
    groups = [(encoding.usual,), *encoding.groups]
    members = np.array([np.isin(np.nan_to_num(column, nan=BLANK), group) for group in groups])
    order = np.argsort(members.dot(roots * residuals) / (members.dot(roots**2) + 1e-300)).tolist()
    sets = [[group] for group in order]
    sets += [
        side for cut in range(1, len(order)) for side in (order[:cut], order[cut:]) if 1 < len(side) <= 6
    ]
    for chosen in sets:
        indices = sorted({index for group in chosen for index in groups[group]})
        yield encoding.is_one_of(name, indices), _PLAIN if len(chosen) == 1 else _CURVED


def _list_curves(
    name: str, encoding: Encoding, target: Target, knots: int
) -> Iterator[tuple[Expression, float]]:
    number = encoding.filled(name)
    values = np.sort(evaluate(number, target.columns))
    distinct = np.unique(values)
    if encoding.flags_blanks:
        yield call("isnan", number.arguments[0]), _PLAIN  # type: ignore[union-attr]
    if len(distinct) > 1:
        yield number, _PLAIN
    if len(distinct) <= 2:
        return
    if values[0] > 0 and values[-1] > 2 * values[0] and encoding.kind == "number":
        yield call("log", number), _CURVED
    elif values[0] == 0 and values.mean() > 1.5 * np.median(values) and values.mean() > 1:
        yield call("log", add([number, Number(1.0)])), _CURVED
    # Each knot is the shortest number within its stretch of the rows, and each step lies between two values.
    edges = values[(np.linspace(0.02, 0.98, knots + 1) * len(values)).astype(int)].tolist()
    places = sorted(
        {_find_short((3 * low + high) / 4, (low + 3 * high) / 4) for low, high in pairwise(edges)}
    )
    places = distinct[:-1].tolist() if len(distinct) <= knots + 1 else places
    yield subtract(number, Number(places[len(places) // 2])), _CURVED
    for place in places if len(target) >= 6 * _LEAST_SUPPORT else ():
        above, below = subtract(number, Number(place)), subtract(Number(place), number)
        if place > distinct[0]:
            yield call("max", above, Number(0.0)), _PLACED
            yield call("max", below, Number(0.0)), _PLACED
        if place < distinct[-1]:
            gap = _find_short(
                *(place + (distinct[distinct > place][0] - place) * share for share in (0.4, 0.6))
            )
            yield call("step", subtract(number, Number(gap if place in distinct else place))), _PLACED + 1


def _find_short(low: float, high: float) -> float:
    middle = float(low + high) / 2
    return next(
        (short for digits in range(1, 8) if low <= (short := float(f"{middle:.{digits}g}")) <= high), middle
    )


def select_sums(features: Features, values: Array, target: Target, most: int) -> dict[int, Sum[Product]]:
    """The best sum found of each size up to `most`. A new term is a feature, alone or times part of an old
    one."""
    # Rough ratings need only single precision, once each feature is of ordinary size.
    rough = (values / (np.abs(values).max(axis=1, keepdims=True, initial=0) + 1e-300)).astype(np.float32)
    squares = rough * rough

    def offer(
        keys: tuple[Product, ...], roots: Array, basis: Array, residuals: Array
    ) -> tuple[Product, Array] | None:
        parts = {key[:at] + key[at + 1 :] for key in keys for at in range(len(key))}
        parents = sorted(parts | {key for key in keys if len(key) < _MOST_FACTORS})
        lines = np.array([rough[list(parent)].prod(axis=0) for parent in parents]) * (roots / roots.max())
        residuals = residuals - basis.dot(residuals).dot(basis)
        unit = 1.0 if target.is_sides else residuals.dot(residuals) / len(target) + 1e-300
        target.meter.spend(300_000 + rough.size * (1 + len(parents) / 12))
        target.meter.report("Trying sums")
        # The rough rating credits a product with whatever it adds to its parent alone.
        lines = (lines / (np.linalg.norm(lines, axis=1, keepdims=True) + 1e-300)).astype(np.float32)
        pulls = (lines * (residuals / math.sqrt(unit)).astype(np.float32)).dot(rough.T)
        shared, whole = (lines * lines).dot(rough.T), (lines * lines).dot(squares.T)
        pulls -= shared * lines.dot(residuals / math.sqrt(unit))[:, None]
        gains = pulls**2 / (np.abs(whole - shared**2) + 1e-4 * whole + 1e-30)
        prices = np.array([features.prices[list(p)].sum() / 2 + _PRODUCT * len(p) for p in parents])[:, None]
        prices = prices + features.prices
        for place, parent in enumerate(parents):
            # Only the column itself may be a factor twice, which makes a power.
            clashes = np.isin(features.owners, features.owners[list(parent)])
            clashes[[feature for feature in parent if features.prices[feature] < _PLACED]] = False
            gains[place, clashes] = -np.inf
        # A curve in a column that is in the sum already gains little at first sight, so all those are kept.
        gains[0, np.isin(features.owners, [features.owners[key[0]] for key in keys if key])] *= 4
        places = np.argsort((prices - gains).ravel())[:_SHORTLIST]
        pairs = [divmod(place, len(rough)) for place in places.tolist() if gains.flat[place] > 0]
        if not pairs:
            return None
        products = [tuple(sorted((*parents[parent], feature))) for parent, feature in pairs]
        exact = np.array([values[list(product)].prod(axis=0) for product in products])
        gains = rate_terms(roots[None], exact, basis, residuals, target)[0] / unit - [
            prices[pair] for pair in pairs
        ]
        gains[np.count_nonzero(exact, axis=1) < min(_LEAST_SUPPORT, len(target) // 4)] = -np.inf
        best = int(gains.argmax())
        return (products[best], exact[best]) if gains[best] > (_LEAST_GAIN if len(keys) > 1 else 0) else None

    start: dict[Product, Array] = {(): np.ones(len(target))}
    sums = select_terms(target, start, 1, most + most // 6, offer if len(values) else None)
    return {size: found for size, found in sums.items() if size <= most}
