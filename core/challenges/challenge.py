"""A challenge: make the boundary follow a curve by adding as few rows as you can."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..expressions.curves import Curve
from ..models.model import Model
from ..scanning.boundary import trace_boundary
from ..scanning.references import measure_distance, trace_curve
from ..scanning.view import View
from ..shared_types import Array
from ..tables.samples import Samples


@dataclass(frozen=True)
class Challenge:
    """Distance is judged over `view`, which is fixed when the challenge is set.

    The table then had `start_rows` complete rows, whose `Samples.digest` was `start_digest`, so that marking
    can tell if they were changed. `par` is the planner's count, if it met the `tolerance`.
    """

    curve: Curve
    view: View
    tolerance: float
    start_rows: int
    start_digest: str
    par: int | None = None

    def is_intact(self, samples: Samples) -> bool:
        """Whether `samples` still begin with the starting rows."""
        return samples.take(np.arange(min(self.start_rows, len(samples)))).digest == self.start_digest


@dataclass(frozen=True)
class Score:
    """`met` says whether `distance` is within the tolerance. It needs the start rows `intact` to count."""

    distance: float
    added: int
    met: bool
    intact: bool


def trace_target(curve: Curve, model: Model, view: View) -> list[Array]:
    """The lines of `curve` within `view`, in table units."""
    if model.classes != 2:
        raise InputError("Forcing a curve needs a target with exactly two classes.")
    if strangers := curve.columns - set(model.inputs):
        raise InputError(f"{min(strangers)} is not an input, so the boundary can't depend on it.")
    # With a single input, the view has one more column than the model.
    return trace_curve(curve, [*model.inputs, ""][: len(view.anchor)], view)


def score_challenge(challenge: Challenge, model: Model, samples: Samples) -> Score:
    """Mark `model` as it stands. Rows after the first `start_rows` of `samples` count as added."""
    view = challenge.view
    distance = measure_distance(trace_target(challenge.curve, model, view), trace_boundary(model, view), view)
    added = max(0, len(samples) - challenge.start_rows)
    return Score(distance, added, distance <= challenge.tolerance, challenge.is_intact(samples))
