"""The curve to be forced: where rows can go beside it, and how far a model's boundary is from it."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..expressions.curves import Curve
from ..models.model import Model
from ..scanning.references import check_formula, resample
from ..scanning.sampling import round_points, sketch_lines
from ..scanning.sides import find_curve_sides
from ..scanning.view import View, lay_grid
from ..shared_types import Array
from ..tables.samples import Samples
from .challenge import trace_target

_UNIT = View((0.0, 1.0), (0.0, 1.0))
_SPACING = 0.002
_TICKS = 129
_LOOSE_END = 0.03  # of the view


class Miss(NamedTuple):
    """The worst gap between a boundary and the curve.

    At the spot numbered `spot`, the boundary has strayed toward class 1 if `side` is 1, or class 0 if it is
    -1. If it follows the whole curve but has a part to spare, `stray` is a place within that part.
    """

    distance: float
    spot: int
    side: int
    stray: Array | None = None


class Target:
    """Places are shares of the view. `spots` lie evenly along the curve, and `normals` point to class 1."""

    def __init__(self, curve: Curve, model: Model, samples: Samples, view: View) -> None:
        from scipy.spatial import KDTree

        self.curve, self.view, self._inputs = curve, view, model.inputs
        self.lines = trace_target(curve, model, view)
        self._above = check_formula(curve, model.inputs, samples).above[0]
        branches = [resample([line], view, _SPACING) for line in self.lines]
        self.spots = np.concatenate([np.empty((0, 2)), *branches])
        if not ((self.spots > 1e-6) & (self.spots < 1 - 1e-6)).all(axis=1).any():
            (x0, x1), (y0, y1) = view.x, view.y
            raise InputError(
                f"{curve.label or curve.write()} doesn't pass through the table's range, {x0:g} to {x1:g} "
                f"across and {y0:g} to {y1:g} up. Choose a curve that does."
            )
        ends = np.cumsum([len(branch) for branch in branches])
        self._branches = [range(end - len(branch), end) for branch, end in zip(branches, ends, strict=True)]
        along = np.concatenate([np.gradient(branch, axis=0) for branch in branches])
        normals = along[:, ::-1] * [-1, 1] / (np.hypot(*along.T)[:, None] + 1e-300)
        is_toward = self.label(view.to_points(self.spots + 1e-3 * normals)) == 1
        self.normals = np.where(is_toward[:, None], normals, -normals)
        self._tree = KDTree(self.spots)
        ticks = np.linspace(0, 1, _TICKS)
        self._grid = lay_grid(ticks, ticks)
        self._grid_points = self._to_points(self._grid)
        self._grid_labels = self.label(self._grid_points)
        self._grid_gaps = self._tree.query(self._grid, eps=0.05)[0]
        self._require_boundary()

    def _require_boundary(self) -> None:
        """A boundary can't end in the open, nor can the classes swap anywhere but on it."""
        name = self.curve.label or self.curve.write()
        sides = np.array([-1.0, 1.0, np.nan])[self._grid_labels].reshape(_TICKS, _TICKS)
        swaps = np.concatenate([np.empty((0, 2)), *sketch_lines(sides)])
        if self.measure_gaps(swaps).max(initial=0.0) > _LOOSE_END:
            raise InputError(
                f"{name} jumps within the table's range, which a boundary can't do. "
                "Choose a curve without a break."
            )
        opened = [branch for branch in self._branches if not self._is_closed(branch)]
        ends = self.spots[[branch[end] for branch in opened for end in (0, -1)]]
        is_alone = (np.abs(ends[:, None] - ends).max(axis=2) < _LOOSE_END).sum(axis=1) == 1
        if len(loose := ends[is_alone & (np.abs(ends - 0.5).max(axis=1) < 0.5 - _LOOSE_END)]):
            x, y = self.view.to_positions(loose[0]).tolist()
            raise InputError(
                f"{name} ends near ({x:.4g}, {y:.4g}), and a boundary can't end within the table's range. "
                "Write it so that it has a value everywhere, as in x = y² for y = sqrt(x)."
            )

    def _to_points(self, places: Array) -> Array:
        return self.view.to_points(places)[:, : len(self._inputs)]

    def label(self, points: Array) -> Array:
        """The class that the curve gives each point, or -1 on the curve and outside its domain."""
        sides = find_curve_sides(self.curve, dict(zip(self._inputs, points.T, strict=False)))
        return np.where(sides > 0, self._above, np.where(sides < 0, 1 - self._above, -1))

    def find_sides(self, places: Array) -> Array:
        """1 for each place on the side of class 1, -1 for class 0, and 0 for neither."""
        sides: Array = np.array([-1, 1, 0])[self.label(self._to_points(places))]
        return sides

    def measure_gaps(self, places: Array) -> Array:
        """How far each place is from the curve."""
        gaps: Array = self._tree.query(places)[0]
        return gaps

    def make_rows(self, places: Array) -> tuple[Array, Array]:
        """Points for `places`, with their classes, leaving out repeats and any that have no class.

        The farther a point is from the curve, the fewer decimals it needs.
        """
        precision = ((self.measure_gaps(places) - _SPACING / 2) / 5).clip(1e-4, 0.005)
        points = round_points(places, self.view, precision)[:, : len(self._inputs)]
        points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
        labels = self.label(points)
        return points[labels >= 0], labels[labels >= 0]

    def place(self, spots: Array, offsets: Array | float) -> Array:
        """The places `offsets` away from the spots with these indices, toward class 1 if positive."""
        places: Array = self.spots[spots] + np.reshape(offsets, (-1, 1)) * self.normals[spots]
        return places.clip(0, 1)

    def zigzag(self, count: int, offset: float) -> Array:
        """About `count` places on alternate sides of the curve, crowded toward its ends.

        A polynomial with one coefficient fewer can't weave through them all without hugging the curve.
        """
        spots = self._spread(count, to_ends=True)
        return self.place(spots, offset * (-1.0) ** np.arange(len(spots)))

    def _is_closed(self, branch: range) -> bool:
        return bool(np.abs(self.spots[branch[0]] - self.spots[branch[-1]]).max() < _SPACING)

    def straddle(self, pairs: int, offset: float) -> Array:
        """About `pairs` evenly spaced pairs of places, one on each side of the curve."""
        spots = self._spread(pairs, to_ends=False).repeat(2)
        return self.place(spots, offset * (-1.0) ** np.arange(len(spots)))

    def scatter(self, clearance: float) -> Array:
        """A coarse grid of places, without those that lie within `clearance` of the curve."""
        picks = np.arange(_TICKS**2).reshape(_TICKS, _TICKS)[::16, ::16].ravel()
        places: Array = self._grid[picks[self._grid_gaps[picks] > clearance]]
        return places

    def _spread(self, count: int, *, to_ends: bool) -> Array:
        """The indices of about `count` spots, shared among the branches by their length."""
        picks = []
        for branch in self._branches:
            own = max(1, round(count * len(branch) / len(self.spots)))
            is_closed = self._is_closed(branch)
            shares = np.linspace(0, 1, own, endpoint=not is_closed) if own > 1 else np.array([0.5])
            if not is_closed:
                shares = 0.02 + 0.96 * ((1 - np.cos(np.pi * shares)) / 2 if to_ends else shares)
            picks.append(branch.start + (shares * (len(branch) - 1)).round().astype(int))
        return np.concatenate(picks)

    def measure(self, model: Model, tolerance: float) -> Miss:
        """A quick estimate, by interpolation on a grid. Gaps below `tolerance` count as following."""
        from scipy.ndimage import distance_transform_edt
        from scipy.spatial import KDTree

        scores = model.scores(self._grid_points)[:, 0]
        boundary = resample(sketch_lines(scores.reshape(_TICKS, _TICKS)), _UNIT, _SPACING)
        if not len(boundary):
            return Miss(1.0, len(self.spots) // 2, -1 if scores[0] > 0 else 1)
        strays, nearest = self._tree.query(boundary)
        gaps = KDTree(boundary).query(self.spots)[0]
        distance = float(max(gaps.max(), strays.max()))
        is_spare = gaps.max() < tolerance < strays.max()
        spot = int(nearest[strays.argmax()] if is_spare else gaps.argmax())
        # Where the model gives the curve one class, its boundary has strayed into the other's side.
        side = -1 if model.scores(self._to_points(self.spots[[spot]]))[0, 0] > 0 else 1
        if not is_spare:
            return Miss(distance, spot, side)
        # A row at the heart of a spare part does more than one at its rim, which would only shave it.
        is_wrong = (self._grid_labels == (scores <= 0)) & (self._grid_gaps > tolerance)
        depths = distance_transform_edt(np.pad(is_wrong.reshape(_TICKS, _TICKS), 1))[1:-1, 1:-1]
        return Miss(
            distance, spot, side, self._grid[depths.argmax()] if depths.any() else boundary[strays.argmax()]
        )
