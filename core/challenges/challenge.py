"""A challenge: make the boundary follow a curve by adding as few rows as you can."""

import hashlib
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
    can tell if they were changed. `par` is the planner's count, if it met the `tolerance`. `planned` holds
    a digest of each of its rows, which shows a copy without giving the rows away.
    """

    curve: Curve
    view: View
    tolerance: float
    start_rows: int
    start_digest: str
    par: int | None = None
    planned: tuple[str, ...] = ()
    student: str = ""

    def is_intact(self, samples: Samples) -> bool:
        """Whether `samples` still begin with the starting rows."""
        return samples.take(np.arange(min(self.start_rows, len(samples)))).digest == self.start_digest


@dataclass(frozen=True)
class Score:
    """`met` says whether `distance` is within the tolerance.

    That counts if the starting rows are `intact`, and the added ones aren't `copied` from the planner.
    """

    distance: float
    added: int
    met: bool
    intact: bool
    copied: bool = False

    @property
    def passed(self) -> bool:
        return self.met and self.intact and not self.copied


def digest_points(points: Array) -> tuple[str, ...]:
    return tuple(hashlib.sha256(repr(point).encode()).hexdigest()[:12] for point in (points + 0.0).tolist())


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
    added = samples.inputs[challenge.start_rows :]
    # One row in common can be chance.
    is_copied = len({*digest_points(added)} & {*challenge.planned}) > max(1, len(challenge.planned) / 2)
    return Score(
        distance, len(added), distance <= challenge.tolerance, challenge.is_intact(samples), is_copied
    )
