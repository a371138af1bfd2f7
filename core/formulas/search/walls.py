"""Regions with several boundaries: a class enclosed by lines, or lying between two closed curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...shared_types import Array
from ..probes import Goal
from .regression import regress, tie_last_two
from .sketches import Sketch

_MOST_WALLS = 8
_MOST_WALL_TERMS = 48


@dataclass(frozen=True, eq=False)
class Draft:
    """A formula before rounding: positive where all its sketches are, or with `is_either`, where any is.

    Each sketch comes with the goal that it has to meet.
    """

    parts: tuple[tuple[Sketch, Goal], ...]
    is_either: bool = False

    def evaluate(self, points: Array) -> Array:
        values = np.array([sketch.evaluate(points) for sketch, _ in self.parts])
        combined: Array = values.max(axis=0) if self.is_either else values.min(axis=0)
        return combined


def _standardize(goal: Goal, variables: Sequence[int], side: int) -> Array:
    """Each point's offsets from the middle of the points on `side`, in their standard deviations."""
    points = goal.points[list(variables)]
    inside = points[:, goal.wanted == side]
    middle, spread = inside.mean(axis=1, keepdims=True), inside.std(axis=1, keepdims=True)
    offsets: Array = (points - middle) / (spread + 1e-300)
    return offsets


def guess_owners(goal: Goal, variables: Sequence[int], side: int) -> Array:
    """For each point, the axis and direction in which it lies farthest from the points on `side`."""
    offsets = _standardize(goal, variables, side)
    directions: Array = np.vstack([offsets, -offsets]).argmax(axis=0)
    return directions


def build_walls(blank: Sketch, goal: Goal, owners: Array, side: int, rounds: int) -> list[Draft]:
    """Enclose one side with lines. Each keeps out the points that it owns, by a first guess `owners`.

    In each of the `rounds`, the points go to the wall that keeps them out best, and the walls are refitted.
    """
    is_inside = goal.wanted == side
    is_open, walls = ~is_inside, list[Sketch]()

    def assign(is_owned: Array) -> Goal:
        return goal.taking(np.flatnonzero(is_inside | is_owned))

    while (len(walls) + 1) * len(blank.terms) <= _MOST_WALL_TERMS and len(walls) < _MOST_WALLS:
        if goal.measure_agreement(np.where(is_open, -goal.wanted, goal.wanted)) > 0.995:
            break
        owner = np.bincount(owners[is_open], goal.weights[is_open]).argmax()
        walls.append(regress(blank, assign(is_open & (owners == owner)), steps=8))
        is_open &= (side * walls[-1].evaluate(goal.points) > 0) & (owners != owner)
    parts: list[tuple[Sketch, Goal]] = []
    for _ in range(rounds):
        if len(walls) < 2:
            return []
        values = side * np.array([wall.evaluate(goal.points) for wall in walls])
        is_kept_out = (values <= 0) & ~is_inside
        # A wall is needed if it alone keeps out a fair number of points.
        needs = (is_kept_out & (is_kept_out.sum(axis=0) == 1)) @ goal.weights
        if needs.min() < 0.002:
            values[needs.argmin()] = np.inf
        owners = values.argmin(axis=0)
        tasks = [(walls[owner], assign(owners == owner)) for owner in np.unique(owners[~is_inside])]
        parts = [(regress(wall, task, steps=5), task) for wall, task in tasks]
        walls = [wall for wall, _ in parts]
    return [Draft(tuple(parts), side < 0)] if len(parts) > 1 else []


def build_rings(blank: Sketch, goal: Goal, variables: Sequence[int], side: int) -> list[Draft]:
    """If one side looks like a ring in two variables: that side between two circles, and two conics."""
    is_inside, radii = goal.wanted == side, np.hypot(*_standardize(goal, variables, side))
    near, middle, far = np.quantile(radii[is_inside], [0.05, 0.5, 0.95])
    if not goal.measure_agreement(side * (radii - near) * (far - radii)) > 0.7:
        return []
    holes = (~is_inside & (radii < middle), ~is_inside & (radii >= middle))
    if not all(hole.any() for hole in holes):
        return []
    (x, y), tasks = variables, [goal.taking(np.flatnonzero(is_inside | hole)) for hole in holes]
    circle, conic = blank.with_terms([(x, x), (y, y)]), blank.with_terms([(x, x), (x, y), (y, y)])
    return [
        Draft(tuple((regress(sketch, task, ties=ties), task) for task in tasks), side < 0)
        for sketch, ties in ((circle, tie_last_two(circle)), (conic, None))
    ]
