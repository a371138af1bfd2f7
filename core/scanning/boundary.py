"""The decision boundary: where the winning class changes, for any number of classes."""

from collections.abc import Sequence

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array
from .tracing import FULL, ROUGH, Effort, trace_zeros
from .view import View, space_evenly

_SAME = 4e-4  # of the view: two lines this close are one. It is a third of a pixel.
_DEAR = 5_000  # multiplications for a point: a very large network, or a model of unknown cost
_HUGE, _TINY = 1e30, 1e-300


def choose_effort(model: Predictor) -> Effort:
    return ROUGH if model.cost >= _DEAR else FULL


def measure_scores(model: Predictor, points: Array) -> Array:
    """The model's scores. A view's points can have a last column for the target, which is ignored."""
    scores = model.scores(points[:, : len(model.inputs)])
    # An infinite logit is a sure answer, and not a gap in the domain.
    return scores.clip(-_HUGE, _HUGE) if model.classes else scores


def to_leads(scores: Array) -> Array:
    """How far each class is ahead of the best other. It is positive just where that class is predicted.

    The one score of two classes is the lead of class 1 already.
    """
    if scores.shape[1] == 1:
        return scores
    rows, winner = np.arange(len(scores)), scores.argmax(axis=1)
    leads: Array = scores - scores[rows, winner][:, None]
    leads[rows, winner] = -np.inf
    leads[rows, winner] = np.maximum(-leads.max(axis=1), _TINY)  # A tie goes to the first class.
    return leads


def measure_leads(model: Predictor, view: View, shares: Array) -> Array:
    return to_leads(measure_scores(model, view.to_points(shares)))


def trace_boundary(model: Predictor, view: View, group: Sequence[int] = ()) -> list[Array]:
    """The lines on which the winning class changes, in table units.

    With a `group` of some of many classes, only where it changes between that group and the rest.
    """

    def field(shares: Array) -> Array:
        leads = measure_leads(model, view, shares)
        return leads[:, group].max(axis=1, keepdims=True) if group and model.classes > 2 else leads

    return list(map(view.to_positions, merge_outlines(trace_zeros(field, effort=choose_effort(model)))))


def merge_outlines(outlines: Sequence[Sequence[Array]]) -> list[Array]:
    """The outline of each class's region, as shares, with every border between two classes kept once."""
    first, *others = [lines for lines in outlines if lines] or [[]]
    kept = list(first)
    for lines in others:
        from scipy.spatial import KDTree

        drawn = KDTree(space_evenly(kept, _SAME), balanced_tree=False)
        for line in lines:
            ends, middles = (
                drawn.query(points, distance_upper_bound=_SAME)[0] > _SAME
                for points in (line, (line[1:] + line[:-1]) / 2)
            )
            is_new = ends[1:] | ends[:-1] | middles
            runs = np.flatnonzero(np.diff(is_new, prepend=False, append=False)).reshape(-1, 2)
            kept += [line[start : stop + 1] for start, stop in runs.tolist()]
    return kept
