"""Polynomials, and multiplying a network out into one."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeAlias

from ..expressions.tree import Call, Expression, Number, Variable, evaluate, find_variables
from ..models.activations import ACTIVATIONS
from ..models.graph import BIAS
from ..models.network import Network

Polynomial: TypeAlias = dict[tuple[int, ...], float]
"""From a sorted tuple of variables to their product's coefficient: 3x₀²x₁ is {(0, 0, 1): 3}."""

MOST_TERMS = 300
_HIGHEST_DEGREE = 27
_MOST_OPERATIONS = 400_000


class _NoPolynomialError(Exception):
    """The network isn't a polynomial, or it is too long a one to write out."""


def combine(parts: Iterable[tuple[float, Polynomial]]) -> Polynomial:
    """The weighted sum."""
    total: Polynomial = {}
    for weight, part in parts:
        for monomial, coefficient in part.items():
            total[monomial] = total.get(monomial, 0.0) + weight * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def multiply_out(left: Polynomial, right: Polynomial) -> Polynomial:
    product: Polynomial = {}
    for first, one in left.items():
        for second, other in right.items():
            monomial = tuple(sorted(first + second))
            product[monomial] = product.get(monomial, 0.0) + one * other
    return product


def move(polynomial: Polynomial, offsets: Sequence[float]) -> Polynomial:
    """The same function, in variables that are each smaller by an offset."""
    for variable, offset in enumerate(offsets):
        if not offset:
            continue
        moved: Polynomial = {}
        for monomial, coefficient in polynomial.items():
            count = monomial.count(variable)
            start = monomial.index(variable) if count else 0
            for taken in range(count + 1):
                rest = monomial[:start] + monomial[start + taken :]
                moved[rest] = moved.get(rest, 0.0) + math.comb(count, taken) * coefficient
                coefficient *= offset
        polynomial = moved
    return polynomial


def collapse(network: Network, center: Sequence[float]) -> tuple[list[Polynomial], list[Expression]] | None:
    """Each score as a polynomial in the inputs minus `center`, or None if there is no short one.

    Parts of derived inputs that aren't polynomial, such as sin(x), are listed too. They are the variables
    that follow the inputs.
    """
    graph, weights, inputs = network.graph, network.parameters.tolist(), network.input_expressions()
    extras: list[Expression] = []
    operations = 0

    def spend(count: int) -> None:
        nonlocal operations
        operations += count
        if operations > _MOST_OPERATIONS:
            raise _NoPolynomialError

    def product(factors: Sequence[Polynomial]) -> Polynomial:
        if sum(max(map(len, factor), default=0) for factor in factors) > _HIGHEST_DEGREE:
            raise _NoPolynomialError
        result: Polynomial = {(): 1.0}
        for factor in factors:
            spend(5 * len(result) * len(factor))
            result = multiply_out(result, factor)
        return result

    def expand(expression: Expression) -> Polynomial:
        match expression:
            case _ if not find_variables(expression):
                return {(): float(evaluate(expression, {}))}
            case Variable(name):
                column = network.inputs.index(name)
                return {(column,): 1.0, (): center[column]}
            case Call("add", terms):
                return combine((1.0, expand(term)) for term in terms)
            case Call("multiply", factors):
                return product([expand(factor) for factor in factors])
            case Call("divide", (above, Number(below))) if below:
                return combine([(1 / below, expand(above))])
            case Call("power", (base, Number(exponent))) if exponent in range(_HIGHEST_DEGREE):
                return product([expand(base)] * int(exponent))
        if expression not in extras:
            extras.append(expression)
        return {(len(network.inputs) + extras.index(expression),): 1.0}

    def add_up(index: int) -> Polynomial:
        node, start = graph.nodes[index], graph.positions[BIAS, index]
        links = zip(weights[start + 1 :], node.sources, strict=False)
        parts = [(node.steepness * weight, value(source)) for weight, source in links if weight]
        spend(sum(len(part) for _, part in parts))
        return combine([*parts, (node.steepness, {(): weights[start]})])

    # Working back from the outputs, a node that doesn't reach them can't spoil the result.
    @cache
    def value(index: int) -> Polynomial:
        if index < len(inputs):
            return expand(inputs[index])
        total, activation = add_up(index), ACTIVATIONS[graph.nodes[index].activation]
        if activation.degree:
            return total if activation.degree == 1 else product([total] * activation.degree)
        if any(total):
            raise _NoPolynomialError
        return expand(activation.symbolic(Number(total.get((), 0.0))))

    try:
        scores = [add_up(index) for index in graph.layers[-1]]
    except _NoPolynomialError:
        return None
    is_usable = all(len(score) <= MOST_TERMS and math.isfinite(sum(score.values())) for score in scores)
    return (scores, extras) if is_usable else None
