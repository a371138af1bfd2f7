"""Guaranteed bounds on a formula over many small rectangles at once.

Plain intervals forget that x - x is 0, and so widen at every layer of a network. An `Enclosure` keeps a
tilted plane and an interval around it, which narrows with the square of the rectangle's size.
"""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..shared_types import Array
from .tree import OPERATIONS, Call, Category, Expression, Variable, evaluate, find_variables

ROUNDING = 2.0**-39
"""Every result is rounded outward by this share of its size. That is 8,192 units in the last place: enough
for the library's functions, and for the longest weighted sum that the result can then enter."""
_UNDERFLOW = 1e-250


class Enclosure(NamedTuple):
    """At the place (u, v) in a rectangle, each from -1 to 1, the value is within `error` of
    middle + across·u + up·v.

    That holds wherever the formula has a value, and `is_void` marks rectangles where it has none.
    NaN means that nothing is known.
    """

    middle: Any
    across: Any = 0.0
    up: Any = 0.0
    error: Any = 0.0
    is_void: Any = False

    @property
    def radius(self) -> Any:
        return np.abs(self.across) + np.abs(self.up) + self.error

    def rounded_outward(self) -> "Enclosure":
        slack = ROUNDING * (np.abs(self.middle) + self.radius) + _UNDERFLOW
        return self._replace(error=self.error + slack)


Bounds: TypeAlias = tuple[Any, Any, Any, Any]
"""A function's least and greatest value over an interval, then its least and greatest slope."""


def _span(first: Array, second: Array) -> tuple[Array, Array]:
    return np.minimum(first, second), np.maximum(first, second)


def _bound_tanh(low: Array, high: Array) -> Bounds:
    least, most = np.tanh(low), np.tanh(high)
    farthest, nearest = np.maximum(-least, most), np.maximum(np.maximum(least, -most), 0.0)
    return least, most, (1 - ROUNDING) - farthest * farthest, (1 + ROUNDING) - nearest * nearest


def _bound_sigmoid(low: Array, high: Array) -> Bounds:
    least, most, flattest, steepest = _bound_tanh(0.5 * low, 0.5 * high)
    return 0.5 * least + 0.5, 0.5 * most + 0.5, 0.25 * flattest, 0.25 * steepest


def _span_wave(wave: Callable[[Array], Array], peak: float, low: Array, high: Array) -> tuple[Array, Array]:
    least, most = _span(wave(low), wave(high))
    has_trough, has_peak = (_holds_multiple(low - at, high - at, 2 * np.pi) for at in (peak + np.pi, peak))
    return np.where(has_trough, -1.0, least - ROUNDING), np.where(has_peak, 1.0, most + ROUNDING)


def _holds_multiple(low: Array, high: Array, period: float) -> Array:
    holds: Array = np.floor(high / period + ROUNDING) >= low / period - ROUNDING
    return holds


def _bound_sin(low: Array, high: Array) -> Bounds:
    return *_span_wave(np.sin, np.pi / 2, low, high), *_span_wave(np.cos, 0.0, low, high)


def _bound_cos(low: Array, high: Array) -> Bounds:
    least_sine, most_sine, least, most = _bound_sin(low, high)
    return least, most, -most_sine, -least_sine


def _bound_tan(low: Array, high: Array) -> Bounds:
    has_pole = _holds_multiple(low - np.pi / 2, high - np.pi / 2, np.pi)
    least, most = np.where(has_pole, -np.inf, np.tan(low)), np.where(has_pole, np.inf, np.tan(high))
    flattest, steepest = _span_power(2.0, least, most)
    return least, most, 1 + flattest, 1 + steepest


def _span_power(exponent: float, low: Array, high: Array) -> tuple[Array, Array]:
    # Multiplying is many times faster than the general power.
    ends = (end * end * end if exponent == 3 else end**exponent for end in (low, high))
    least, most = _span(*ends)
    has_zero = (low <= 0) & (high >= 0)
    if exponent < 0:
        return np.where(has_zero, -np.inf, least), np.where(has_zero, np.inf, most)
    return (np.where(has_zero, 0.0, least) if exponent and exponent % 2 == 0 else least), most


