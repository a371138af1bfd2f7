"""A formula's error on rows left out of its fit, whether it came from the table or from a model."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..expressions.tree import Call, Expression, Number, evaluate, scale
from ..shared_types import Array
from .digits import to_digits
from .formatting import Formula
from .search.finding import Rows
from .search.regression import leave_out, regress
from .search.targets import Target


def with_guesses(formula: Formula, guesses: Array, tested: Target) -> Formula:
    """With the error of `guesses`, which are its values or logits on the tested rows."""
    loss = float(np.nan_to_num(tested.measure_losses(guesses), nan=math.inf, posinf=math.inf).mean())
    error = float(np.mean((guesses > 0) != (tested.wanted > 0))) if tested.is_sides else math.sqrt(loss)
    return replace(formula, error=error, loss=loss) if math.isfinite(loss) else formula


def measure_error(formula: Formula, rows: Rows) -> Formula:
    """For a formula that came from a model: its error, had its terms been fitted without
    each row.

    A rule gets its `logit` too, by scaling it to suit the rows.
    """
    table = rows.table
    values = np.nan_to_num(evaluate(formula.expression, table.columns))
    if table.is_sides:
        factor = to_digits(float(regress(values[None], table)[0]), 2) if formula.logit is None else 1.0
        if factor > 0 and formula.logit is None and not isinstance(formula.expression, Number):
            formula = replace(formula, logit=scale(factor, formula.expression))
        values = values * (factor if factor > 0 else 1.0)
    lines = np.nan_to_num([evaluate(term, table.columns) for term in _list_terms(formula.expression)])
    guesses = leave_out(lines[: len(table)] * table.linearize(values)[0], values, table, rows.groups)[
        rows.is_tested
    ]
    return with_guesses(formula, guesses, rows.tested) if rows.can_test else replace(formula, error=None)


def _list_terms(expression: Expression) -> Iterator[Expression]:
    match expression:
        case Call("add" | "max" | "min", parts) | Call("multiply", (Number(), Call("add", parts))):
            for part in parts:
                yield from _list_terms(part)
        case _:
            yield expression
