"""The article's CT scan: slide each row along one input until the network starts to doubt it."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..models.model import Model
from ..shared_types import Array
from ..tables.samples import Samples
from .contours import measure_logits, to_logit
from .tracing import find_crossings
from .view import View

_STOPS = 257
_BATCH = 256


@dataclass(frozen=True)
class Sweep:
    """`moved` holds the rows that met the threshold, and `ends` where they did, as (x, y) in table units.

    Rows in `inside_band` start above the threshold. Rows in `unmet` reach the edge of the view first.
    Both hold table indices.
    """

    moved: Samples
    ends: Array
    inside_band: Array
    unmet: Array


def sweep_rows(
    model: Model, samples: Samples, view: View, *, along: int = 0, threshold: float = 0.01
) -> Sweep:
    """Slide each row both ways along the view's x axis (0) or y axis (1), and take the nearest crossing."""
    if not 0 < threshold < 1:
        raise InputError(f"The threshold must lie between 0 and 1, not {threshold:g}.")
    level = 0.0 if model.has_step_output else to_logit(1 - threshold)
    axis, (low, high) = view.axes[along], (view.x, view.y)[along]

    def measure_confidence(points: Array, targets: Array) -> Array:
        """Positive while the error is below the threshold."""
        logits = measure_logits(model, points)
        if model.classes > 2:
            own: Array = logits[np.arange(len(points)), targets]
        else:
            # A step gives 0 at a sum of exactly 0, so that sum is right for class 0.
            own = np.where(targets, logits[:, 0], 1e-300 - logits[:, 0])
        return own - level

    is_clear = measure_confidence(samples.inputs, samples.targets) > 0
    stops = np.linspace(low, high, _STOPS)
    ends = np.full(len(samples), np.nan)
    in_view = np.flatnonzero(is_clear & (samples.inputs[:, axis] >= low) & (samples.inputs[:, axis] <= high))
    for first in range(0, len(in_view), _BATCH):
        batch = in_view[first : first + _BATCH]
        points, targets, start = samples.inputs[batch], samples.targets[batch], samples.inputs[batch, axis]
        path = np.repeat(points, _STOPS, axis=0)
        path[:, axis] = np.tile(stops, len(batch))
        is_doubted = measure_confidence(path, np.repeat(targets, _STOPS)).reshape(len(batch), -1) <= 0
        for direction in (-1, 1):
            ahead = direction * (stops - start[:, None])
            reach = np.where(is_doubted & (ahead > 0), ahead, np.inf).min(axis=1)
            met = np.flatnonzero(np.isfinite(reach))
            near, far = points[met], points[met]
            near[:, axis] += direction * np.maximum(reach[met] - (stops[1] - stops[0]), 0)
            far[:, axis] += direction * reach[met]
            found = find_crossings(lambda p, own=targets[met]: measure_confidence(p, own), near, far)[0][
                :, axis
            ]  # type: ignore[misc]
            is_nearer = ~(np.abs(ends[batch[met]] - start[met]) <= np.abs(found - start[met]))
            ends[batch[met[is_nearer]]] = found[is_nearer]
    has_moved = ~np.isnan(ends)
    positions = samples.inputs[has_moved][:, view.axes]
    positions[:, along] = ends[has_moved]
    return Sweep(
        samples.take(has_moved), positions, samples.rows[~is_clear], samples.rows[is_clear & ~has_moved]
    )
