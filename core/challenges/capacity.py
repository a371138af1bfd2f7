"""Whether a design can draw a curve at all, and which other design could."""

from contextlib import suppress

import numpy as np

from ..analysis.ranges import list_degrees
from ..errors import InputError
from ..fitting.driver import fit, watch_by
from ..fitting.metrics import find_wrong
from ..fitting.settings import Settings
from ..models.designs import build_model
from ..models.model import Model
from ..models.network import Network
from ..shared_types import Progress
from ..tables.samples import Samples
from .target import Target

_DESIGNS = ("line", "quadratic", "cubic", "8:tanh", "16:tanh", "16,16:tanh")
_PAIRS = 80


def is_polynomial(model: Model) -> bool:
    return all(list_degrees(model))


def choose_tolerance(model: Model) -> float:
    """A polynomial design can be pinned exactly. One with bending nodes always keeps some freedom."""
    return 0.01 if is_polynomial(model) else 0.03


def can_express(model: Model, target: Target, progress: Progress) -> bool:
    """Whether a fit can pass between rows that stand just within the tolerance on both sides."""
    tolerance = choose_tolerance(model)
    places = np.vstack([target.straddle(_PAIRS, 0.8 * tolerance), target.scatter(tolerance)])
    rows = Samples.of(*target.make_rows(places), 2)
    watch = watch_by(progress, "Checking which designs can draw the curve", 0.05, 0.0)
    fitted = fit(model, rows, Settings(settle=False, budget=1_000), watch=watch).model
    return not find_wrong(fitted, rows).any() or target.measure(fitted, tolerance).distance <= tolerance


def find_design(model: Model, target: Target, progress: Progress) -> str | None:
    """The simplest design that can draw the curve, on the inputs of `model`."""
    center, derived = (model.center, model.derived) if isinstance(model, Network) else (None, ())
    for design in _DESIGNS:
        with suppress(InputError):  # With many inputs, a design can pass the limits.
            if can_express(
                build_model(design, model.inputs, 2, center, derived, model.encoder), target, progress
            ):
                return design
    return None
