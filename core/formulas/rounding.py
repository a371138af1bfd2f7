"""Dropping terms and shortening numbers, for as long as a sketch still does its job."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..shared_types import Array
from .digits import count_digits, find_divisor, propose, to_digits
from .probes import ENOUGH, Goal, Space
from .search.regression import Slack
from .sketches import Sketch

_MOST_NUMBERS = 60  # past this, numbers are rounded all alike rather than one at a time
_SLIGHT = 0.1  # a sum isn't solved for an input with less than this share of the strongest term's effect
_Y_FIRST = 5.0  # how many times as much x may matter as y, with a rule still solved for y


def find_subject(sketch: Sketch, space: Space, goal: Goal | None = None) -> int | None:
    """The term to solve for: an input that appears only once, by itself.

    It is the one that moves the sum the most, unless even that one hardly matters. Of two inputs, y comes
    first if it matters nearly as much. After rounding, with no `goal`, it is one whose coefficient is ±1.
    """
    uses = [variable for term in sketch.terms for variable in term]
    lone = [
        index
        for index, term in enumerate(sketch.terms)
        if len(term) == 1 and uses.count(term[0]) == 1 and term[0] < len(space.inputs)
        if goal or abs(sketch.coefficients[index]) == 1
    ]
    if goal is None:
        return (
            max(lone, key=sketch.terms.__getitem__, default=None)
            if len(space.inputs) <= 2
            else min(lone, default=None)
        )
    effects = _measure_effects(sketch, goal)
    if len(space.inputs) <= 2:
        if max(map(len, sketch.terms)) == 1:
            lone = [index for index in lone if effects[index] >= _SLIGHT * effects.max()]
        return max(lone, key=lambda index: effects[index] * _Y_FIRST ** sketch.terms[index][0], default=None)
    return max(
        (index for index in lone if effects[index] >= 0.5 * effects.max()), key=effects.item, default=None
    )


def _measure_effects(sketch: Sketch, goal: Goal) -> Array:
    """How much each term moves the sum."""
    effects: Array = np.abs(sketch.coefficients) * sketch.columns(goal.points[:, ::5]).std(axis=1)
    return effects


@dataclass(frozen=True, eq=False)
class _Judge:
    """Holds a sketch's losses within `limits`. `focus` weighs the points to disturb least."""

    goal: Goal
    limits: Array
    focus: Array

    @classmethod
    def of(cls, sketch: Sketch, goal: Goal, allowance: float) -> "_Judge":
        values = sketch.evaluate(goal.points)
        losses = goal.measure_losses(values)
        # Rounding must not use up the margin of a formula that only just agrees well enough.
        limits = np.minimum(losses + allowance, np.maximum(losses, 0.8 * (1 - ENOUGH)))
        limits = np.where(losses > 1 - ENOUGH, losses + allowance, limits)
        if not goal.is_sides:
            return cls(goal, limits, (1 / limits) @ goal.groups)
        limits[-2:] = losses[-2] + 2 * allowance, losses[-1]
        close = np.partition(np.abs(values), len(values) // 12)[len(values) // 12] + 1e-300
        return cls(goal, limits, 1 / (1 + (values / close) ** 2) ** 2)

    def accepts(self, values: Array) -> bool:
        # A row exactly on a rounded curve would fall to either side by chance.
        margin = 1e-9 * abs(float(values @ self.focus)) / len(values) if self.goal.is_sides else 0.0
        return bool((self.goal.measure_losses(values, margin) <= self.limits).all())


class _Adjuster:
    """Fixes a sketch's numbers one at a time, moving those still free to make up for each change."""

    def __init__(self, sketch: Sketch, judge: _Judge, fixed: Array) -> None:
        self.sketch, self.judge = sketch, judge
        jacobian = sketch.jacobian(judge.goal.points)
        self.columns, self.slack = (
            jacobian[: len(sketch.terms)],
            Slack(jacobian * np.sqrt(judge.focus), sketch.numbers),
        )
        for index in np.flatnonzero(fixed).tolist():
            self.slack.pin(index, sketch.numbers[index])

    def attempt(self, index: int, values: Iterable[float]) -> bool:
        return self.slack.settle(index, values, self._accepts)

    def _accepts(self, numbers: Array) -> bool:
        if self.sketch.loose:
            return self.judge.accepts(self.sketch.with_numbers(numbers).evaluate(self.judge.goal.points))
        return self.judge.accepts(numbers @ self.columns)

    def finish(self) -> Sketch:
        numbers = self.slack.numbers
        return self.sketch.with_numbers(numbers).keeping(numbers[: len(self.sketch.terms)] != 0)


def _normalize(sketch: Sketch, space: Space, goal: Goal) -> Sketch:
    """Scale an equation so that its subject, or else its first highest term of any weight, is times ±1.

    Among many inputs, the terms are put in order of strength, so that those that matter lead.
    """
    if len(space.inputs) > 2:
        sketch = sketch.keeping(np.argsort(-_measure_effects(sketch, goal), kind="stable"))
    pivot = find_subject(sketch, space, goal)
    if pivot is None:
        degree, effects = max(map(len, sketch.terms)), _measure_effects(sketch, goal)
        highest = [index for index, term in enumerate(sketch.terms) if len(term) == degree]
        weighty = [index for index in highest if not effects[index] < effects[highest].max() / 4]
        is_curve = degree > 1 and len(space.inputs) <= 3
        pivot = min(weighty, key=sketch.terms.__getitem__) if is_curve else max(weighty, key=effects.item)
    return replace(sketch, coefficients=sketch.coefficients / abs(sketch.coefficients[pivot]))


def _find_ones(sketch: Sketch, unit: float = 1.0) -> Array:
    is_one = np.abs(np.abs(sketch.coefficients / unit) - 1) < 1e-12
    return np.concatenate([is_one, np.zeros(len(sketch.loose), bool)])


def _drop_terms(sketch: Sketch, judge: _Judge, is_equation: bool) -> Sketch:
    terms, fixed = len(sketch.terms), np.zeros(len(sketch.numbers), bool)
    if is_equation:
        # Something must hold the scale, or all terms would shrink to nothing together.
        columns = sketch.columns(judge.goal.points)
        columns -= (columns @ judge.focus / judge.focus.sum())[:, None]
        strongest = (sketch.coefficients**2 * (columns**2 @ judge.focus)).argmax()
        fixed = _find_ones(sketch, sketch.coefficients[strongest])
    adjuster = _Adjuster(sketch, judge, fixed)
    untried, refusals = ~fixed[:terms], 0
    # The constant goes last: it makes up for the others, and may well be what they leave over.
    untried &= [bool(term) for term in sketch.terms]
    while untried.any() and refusals < 3:
        index = int(
            np.where(untried, np.nan_to_num(adjuster.slack.measure_rises(0.0)[:terms]), np.inf).argmin()
        )
        untried[index] = False
        refusals += not adjuster.attempt(index, [0.0])
    return adjuster.finish()


def _shorten_numbers(sketch: Sketch, judge: _Judge, is_equation: bool) -> Sketch:
    terms = len(sketch.terms)
    adjuster = _Adjuster(sketch, judge, _find_ones(sketch) & is_equation)
    is_power = is_equation and sorted(map(len, sketch.terms))[-2:] in ([1, 2], [1, 3])
    is_power &= sum(map(bool, sketch.terms)) == 2
    slack = adjuster.slack
    if () in sketch.terms and slack.is_open[sketch.terms.index(())]:
        adjuster.attempt(sketch.terms.index(()), [0.0])
    by_degree = sorted(range(terms), key=lambda index: -len(sketch.terms[index]))
    for index in [*range(terms, terms + len(sketch.loose)), *by_degree]:
        value = float(slack.numbers[index])
        if not slack.is_open[index] or not math.isfinite(value):
            continue
        proposals = list(propose(value, is_fraction=is_power and index == by_degree[0]))
        if index >= terms:
            # Only coefficients are printed as fractions.
            proposals = [0.0, *(proposal for proposal in proposals if not find_divisor(proposal))]
        if not adjuster.attempt(index, proposals):
            slack.pin(index, to_digits(value, 12))
    return adjuster.finish()


def _round_alike(sketch: Sketch, judge: _Judge) -> Sketch:
    for digits in range(2, 16):
        rounded = sketch.with_numbers(
            np.array([to_digits(value, digits) for value in sketch.numbers.tolist()])
        )
        if judge.accepts(rounded.evaluate(judge.goal.points)):
            return rounded
    return sketch


def _find_vertex(sketch: Sketch, space: Space) -> Array | None:
    """The shifts that complete the square or cube: they cancel the terms just below the highest degree."""
    polynomial, span = sketch.polynomial, space.span
    degree = max(map(len, polynomial))
    slopes: dict[tuple[int, ...], Array] = {}
    for monomial, coefficient in polynomial.items():
        for position, variable in enumerate(monomial if len(monomial) == degree else ()):
            rest = monomial[:position] + monomial[position + 1 :]
            slopes.setdefault(rest, np.zeros(len(span)))[variable] += coefficient * span[variable]
    sizes = np.array([span[list(rest)].prod() for rest in slopes])
    system = np.array(list(slopes.values()))[:, : len(space.inputs)] * sizes[:, None]
    below = np.array([polynomial.get(rest, 0.0) for rest in slopes]) * sizes
    if not np.isfinite(system.sum() + below.sum()):
        return None
    moves = np.append(np.linalg.lstsq(system, -below, rcond=1e-10)[0], [0.0] * len(space.extras))
    return sketch.shifts + moves * span if np.abs(moves).max() < 20 else None


def _list_layouts(sketch: Sketch, space: Space, goal: Goal) -> Iterator[Sketch]:
    """The same function written around zero, or the middle if zero is far off, and then around its vertex."""
    bent = np.zeros(len(space.span), bool)
    bent[[variable for monomial in sketch.polynomial if len(monomial) > 1 for variable in monomial]] = True
    distance = np.abs(space.middle) / space.span
    shifts = np.where(distance > np.where(bent, 1.5, 20), space.middle, 0.0)
    yield _without_noise(sketch.shifted_to(shifts), goal)
    if not bent.any() or len(sketch.terms) > _MOST_NUMBERS:
        return
    if shifts[bent].any() and distance[bent].max() < 20:
        yield _without_noise(sketch.shifted_to(np.where(bent, 0.0, shifts)), goal)
    if (vertex := _find_vertex(sketch, space)) is not None:
        vertex = np.where(bent & (np.abs(vertex) > 1e-11 * space.span), vertex, shifts * ~bent)
        moved = _without_noise(sketch.shifted_to(vertex), goal)
        if len(moved.terms) < len(sketch.terms):
            yield replace(moved, loose=tuple(v for v in moved.variables if v < len(space.inputs) and bent[v]))


def _without_noise(sketch: Sketch, goal: Goal) -> Sketch:
    """Leave out the terms that are only rounding error."""
    sizes = np.abs(sketch.columns(goal.points[:, ::20]) * sketch.coefficients[:, None])
    return sketch.keeping(~(sizes <= 1e-12 * sizes.sum(axis=0)).all(axis=1))


def _list_numbers(sketch: Sketch) -> list[float]:
    return [*sketch.coefficients.tolist(), *sketch.shifts[sketch.variables].tolist()]


def _measure_length(sketch: Sketch) -> int:
    numbers = [value for value in _list_numbers(sketch) if value]
    return sum(3 + (2 if find_divisor(value) else count_digits(value)) for value in numbers)


def _snap_ones(sketch: Sketch) -> Sketch:
    """Coefficients that were held at ±1 may be a rounding error away from it."""
    is_one = _find_ones(sketch)[: len(sketch.terms)]
    return replace(sketch, coefficients=np.where(is_one, np.sign(sketch.coefficients), sketch.coefficients))


def _tidy(sketch: Sketch) -> Sketch:
    coefficients = [
        math.copysign(1 / divisor, value) if (divisor := find_divisor(value)) else to_digits(value, 11)
        for value in sketch.coefficients.tolist()
    ]
    shifts = [to_digits(value, 11) for value in sketch.shifts.tolist()]
    return Sketch(sketch.terms, np.array(coefficients), np.array(shifts))


def round_sketch(sketch: Sketch, space: Space, goal: Goal, allowance: float, *, is_equation: bool) -> Sketch:
    """The shortest way to write `sketch` that raises none of the goal's losses by more than `allowance`.

    In an equation only the sign matters, so it may be scaled.
    """
    if not sketch.variables:
        sketch = sketch.with_numbers(np.sign(sketch.coefficients)) if is_equation else sketch
        return _tidy(sketch) if is_equation else _round_alike(sketch, _Judge.of(sketch, goal, allowance))
    layouts = []
    for layout in _list_layouts(sketch, space, goal):
        scaled = _normalize(layout, space, goal) if is_equation and layout.terms else layout
        # Numbers that are short already were most likely set by hand, and every one is meant.
        if all(count_digits(value) <= 4 or find_divisor(value) for value in _list_numbers(scaled)):
            return _tidy(scaled)
        layouts.append(scaled if goal.is_sides else layout)
    judge, rounded = _Judge.of(sketch, goal, allowance), []
    for layout in layouts:
        if is_equation and not goal.is_sides:
            layout = _normalize(layout, space, goal)
            judge = _Judge.of(layout, Goal.of_numbers(goal.points, layout.evaluate(goal.points)), allowance)
        if len(layout.numbers) > _MOST_NUMBERS:
            rounded.append(_round_alike(layout, judge))
            continue
        lean = [_drop_terms(layout, judge, is_equation)]
        if len(space.inputs) > 2 and len(lean[0].terms) < len(layout.terms) and not rounded:
            # Among many inputs, the idle ones hide the vertex until their terms are gone.
            others = list(_list_layouts(lean[0], space, goal))[1:]
            lean += [_drop_terms(other, judge, is_equation) for other in others if other.loose]
        for layout in lean:
            layout = _normalize(layout, space, goal) if goal.is_sides else layout
            rounded.append(_shorten_numbers(layout, judge, is_equation))
    # Among many inputs, (a - 5)² is easier to take in than a² and a multiple of a, listed far apart.
    per_term = 2 * (len(space.inputs) > 2)
    return min(map(_snap_ones, rounded), key=lambda way: _measure_length(way) + per_term * len(way.terms))
