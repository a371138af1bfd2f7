"""Reading the formula in the background, so that a redraw needn't wait and doesn't start the search anew."""

import threading
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass

import streamlit as st

from boxscan.core.formulas.readout import Readout
from boxscan.core.project import Project
from boxscan.core.results import find_readout
from boxscan.core.session.scheduler import Throttle
from boxscan.core.shared_types import Progress, ignore_progress

from ..shared.state import Session
from ..shared.widgets import compute

BRIEF_SECONDS = 0.1
"""A formula that is this quick is waited for, and so needs no second redraw."""
_REPORT_SECONDS = 0.05


class Search:
    """The search for the formula of `project`, in a thread of its own. A quick one lists no rivals."""

    def __init__(self, project: Project, *, is_quick: bool) -> None:
        self.is_quick = is_quick
        self.project, self.share, self.doing = project, 0.0, "Reading the formula"
        self.is_cancelled, self._pace = False, Throttle()
        self.outcome: Future[Readout] = Future()
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        try:
            self.outcome.set_result(find_readout(self.project, self._report, is_quick=self.is_quick))
        except Exception as error:  # It is raised again for whoever asks for the result.
            self.outcome.set_exception(error)

    def _report(self, share: float, doing: str) -> None:
        self.share, self.doing = share, doing
        self._pace.give_way()
        if self.is_cancelled:
            raise CancelledError

    def wait(self, seconds: float) -> bool:
        return bool(wait([self.outcome], seconds).done)

    def join(self, progress: Progress = ignore_progress) -> Readout:
        while not self.wait(_REPORT_SECONDS):
            progress(self.share, self.doing)
        if isinstance(self.outcome.exception(), CancelledError):
            st.stop()  # Only a newer run of the page gives a search up.
        return self.outcome.result()


@dataclass
class _Latest:
    search: Search | None = None


def cancel_search(session: Session) -> None:
    latest = session.state(_Latest)
    if latest.search:
        latest.search.is_cancelled = True
    latest.search = None


def get_search(session: Session, *, is_quick: bool = False) -> Search:
    """That of the present project. Any other is given up."""
    latest = session.state(_Latest)
    if (
        latest.search is None
        or latest.search.project is not session.project
        or latest.search.is_quick != is_quick
    ):
        cancel_search(session)
        latest.search = Search(session.project, is_quick=is_quick)
    return latest.search


def peek_at_formula(session: Session) -> Readout | None:
    """The read-out, if it is there at once."""
    if session.workspace.job or not (search := get_search(session)).wait(BRIEF_SECONDS):
        return None
    return None if search.outcome.exception() else search.outcome.result()


def wait_for_formula(session: Session) -> Readout | None:
    """With progress and Stop. None while a fit is running, since its formula would be out of date at once."""
    if session.workspace.job:
        st.caption("The formula follows when the fit ends.")
        readout = None
    else:
        readout = compute("the formula", lambda progress: get_search(session).join(progress))
    if readout is None:
        cancel_search(session)
    return readout
