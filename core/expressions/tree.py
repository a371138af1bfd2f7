"""A formula as a tree of numbers, variables and operations, and its value on arrays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from ..shared_types import Array


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Variable:
    name: str


BLANK = -2
"""The index of the category that blank cells are in. Its label is empty."""


@dataclass(frozen=True)
class Category:
    """One of a column's categories. It occurs only in `is`, whose arguments are a column and categories."""

    index: int
    label: str


@dataclass(frozen=True)
class Call:
    """`operation` is a key of `OPERATIONS`. Sums and products take any number of arguments."""

    operation: str
    arguments: tuple["Expression", ...]


Expression: TypeAlias = Number | Variable | Category | Call

OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda *terms: reduce(np.add, terms),
    "multiply": lambda *factors: reduce(np.multiply, factors),
    "divide": np.divide,
    "power": np.power,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "tanh": np.tanh,
    "max": np.maximum,
    "min": np.minimum,
    "sigmoid": lambda value: 0.5 + 0.5 * np.tanh(0.5 * value),
    "step": lambda value: np.heaviside(value, 0.0),
    "fill": lambda value, filler: np.where(np.isnan(value), filler, value),
    "isnan": lambda value: np.isnan(value).astype(float),
    "is": lambda value, *indices: _is_one_of(value, indices),
}


def _is_one_of(value: Array, indices: Iterable[float]) -> Array:
    """Along a category's axis, a place between two indices belongs to the nearer."""
    nearest = np.rint(value)
    tests = (np.isnan(value) if index == BLANK else nearest == index for index in indices)
    return np.asarray(reduce(np.logical_or, tests), float)


def call(operation: str, *arguments: Expression) -> Expression:
    return Call(operation, arguments)


def add(terms: Iterable[Expression]) -> Expression:
    """The sum of `terms`, leaving out zeros."""
    kept = tuple(term for term in terms if term != Number(0))
    return Call("add", kept) if len(kept) > 1 else kept[0] if kept else Number(0.0)


def scale(factor: float, expression: Expression) -> Expression:
    """`factor` times `expression`, merged with a leading number."""
    match expression:
        case _ if factor == 0:
            return Number(0.0)
        case _ if factor == 1:
            return expression
        case Number(value):
            return Number(float(factor * value))
        case Call("multiply", (Number(value), *rest)):
            return scale(factor * value, multiply(rest))
        case Call("multiply", factors):
            return Call("multiply", (Number(float(factor)), *factors))
    return Call("multiply", (Number(float(factor)), expression))


def multiply(factors: Iterable[Expression]) -> Expression:
    """The product of `factors`, leaving out ones."""
    kept = tuple(factor for factor in factors if factor != Number(1))
    return Call("multiply", kept) if len(kept) > 1 else kept[0] if kept else Number(1.0)


def power(base: Expression, exponent: float) -> Expression:
    return (
        Number(1.0)
        if exponent == 0
        else base
        if exponent == 1
        else call("power", base, Number(float(exponent)))
    )


def subtract(left: Expression, right: Expression) -> Expression:
    return add([left, scale(-1, right)])


def shifted(name: str, center: float) -> Expression:
    """The column `name` minus its center."""
    return add([Variable(name), Number(-float(center))])


def evaluate(expression: Expression, values: Mapping[str, Array | float]) -> Array:
    """The value, broadcast to the shape of `values`. Outside its domain it is NaN or infinite."""

    def visit(part: Expression) -> Any:
        if isinstance(part, Call):
            return OPERATIONS[part.operation](*map(visit, part.arguments))
        if isinstance(part, Category):
            return part.index
        return np.float64(part.value) if isinstance(part, Number) else np.asarray(values[part.name], float)

    with np.errstate(all="ignore"):
        return np.broadcast_to(visit(expression), np.broadcast_shapes(*map(np.shape, values.values())))


def substitute(expression: Expression, replacements: Mapping[str, Expression]) -> Expression:
    """Replace variables, all at once."""
    if isinstance(expression, Call):
        return Call(expression.operation, tuple(substitute(a, replacements) for a in expression.arguments))
    return replacements.get(expression.name, expression) if isinstance(expression, Variable) else expression


def find_variables(expression: Expression) -> set[str]:
    if isinstance(expression, Call):
        return set().union(*map(find_variables, expression.arguments))
    return {expression.name} if isinstance(expression, Variable) else set()


def measure_depth(expression: Expression) -> int:
    return 1 + max(map(measure_depth, expression.arguments)) if isinstance(expression, Call) else 0


def count_parts(expression: Expression) -> int:
    return 1 + sum(map(count_parts, expression.arguments)) if isinstance(expression, Call) else 1
