"""Tracing where a smooth or stepped function crosses a level, far more finely than its grid.

A grid only finds the crossings. Each is then pinned down on the function itself, and bends get more points.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import contourpy
import numpy as np

from ..shared_types import Array
from .view import lay_grid

Field: TypeAlias = Callable[[Array], Array]
"""From positions, shape (count, 2), to values, shape (count, columns)."""

Measure: TypeAlias = Callable[[Array], Array]
"""From points to one value each, which is 0 on the line being sought."""

TICKS = 129
"""Along each side of the grid that finds the crossings."""

PRECISION = 3e-5
"""How far a straight segment may lie from the true line, by default, as a share of the view."""

_HALVINGS = 10
# How far each round looks to either side of a segment, in lengths of it. A corner's tip can lie far out.
_REACHES = (0.7, 0.7, 2.0, 0.2, 2.0)
_CORNER, _HAIRPIN = 0.5, 2.0  # turns within two vertices, in radians
_MOST_NODES = 150_000
_MOST_PIECES = 24  # into which one round cuts a segment
_MOST_POINTS = 40_000
_CLEARANCE = 1e-9  # of a grid's largest value: how far the sketch keeps every node from the level


class Effort(NamedTuple):
    """Segments keep within about the share `precision` of the true line, given enough `rounds` of adding
    points. Around a hairpin, which may hide something thinner than a cell, the grid is made finer up to
    `zooms` times. Each point takes so many `halvings` to find, and a call for each.
    """

    precision: float = PRECISION
    rounds: int = len(_REACHES)
    zooms: int = 2
    halvings: int = _HALVINGS


FULL = Effort()
ROUGH = Effort(5e-4, rounds=2, zooms=0, halvings=6)
"""Still finer than a pixel, for about a third of the calls and points."""


def find_crossings(
    measure: Measure, low: Array, high: Array, halvings: int = _HALVINGS
) -> tuple[Array, Array]:
    """Between each pair of points, where `measure` changes sign; and how much it grew on the way there.

    Growth is at most about 1 at a true zero or a step, huge at a pole, and NaN where no sign changes.
    """
    at_low, at_high = measure(low), measure(high)
    start, length = np.zeros(len(low)), 1.0
    is_bracketed = ((at_low > 0) != (at_high > 0)) & ~np.isnan(at_low) & ~np.isnan(at_high)
    before = np.minimum(np.abs(at_low), np.abs(at_high))
    along = high - low
    for _ in range(halvings):
        length /= 2
        middle = measure(low + (start + length)[:, None] * along)
        is_beyond = (middle > 0) == (at_low > 0)
        start += length * is_beyond
        at_low, at_high = np.where(is_beyond, middle, at_low), np.where(is_beyond, at_high, middle)
    with np.errstate(all="ignore"):
        share = np.nan_to_num(at_low / (at_low - at_high), nan=0.5).clip(0, 1)
        growth = np.minimum(np.abs(at_low), np.abs(at_high)) / (before + 1e-300)
    return low + (start + length * share)[:, None] * along, np.where(is_bracketed, growth, np.nan)


def sample_grid(field: Field, across: Array, up: Array) -> Array:
    """The field at these ticks: shape (up, across, columns)."""
    return field(lay_grid(across, up)).reshape(len(up), len(across), -1)


def trace_zeros(field: Field, *, has_poles: bool = False, effort: Effort = FULL) -> list[list[Array]]:
    """For each column, the lines on which `field` is 0 in the unit square."""
    ticks = np.linspace(0, 1, TICKS)
    grid = sample_grid(field, ticks, ticks)
    zeros = [(column, 0.0) for column in range(grid.shape[2])]
    return trace(field, ticks, ticks, grid, zeros, has_poles=has_poles, effort=effort)


def trace(
    field: Field,
    across: Array,
    up: Array,
    grid: Array,
    levels: Sequence[tuple[int, float]],
    *,
    has_poles: bool = False,
    effort: Effort = FULL,
) -> list[list[Array]]:
    """For each (column, level), the lines on which `field` has that value, as arrays of positions.

    `grid` holds the field at the ticks `across` and `up`, with shape (up, across, columns). With
    `has_poles`, a change of sign by way of infinity is not a crossing.
    """
    traced: list[list[Array]] = [[] for _ in levels]
    vertices, line, owners = _sketch(grid, levels)
    for _ in range(effort.zooms):
        if not len(hairpins := _find_hairpins(vertices, line, across, up)):
            break
        finer = _split_ticks(across, hairpins[:, 0]), _split_ticks(up, hairpins[:, 1])
        if len(finer[0]) * len(finer[1]) > _MOST_NODES:
            break
        grid, (across, up) = extend_grid(field, grid, (across, up), finer), finer
        vertices, line, owners = _sketch(grid, levels)
    if not owners:
        return traced
    columns, heights = (np.array(part)[owners] for part in zip(*levels, strict=True))

    def measure_for(lines: Array) -> Measure:
        picks, targets = (np.arange(len(lines)), columns[lines]), heights[lines]
        return lambda positions: field(positions)[picks] - targets

    # The grid is in index units, so each vertex sits on the edge between its floor and its ceiling.
    vertices = np.where(np.abs(vertices - vertices.round()) < 1e-11, vertices.round(), vertices)
    low, high = (
        np.column_stack([across[end[:, 0].astype(int)], up[end[:, 1].astype(int)]])
        for end in (np.floor(vertices), np.ceil(vertices))
    )
    points, growth = find_crossings(measure_for(line), low, high, effort.halvings)
    if has_poles:
        points[growth > 4] = np.nan
    # A line through a node of the grid has a vertex there twice, which would hide a bend.
    is_new = np.append(True, (line[1:] != line[:-1]) | ~(np.abs(np.diff(points, axis=0)) < 1e-14).all(axis=1))
    points, line = points[is_new], line[is_new]
    box = np.array([[across[0], up[0]], [across[-1], up[-1]]])
    points, line = _follow_bends(measure_for, points, line, box, effort, 4 if has_poles else np.inf)
    is_real = ~np.isnan(points[:, 0])
    points, line, gaps = points[is_real], line[is_real], np.cumsum(~is_real)[is_real]
    starts = np.flatnonzero(np.diff(line + gaps, prepend=-1))
    for start, piece in zip(starts, np.split(points, starts[1:]), strict=False):
        if len(piece) > 1:
            traced[owners[line[start]]].append(piece)
    return traced


def _sketch(grid: Array, levels: Sequence[tuple[int, float]]) -> tuple[Array, Array, list[int]]:
    """The grid's own lines: their vertices in index units, the line of each, and each line's level.

    A line runs with the higher values on its left.
    """
    found = [
        contourpy.contour_generator(
            z=_clear_level(grid[:, :, column] - level), line_type="Separate", corner_mask=False
        ).lines(0.0)
        for column, level in levels
    ]
    pieces = [np.asarray(piece) for lines in found for piece in lines]
    line = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    owners = [owner for owner, lines in enumerate(found) for _ in lines]
    return np.concatenate([np.empty((0, 2)), *pieces]), line, owners


def _clear_level(heights: Array) -> Array:
    """Move heights off 0. A vertex on a node would lose its edge, and with it a jump along that edge."""
    least = _CLEARANCE * np.abs(heights[np.isfinite(heights)]).max(initial=1e-200)
    cleared: Array = np.where(heights > 0, np.maximum(heights, least), np.minimum(heights, -least))
    return cleared


def _measure_turns(points: Array, line: Array) -> tuple[Array, Array]:
    """Each segment's length, and the leftward turn from each to the next. Both are 0 where a line ends."""
    along = np.diff(points, axis=0)
    lengths = np.hypot(*along.T)
    is_segment = (line[1:] == line[:-1]) & (lengths > 1e-12)
    turns = (np.diff(np.arctan2(along[:, 1], along[:, 0])) + np.pi) % (2 * np.pi) - np.pi
    return np.where(is_segment, lengths, 0.0), np.where(is_segment[1:] & is_segment[:-1], turns, 0.0)


