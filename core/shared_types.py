"""Type names used throughout the engine."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Progress: TypeAlias = Callable[[float, str], None]
"""Told the share done, 0 to 1, and what is under way. It may raise to abandon the work."""


def ignore_progress(share: float, doing: str) -> None:
    """The `Progress` of a caller that isn't watching."""
