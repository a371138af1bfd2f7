"""Writing a form as a person would: one fraction for each term, and no fractions inside a bracket."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ...expressions.tree import (
    Call,
    Expression,
    Number,
    Variable,
    add,
    call,
    find_variables,
    multiply,
    power,
    scale,
)
from ..digits import count_digits, find_divisor, to_digits
from .forms import ROOT, Form
from .regression import Fit, fit_form
from .simplifying import find_absolutes
from .targets import EXACT


def rebalance(fit: Fit) -> Fit:
    """Move factors into or out of each bracket, to where they take the fewest symbols.

    1/(1/x + 2) becomes x/(2x + 1), and then 0.5x/(x + 0.5).
    """
    form = fit.form
    if len(form.nodes) == 1:
        return fit
    numbers, free, odd = form.numbers.copy(), form.free.copy(), form.odd.copy()
    has_zero = np.array([not isinstance(b, str) and fit.target.leaf(b).has_zero for b in form.bases[1:]])
    for node, terms in list(form.nodes.items())[:-1]:
        if form.bases[node] != "sum":
            continue
        users = np.flatnonzero(numbers[:, node])
        inner, outer, exponents = numbers[terms, 1:], numbers[users, 1:], numbers[users, node, None]
        is_movable = ~free[terms, 1:].any(axis=0) & ~has_zero
        shifts = np.vstack([0 * inner[0], inner, inner.min(axis=0)])[:, None] * is_movable
        moved = np.concatenate([inner - shifts, outer + exponents * shifts], axis=1)
        symbols = ((np.abs(moved) > 1e-12) * (1.0 + (moved % 1 != 0))).sum(axis=(1, 2))
        shift = shifts[np.argmin(symbols + 1.1 * (inner < shifts).sum(axis=(1, 2))), 0]
        numbers[terms, 1:] -= shift
        numbers[users, 1:] += exponents * shift
        odd[terms, 1:] ^= shift % 2 == 1
        odd[users, 1:] ^= (shift % 2 == 1) & odd[users, node, None]
        free[users, 1:] |= free[users, node, None] & (shift != 0)
        # One coefficient becomes 1: that of x in x + 0.065, or else the constant's. The sum is mostly
        # positive.
        counts = np.count_nonzero(numbers[terms, 1:], axis=1)
        is_shift = sorted(counts) == [0, 1] and numbers[terms, 1:].min() >= 0
        factor = abs(numbers[terms[counts.argmax() if is_shift else counts.argmin()], 0])
        sign = -1.0 if np.mean(fit.circuit.sums[node] < 0) > 0.9 else 1.0
        numbers[terms, 0] /= sign * factor
        numbers[users, 0] *= factor ** exponents[:, 0] * np.where(odd[users, node], sign, 1.0)
        free[terms, 0] = np.abs(numbers[terms, 0]) != 1
    balanced = fit_form(replace(form, numbers=numbers, free=free, odd=odd).tidy(), fit.target, 0)
    return balanced if balanced and balanced.cost < 1.001 * fit.cost + EXACT / 10 else fit


def express(fit: Fit) -> Expression:
    form, absolutes, is_signed = fit.form, find_absolutes(fit), fit.circuit.is_signed

    def express_base(base: int) -> Expression:
        leaf = form.bases[base]
        if not isinstance(leaf, str):
            return leaf
        terms = _order_terms(form, base)
        if leaf == "exp" and all(_find_whole_base(form, term) for term in terms):
            return multiply(
                call("power", Number(_find_whole_base(form, t)), express_term(t, 1.0, form.powers(t)))
                for t in terms
            )
        # What all the terms share is written once.
        is_shared = (form.numbers[terms] == form.numbers[terms[0]]).all(axis=0) & (len(terms) > 1)
        shared = {
            base for base in form.powers(terms[0]) if is_shared[base] and not absolutes[terms, base].any()
        }
        total = add(express_term(t, float(form.numbers[t, 0]), form.powers(t).keys() - shared) for t in terms)
        total = express_term(terms[0], 1.0, shared, total) if shared else total
        if leaf in ("cosh", "sinh"):
            falling = scale(1 if leaf == "cosh" else -1, call("exp", scale(-1, total)))
            return call("divide", add([call("exp", total), falling]), Number(2.0))
        return total if leaf == "sum" else call(leaf, total)

    def express_term(term: int, coefficient: float, bases: Iterable[int], *more: Expression) -> Expression:
        above, below, under_root = list[Expression](), list[Expression](), {}
        for base in sorted(bases, key=lambda base: (form.is_node[base], base)):
            factor, exponent = express_base(base), float(form.numbers[term, base])
            if absolutes[term, base]:
                if form.odd[term, base]:
                    above.append(factor)
                    exponent = round(exponent - 1, 14)
                factor = call("abs", factor)
            elif abs(exponent) == 0.5:
                under_root[factor] = exponent
                continue
            elif (is_signed[base] and exponent % 1) or abs(exponent) == 1 / 3:
                factor, exponent = call("cbrt", factor), round(3 * exponent)
            (above if exponent > 0 else below).append(_raise(factor, abs(exponent)))
        if under_root:
            ups, downs = (
                [f for f, exponent in under_root.items() if exponent == half] for half in (0.5, -0.5)
            )
            (above if ups else below).append(
                call("sqrt", _divide(1.0, ups, downs) if ups else multiply(downs))
            )
        return _divide(coefficient, [*above, *more], below)

    return express_base(ROOT)


def count_terms(expression: Expression, *, is_top: bool = True) -> int:
    """The terms that are added up, in brackets too. A shifted input, as in x - 3, is still one."""
    if not isinstance(expression, Call):
        return 1
    parts = expression.arguments
    is_shift = not is_top and len(parts) == 2 and len(find_variables(expression)) == 1
    is_shift = is_shift and any(isinstance(part, Number) for part in parts)
    own = len(parts) if expression.operation == "add" and not is_shift else 1
    return own + sum(count_terms(part, is_top=False) - 1 for part in parts)


def _order_terms(form: Form, node: int) -> list[int]:
    """The highest degree first and the constant last, except that a sum doesn't start with a minus."""
    terms = form.nodes[node].tolist()
    if len(terms) > 2 and node == ROOT and not all(isinstance(b, Variable | str) for b in form.bases):
        terms.sort(key=lambda term: not form.powers(term))  # An ordinary sum stays in its order of strength.
    else:
        terms.sort(key=lambda term: (not form.powers(term), -form.numbers[term, 1:].sum()))
    first = next((term for term in terms if form.numbers[term, 0] > 0), None)
    return terms if first is None or len(terms) > 2 else [first, *(term for term in terms if term != first)]


def _find_whole_base(form: Form, term: int) -> float:
    """n, if the term's coefficient is log(n), so that 2^x can be written for exp(0.693147x). Otherwise 0."""
    base = math.exp(min(float(form.numbers[term, 0]), 5.0))
    return float(round(base)) if base > 1.5 and abs(base - round(base)) < 1e-12 else 0.0


def _raise(base: Expression, exponent: float) -> Expression:
    fraction = Fraction(exponent).limit_denominator(12)
    if count_digits(exponent) > 4 and abs(fraction - exponent) < 1e-12:
        return call("power", base, call("divide", Number(fraction.numerator), Number(fraction.denominator)))
    return power(base, to_digits(exponent, 12))


def _divide(coefficient: float, above: list[Expression], below: list[Expression]) -> Expression:
    size = abs(coefficient)
    if above and (divisor := find_divisor(size)):
        size, below = 1.0, [Number(float(divisor)), *below]
    top = scale(size, multiply(above))
    return scale(math.copysign(1, coefficient), call("divide", top, multiply(below)) if below else top)