def _find_hairpins(vertices: Array, line: Array, across: Array, up: Array) -> Array:
    """The cells, as pairs of indices, in which a sketched line turns back on itself within two vertices."""
    pairs = zip(vertices.T, (across, up), strict=True)
    points = np.column_stack([np.interp(index, np.arange(len(ticks)), ticks) for index, ticks in pairs])
    turns = _measure_turns(points, line)[1]
    hairpins: Array = vertices[1:-2][np.abs(turns[1:] + turns[:-1]) > _HAIRPIN].astype(int)
    return hairpins


def _split_ticks(ticks: Array, cells: Array) -> Array:
    """Cut in three each of `cells`, and two neighbors on either side."""
    cells = np.unique((cells[:, None] + np.arange(-2, 3)).clip(0, len(ticks) - 2))
    return np.union1d(ticks, ticks[cells, None] + np.diff(ticks)[cells, None] * [1 / 3, 2 / 3])


def extend_grid(field: Field, grid: Array, old: tuple[Array, Array], new: tuple[Array, Array]) -> Array:
    """The field on the `new` ticks, given its `grid` on the `old` ones, which are among them."""
    is_known = np.outer(np.isin(new[1], old[1]), np.isin(new[0], old[0]))
    extended = np.empty((*is_known.shape, grid.shape[2]))
    extended[is_known] = grid.reshape(-1, grid.shape[2])
    up, across = np.nonzero(~is_known)
    extended[up, across] = field(np.array([new[0][across], new[1][up]]).T)
    return extended


