"""What a search aims at: numbers, or the two sides of a boundary, at some points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...expressions.tree import Expression, evaluate
from ...shared_types import Array, Progress, ignore_progress

EXACT = 1e-24
"""A cost below this is rounding: the errors are under 1e-12 of the targets."""

_CLOSEST = 1e-11  # of the variance: a formula that isn't exact gets no credit for coming closer than this
_SMALL = 0.3  # of the typical target: around zero, an error relative to the target has no meaning


class Leaf(NamedTuple):
    """A leaf's values, and the logarithms of their sizes. Those of 0 stand at the mean of the others."""

    values: Array
    logs: Array
    has_zero: bool
    has_negative: bool


class Meter:
    """Counts arithmetic, in about nanoseconds, so that no clock need be read. It reports as it goes."""

    def __init__(self, budget: float = 1e9, progress: Progress = ignore_progress) -> None:
        self.work, self.budget, self.progress = 0.0, budget, progress

    def spend(self, work: float) -> None:
        self.work += work

    def report(self, doing: str) -> None:
        self.progress(min(self.work / self.budget, 1.0), doing)


@dataclass(frozen=True, eq=False)
class Target:
    """`wanted` holds numbers, or with `is_sides` ±1 for the sign of a score, which is a logit.

    Errors in numbers count in proportion to the number itself, down to the size `floor`. For sides, `ridge`
    is the precision of a prior on how much each term moves the logit.
    """

    columns: Mapping[str, Array]
    wanted: Array
    weights: Array
    is_sides: bool = False
    meter: Meter = field(default_factory=Meter)
    floor: float = math.inf
    ridge: float = 0.0
    leaves: dict[Expression, Leaf] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.wanted)

    def take(self, which: Array) -> "Target":
        columns = {name: column[which] for name, column in self.columns.items()}
        return replace(
            self, columns=columns, wanted=self.wanted[which], weights=self.weights[which], leaves={}
        )

    def thin(self, most: int) -> "Target":
        """An even spread of the rows, which is a fair sample if they are in no special order."""
        return self if len(self) <= most else self.take(np.arange(most) * len(self) // most)

    def leaf(self, expression: Expression) -> Leaf:
        if (found := self.leaves.get(expression)) is None:
            values = evaluate(expression, self.columns)
            is_zero = values == 0
            logs = np.log(np.abs(values) + is_zero)
            logs += is_zero * logs.sum() / max(len(logs) - is_zero.sum(), 1)
            found = self.leaves[expression] = Leaf(values, logs, bool(is_zero.any()), bool(values.min() < 0))
        return found

    @cached_property
    def roots(self) -> Array:
        """What each error in a number is multiplied by. That gives the targets length 1, whatever their
        units."""
        sizes = (
            np.hypot(self.wanted, self.floor) if self.floor < math.inf else np.abs(self.wanted).max() or 1.0
        )
        roots: Array = np.sqrt(self.weights) / sizes
        return roots / (float(np.linalg.norm(roots * self.wanted)) or 1.0)

    @cached_property
    def spread(self) -> float:
        """The cost of the best constant."""
        squares = (self.roots / self.roots.max()) ** 2
        return self.measure(np.full(len(self), squares.dot(self.wanted) / squares.sum())) + EXACT

    @cached_property
    def floors(self) -> list[float]:
        """The kinds of error that a table may have: all alike, relative but for small targets, or
        relative."""
        sizes = np.abs(self.wanted[self.wanted != 0])
        if self.is_sides or not len(sizes):
            return [math.inf]
        is_one_sided = self.wanted.min() > 0 or self.wanted.max() < 0
        return [
            math.inf,
            _SMALL * float(np.median(sizes)),
            *([float(sizes.min()) / 100] if is_one_sided else []),
        ]

    @cached_property
    def neighbors(self) -> Array:
        """For each row, the nearest other one."""
        points = np.array(
            [
                (column - column.mean()) / (column.std() or 1.0)
                for column in map(np.nan_to_num, self.columns.values())
            ]
        )
        distances = (points * points).sum(axis=0) - 2 * points.T.dot(points)
        np.fill_diagonal(distances, np.inf)
        nearest: Array = distances.argmin(axis=1)
        return nearest

    def measure_losses(self, values: Array) -> Array:
        """Each row's squared error, or deviance."""
        losses: Array = (
            2 * np.logaddexp(0.0, -self.wanted * values) if self.is_sides else (values - self.wanted) ** 2
        )
        return losses

    def measure(self, values: Array) -> float:
        if self.is_sides:
            return float(self.weights.dot(self.measure_losses(values)))
        errors = (values - self.wanted) * self.roots
        return float(errors.dot(errors))

    def linearize(self, values: Array) -> tuple[Array, Array]:
        """Roots and residuals such that, near `values`, the cost changes as |residuals - roots·change|²
        does."""
        if not self.is_sides:
            return self.roots, (self.wanted - values) * self.roots
        odds = np.exp(np.clip(-0.5 * self.wanted * values, -20, 20))
        roots = np.sqrt(self.weights)
        return roots / (odds + 1 / odds), roots * self.wanted * odds

    def misfit(self, cost: float) -> float:
        """Twice the negative log-likelihood, apart from a constant, so that differences are chi-squared."""
        return cost if self.is_sides else len(self) * math.log(max(cost, EXACT))

    def weigh(self, values: Array) -> tuple[float, float]:
        """The misfit under the kind of error that suits `values` best, and the floor of that kind."""
        if self.is_sides:
            return self.measure(values), math.inf
        rated = []
        for floor in self.floors:
            size = floor if floor < math.inf else float(np.abs(self.wanted).max()) or 1.0
            given, wanted = (
                np.arcsinh(y / size) if floor < math.inf else y / size for y in (values, self.wanted)
            )
            unit = (
                np.log(np.hypot(self.wanted, floor)).sum() if floor < math.inf else len(self) * math.log(size)
            )
            squares = self.weights.dot((given - wanted) ** 2) + _CLOSEST * len(self) * wanted.var() + 1e-300
            rated.append((len(self) * math.log(squares) + 2 * float(unit), floor))
        return min(rated)
