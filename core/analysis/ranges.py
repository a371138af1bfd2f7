"""The exact range of each coefficient in a family of curves, over all its members that separate the rows."""

import math
import re
from collections.abc import Mapping, Sequence
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..expressions.curves import Curve
from ..expressions.parsing import parse_sides
from ..expressions.printing import write
from ..expressions.tree import Call, Expression, Number, Variable, evaluate, find_variables
from ..models.activations import ACTIVATIONS
from ..models.network import Network
from ..models.predictor import Predictor
from ..scanning.sides import clear_divisions
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .separability import find_sides, normalize, separate, whiten

_FIXED = ""  # the key of the part that no letter multiplies
_ROWS_AT_ONCE = 100
_TOLERANCE = 1e-10


class End(NamedTuple):
    """One end of a range, and the family's `curve` there, which touches a row. An infinite end has none."""

    value: float
    curve: Curve | None = None


class Range(NamedTuple):
    """Every value between the ends separates the rows. The ends themselves just fail."""

    low: End
    high: End


def find_ranges(
    text: str,
    names: Mapping[str, Expression],
    columns: Sequence[str],
    samples: Samples,
    progress: Progress = ignore_progress,
) -> dict[str, list[Range]]:
    """The values of each unknown letter in `text` that separate the rows, while the others adjust.

    `columns` names the inputs of `samples`. The text doesn't say which class lies above the curve, and each
    way round has a range of its own, so a letter can have two with a gap between.
    """
    sides = find_sides(samples)
    family, letters, terms = _read_family(text, names, columns, samples)

    def make_end(index: int, weights: Array | None, infinity: float) -> End:
        if weights is None:
            return End(infinity)
        numbers = dict(zip(letters, map(Number, weights.tolist()), strict=True))
        return End(float(weights[index]), family.substitute(numbers))

    ranges: dict[str, list[Range]] = {}
    for signed in (terms * sides[:, None], terms * -sides[:, None]):
        if (
            separate(np.vstack([signed, np.eye(terms.shape[1])[-1] * np.abs(terms[:, -1]).max()])).weights
            is None
        ):
            continue
        for index, letter in enumerate(letters):
            progress(index / len(letters), f"Finding the range of {letter}")
            low, high = _find_extremes(signed[:, :-1], signed[:, -1], index)
            found = Range(make_end(index, low, -math.inf), make_end(index, high, math.inf))
            ranges[letter] = _join(ranges[letter][0], found) if letter in ranges else [found]
    if not ranges:
        raise InputError(f"No curve of the form {text.strip()} separates the rows. Try a richer family.")
    return ranges


def _join(*pair: Range) -> list[Range]:
    """Two ranges in order, or one if they overlap."""
    first, second = sorted(pair, key=lambda own: own.low.value)
    if first.high.value <= second.low.value:
        return [first, second]
    return [Range(first.low, max(first.high, second.high, key=lambda end: end.value))]


def _read_family(
    text: str, names: Mapping[str, Expression], columns: Sequence[str], samples: Samples
) -> tuple[Curve, list[str], Array]:
    """The family, its letters, and what each multiplies on each row. Last comes the part with no letter."""
    taken = {name.lower() for name in (*names, *columns)} | (
        {"e"} if re.search(r"e\s*(\^|\*\*)", text) else set()
    )
    unknowns = {letter: Variable(letter) for letter in ascii_letters if letter.lower() not in taken}
    sides = parse_sides(text, {**names, **unknowns})
    if len(sides) < 2:
        raise InputError("A family needs an equals sign, as in y = a x + b.")
    family = Curve(sides[0], sides[1])
    difference, values = family.difference, dict(zip(columns, samples.inputs.T, strict=False))
    if strangers := find_variables(difference) - set(values) - set(unknowns):
        raise InputError(f"{min(strangers)} is not an input, so a family can't use it.")
    with np.errstate(all="ignore"):
        parts = _split(clear_divisions(difference), values)
    fixed = parts.pop(_FIXED, np.zeros(len(samples)))
    if not parts:
        raise InputError("Write a letter for each unknown coefficient, as in y = a x + b.")
    letters = sorted(parts)
    terms = np.column_stack([*(parts[letter] for letter in letters), fixed])
    if not (is_defined := np.isfinite(terms).all(axis=1)).all():
        raise InputError(f"That formula has no value for row {samples.rows[~is_defined].min() + 1}.")
    if not fixed.any():
        raise InputError("Doubling every letter gives the same curve. Leave one term without a letter.")
    return family, letters, terms