def _bound_power(exponent: float, low: Array, high: Array) -> Bounds:
    inside = np.maximum(low, 0.0) if exponent % 1 else low
    slopes = _span_power(exponent - 1, low, high)
    return *_span_power(exponent, inside, high), *_span(exponent * slopes[0], exponent * slopes[1])


def _bound_log(low: Array, high: Array) -> Bounds:
    low = np.maximum(low, 0.0)
    return np.log(low), np.log(high), 1 / high, 1 / low


def _bound_cbrt(low: Array, high: Array) -> Bounds:
    nearest, farthest = _bound_abs(low, high)[:2]
    return np.cbrt(low), np.cbrt(high), 1 / (3 * np.cbrt(farthest) ** 2), 1 / (3 * np.cbrt(nearest) ** 2)


def _bound_asin(low: Array, high: Array) -> Bounds:
    nearest, farthest = _bound_abs(low, high)[:2]
    slopes = (1 / np.sqrt(np.maximum((1 - end) * (1 + end), 0.0)) for end in (nearest, farthest))
    return np.arcsin(np.clip(low, -1, 1)), np.arcsin(np.clip(high, -1, 1)), next(slopes), next(slopes)


def _bound_acos(low: Array, high: Array) -> Bounds:
    flattest, steepest = _bound_asin(low, high)[2:]
    return np.arccos(np.clip(high, -1, 1)), np.arccos(np.clip(low, -1, 1)), -steepest, -flattest


def _bound_atan(low: Array, high: Array) -> Bounds:
    nearest, farthest = _bound_abs(low, high)[:2]
    return np.arctan(low), np.arctan(high), 1 / (1 + farthest * farthest), 1 / (1 + nearest * nearest)


def _bound_step(low: Array, high: Array) -> Bounds:
    least, most = np.heaviside(low, 0.0), np.heaviside(high, 0.0)
    return least, most, 0.0, np.where(least == most, 0.0, np.inf)


def _bound_ramp(low: Array, high: Array) -> Bounds:
    return np.maximum(low, 0.0), np.maximum(high, 0.0), 1.0 * (low > 0), 1.0 * (high > 0)


def _bound_abs(low: Array, high: Array) -> Bounds:
    return np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high), np.sign(low), np.sign(high)


_BOUNDS: dict[str, Callable[[Array, Array], Bounds]] = {
    "abs": _bound_abs,
    "sqrt": partial(_bound_power, 0.5),
    "cbrt": _bound_cbrt,
    "exp": lambda low, high: (np.exp(low), np.exp(high)) * 2,
    "log": _bound_log,
    "sin": _bound_sin,
    "cos": _bound_cos,
    "tan": _bound_tan,
    "asin": _bound_asin,
    "acos": _bound_acos,
    "atan": _bound_atan,
    "tanh": _bound_tanh,
    "sigmoid": _bound_sigmoid,
    "step": _bound_step,
}


def _bend(
    inner: Enclosure,
    function: Callable[[Array], Array],
    bound: Callable[[Array, Array], Bounds],
    *,
    needs_positive: bool = False,
) -> Enclosure:
    """Pass `inner` through `function`, by the mean value theorem or as a plain interval if tighter."""
    radius = inner.radius
    high = inner.middle + radius
    least, most, flattest, steepest = bound(inner.middle - radius, high)
    slope = 0.5 * (flattest + steepest)
    error = (steepest - slope) * radius + np.abs(slope) * inner.error
    half = 0.5 * (most - least)
    is_tilted = error < half
    slope = np.where(is_tilted, slope, 0.0)
    middle = np.where(is_tilted, function(inner.middle), least + half)
    is_void = inner.is_void | (high < 0) if needs_positive else inner.is_void
    return Enclosure(
        middle, slope * inner.across, slope * inner.up, np.where(is_tilted, error, half), is_void
    )


def _add(first: Enclosure, second: Enclosure) -> Enclosure:
    middle, across, up, error = map(np.add, first[:4], second[:4])
    return Enclosure(middle, across, up, error, first.is_void | second.is_void).rounded_outward()


