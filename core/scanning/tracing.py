"""Tracing where a smooth or stepped function crosses a level, far more finely than its grid.

A grid only finds the crossings. Each is then pinned down on the function itself, and bends get more points.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import contourpy
import numpy as np

from ..shared_types import Array

Field: TypeAlias = Callable[[Array], Array]
"""From positions, shape (count, 2), to values, shape (count, columns)."""

_HALVINGS = 10
_SHARPEST_BEND = 0.05  # radians between neighboring segments
_MOST_POINTS = 60_000


def find_crossings(measure: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """Between each pair of points, where `measure` changes sign; and how much it grew on the way there.

    Growth is at most about 1 at a true zero or a step, huge at a pole, and NaN where no sign changes.
    """
    at_low, at_high = measure(low), measure(high)
    start, length = np.zeros(len(low)), 1.0
    is_bracketed = (at_low > 0) != (at_high > 0)
    before = np.minimum(np.abs(at_low), np.abs(at_high))
    along = high - low
    for _ in range(_HALVINGS):
        length /= 2
        middle = measure(low + (start + length)[:, None] * along)
        is_beyond = (middle > 0) == (at_low > 0)
        start += length * is_beyond
        at_low, at_high = np.where(is_beyond, middle, at_low), np.where(is_beyond, at_high, middle)
    with np.errstate(all="ignore"):
        share = np.nan_to_num(at_low / (at_low - at_high), nan=0.5).clip(0, 1)
        growth = np.minimum(np.abs(at_low), np.abs(at_high)) / (before + 1e-300)
    return low + (start + length * share)[:, None] * along, np.where(is_bracketed, growth, np.nan)


def trace(
    field: Field,
    across: Array,
    up: Array,
    grid: Array,
    levels: Sequence[tuple[int, float]],
    *,
    has_poles: bool = False,
) -> list[list[Array]]:
    """For each (column, level), the lines on which `field` has that value, as arrays of positions.

    `grid` holds the field at the ticks `across` and `up`, with shape (up, across, columns).
    """
    pieces, owners = [], []
    generators = {
        column: contourpy.contour_generator(z=grid[:, :, column], line_type="Separate", corner_mask=False)
        for column in {column for column, _ in levels}
    }
    for owner, (column, level) in enumerate(levels):
        lines = generators[column].lines(level)
        pieces += lines
        owners += [owner] * len(lines)
    traced: list[list[Array]] = [[] for _ in levels]
    if not pieces:
        return traced
    line = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    columns, heights = (np.array(part)[owners] for part in zip(*levels, strict=True))

    def measure_for(lines: Array) -> Callable[[Array], Array]:
        picks, targets = (np.arange(len(lines)), columns[lines]), heights[lines]
        return lambda positions: field(positions)[picks] - targets

    # The grid is in index units, so each vertex sits on the edge between its floor and its ceiling.
    vertices = np.concatenate(pieces)  # type: ignore[arg-type]
    vertices = np.where(np.abs(vertices - vertices.round()) < 1e-11, vertices.round(), vertices)
    low, high = (
        np.column_stack([across[end[:, 0].astype(int)], up[end[:, 1].astype(int)]])
        for end in (np.floor(vertices), np.ceil(vertices))
    )
    points, growth = find_crossings(measure_for(line), low, high)
    if has_poles:
        points[growth > 4] = np.nan
    for _ in range(3 if len(points) < _MOST_POINTS else 0):
        segments = _find_bent_segments(points, line)
        if not len(segments):
            break
        middle, along = (points[segments] + points[segments + 1]) / 2, points[segments + 1] - points[segments]
        normal = 0.7 * along[:, ::-1] * [-1, 1]
        added, growth = find_crossings(measure_for(line[segments]), middle - normal, middle + normal)
        is_inside = ((added >= [across[0], up[0]]) & (added <= [across[-1], up[-1]])).all(axis=1)
        found = is_inside & (growth < (4 if has_poles else np.inf))
        points = np.insert(points, segments[found] + 1, added[found], axis=0)
        line = np.insert(line, segments[found] + 1, line[segments[found]])
    is_real = ~np.isnan(points[:, 0])
    points, line, gaps = points[is_real], line[is_real], np.cumsum(~is_real)[is_real]
    starts = np.flatnonzero(np.diff(line + gaps, prepend=-1))
    for start, piece in zip(starts, np.split(points, starts[1:]), strict=False):
        if len(piece) > 1:
            traced[owners[line[start]]].append(piece)
    return traced


def _find_bent_segments(points: Array, line: Array) -> Array:
    """The index of the first point of each segment that meets a neighbor at a visible angle."""
    along = np.diff(points, axis=0)
    is_segment = (line[1:] == line[:-1]) & (np.abs(along).sum(axis=1) > 1e-9)
    turn = np.abs(np.diff(np.arctan2(along[:, 1], along[:, 0])))
    is_bend = (np.minimum(turn, 2 * np.pi - turn) > _SHARPEST_BEND) & is_segment[1:] & is_segment[:-1]
    return np.flatnonzero(np.append(is_bend, False) | np.append(False, is_bend))