def _split(part: Expression, values: Mapping[str, Array]) -> dict[str, Array]:
    """The value of `part`, as the amount that each letter multiplies."""
    if find_variables(part) <= set(values):
        return {_FIXED: evaluate(part, values)}
    if isinstance(part, Variable):
        return {part.name: np.ones_like(next(iter(values.values())))}
    assert isinstance(part, Call)
    pieces = [_split(argument, values) for argument in part.arguments]
    if part.operation == "add":
        keys = set().union(*pieces)
        return {key: np.sum([piece[key] for piece in pieces if key in piece], axis=0) for key in keys}
    lettered, *others = [piece for piece in pieces if set(piece) != {_FIXED}]
    if others or not (part.operation == "multiply" or (part.operation == "divide" and lettered is pieces[0])):
        letters = " and ".join(sorted(find_variables(part) - set(values)))
        raise InputError(
            "Exact ranges need each letter to multiply a term of its own, as in y = a x² + b. "
            f"Here {letters} can't be read that way."
        )
    factor = np.prod([piece[_FIXED] for piece in pieces if piece is not lettered], axis=0)
    return {
        key: part_of / factor if part.operation == "divide" else part_of * factor
        for key, part_of in lettered.items()
    }


def _find_extremes(terms: Array, fixed: Array, index: int) -> tuple[Array | None, Array | None]:
    """The weights with the least and the greatest at `index`, if there are such, of all for which
    terms @ weights + fixed is nowhere negative.
    """
    mixing = whiten(terms)
    if mixing.shape[1] == whiten(terms * (np.arange(terms.shape[1]) != index)).shape[1]:
        return None, None  # The other letters can make up for any change in this one.
    # Measured from the least-squares curve in whitened terms, the program is well scaled in any units.
    basis = terms @ mixing
    origin = -basis.T @ fixed
    rest = fixed + basis @ origin
    unit = float(np.linalg.norm(rest)) or 1.0
    rows = normalize(np.column_stack([basis, rest / unit]))
    noise = 1e-12 * np.abs(mixing) @ (np.abs(origin) + unit)

    def find_extreme(sign: int) -> Array | None:
        lowest = _minimize(sign * normalize(mixing[index][None])[0], rows[:, :-1], rows[:, -1])
        if lowest is None:
            return None
        weights = mixing @ (origin + unit * lowest)
        return np.where(np.abs(weights) < noise, 0.0, [float(f"{weight:.11g}") for weight in weights])

    return find_extreme(1), find_extreme(-1)


def _minimize(cost: Array, rows: Array, offsets: Array) -> Array | None:
    """The point of least cost where rows @ point + offsets is nowhere negative, or None if there is no least.

    Only the rows that turn out to matter are handed to the solver, so a long table costs little more.
    """
    from scipy.optimize import linprog

    active = np.arange(0, len(rows), 1 + len(rows) // _ROWS_AT_ONCE)
    options = {"primal_feasibility_tolerance": _TOLERANCE, "dual_feasibility_tolerance": _TOLERANCE}
    # The first pass looks for a direction in which the cost falls forever.
    for limits, bounds in ((0 * offsets, (-1, 1)), (offsets, (None, None))):
        while True:
            point: Array | None = linprog(
                cost, -rows[active], limits[active], bounds=bounds, options=options
            ).x
            if point is None:
                raise InputError(
                    "The rows leave too little room to work out exact ranges. Try fewer letters."
                )
            slack = rows @ point + limits
            slack[active] = 0.0
            worst = np.argsort(slack)[:_ROWS_AT_ONCE]
            if slack[worst[0]] > -_TOLERANCE:
                break
            active = np.union1d(active, worst)
        if bounds[0] and cost @ point < -10 * _TOLERANCE:
            return None
    return point


def list_degrees(model: Predictor) -> set[int | None]:
    """The degree of each node before the output, or None for one that is no polynomial or can't be seen."""
    if not isinstance(model, Network):
        return {None}
    return {ACTIVATIONS[node.activation].degree for node in model.graph.nodes[: model.graph.layers[-1].start]}


def suggest_families(model: Predictor) -> tuple[str, ...]:
    """Families to try for this design, its own first. They use x and y unless a column has taken those."""
    if model.classes != 2:
        return ()
    taken = {name.lower() for name in model.inputs}
    a, b, c, d, k = (
        [letter for letter in "abcdkmnpqrstuvwfghj" if letter not in taken][:5]
        if len(taken) < 14
        else "abcdk"
    )
    if len(model.inputs) == 1:
        return (f"{write(Variable(model.inputs[0]))} = {a}",)
    line = f"y = {a} x + {b}"
    parabola = f"y = {a} x² + {b} x + {c}"
    cubics = (f"{k}·y = x³", f"y = {a} x³ + {b} x² + {c} x + {d}")
    degrees = list_degrees(model)
    if degrees == {1}:
        return (line,)
    if degrees == {1, 2}:
        return (parabola, f"x² + y² = {a} x + {b} y + {c}", line)
    return (line, parabola, *cubics) if None in degrees else (*cubics, parabola, line)
