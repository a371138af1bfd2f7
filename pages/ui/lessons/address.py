"""Which step is open. The address decides, and the session recalls it after a page switch."""

from dataclasses import dataclass

import streamlit as st

from boxscan.core.lessons.catalog import Place, find_place
from boxscan.core.lessons.progress import LessonProgress

from ..shared.state import Session, get_session

_NOTE = "lessons"


@dataclass
class _Lessons:
    progress: LessonProgress | None = None


def get_lesson_progress(session: Session) -> LessonProgress:
    """A tab starts from what this browser did last."""
    state = session.state(_Lessons)
    state.progress = state.progress or LessonProgress.read(session.recall(_NOTE))
    return state.progress


def save_lesson_progress(session: Session, place: Place) -> None:
    """Only this step's part is written, so that two tabs don't erase each other's."""
    saved = LessonProgress.read(session.recall(_NOTE)).write()
    own = get_lesson_progress(session).write()
    saved.pop(place.name, None)
    session.remember(
        _NOTE, dict(sorted([*saved.items(), *(item for item in own.items() if item[0] == place.name)]))
    )


def follow_address(session: Session) -> Place | None:
    """The step to show, or None for the list of lessons."""
    place = get_lesson_progress(session).place
    if "lesson" in st.query_params:
        place = find_place(st.query_params["lesson"], st.query_params.get("step", ""))
    open_place(place)
    return place


def open_place(place: Place | None) -> None:
    get_lesson_progress(get_session()).place = place
    # The list has an address too, so that the browser's Back button can return to it.
    wanted = {"lesson": place.lesson.name, "step": str(place.number)} if place else {"lesson": "all"}
    if any(st.query_params.get(name) != value for name, value in wanted.items()):
        st.query_params.update(wanted)
    if place is None and "step" in st.query_params:
        del st.query_params["step"]
