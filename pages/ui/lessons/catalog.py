"""The list of lessons, with plans for a class."""

import streamlit as st

from boxscan.core.lessons.article import CREDIT
from boxscan.core.lessons.catalog import CLASS_PLANS, list_lessons
from boxscan.core.lessons.lesson import Lesson
from boxscan.core.lessons.progress import LessonProgress

from ..shared.state import Session
from .address import get_lesson_progress, open_place

_ACROSS = 4


def show_lesson_list(session: Session) -> None:
    lessons = list(list_lessons().values())
    st.markdown(
        "Each step gives you one thing to try, and checks the result. If you are stuck, press **Show me**. "
        "This browser remembers your progress, and your own project stays as it is."
    )
    rows = [st.columns(_ACROSS, border=True) for _ in range(len(lessons) // _ACROSS + 1)]
    cards = [card for row in rows for card in row]
    for card, lesson in zip(cards, lessons, strict=False):
        with card:
            _show_card(get_lesson_progress(session), lesson)
    with cards[len(lessons)]:
        _show_plans()
    st.caption(CREDIT)


def _show_card(lesson_progress: LessonProgress, lesson: Lesson) -> None:
    passed, steps = lesson_progress.count_passed(lesson), len(lesson.steps)
    st.markdown(f"##### {lesson.number}. {lesson.title}", anchors=False)
    st.markdown(lesson.about)
    st.space("stretch")
    st.progress(
        passed / steps, f"{f'{passed} of ' if passed else ''}{steps} steps · about {lesson.minutes} minutes"
    )
    st.button(
        f"{'Review' if passed == steps else 'Continue' if passed else 'Start'} lesson {lesson.number}",
        on_click=open_place,
        args=(lesson_progress.find_next(lesson),),
        type="secondary" if passed == steps else "primary",
    )


def _show_plans() -> None:
    st.markdown("##### For a 50-minute class", anchors=False)
    for title, names in CLASS_PLANS.items():
        lessons = [list_lessons()[name] for name in names]
        *others, last = (str(lesson.number) for lesson in lessons)
        minutes = sum(lesson.minutes for lesson in lessons)
        st.markdown(f"**{title}:** lessons {', '.join(others)} and {last}, in {minutes} minutes.")
    st.caption("Have the class predict each result first. The address of any step is a link to it.")
