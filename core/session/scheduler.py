"""Sharing one interpreter among many visitors.

Threads that compute at once mostly fight over the interpreter's lock, and all finish late. So redraws take
turns, in order of arrival, and long work steps aside for them.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_TURN_SECONDS = 0.2
"""After this long the next in line starts anyway, so a slow page holds nobody up."""
_LONG_SECONDS = 0.3
_WORK_SECONDS, _LONGEST_PAUSE = 0.01, 0.1


class _Turn:
    def __init__(self) -> None:
        self.started, self.ended, self.deadline = threading.Event(), threading.Event(), 0.0

    def wait(self, limit: float = 60.0) -> None:
        if self.started.wait(limit):
            self.ended.wait(min(limit, self.deadline - time.monotonic()))


_lock = threading.Lock()
_last = _Turn()
_last.started.set()


@contextmanager
def take_turn() -> Iterator[None]:
    global _last
    with _lock:
        before, own = _last, _Turn()
        _last = own
    before.wait()
    own.deadline = time.monotonic() + _TURN_SECONDS
    own.started.set()
    try:
        yield
    finally:
        own.ended.set()


class Throttle:
    """Work that may turn out long calls `give_way` often. It still gets a slice between pauses."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _LONG_SECONDS

    def give_way(self) -> None:
        if time.monotonic() > self._due:
            _last.wait(_LONGEST_PAUSE)
            self._due = time.monotonic() + _WORK_SECONDS
