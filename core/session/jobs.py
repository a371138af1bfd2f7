"""An optimization that runs in the background, so that the page stays alive and a reload doesn't end it."""

import logging
import threading
from collections.abc import Callable

from ..errors import InputError
from ..fitting.driver import Frame, Run
from ..optimizing import optimize
from ..project import Project
from .scheduler import Throttle


class _Abandoned(Exception):
    """Raised into a search, which has no weights to keep."""


class Job:
    """Optimizes `origin`. `on_end` is called from the job's thread.

    It ends with a `result`, or with a `problem` in plain words, or with neither if a search was stopped.
    """

    def __init__(
        self, origin: Project, on_end: Callable[["Job"], None], *, fresh: bool, automatic: bool
    ) -> None:
        self.origin, self.fresh, self.automatic = origin, fresh, automatic
        self.share, self.doing = 0.0, "Optimizing"
        self.frames: list[Frame] = []
        self.result: tuple[Project, Run] | None = None
        self.problem = ""
        self._is_stopping, self._ended = False, threading.Event()
        self._pace = Throttle()
        threading.Thread(target=self._work, args=(on_end,), daemon=True).start()

    def wait(self, seconds: float | None) -> bool:
        return self._ended.wait(seconds)

    def stop(self) -> None:
        """Returns once the job has ended, which is after its present step."""
        self._is_stopping = True
        self.wait(None)

    def _work(self, on_end: Callable[["Job"], None]) -> None:
        try:
            self.result = optimize(self.origin, fresh=self.fresh, progress=self._progress, watch=self._watch)
        except InputError as error:
            self.problem = str(error)
        except _Abandoned:
            pass
        except Exception:
            logging.getLogger("boxscan").exception("The optimizer failed")
            self.problem = (
                "The optimizer failed, and the weights are unchanged. The server's log has the details."
            )
        self._ended.set()
        on_end(self)

    def _progress(self, share: float, doing: str) -> None:
        self.share, self.doing = share, doing
        self._pace.give_way()
        if self._is_stopping:
            raise _Abandoned

    def _watch(self, frames: list[Frame], number: int, budget: int) -> bool:
        self.frames, self.share, self.doing = frames, number / budget, "Optimizing"
        self._pace.give_way()
        return self._is_stopping
