"""Writing to disk in the background, and trying again until it works."""

import atexit
import logging
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from .store import SaveStore

_PAUSE_SECONDS = 0.15
"""Keeps writing out of the way of the redraw, and makes one write of an edit and its refit."""
_RETRY_SECONDS = 3.0


@dataclass(eq=False)
class _Task:
    write: Callable[[], None]
    on_news: Callable[[], None]
    failure: str = ""


_tasks: dict[tuple[SaveStore, Hashable], _Task] = {}
_lock, _writing = threading.Lock(), threading.Lock()
_timers: dict[float, threading.Timer] = {}


def write_soon(
    store: SaveStore, what: Hashable, write: Callable[[], None], on_news: Callable[[], None] = lambda: None
) -> None:
    """`write` takes the place of any that still waits for `what`, and outlives the tab that asked for it.

    `on_news` is called when it starts to fail, and when it works again.
    """
    with _lock:
        waiting = _tasks.get((store, what))
        _tasks[store, what] = _Task(write, on_news, waiting.failure if waiting else "")
    _schedule(_PAUSE_SECONDS)


def find_failure(store: SaveStore) -> str:
    """Why something of this browser's is not on disk, for as long as that is so."""
    with _lock:
        return next((task.failure for key, task in _tasks.items() if key[0] == store and task.failure), "")


@atexit.register
def flush() -> None:
    """Try every waiting write, now."""
    with _writing:
        with _lock:
            due = list(_tasks.items())
        for key, task in due:
            failure, earlier = "", task.failure
            try:
                task.write()
            except Exception as error:
                failure = getattr(error, "strerror", None) or "The server's log has the reason"
                if failure != earlier:
                    is_bug = not isinstance(error, OSError)
                    logging.getLogger("boxscan").warning("Could not save: %s", error, exc_info=is_bug)
            with _lock:
                _tasks[key].failure = failure
                if not failure and _tasks[key] is task:
                    del _tasks[key]
            if failure != earlier:
                task.on_news()


def _schedule(seconds: float) -> None:
    def run() -> None:
        with _lock:
            del _timers[seconds]
        flush()
        if _tasks:
            _schedule(_RETRY_SECONDS)

    with _lock:
        if seconds not in _timers:
            timer = _timers[seconds] = threading.Timer(seconds, run)
            timer.daemon = True  # What is left at the end is written by the flush at exit.
            timer.start()
