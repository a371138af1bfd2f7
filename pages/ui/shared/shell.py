"""The frame around every page: navigation, undo, the project menu, and a running fit's progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from boxscan.core.session.jobs import Job
from boxscan.core.session.scheduler import take_turn

from .browser import write_page_script
from .plots import take_gestures
from .project_menu import show_project_menu
from .state import Arrival, Session, get_session, sync_address
from .widgets import plain, show_refusal

PAGES = {
    "Workbench": "streamlit_app.py",
    **{
        name: f"pages/{name}.py"
        for name in ("Table", "Network", "Optimize", "Scan", "Explain", "Formula", "Challenge", "Lessons")
    },
}
_STYLE = f"<style>{(Path(__file__).parent / 'style.css').read_text()}</style>"
# A quick fit is waited for, so that a click gives one redraw and not two.
_WAIT_SECONDS = 0.3
_POLL_SECONDS = 0.2


@dataclass
class _Waiting:
    """The job that a redraw has already waited for."""

    job: Job | None = None


@contextmanager
def shell(title: str, *, is_live: bool = False) -> Iterator[Session]:
    """A page that `is_live` is redrawn throughout a long fit. The others are redrawn when it ends.

    Only a live page has the player, so going to another ends a run that is playing or paused.
    """
    with take_turn():
        yield from _frame_page(title, is_live)


def _frame_page(title: str, is_live: bool) -> Iterator[Session]:
    session = get_session()
    workspace = session.workspace
    if not is_live:
        workspace.end_playback()
    take_gestures(session)
    sync_address(session)
    workspace.refit_if_due()
    job = workspace.job
    waiting = session.state(_Waiting)
    if job is not None and waiting.job is not job:
        waiting.job = job
        workspace.wait(_WAIT_SECONDS)
    is_running = not workspace.wait(0)
    if not is_running:
        waiting.job = None
    st.set_page_config(f"{title} · boxscan", "🩻", "wide")
    st.html(_STYLE)
    _show_navigation(session)
    show_refusal("page")
    with st.empty():
        if problem := session.autosave.problem:
            st.warning(plain(problem), icon=":material/warning:")
        elif session.state(Arrival).resumed is session.project.table:
            st.caption(
                "This is your earlier work on this link. To start over, delete it in the Project menu."
            )
    yield session
    with st.container(key="unseen"):
        st.html(write_page_script(session.autosave.store.token), unsafe_allow_javascript=True)
    if is_running:
        with st.bottom:
            _follow_job(session, iter([False]), is_live)


def link_to(page: str, label: str | None = None, **options: str) -> None:
    work = {"work": str(get_session().autosave.number)}
    st.page_link(PAGES[page], label=label or page, query_params=work, icon=options.get("icon"))


def go_to(page: str) -> None:
    st.switch_page(PAGES[page], query_params={"work": str(get_session().autosave.number)})


def _show_navigation(session: Session) -> None:
    workspace = session.workspace

    def travel(*, back: bool) -> Callable[[], None]:
        return lambda: session.autosave.travel(back=back)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="navigation"):
        st.markdown("**boxscan**&ensp;", width="content")
        for page in PAGES:
            link_to(page)
        st.space("stretch")
        st.button(
            "Undo",
            on_click=travel(back=True),
            disabled=not workspace.past,
            icon=":material/undo:",
            type="tertiary",
        )
        st.button(
            "Redo",
            on_click=travel(back=False),
            disabled=not workspace.future,
            icon=":material/redo:",
            type="tertiary",
        )
        show_project_menu(session)


@st.fragment(run_every=_POLL_SECONDS)
def _follow_job(session: Session, first_call: Iterator[bool], is_live: bool) -> None:
    job, is_tick = session.workspace.job, next(first_call, True)
    if is_tick and (job is None or is_live):
        st.rerun()
    if job is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(1.0, job.share), plain(job.doing))
            st.button("Stop", key="stop fit", on_click=session.workspace.stop, icon=":material/stop:")
