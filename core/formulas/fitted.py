"""Formulas that are fitted to a model's answers, for a model that has no short one of its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expressions.tree import Expression, Variable
from ..shared_types import Array
from .bench import Bench
from .formatting import Formula, measure_size, phrase_constant, phrase_rule
from .probes import ENOUGH, FAR, Goal, Space
from .rounding import round_sketch
from .search.boundaries import (
    Monomial,
    build_facets,
    find_bends,
    guess_owners,
    measure_monomials,
    select_polynomials,
)
from .search.selecting import Sum
from .search.targets import Meter, Target
from .sketches import Sketch

_ALLOWANCE = 0.005  # the agreement that rounding may cost
_CLOSE = 0.993  # an agreement that leaves nothing to look for
_MOST_POINTS = 1_500
_SURE = 20_000  # the probes count as so many rows for placing a boundary, which makes it sharp,
_EVIDENCE = 400  # and as so many for judging a curved term, since the model itself is only so sure
_FINISHED = 4
_STRAYING = 0.1


def rate(agreement: float, size: int) -> float:
    """Lower is better. One more term has to remove a fifth of the disagreement, and the last 1% hardly
    counts."""
    return math.log(1.01 - agreement) + 0.2 * size


@dataclass(frozen=True, eq=False)
class _Draft:
    """A rule before rounding: positive where all its sketches are, or with `is_either`, where any is.

    Each sketch comes with the goal that it has to meet. `straying` is the share of far points that it misses.
    """

    space: Space
    parts: Sequence[tuple[Sketch, Goal]]
    is_either: bool
    agreement: float
    straying: float

    @property
    def size(self) -> int:
        return sum(measure_size(sketch, self.space, is_rounded=False) for sketch, _ in self.parts)


def read_class(bench: Bench, chosen: int, label: str, meter: Meter) -> list[Formula]:
    """The few rules that best trade their size against their agreement."""
    probes = bench.working
    if (is_inside := probes.answers == chosen).all() or not is_inside.any():
        return [bench.check(phrase_constant(label, holds=bool(is_inside.any())), chosen)]
    drafts = sorted(_Drafter(bench, chosen, meter).list_drafts(), key=lambda d: rate(d.agreement, d.size))
    closest = max(drafts, key=lambda draft: draft.agreement - draft.straying)
    # Rows that lie in a line can't tell a boundary's tilt. The points far from them can.
    drafts = [draft for draft in drafts if draft.straying < closest.straying + _STRAYING]
    kept = drafts[: _FINISHED if bench.model.classes == 2 else 2]
    return [_finish(draft, bench, chosen, label) for draft in dict.fromkeys([*kept, closest])]


class _Drafter:
    """Fits rules for one class on a sample of the working probes, and measures them on all of those."""

    def __init__(self, bench: Bench, chosen: int, meter: Meter) -> None:
        self.bench, probes = bench, bench.working
        self.goal = Goal.of_class(bench.points, probes, chosen)
        # Most points lie far from any one of many classes, and a few of those are enough.
        counts = np.bincount(probes.answers == chosen)
        strides = np.maximum(counts * 2 // _MOST_POINTS, 1)[1 * (probes.answers == chosen)]
        strides[: np.count_nonzero(probes.places == 0)] = 1 if len(bench.rows.rows) < 500 else strides[0]
        self.rows = np.flatnonzero(np.arange(len(strides)) % strides == 0)
        # Counting each class alike would push a ragged boundary away from the rarer one. This goes half way.
        weights = (self.goal.weights * strides * np.sqrt(probes.totals[probes.answers]))[self.rows]
        columns = dict(zip(bench.model.inputs, probes.columns[:, self.rows], strict=True))
        self.target = Target(
            columns, self.goal.wanted[self.rows], weights * _SURE / weights.sum(), True, meter
        )

    def list_drafts(self) -> Iterator[_Draft]:
        """Ever richer rules, until a short one leaves nothing to look for."""
        bench, space, target = self.bench, self.bench.space, self.target
        varying = np.flatnonzero(np.ptp(bench.points[:, bench.working.places != FAR], axis=1) > 0).tolist()
        varying = [v for v in varying if v >= len(space.inputs) or not bench.model.encoder[v].takes_blanks]
        plain = [variable for variable in varying if variable < len(space.inputs)]
        line, points = [(), *((variable,) for variable in varying)], self._center(space)
        drafts = [
            self._draft(space, [(found, None)]) for found in select_polynomials(points, line, plain, target)
        ]
        yield from drafts
        best = min(drafts, key=lambda draft: rate(draft.agreement, draft.size))
        degree = max(map(len, best.parts[0][0].terms))
        # A product of two inputs can pass for two limits, and a cubic for a sine.
        is_plain = degree < 2 or (degree == 2 and len(plain) <= 2)
        if (best.agreement >= _CLOSE and is_plain) or not plain:
            return
        lines = measure_monomials(points, line)
        if bench.model.classes > 2:
            yield from self._list_facets(lines, bench.working.answers[self.rows], 1, 1)
            return
        for side in (1, -1):
            directions, depths = guess_owners(points[plain], target, side)
            yield from self._list_facets(lines, directions, side, 4)
            if len(plain) == 2 and best.agreement < ENOUGH:
                conic = [*line, *((a, b) for a in plain for b in plain if a <= b)]
                yield from self._list_facets(measure_monomials(points, conic), depths, side, 1)
        leaves: list[Expression] = [Variable(space.inputs[variable]) for variable in plain]
        sample = replace(target, weights=target.weights * len(target) / _SURE).thin(_EVIDENCE)
        for bend in find_bends(leaves, sample) if len(plain) <= 3 and best.agreement > 0.8 else ():
            bent = replace(space, extras=(*space.extras, bend))
            if np.isfinite(points := self._center(bent))[-1].all():
                for found in select_polynomials(points, [*line, (len(points) - 1,)], (), target):
                    yield self._draft(bent, [(found, None)])

    def _center(self, space: Space) -> Array:
        points: Array = space.place(self.bench.working.columns[:, self.rows]) - space.middle[:, None]
        return points

    def _list_facets(
        self, lines: dict[Monomial, Array], owners: Array, side: int, rounds: int
    ) -> Iterator[_Draft]:
        self.target.meter.report("Trying several boundaries")
        if facets := build_facets(lines, self.target, owners, side, rounds):
            yield self._draft(self.bench.space, facets, side < 0)

    def _draft(
        self, space: Space, sums: Sequence[tuple[Sum[Monomial], Array | None]], is_either: bool = False
    ) -> _Draft:
        goal = (
            self.goal
            if space is self.bench.space
            else replace(self.goal, points=space.place(self.bench.working.columns))
        )
        parts = [
            (
                Sketch(found.keys, found.coefficients, space.middle),
                goal if rows is None else goal.taking(self.rows[rows]),
            )
            for found, rows in sums
        ]
        values = np.array([sketch.evaluate(goal.points) for sketch, _ in parts])
        combined = values.max(axis=0) if is_either else values.min(axis=0)
        return _Draft(
            space, parts, is_either, goal.measure_agreement(combined), goal.measure_losses(combined)[-2]
        )


def _finish(draft: _Draft, bench: Bench, chosen: int, label: str) -> Formula:
    """Round and check a draft. If rounding takes it below the mark, round it more gently."""
    for allowance in (_ALLOWANCE / len(draft.parts), _ALLOWANCE / 10):
        sketches = [
            round_sketch(sketch, draft.space, goal, allowance, is_equation=True)
            for sketch, goal in draft.parts
        ]
        formula = bench.check(phrase_rule(sketches, draft.space, label, is_either=draft.is_either), chosen)
        if not formula.agreement < ENOUGH < draft.agreement:
            break
    return formula