def _follow_bends(
    measure_for: Callable[[Array], Measure],
    points: Array,
    line: Array,
    box: Array,
    effort: Effort,
    most_growth: float,
) -> tuple[Array, Array]:
    """Add points within `box` where segments bend, each found by a search square to its segment."""
    for reach in _REACHES[: effort.rounds]:
        segments, shares = _cut_bent_segments(points, line, effort.precision)
        if not len(segments) or len(points) + len(segments) > _MOST_POINTS:
            break
        along, measure = points[segments + 1] - points[segments], measure_for(line[segments])
        guess, left = points[segments] + shares[:, None] * along, along[:, ::-1] * [-reach, reach]
        added, growth = find_crossings(measure, guess - left, guess + left, effort.halvings)
        # With the higher values on the wrong side, the crossing belongs to a neighboring line.
        is_own = (measure(guess + left) > 0) & (growth < most_growth)
        found = is_own & ((added >= box[0]) & (added <= box[1])).all(axis=1)
        points = np.insert(points, segments[found] + 1, added[found], axis=0)
        line = np.insert(line, segments[found] + 1, line[segments[found]])
    return points, line


def _cut_bent_segments(points: Array, line: Array, precision: float) -> tuple[Array, Array]:
    """Where more points are needed: for each, the index of its segment's start, and its share of the way."""
    lengths, turns = _measure_turns(points, line)
    curvature = np.concatenate([[0.0], 2 * np.abs(turns) / (lengths[1:] + lengths[:-1] + 1e-300), [0.0]])
    # An arc bulges from its chord by curvature × length² / 8, so k pieces bulge k² times less.
    bulges = np.maximum(curvature[1:], curvature[:-1]) * lengths**2 / 8
    # A corner is no arc: its tip lies where the segments on either side would meet.
    before, after = np.abs(np.append(0.0, turns)), np.abs(np.append(turns, 0.0))
    bulges += (before + after > _CORNER) * lengths * np.minimum(before, after) / 2
    cuts = np.sqrt(bulges / precision).astype(int).clip(0, _MOST_PIECES - 1)
    segments = np.repeat(np.arange(len(cuts)), cuts)
    ranks = np.arange(len(segments)) - (cuts.cumsum() - cuts)[segments]
    return segments, (ranks + 1) / (cuts[segments] + 1)
