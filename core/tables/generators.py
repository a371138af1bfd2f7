"""Made-up tables with a known shape. The same size, noise and seed give the same table."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from .. import limits
from ..errors import InputError
from ..expressions.curves import parse_curve
from ..expressions.tree import Variable, evaluate, find_variables
from ..shared_types import Array
from .table import Table

Shape: TypeAlias = Callable[[int, np.random.Generator], tuple[Array, Array]]
"""From a size to points within about ±5, and which of them belong to the first class."""


def _alternate(size: int) -> Array:
    return np.resize([True, False], size)


def _polar(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _blobs(size: int, random: np.random.Generator) -> tuple[Array, Array]:
    first = _alternate(size)
    return np.where(first, 2.0, -2.0)[:, None] + random.normal(0, 0.8, (size, 2)), first


def _circle(size: int, random: np.random.Generator) -> tuple[Array, Array]:
    first = _alternate(size)
    radius = np.where(first, 2.6 * np.sqrt(random.random(size)), random.uniform(3.4, 5, size))
    return _polar(radius, random.uniform(0, 2 * np.pi, size)), first


def _quadrants(size: int, random: np.random.Generator) -> tuple[Array, Array]:
    points = random.uniform(0.3, 5, (size, 2)) * random.choice([-1, 1], (size, 2))
    return points, points.prod(axis=1) > 0


def _moons(size: int, random: np.random.Generator) -> tuple[Array, Array]:
    first = _alternate(size)
    moon = _polar(np.full(size, 3.0), random.uniform(0, np.pi, size)) - [1.5, 0.75]
    return np.where(first[:, None], moon, -moon), first


def _spirals(size: int, random: np.random.Generator) -> tuple[Array, Array]:
    first, along = _alternate(size), (np.arange(size) // 2 + 1) / ((size + 1) // 2)
    return _polar(np.where(first, 5, -5) * along, 3.5 * np.pi * along), first


SHAPES: dict[str, Shape] = {
    "blobs": _blobs,
    "circle": _circle,
    "quadrants": _quadrants,
    "moons": _moons,
    "spirals": _spirals,
}


def _start(size: int, noise: float, seed: int) -> np.random.Generator:
    limits.require_at_most(size, limits.ROWS, "rows")
    if size < 2 or noise < 0 or seed < 0:
        raise InputError("A generated table needs at least 2 rows, and a noise and seed of 0 or more.")
    return np.random.default_rng(seed)


def _tabulate(points: Array, first: Array, labels: tuple[str, str]) -> Table:
    return Table.of(
        {"x": points[:, 0].round(4), "y": points[:, 1].round(4), "class": np.where(first, *labels)}
    )


def generate_shape(shape: str, size: int, noise: float = 0.0, seed: int = 0) -> Table:
    """Columns x, y and class (A or B). `noise` is the standard deviation by which each point is moved."""
    random = _start(size, noise, seed)
    points, first = SHAPES[shape](size, random)
    return _tabulate(points + random.normal(0, noise, points.shape), first, ("A", "B"))


def generate_sides(text: str, size: int, noise: float = 0.0, seed: int = 0) -> Table:
    """Points within ±5, classed as above or below the typed curve. None lie outside the curve's domain."""
    random = _start(size, noise, seed)
    points = random.uniform(-5, 5, (4 * size, 2)).round(4)
    sides = parse_curve(text, "xy", "xy").evaluate({"x": points[:, 0], "y": points[:, 1]})
    kept = np.flatnonzero(np.isfinite(sides) & (sides != 0))[:size]
    if len(np.unique(sides[kept] > 0)) < 2:
        raise InputError("That curve doesn't divide these points. It must cross the square from -5 to 5.")
    return _tabulate(
        points[kept] + random.normal(0, noise, (len(kept), 2)), sides[kept] > 0, ("above", "below")
    )


def generate_function(text: str, size: int, noise: float = 0.0, seed: int = 0) -> Table:
    """Columns x, evenly spaced within ±5, and y: the typed function of x plus noise."""
    random = _start(size, noise, seed)
    curve = parse_curve(text, "xy", "xy")
    x = np.linspace(-5, 5, size).round(6)
    if curve.left != Variable("y") or "y" in find_variables(curve.right):
        raise InputError("Type a function of x, such as y = sin(x).")
    y = evaluate(curve.right, {"x": x}) + random.normal(0, noise, size)
    kept = np.abs(y) < limits.LARGEST_NUMBER
    if kept.sum() < 2:
        raise InputError("That function has no values for x from -5 to 5.")
    return Table.of({"x": x[kept], "y": y[kept]})
