"""Forcing a curve: the fewest new rows that make a fresh fit adopt it."""

from dataclasses import dataclass, replace

import numpy as np

from ..expressions.curves import Curve
from ..fitting.settings import Settings
from ..models.model import Model
from ..scanning.boundary import trace_boundary
from ..scanning.references import measure_distance
from ..scanning.view import View
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .capacity import can_express, choose_tolerance, find_design, is_polynomial
from .planner import find_places
from .target import Target
from .trials import Trials

__all__ = ["Plan", "choose_tolerance", "plan_rows"]

_CHECKS = 20


@dataclass(frozen=True)
class Plan:
    """`points` are the new rows' inputs, in table units, and `labels` their classes.

    `models` holds a fresh fit after each row lands, and `distance` is that of the last, as a share of the
    view. `contradicting` holds the table rows on the wrong side of the curve: the plan takes them to be
    relabeled, so plan again if they are dropped instead. If the curve isn't `expressible` in this design
    there are no new rows, and `better_design` names a design that can draw it, if one was found.

    `reached` speaks for the project's own seed. `held` is the share of other seeds, new to the planner, whose
    fits were within the tolerance too: a curve at the edge of what the design can do may hold on only some.
    """

    points: Array
    labels: Array
    models: tuple[Model, ...]
    distance: float
    tolerance: float
    reached: bool
    contradicting: tuple[int, ...]
    better_design: str | None
    expressible: bool = True
    held: float = 1.0


def plan_rows(
    model: Model,
    samples: Samples,
    forcing_mask: Array,
    settings: Settings,
    curve: Curve,
    view: View,
    progress: Progress = ignore_progress,
) -> Plan:
    """Plan rows within `view` for the design of `model`, whose free weights are ignored.

    `forcing_mask` marks the samples that were themselves placed to force the boundary.
    """
    target, tolerance = Target(curve, model, samples, view), choose_tolerance(model)
    is_wrong = target.label(samples.inputs) == 1 - samples.targets
    relabeled = replace(samples, targets=np.where(is_wrong, 1 - samples.targets, samples.targets))
    trials = Trials(model, relabeled, forcing_mask, settings, target, tolerance, progress)
    expressible = can_express(model, target, progress)
    better = None if expressible else find_design(model, target, progress)
    places = find_places(trials, is_polynomial=is_polynomial(model)) if expressible else np.empty((0, 2))
    points, labels = target.make_rows(places)
    last = trials.fit(points, labels, settings, doing="Checking the plan")
    # Where fits are dear, the replay moves only every few rows.
    stride = 1 + len(points) // max(1, trials.afford(0.3))
    models = [last] * len(points)
    for count in range(1, len(points), stride):
        fitted = trials.fit(points[:count], labels[:count], settings, doing="Preparing the replay")
        models[count - 1 : -1] = [fitted] * (len(points) - count)
    distance = measure_distance(target.lines, trace_boundary(last, view), view)
    checks = [trials.run(places) for _ in range(min(_CHECKS, 1 + trials.afford(0.1)) if expressible else 0)]
    held = sum(miss.distance <= tolerance for miss in checks) / max(1, len(checks))
    wrong, reached = tuple(samples.rows[is_wrong].tolist()), distance <= tolerance
    return Plan(points, labels, tuple(models), distance, tolerance, reached, wrong, better, expressible, held)
