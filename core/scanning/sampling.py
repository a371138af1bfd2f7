"""Quick looks at a view, for work that makes many fits and can't afford a scan of each."""

import contourpy
import numpy as np

from ..shared_types import Array
from .view import View


def sketch_lines(grid: Array) -> list[Array]:
    """Where an even `grid` over a view crosses 0, as shares of the view, by interpolation alone."""
    across, up = (np.linspace(0, 1, ticks) for ticks in grid.shape[::-1])
    lines = contourpy.contour_generator(across, up, grid, line_type="Separate", corner_mask=False).lines(0.0)
    return [np.asarray(line) for line in lines]


def round_points(shares: Array, view: View, precision: Array | float) -> Array:
    """Whole points within `view`, with the fewest decimals that keep steps below the share `precision`."""
    points = view.to_points(shares.clip(0, 1)).copy()
    for axis, (low, high) in zip(view.axes, (view.x, view.y), strict=True):
        digits = np.broadcast_to(np.ceil(-np.log10(precision * (high - low))).astype(int), len(points))
        points[:, axis] = (
            np.clip(list(map(round, points[:, axis].tolist(), digits.tolist())), low, high) + 0.0
        )
    return points
