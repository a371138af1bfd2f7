"""Choosing how many terms a power sum needs."""

from collections.abc import Sequence

from ..models.power_sum import PowerSum
from ..shared_types import Progress, ignore_progress
from ..tables.samples import Samples
from .driver import fit
from .settings import Settings


def choose_terms(
    inputs: Sequence[str], samples: Samples, settings: Settings, progress: Progress = ignore_progress
) -> int:
    """The fewest terms that reach the goal, up to 3."""
    for terms in (1, 2):
        progress(terms / 3, f"Trying power:{terms}")
        if fit(PowerSum.of(inputs, terms), samples, settings).stop == "goal":
            return terms
    return 3
