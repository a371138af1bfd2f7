"""One step of a lesson: its words and controls on the left, and what they do on the right."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from boxscan.core.errors import InputError
from boxscan.core.lessons.catalog import Place
from boxscan.core.lessons.drawing import HEIGHT, HEIGHT_OVER_TABLE
from boxscan.core.lessons.lesson import Scene
from boxscan.core.lessons.progress import LessonProgress

from ..shared.plots import show_figure
from ..shared.shell import go_to
from ..shared.state import Session
from ..shared.widgets import bound, segments, show_error
from .address import get_lesson_progress, open_place, save_lesson_progress
from .controls import show_controls

_STYLE = f"<style>{(Path(__file__).parent / 'style.css').read_text()}</style>"


def show_step(session: Session, place: Place) -> None:
    lesson_progress = get_lesson_progress(session)
    scene, refusal = lesson_progress.play(place.step)
    save_lesson_progress(session, place)
    st.html(_STYLE)
    _show_steps(lesson_progress, place)
    panel, stage = st.columns([37, 63], gap="medium")
    with panel:
        with st.container(key="lesson-words", gap="xsmall"):
            st.markdown(f"### {place.step.title}", anchors=False)
            st.markdown(_bind_formulas(scene.text))
            st.markdown(f":primary[**Try it:**] {_bind_formulas(scene.task)}")
        with st.container(key="lesson-controls", gap="xsmall"):
            show_controls(lesson_progress, place)
        with st.container(key="lesson-check"):
            _show_check(scene, refusal)
        _show_actions(session, lesson_progress, place)
        if place.lesson.credit:
            st.caption(place.lesson.credit)
    with stage, st.container(key="lesson-stage", gap="xsmall"):
        _show_stage(scene)


def _bind_formulas(text: str) -> str:
    """Keep a line from breaking inside a formula. Code is left as it is, to be copied."""
    return re.sub(r" ([=+−]) (?![^`]*`[^`]*$)", "\xa0\\1\xa0", text)


def _show_steps(lesson_progress: LessonProgress, place: Place) -> None:
    lesson, before, after = place.lesson, place.moved(-1), place.moved(1)
    marks = {
        n: f"{n} ✓" if step in lesson_progress.passed else str(n) for n, step in enumerate(lesson.steps, 1)
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("All lessons", on_click=open_place, args=(None,), icon=":material/apps:", type="tertiary")
        st.markdown(f"&ensp;**{lesson.number}. {lesson.title}**&ensp;", width="content")
        bound(
            segments,
            "Step",
            place.number,
            lambda number: open_place(Place(lesson, number)),
            options=marks,
            key=f"steps of {lesson.name}",
            label_visibility="collapsed",
        )
        st.space("stretch")
        with st.popover("Discuss", icon=":material/forum:", type="tertiary", disabled=not lesson.questions):
            for question, answer in lesson.questions.items():
                st.expander(question).markdown(answer)
        st.button("Back", on_click=open_place, args=(before,), disabled=before is None)
        st.button(
            "Finish" if after is None else "Next" if after.lesson is lesson else "Next lesson",
            key="lesson-next",
            on_click=open_place,
            args=(after,),
            type="primary" if place.step in lesson_progress.passed else "secondary",
        )


def _show_check(scene: Scene, refusal: InputError | None) -> None:
    if refusal:
        show_error(refusal)
        st.caption("The chart still shows the last entry that worked.")
    elif scene.is_done:
        st.success(f"**Done.** {scene.takeaway}")
    else:
        st.info(f"**Not yet.** {scene.hint}")


def _show_actions(session: Session, lesson_progress: LessonProgress, place: Place) -> None:
    step = place.step
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Show me", on_click=lesson_progress.show_answer, args=(step,))
        st.button("Start over", on_click=lesson_progress.start_over, args=(step,))
        is_leaving = st.button(
            "Open in the Workbench",
            help="Experiment freely with this step's rows and weights. Your own work keeps its save, and "
            "Undo returns to it.",
        )
    if is_leaving:
        session.autosave.open(step.export(lesson_progress.get_accepted(step)), is_own=False)
        go_to("Workbench")


def _show_stage(scene: Scene) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall", key="lesson-readings"):
        for label, value in scene.readings.items():
            st.metric(label, value, width="content")
        if scene.formula:
            st.space("stretch")
            st.latex(scene.formula, width="content")
    has_side = len(scene.figures) > 1 or bool(scene.table)
    columns = st.columns(2 if has_side else 1)
    for slot, (title, figure) in enumerate(scene.figures.items()):
        with columns[slot], st.container(gap="xxsmall", key=f"lesson-slot-{slot}"):
            st.markdown(f"**{title}**")
            show_figure(
                figure, HEIGHT_OVER_TABLE if slot and scene.table else HEIGHT, f"lesson-figure-{slot}"
            )
    if scene.table:
        columns[-1].container(key="lesson-table").markdown(_write_table(scene.table))


def _write_table(columns: Mapping[str, Sequence[str]]) -> str:
    rows = [list(columns), ["--:"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
