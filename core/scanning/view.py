"""The rectangle being looked at: two axes, and fixed values for any other inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..shared_types import Array

Span: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class View:
    """`axes` are indices into `anchor`, a point in table units through which the slice passes.

    Positions within a view are often given as shares: (0, 0) at the lower left, (1, 1) at the upper right.
    """

    x: Span
    y: Span
    axes: tuple[int, int] = (0, 1)
    anchor: tuple[float, ...] = (0.0, 0.0)

    @classmethod
    def around(cls, points: Array, axes: tuple[int, int] = (0, 1), margin: float = 0.0) -> "View":
        """The bounding box of `points` plus a `margin` (a share) all round, sliced at their median."""
        known = (column[~np.isnan(column)] for column in points.T)
        anchor = tuple(float(np.median(column)) if len(column) else 0.0 for column in known)
        x, y = (span_of(points[:, axis], margin) for axis in axes)
        return cls(x, y, axes, anchor)

    def zoomed_out(self, factor: float) -> "View":
        x, y = (span_of(np.array(span), (factor - 1) / 2) for span in (self.x, self.y))
        return replace(self, x=x, y=y)

    @property
    def corner(self) -> Array:
        return np.array([self.x[0], self.y[0]])

    @property
    def size(self) -> Array:
        return np.array([self.x[1] - self.x[0], self.y[1] - self.y[0]])

    def to_shares(self, positions: Array) -> Array:
        """From (x, y) pairs in table units."""
        shares: Array = (positions - self.corner) / self.size
        return shares

    def to_positions(self, shares: Array) -> Array:
        positions: Array = self.corner + shares * self.size
        return positions

    def to_points(self, shares: Array) -> Array:
        """Whole points, shape (count, inputs), ready for a model."""
        points = np.empty((len(self.anchor), len(shares)))
        points[:] = np.array(self.anchor)[:, None]
        for column, (axis, (low, high)) in enumerate(zip(self.axes, (self.x, self.y), strict=True)):
            points[axis] = low + shares[:, column] * (high - low)
        return points.T


def span_of(values: Array, margin: float = 0.0) -> Span:
    """From the least to the greatest value, plus a margin. It is never empty. Blanks are ignored."""
    values = values[~np.isnan(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (-5.0, 5.0)
    if high - low <= 1e-12 * abs(high):
        half = 0.1 * abs(high) or 1.0
        low, high = low - half, high + half
    return low - margin * (high - low), high + margin * (high - low)


def lay_grid(across: Array, up: Array) -> Array:
    """Every (across, up) pair, line by line from the bottom: shape (len(up) × len(across), 2)."""
    return np.array([np.tile(across, len(up)), np.repeat(up, len(across))]).T


def space_evenly(lines: Sequence[Array], spacing: float) -> Array:
    """Points along `lines`, at most `spacing` apart."""
    pieces = [np.empty((0, 2))]
    for line in lines:
        reach = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        stops = np.linspace(0, reach[-1], 2 + int(reach[-1] / spacing))
        pieces.append(np.column_stack([np.interp(stops, reach, coordinate) for coordinate in line.T]))
    return np.concatenate(pieces)