def _multiply(first: Enclosure, second: Enclosure) -> Enclosure:
    return Enclosure(
        first.middle * second.middle,
        first.middle * second.across + second.middle * first.across,
        first.middle * second.up + second.middle * first.up,
        np.abs(first.middle) * second.error
        + np.abs(second.middle) * first.error
        + first.radius * second.radius,
        first.is_void | second.is_void,
    ).rounded_outward()


def _negate(value: Enclosure) -> Enclosure:
    return value._replace(middle=-value.middle, across=-value.across, up=-value.up)


def _apply(operation: str, inner: Enclosure) -> Enclosure:
    bent = _bend(
        inner, OPERATIONS[operation], _BOUNDS[operation], needs_positive=operation in ("sqrt", "log")
    )
    # The sigmoid is computed as 0.5 + 0.5·tanh, so even its tiny values carry the rounding of 0.5.
    return (bent._replace(error=bent.error + 2.0**-50) if operation == "sigmoid" else bent).rounded_outward()


def _raise(base: Enclosure, exponent: float) -> Enclosure:
    if exponent in (0, 1):
        return base if exponent else Enclosure(np.float64(1.0)).rounded_outward()
    return _bend(
        base,
        lambda value: value * value * value if exponent == 3 else value**exponent,
        partial(_bound_power, exponent),
        needs_positive=exponent % 1 != 0,
    ).rounded_outward()


def _ramp(inner: Enclosure) -> Enclosure:
    return _bend(inner, partial(np.maximum, 0.0), _bound_ramp).rounded_outward()


def _test_category(column: Enclosure, indices: list[int]) -> Enclosure:
    """Exact where a rectangle lies within one category, or holds none of those with these `indices`."""
    low, high = np.rint(column.middle - column.radius), np.rint(column.middle + column.radius)
    is_absent = reduce(np.logical_and, ((index < low) | (index > high) for index in indices))
    middle = np.where(is_absent, 0.0, np.where(low == high, 1.0, 0.5))
    return Enclosure(middle, error=middle % 1).rounded_outward()


def enclose(expression: Expression, values: Mapping[str, Enclosure]) -> Enclosure:
    """Bounds on `expression`, given bounds on its variables that are already rounded outward."""

    def visit(part: Expression) -> Enclosure:
        match part:
            case Variable(name):
                return values[name]
            case _ if not find_variables(part):
                return Enclosure(np.float64(evaluate(part, {}))).rounded_outward()
            case Call("is", (column, *categories)):
                return _test_category(visit(column), [c.index for c in categories if isinstance(c, Category)])
            case Call("fill", (Variable(name), _)):
                return values[name]  # no place in a rectangle is blank
            case Call("isnan", (Variable(name),)):
                return Enclosure(0.0 * values[name].middle).rounded_outward()
            case Call("fill" | "isnan", (first, *_)):
                return Enclosure(np.nan * visit(first).middle)
            case Call("add" | "multiply" as operation, arguments):
                return reduce(_add if operation == "add" else _multiply, map(visit, arguments))
            case Call("divide", (above, below)):
                return _multiply(visit(above), _raise(visit(below), -1.0))
            case Call("power", (base, exponent)) if not find_variables(exponent):
                return _raise(visit(base), float(evaluate(exponent, {})))
            case Call("power", (base, exponent)):
                # A negative base still has a value wherever the exponent is whole, so it isn't void.
                inner = visit(base)
                logarithm = _apply("log", inner)._replace(is_void=inner.is_void)
                return _apply("exp", _multiply(visit(exponent), logarithm))
            case Call("max", (first, second)) if not find_variables(second) and not evaluate(second, {}):
                return _ramp(visit(first))
            case Call("max" | "min" as operation, (first, second)):
                left, right = visit(first), visit(second)
                excess = _ramp(_add(left, _negate(right)))
                return _add(right, excess) if operation == "max" else _add(left, _negate(excess))
        assert isinstance(part, Call)
        return _apply(part.operation, visit(part.arguments[0]))

    with np.errstate(all="ignore"):
        return visit(expression)
