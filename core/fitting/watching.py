"""Following a run through a `Progress`."""

from ..shared_types import Progress
from .driver import Watcher


def watch_by(progress: Progress, doing: str = "Optimizing", start: float = 0.0, span: float = 1.0) -> Watcher:
    """A watcher that reports the run as the part of the work from `start`, and never stops it."""

    def watch(frames: object, share: float) -> bool:
        progress(start + span * share, doing)
        return False

    return watch
