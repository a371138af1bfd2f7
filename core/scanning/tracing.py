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

PRECISION = 3e-5
"""How far a straight segment may lie from the true line, by default, as a share of the view."""

_HALVINGS = 10
_ROUNDS = 4
_MOST_PIECES = 24  # into which one round cuts a segment
_MOST_POINTS = 40_000


def find_crossings(measure: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """Between each pair of points, where `measure` changes sign; and how much it grew on the way there.

    Growth is at most about 1 at a true zero or a step, huge at a pole, and NaN where no sign changes.
    """
    at_low, at_high = measure(low), measure(high)
    start, length = np.zeros(len(low)), 1.0
    is_bracketed = ((at_low > 0) != (at_high > 0)) & ~np.isnan(at_low) & ~np.isnan(at_high)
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
    precision: float = PRECISION,
) -> list[list[Array]]:
    """For each (column, level), the lines on which `field` has that value, as arrays of positions.

    `grid` holds the field at the ticks `across` and `up`, with shape (up, across, columns). With
    `has_poles`, a change of sign by way of infinity is not a crossing.
    """
    pieces: list[Array] = []
    owners: list[int] = []
    generators = {
        column: contourpy.contour_generator(z=grid[:, :, column], line_type="Separate", corner_mask=False)
        for column in {column for column, _ in levels}
    }
    for owner, (column, level) in enumerate(levels):
        lines = [np.asarray(piece) for piece in generators[column].lines(level)]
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
    vertices = np.concatenate(pieces)
    vertices = np.where(np.abs(vertices - vertices.round()) < 1e-11, vertices.round(), vertices)
    low, high = (
        np.column_stack([across[end[:, 0].astype(int)], up[end[:, 1].astype(int)]])
        for end in (np.floor(vertices), np.ceil(vertices))
    )
    points, growth = find_crossings(measure_for(line), low, high)
    if has_poles:
        points[growth > 4] = np.nan
    # A line through a node of the grid has a vertex there twice, which would hide a bend.
    is_new = np.append(True, (line[1:] != line[:-1]) | (np.diff(points, axis=0) != 0).any(axis=1))
    points, line = points[is_new], line[is_new]
    for _ in range(_ROUNDS):
        segments, shares = _cut_bent_segments(points, line, precision)
        if not len(segments) or len(points) + len(segments) > _MOST_POINTS:
            break
        along = points[segments + 1] - points[segments]
        guess, normal = points[segments] + shares[:, None] * along, 0.7 * along[:, ::-1] * [-1, 1]
        added, growth = find_crossings(measure_for(line[segments]), guess - normal, guess + normal)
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


def _cut_bent_segments(points: Array, line: Array, precision: float) -> tuple[Array, Array]:
    """Where more points are needed: for each, the index of its segment's start, and its share of the way."""
    along = np.diff(points, axis=0)
    lengths = np.hypot(*along.T)
    is_segment = (line[1:] == line[:-1]) & (lengths > 1e-12)
    turn = np.abs(np.diff(np.arctan2(along[:, 1], along[:, 0])))
    turn = np.minimum(turn, 2 * np.pi - turn)
    curvature = 2 * turn / (lengths[1:] + lengths[:-1] + 1e-300)
    curvature = np.concatenate([[0.0], np.where(is_segment[1:] & is_segment[:-1], curvature, 0.0), [0.0]])
    # An arc bulges from its chord by curvature × length² / 8, so k pieces bulge k² times less.
    bulges = np.where(is_segment, np.maximum(curvature[1:], curvature[:-1]) * lengths**2 / 8, 0.0)
    cuts = np.sqrt(bulges / precision).astype(int).clip(0, _MOST_PIECES - 1)
    segments = np.repeat(np.arange(len(cuts)), cuts)
    ranks = np.arange(len(segments)) - (cuts.cumsum() - cuts)[segments]
    return segments, (ranks + 1) / (cuts[segments] + 1)
