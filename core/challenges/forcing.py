"""Forcing a curve: the fewest new rows that make a fresh fit adopt it."""

from dataclasses import dataclass, replace

import numpy as np

from ..expressions.curves import Curve
from ..fitting.forcing_rows import fit_forcing
from ..fitting.settings import Settings
from ..models.activations import ACTIVATIONS
from ..models.model import Model
from ..models.network import Network
from ..scanning.islands import trace_boundary
from ..scanning.references import measure_distance
from ..scanning.view import View
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .target import Target


@dataclass(frozen=True)
class Plan:
    points: Array
    labels: Array
    models: tuple[Model, ...]
    distance: float
    tolerance: float
    reached: bool
    contradicting: tuple[int, ...]
    better_design: str | None


def choose_tolerance(model: Model) -> float:
    """A polynomial design can be pinned exactly. One with bending nodes always keeps some freedom."""
    hidden = model.wiring.nodes[: model.wiring.layers[-1].start] if isinstance(model, Network) else ()
    return 0.01 if all(ACTIVATIONS[node.activation].degree for node in hidden) else 0.03


def plan_rows(
    model: Model,
    samples: Samples,
    forcing_mask: Array,
    settings: Settings,
    curve: Curve,
    view: View,
    progress: Progress = ignore_progress,
) -> Plan:
    target, tolerance = Target(curve, model, samples, view), choose_tolerance(model)
    is_wrong = target.label(samples.inputs) == 1 - samples.targets
    targets = np.where(is_wrong, 1 - samples.targets, samples.targets)
    places, models = np.empty((0, 2)), []
    for _ in range(40):
        points, labels = target.make_rows(places, tolerance / 20)
        table = Samples.of(np.vstack([samples.inputs, points]), np.append(targets, labels), 2)
        fitted = fit_forcing(
            model, table, np.append(forcing_mask, np.ones(len(labels), bool)), replace(settings)
        ).model
        models.append(fitted)
        miss = target.measure(fitted, tolerance / 4)
        if miss.distance < 0.8 * tolerance:
            break
        places = np.vstack([places, miss.remedies[:1]])
    distance = measure_distance(target.lines, trace_boundary(fitted, view), view)
    wrong = tuple(samples.rows[is_wrong].tolist())
    return Plan(points, labels, tuple(models[1:]), distance, tolerance, distance <= tolerance, wrong, None)
