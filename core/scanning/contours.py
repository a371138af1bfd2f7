"""A model's contours and heat map over a view."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array
from .boundary import choose_effort, measure_scores, merge_outlines, to_leads
from .tiles import Tiled
from .tracing import TICKS, Effort, extend_grid, sample_grid, trace
from .view import View

LEVELS = (0.01, 0.5, 0.99)
_MOST_THROUGH = 20_000


@dataclass(frozen=True)
class Contour:
    """One line, as (x, y) pairs in table units, on which output number `output` equals `level`."""

    level: float
    output: int
    points: Array


@dataclass(frozen=True)
class Scan:
    """`grid` holds `measure_logits` on an even grid, shape (up, across, outputs), from the lower left.

    `boundary` holds the lines on which the winning class changes. With two classes that is the 0.5 contour.
    With more it isn't: where three classes meet, none of them reaches 0.5.
    """

    view: View
    grid: Array
    contours: tuple[Contour, ...]
    boundary: list[Array]

    @property
    def band(self) -> list[Contour]:
        """For classes, the contours beyond which the model is sure of one."""
        is_binary = self.grid.shape[2] == 1
        return [c for c in self.contours if c.level > 0.5 or (c.level < 0.5 and is_binary)]


def to_logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


def measure_logits(model: Predictor, points: Array) -> Array:
    """Each output's log-odds, or the prediction for a numeric target: shape (rows, outputs).

    The band between 0.01 and 0.99 can be far thinner than a grid cell, but the log-odds stay smooth there.
    """
    return _to_logits(measure_scores(model, points))


def _to_logits(scores: Array) -> Array:
    if scores.shape[1] == 1:
        return scores
    with np.errstate(all="ignore"):
        lines, rows = np.array(scores.T, order="C"), np.arange(len(scores))
        winner = lines.argmax(axis=0)
        lines -= lines[winner, rows]
        lines[winner, rows] = -np.inf
        second = lines.max(axis=0)
        raised = np.exp(np.maximum(lines, -700))
        logits = lines - np.log1p(raised.sum(axis=0) - raised)
        # Measured from the runner-up, the winner's lead can't round to infinity.
        logits[winner, rows] = -second - np.log(np.exp(np.maximum(lines - second, -700)).sum(axis=0))
    result: Array = logits.T
    return result


def scan(
    model: Predictor,
    view: View,
    *,
    levels: Sequence[float] | None = None,
    through: Array | None = None,
    ticks: int = TICKS,
    precision: float | None = None,
) -> Scan:
    """Contour `model` over `view`. A numeric target gets round `levels` by default.

    A region smaller than a grid cell is still found if it holds one of the (x, y) pairs `through`.
    Segments keep within about the share `precision` of the true line. By default that is less
    close for a model that is dear to call.
    """

    tiles = model.tile(view) if isinstance(model, Tiled) else None

    def field(shares: Array) -> Array:
        """Each output's log-odds. With many classes, each one's lead follows."""
        scores = tiles.look_up(shares) if tiles else measure_scores(model, view.to_points(shares))
        return np.hstack([_to_logits(scores), to_leads(scores)]) if model.classes > 2 else scores

    across = up = np.linspace(0, 1, ticks)
    grid, outputs = sample_grid(field, across, up), model.output_count
    even = np.ascontiguousarray(grid[:, :, :outputs])
    if levels is None:
        # Where trees are 99% sure turns on single votes, so their band would be a thicket of slivers.
        has_band = not (model.has_step_output or tiles)
        levels = choose_round_levels(grid) if not model.classes else LEVELS if has_band else (0.5,)
    if model.classes and through is not None:
        shares = view.to_shares(through)
        shares = shares[((shares > 0) & (shares < 1)).all(axis=1)]
        shares = shares[:: 1 + len(shares) // _MOST_THROUGH]
        column, line = (shares * (ticks - 1)).astype(int).clip(0, ticks - 2).T
        corners = grid[line[:, None] + [0, 0, 1, 1], column[:, None] + [0, 1, 0, 1]] > 0
        hidden = shares[(corners != (field(shares) > 0)[:, None]).all(axis=1).any(axis=1)][:60]
        if len(hidden):
            finer = np.union1d(across, hidden[:, 0]), np.union1d(up, hidden[:, 1])
            grid, (across, up) = extend_grid(field, grid, (across, up), finer), finer
    wanted = {
        (output, to_logit(level) if model.classes else level): level
        for output in range(outputs)
        for level in levels
    }
    leads = [(column, 0.0) for column in range(grid.shape[2])[-outputs:]] if model.classes else []
    if tiles:
        traced = dict(zip(leads, tiles.trace_winners(), strict=True)) if leads else {}
        if others := [height for height in wanted if height not in traced]:
            logits = _to_logits(tiles.scores.reshape(-1, outputs))
            traced |= {(at, height): tiles.outline(logits[:, at] > height) for at, height in others}
    else:
        heights = list(dict.fromkeys([*wanted, *leads]))
        effort = Effort(precision) if precision else choose_effort(model)
        found = trace(field, across, up, grid, heights, has_poles=not model.classes, effort=effort)
        traced = dict(zip(heights, found, strict=True))
    contours = tuple(
        Contour(level, output, view.to_positions(line))
        for (output, height), level in wanted.items()
        for line in traced[output, height]
    )
    boundary = merge_outlines([traced[lead] for lead in leads])
    return Scan(view, even, contours, list(map(view.to_positions, boundary)))


def choose_round_levels(grid: Array) -> list[float]:
    """Up to ten evenly spaced round numbers across the bulk of the values."""
    values = grid[np.isfinite(grid)]
    low, high = np.percentile(values, [1, 99]).tolist() if len(values) else (0.0, 0.0)
    if high - low <= 1e-9 * abs(high):
        return []
    unit = 10.0 ** math.floor(math.log10((high - low) / 8))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 9)
    return [float(f"{k * step:.12g}") for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
