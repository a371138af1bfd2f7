"""What the driver hands an optimizer, and what the optimizer hands back."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..models.model import Model
from ..tables.samples import Samples
from .settings import Settings


@dataclass(frozen=True)
class Problem:
    """`goal` is the MSE to get below, in table units, and includes the `floor` set by conflicting rows.

    With `fresh`, the free parameters of `model` are to be ignored. Work that can take long within
    one step calls `pulse` often, which may raise to end the run.
    """

    model: Model
    samples: Samples
    settings: Settings
    goal: float
    floor: float
    fresh: bool
    pulse: Callable[[], None] = lambda: None


class Iterate(NamedTuple):
    """One state of a run. `model` is built only on demand, since most steps are never looked at.

    The driver keeps the step of lowest `merit`. It doesn't stop at the goal on a `provisional` step.
    `is_restart` marks the first step from new starting weights.
    """

    model: Callable[[], Model]
    mse: float
    merit: float
    phase: str = "searching"
    provisional: bool = False
    is_restart: bool = False


Iterates: TypeAlias = Generator[Iterate, None, Iterate | None]
"""An optimizer at work. It yields its start first. It may return its answer, to overrule the lowest merit."""
