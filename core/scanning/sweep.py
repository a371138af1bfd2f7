"""The article's CT scan: slide each row along one input until the network starts to doubt it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError
from ..models.predictor import Predictor
from ..shared_types import Array
from ..tables.samples import Samples
from .contours import measure_logits, to_logit
from .tracing import find_crossings
from .view import View

_STOPS = 257
_BATCH = 512
_FEWEST_OF_A_CLASS = 20
_MOST_ARITHMETIC = 500_000_000  # parameters times points


@dataclass(frozen=True)
class Sweep:
    """`moved` holds the rows that met the threshold, and `ends` where they did, as (x, y) in table units.

    Rows in `inside_band` start above the threshold. Rows in `unmet` meet it nowhere in view. Of a very long
    table only a fair sample is slid, and the rest are `skipped`, as are rows with a blank on an axis.
    All three hold table indices.
    """

    moved: Samples
    ends: Array
    inside_band: Array
    unmet: Array
    skipped: Array


def sweep_rows(
    model: Predictor,
    samples: Samples,
    view: View,
    *,
    along: int = 0,
    threshold: float = 0.01,
    most: int | None = None,
) -> Sweep:
    """Slide each row both ways along the view's x axis (0) or y axis (1), and take the nearest crossing.

    Rows slide within the view's slice, whatever their other inputs, so they stop on the band that is drawn.
    About `most` are slid. With a numeric target there is nothing to doubt.
    """
    if not 0 < threshold < 1:
        raise InputError(f"The threshold must lie between 0 and 1, not {threshold:g}.")
    if not model.classes:
        none = samples.rows[:0]
        return Sweep(samples.take(none), np.empty((0, 2)), none, samples.rows, none)
    if model.encoder[view.axes[along]].is_category:
        raise InputError(f"{model.inputs[view.axes[along]]} holds categories, so a row can't slide along it.")
    level = 0.0 if model.has_step_output else to_logit(1 - threshold)
    points = _put_in_slice(samples, view)
    is_placed = ~np.isnan(points[:, view.axes]).any(axis=1)
    is_clear = _measure_confidence(model, level, samples.targets, points) > 0
    affordable = _MOST_ARITHMETIC // (_STOPS * (model.cost + 100))
    slid = _pick_fairly(samples, is_clear & is_placed, min(most or affordable, affordable))
    ends, stops = np.full(len(samples), np.nan), np.linspace(*(view.x, view.y)[along], _STOPS)
    for first in range(0, len(slid), _BATCH):
        batch = slid[first : first + _BATCH]
        ends[batch] = _slide(model, level, samples.targets[batch], points[batch], view.axes[along], stops)
    has_moved = ~np.isnan(ends)
    positions = points[has_moved][:, view.axes]
    positions[:, along] = ends[has_moved]
    unmet, is_inside = samples.rows[slid[~has_moved[slid]]], is_placed & ~is_clear
    skipped = samples.rows[np.setdiff1d(np.flatnonzero(~is_inside), slid)]
    return Sweep(samples.take(has_moved), positions, samples.rows[is_inside], unmet, skipped)


def choose_threshold(model: Predictor, samples: Samples, view: View, options: Sequence[float]) -> float:
    """The first of `options` that most rows of each class start within, of those on their own side.

    A smooth fit to noisy rows may be 99% sure of none of them.
    """
    samples = samples.take(_pick_fairly(samples, np.ones(len(samples), bool), _BATCH))
    logits = _measure_confidence(model, 0.0, samples.targets, _put_in_slice(samples, view))
    right = (logits[(samples.targets == label) & (logits > 0)] for label in range(samples.classes))
    least = min((np.median(own) for own in right if len(own)), default=np.inf)
    return next((option for option in options if to_logit(1 - option) < least), options[-1])


def _put_in_slice(samples: Samples, view: View) -> Array:
    # With a lone input, the view's other axis is the class.
    points = np.tile(view.anchor, (len(samples), 1))
    points[:, view.axes] = np.column_stack([samples.inputs, samples.targets])[:, view.axes]
    return points


def _pick_fairly(samples: Samples, is_open: Array, most: int) -> Array:
    """Indices of about `most` open samples: at random within each class, whatever the table's order."""
    if is_open.sum() <= most:
        return np.flatnonzero(is_open)
    order = samples.deal(0)
    order = order[is_open[order]]
    classes = [order[samples.targets[order] == label] for label in range(samples.classes)]
    picks = [own[: max(_FEWEST_OF_A_CLASS, most * len(own) // len(order))] for own in classes]
    return np.sort(np.concatenate(picks))


def _measure_confidence(model: Predictor, level: float, targets: Array, points: Array) -> Array:
    """Positive while the log-odds of each point's class are above `level`."""
    logits = measure_logits(model, points)
    if model.classes > 2:
        own: Array = logits[np.arange(len(points)), targets]
    else:
        # A step gives 0 at a sum of exactly 0, so that sum is right for class 0.
        own = np.where(targets, logits[:, 0], 1e-300 - logits[:, 0])
    return own - level


def _slide(model: Predictor, level: float, targets: Array, points: Array, axis: int, stops: Array) -> Array:
    """Where on `axis` each point first loses confidence, or NaN if that isn't among the even `stops`."""
    start, ends = points[:, axis], np.full(len(points), np.nan)
    path = np.repeat(points, len(stops), axis=0)
    path[:, axis] = np.tile(stops, len(points))
    confidence = _measure_confidence(model, level, np.repeat(targets, len(stops)), path)
    is_doubted = confidence.reshape(len(points), -1) <= 0
    for direction in (-1, 1):
        ahead = direction * (stops - start[:, None])
        reach = np.where(is_doubted & (ahead > 0), ahead, np.inf).min(axis=1)
        met = np.flatnonzero(np.isfinite(reach))
        near, far = points[met], points[met]
        near[:, axis] += direction * np.maximum(reach[met] - (stops[1] - stops[0]), 0)
        far[:, axis] += direction * reach[met]
        crossings, growth = find_crossings(
            partial(_measure_confidence, model, level, targets[met]), near, far
        )
        found = crossings[:, axis]
        # A row from outside the view may have crossed before it came in.
        is_real = ~np.isnan(growth) & (found >= stops[0]) & (found <= stops[-1])
        is_nearer = is_real & ~(np.abs(ends[met] - start[met]) <= np.abs(found - start[met]))
        ends[met[is_nearer]] = found[is_nearer]
    return ends
