"""A challenge: make the boundary follow a curve by adding as few rows as you can."""

from dataclasses import dataclass

from ..expressions.curves import Curve
from ..scanning.view import View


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
