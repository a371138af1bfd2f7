"""Where a point lies in relation to a curve, whichever way the curve's equation is spelled."""

from collections import Counter
from collections.abc import Mapping
from functools import reduce
from operator import or_

import numpy as np

from ..expressions.curves import Curve
from ..expressions.tree import Call, Expression, Number, call, evaluate, find_variables, multiply, power
from ..shared_types import Array

# The search for a root looks this far from its start, and from 0, in units of the starting values' size.
_REACHES = 2.0 ** np.arange(-40, 21)
_HALVINGS = 56


def find_curve_sides(curve: Curve, values: Mapping[str, Array]) -> Array:
    """1 or -1 for each point, changing only across the curve. 0 on the curve and outside its domain."""
    sides: Array = np.nan_to_num(np.sign(evaluate(clear_divisions(curve.difference), values)))
    return sides


def clear_divisions(part: Expression, divisors: Counter[Expression] | None = None) -> Expression:
    """`part` times its denominator. It has the same zeros but no poles: y - 1/x becomes x·y - 1."""
    divisors = -_factorize(part) if divisors is None else divisors
    return multiply([part, *(power(factor, times) for factor, times in divisors.items())])


def _factorize(part: Expression) -> Counter[Expression]:
    """`part` as a product, up to a constant: the whole exponent of each factor that has no pole."""
    factors: Counter[Expression] = Counter()
    match part:
        case Number():
            pass
        case Call("multiply", arguments):
            for argument in arguments:
                factors.update(_factorize(argument))
        case Call("divide", (top, bottom)):
            factors.update(_factorize(top))
            factors.subtract(_factorize(bottom))
        case Call("power", (base, exponent)) if (times := _read_whole_number(exponent)) is not None:
            factors.update({factor: times * own for factor, own in _factorize(base).items()})
        case Call("tan", (angle,)):
            factors.update({call("sin", angle): 1, call("cos", angle): -1})
        case Call("add", terms):
            denominator = reduce(or_, (-_factorize(term) for term in terms))
            factors[clear_divisions(part, denominator)] = 1
            factors.subtract(denominator)
        case _:
            factors[part] = 1
    return factors


def _read_whole_number(part: Expression) -> int | None:
    value = np.nan if find_variables(part) else float(evaluate(part, {}))
    return int(value) if value.is_integer() else None


def solve_curve(curve: Curve, values: Mapping[str, Array], column: str) -> Array:
    """For each point, the value of `column` that puts it on the curve: the nearest to its own, or NaN."""
    start, gap = values[column], clear_divisions(curve.difference)
    reaches = np.concatenate([-_REACHES, [0.0], _REACHES]) * (np.nanmax(np.abs(start), initial=0.0) or 1.0)
    stops = np.sort(np.hstack([start[:, None] + reaches, np.tile(reaches, (len(start), 1))]))

    def measure(rows: Array, heights: Array) -> Array:
        return evaluate(gap, {**{name: values[name][rows] for name in curve.columns}, column: heights})

    gaps = measure(np.arange(len(start))[:, None], stops)
    # The edge of the domain counts as a change too, since a root may lie just inside it.
    signs = np.nan_to_num(np.sign(gaps), nan=2.0)
    rows, places = np.nonzero(signs[:, 1:] != signs[:, :-1])
    is_reversed = np.isnan(gaps[rows, places])
    inner, outer = places + is_reversed, places + ~is_reversed
    near, far, before = stops[rows, inner], stops[rows, outer], gaps[rows, inner]
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        is_same = np.sign(measure(rows, middle)) == np.sign(before)
        near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
    at_near, at_far = np.abs(measure(rows, near)), np.abs(measure(rows, far))
    # At a jump the sign changes too, but the gap doesn't close.
    scale = np.fmax(np.abs(before), np.nan_to_num(np.abs(gaps[rows, outer]), posinf=0.0))
    is_root = np.fmin(at_near, at_far) <= 1e-2 * np.nan_to_num(scale, posinf=0.0)
    rows, roots = rows[is_root], near[is_root]
    order = np.argsort(-np.abs(roots - start[rows]))
    solved = np.full(len(start), np.nan)
    solved[rows[order]] = roots[order]  # The last one written is the nearest.
    return solved
