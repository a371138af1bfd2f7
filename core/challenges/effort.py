"""What the planner and the fan share: a budget for many fits, and a quick look at each."""

import contourpy
import numpy as np

from ..fitting.driver import Run
from ..fitting.minimizing import LARGEST_SYSTEM
from ..models.designs import count_free_parameters
from ..models.model import Model
from ..models.network import Network
from ..scanning.view import View
from ..shared_types import Array


def estimate_seconds(run: Run, rows: int) -> float:
    """What `run` costs on an ordinary computer. No clock is read, so results don't depend on the load."""
    model, size = run.model, count_free_parameters(run.model)
    system = min(size, rows * (model.classes if model.classes > 2 else 1))
    solving = system**2 * max(size, min(rows, 3 * size)) if system <= LARGEST_SYSTEM else 0
    step = 5e-5 + 5e-12 * solving + 2e-10 * (size + 100) * rows
    # A step of a power sum's search, or of hardening step nodes, is a small fit in itself.
    inner = 25 if has_hidden_steps(model) else 1 if isinstance(model, Network) else 5
    return 1e-3 + 1e-6 * rows + run.steps * inner * step


def has_hidden_steps(model: Model) -> bool:
    return isinstance(model, Network) and any(node.activation == "step" for node in model.wiring.nodes[:-1])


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
