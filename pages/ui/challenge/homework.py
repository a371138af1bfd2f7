"""A challenge to solve by hand: setting it, handing it out, playing it and handing it in."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from boxscan.core.challenges.challenge import Challenge
from boxscan.core.charts.figure import Style
from boxscan.core.charts.overlays import add_target
from boxscan.core.charts.palette import GRAY
from boxscan.core.charts.plot import draw_plot
from boxscan.core.homework import (
    Mark,
    describe_score,
    end_challenge,
    hand_out,
    mark,
    name_task,
    restart_challenge,
    restore_terms,
    set_challenge,
    sign_challenge,
    spell_distance,
)
from boxscan.core.keeping.files import write_project
from boxscan.core.reports import count

from ..shared.panels import show_design
from ..shared.plot_controls import Canvas, beside_plot
from ..shared.project_menu import download, show_link
from ..shared.state import Session
from ..shared.widgets import action, compute, editor, plain
from .forcing import PLAIN, ask_for_curve, find_plan

_GAP_HELP = "The widest gap between the boundary and the curve, as a share of the gray box."


@dataclass
class _Marks:
    """The latest mark and the one before it, to show which way a row has moved the boundary."""

    latest: Mark | None = None
    before: Mark | None = None


@dataclass
class _Arrival:
    task: str = ""


def has_just_arrived(session: Session) -> bool:
    """True once for each challenge, when the page first shows it."""
    arrival, task = session.state(_Arrival), name_task(session.project) if session.project.challenge else ""
    is_new, arrival.task = bool(task) and task != arrival.task, task
    return is_new


def show_homework(session: Session) -> None:
    challenge = session.project.challenge
    with beside_plot(session, PLAIN, is_editable=challenge is not None) as canvas:
        if challenge:
            _show_challenge(session, challenge, canvas)
            _show_handing(session, challenge)
        else:
            _show_setting(session, canvas)


def _show_setting(session: Session, canvas: Canvas) -> None:
    st.markdown(
        "Set a curve. The challenge is to make the boundary follow it by adding as few rows as possible. "
        "Play it yourself, or hand it out as a link."
    )
    show_design(session.project)
    if not (curve := ask_for_curve(session, canvas.figure)):
        return
    if not (plan := find_plan(session, curve, canvas.figure)):
        return
    if plan.reached and not len(plan.labels):
        st.markdown("A fresh fit follows this curve already. Try another.")
        return
    st.markdown(
        f"It can be done: the planner needs {count(len(plan.labels), 'row')}."
        if plan.reached
        else "The planner found no answer, so this one may be impossible."
    )
    action("Set the challenge", partial(set_challenge, curve=curve, plan=plan), type="primary")


def _show_challenge(session: Session, challenge: Challenge, canvas: Canvas) -> None:
    project = session.project
    st.markdown(
        f"Add rows until the boundary follows **{plain(challenge.curve.label)}** inside the gray box."
    )
    if marked := compute("the mark", lambda progress: mark(project, progress=progress)):
        marks = session.state(_Marks, name_task(project))
        if marks.latest is None or marks.latest.model.digest != marked.model.digest:
            marks.before, marks.latest = marks.latest, marked
        ghost = marks.before.model if marks.before else None
        canvas.figure = draw_plot(replace(project, model=marked.model), canvas.figure.view, PLAIN, ghost)
        _show_score(challenge, marked, marks.before)
        if not session.workspace.job and marked.model.digest != project.model.digest:
            st.caption(
                "This plot and the mark use the design and settings that were handed out. "
                "The other pages show your own, which don't count."
            )
            action("Go back to those handed out", restore_terms)
    add_target(canvas.figure, project, challenge.curve)
    if canvas.figure.view.axes == challenge.view.axes:
        canvas.figure.add_box(challenge.view.x, challenge.view.y, Style(GRAY, 1), "judged here")


def _show_score(challenge: Challenge, marked: Mark, before: Mark | None) -> None:
    score = marked.score
    change = score.distance - before.score.distance if before else 0.0
    with st.container(horizontal=True, wrap=False):
        gap = spell_distance(score.distance, challenge.tolerance)
        st.metric("Gap", gap, f"{change:+.1%}" if abs(change) >= 0.0005 else None, "inverse", help=_GAP_HELP)
        st.metric("Your rows", score.added)
        st.metric("Rows to beat", "–" if challenge.par is None else challenge.par)
    (st.success if score.passed else st.info)(plain(describe_score(score, challenge)))


def _show_handing(session: Session, challenge: Challenge) -> None:
    project, student = session.project, challenge.student
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        editor(st.text_input, "Your name", student, sign_challenge, max_chars=80)
        named = replace(project, title=f"{student} {project.title}")
        make = partial(write_project, project)
        download("Download to hand in", make, named, ".boxscan.json", disabled=not student)
    with st.container(horizontal=True):
        action("Start over", restart_challenge, disabled=len(project.samples) <= challenge.start_rows)
        action("End the challenge", end_challenge)
    handout = hand_out(project)
    with st.expander(f"Hand out task {name_task(project)}", expanded=not student):
        show_link(handout, "Challenge")
        download("Download the task", lambda: write_project(handout), replace(handout, title="task"), ".json")
        st.caption("Keep that file. It marks the answers on your terms:")
        st.code("boxscan mark returned/*.json --task task.json", language=None)
