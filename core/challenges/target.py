"""The curve to be forced: where rows can go beside it, and how far a model's boundary is from it."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..expressions.curves import Curve
from ..models.model import Model
from ..scanning.references import check_formula, resample
from ..scanning.view import View, lay_grid
from ..shared_types import Array
from ..tables.samples import Samples
from .challenge import trace_target
from .effort import round_points, sketch_lines

_UNIT = View((0.0, 1.0), (0.0, 1.0))
_SPACING = 0.002
_TICKS = 65


class Miss(NamedTuple):
    """The worst gap between a boundary and the curve, and the places (as shares) where a row would mend it."""

    distance: float
    remedies: Array


class Target:
    """Places are shares of the view. `spots` lie evenly along the curve, and `normals` point to class 1."""

    def __init__(self, curve: Curve, model: Model, samples: Samples, view: View) -> None:
        from scipy.spatial import KDTree

        self.curve, self.view, self._inputs = curve, view, model.inputs
        self.lines = trace_target(curve, model, view)
        ticks = np.linspace(0, 1, _TICKS)
        self._grid = view.to_points(lay_grid(ticks, ticks))[:, : len(model.inputs)]
        self._above = check_formula(curve, model.inputs, samples).above
        branches = [resample([line], view, _SPACING) for line in self.lines]
        self.spots = np.concatenate([np.empty((0, 2)), *branches])
        if not ((self.spots > 1e-6) & (self.spots < 1 - 1e-6)).all(axis=1).any():
            (x0, x1), (y0, y1) = view.x, view.y
            raise InputError(
                f"{curve.label or curve.write()} doesn't pass through the table's range, {x0:g} to {x1:g} "
                f"across and {y0:g} to {y1:g} up. Choose a curve that does."
            )
        ends = np.cumsum([len(branch) for branch in branches])
        self.branches = [range(end - len(branch), end) for branch, end in zip(branches, ends, strict=True)]
        along = np.concatenate([np.gradient(branch, axis=0) for branch in branches])
        normals = along[:, ::-1] * [-1, 1] / (np.hypot(*along.T)[:, None] + 1e-300)
        is_toward = self.label(view.to_points(self.spots + 1e-3 * normals)) == 1
        self.normals = np.where(is_toward[:, None], normals, -normals)
        self.tree = KDTree(self.spots)

    def label(self, points: Array) -> Array:
        """The class that the curve gives each point, or -1 on the curve and outside its domain."""
        sides = self.curve.evaluate(dict(zip(self._inputs, points.T, strict=False)))
        return np.where(sides > 0, self._above, np.where(sides < 0, 1 - self._above, -1))

    def make_rows(self, places: Array, precision: float) -> tuple[Array, Array]:
        """Rounded points for `places`, with their classes. Those that have no class are left out."""
        points = round_points(places, self.view, precision)[:, : len(self._inputs)]
        labels = self.label(points)
        return points[labels >= 0], labels[labels >= 0]

    def place(self, spots: Array, offsets: Array | float) -> Array:
        """The places `offsets` away from the spots with these indices, toward class 1 if positive."""
        places: Array = self.spots[spots] + np.reshape(offsets, (-1, 1)) * self.normals[spots]
        return places

    def spread(self, count: int, *, to_ends: bool = False) -> Array:
        """The indices of about `count` spots, shared among the branches. `to_ends` crowds them at the ends."""
        picks = []
        for branch in self.branches:
            own = max(1, round(count * len(branch) / len(self.spots)))
            is_closed = np.abs(self.spots[branch[0]] - self.spots[branch[-1]]).max() < _SPACING
            shares = np.linspace(0, 1, own, endpoint=not is_closed) if own > 1 else np.array([0.5])
            if not is_closed:
                shares = 0.02 + 0.96 * ((1 - np.cos(np.pi * shares)) / 2 if to_ends else shares)
            picks.append(branch.start + (shares * (len(branch) - 1)).round().astype(int))
        return np.concatenate(picks)

    def measure(self, model: Model, offset: float) -> Miss:
        """A quick estimate from a coarse grid. Remedies lie `offset` or more from the curve, the best first."""
        from scipy.spatial import KDTree

        lines = sketch_lines(model.scores(self._grid).reshape(_TICKS, _TICKS))
        boundary = resample(lines, _UNIT, 2 * _SPACING)
        strays, nearest = self.tree.query(boundary)
        gaps = KDTree(boundary).query(self.spots)[0] if lines else np.ones(len(self.spots))
        distance = float(max(gaps.max(), strays.max(initial=0.0)))
        worst = int(gaps.argmax()) if lines else len(gaps) // 2
        if strays.max(initial=0.0) > gaps.max():
            worst = int(nearest[strays.argmax()])
        chosen = model.predict(self.view.to_points(self.spots[[worst]])[:, : len(self._inputs)])[0]
        # The boundary has strayed into the side whose class the model fails to give the curve.
        near = self.place(np.array([worst]), -offset if chosen == 1 else offset)
        if strays.max(initial=0.0) > 2 * gaps.max():
            stray = boundary[strays.argmax()]
            wrong = self.label(self._grid) == 1 - model.predict(self._grid)
            shares = self.view.to_shares(np.column_stack([self._grid, self._grid])[:, self.view.axes])[wrong]
            if len(shares):
                return Miss(distance, np.vstack([shares[np.hypot(*(shares - stray).T).argmin()], near]))
        return Miss(distance, near)
