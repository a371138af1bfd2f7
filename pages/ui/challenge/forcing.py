"""Forcing a curve: by the planner, or by hand as a game."""

from dataclasses import replace
from functools import partial

import streamlit as st

from boxscan.core.challenges.challenge import Challenge, score_challenge
from boxscan.core.challenges.forcing import Plan
from boxscan.core.charts.figure import Figure, Style
from boxscan.core.charts.overlays import add_proposals, add_target, circle_rows
from boxscan.core.charts.palette import GRAY, line_color
from boxscan.core.charts.plot import Layers, add_model, draw_plot
from boxscan.core.expressions.curves import Curve
from boxscan.core.homework import (
    accept_plan,
    describe_hold,
    describe_score,
    list_planned_rows,
    plan_curve,
    relabel_rows,
    restart_challenge,
    set_challenge,
)
from boxscan.core.keeping.files import write_project
from boxscan.core.project import Project
from boxscan.core.reports import count, list_rows
from boxscan.core.tables.table import Table

from ..shared.curves import CURVE_HELP
from ..shared.panels import show_design
from ..shared.plot_controls import beside_plot
from ..shared.plots import get_view
from ..shared.project_menu import download, show_link
from ..shared.replay import find_frame, keep_playing, start_replay
from ..shared.state import Session
from ..shared.widgets import action, compute, plain, preference, show_notes
from ..table.importing import show_preview

_SECONDS_PER_ROW = 0.7
_LONGEST_REPLAY = 8.0
_DISTANCE_HELP = "The worst gap between boundary and curve, as a share of the box around the starting rows."


def show_forcing(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(band=False, curves=False), is_editable=False) as canvas:
        st.markdown("Type a curve. The planner finds a few new rows that make the network adopt it.")
        show_design(project)
        curve = _ask_for_curve(session, canvas.figure)
        accepted = session.kept.get("accepted plan")
        if accepted and accepted[:3] == (curve, project.table.digest, project.design):
            canvas.figure = _show_accepted(session, *accepted[3:]) or canvas.figure
            add_target(canvas.figure, project, accepted[0])
        elif curve and (plan := _plan(session, curve, canvas.figure)):
            _show_proposal(session, curve, plan, canvas.figure)
    keep_playing("plan")


def _ask_for_curve(session: Session, figure: Figure) -> Curve | None:
    text = preference(st.text_input, "Target curve", "", placeholder="Such as y = x²/8 − 4", help=CURVE_HELP)
    curve = compute("the curve", lambda _: session.project.parse_curve(text)) if text.strip() else None
    if curve:
        show_notes([f"In table units: {curve.write()}"] * (curve.write() != curve.label))
        add_target(figure, session.project, curve)
    return curve


def _plan(session: Session, curve: Curve, figure: Figure) -> Plan | None:
    """The plan, once nothing is in its way. Until then, what is and how to settle it."""
    project = session.project
    if session.workspace.job:
        st.caption("The plan follows when the fit ends.")
        return None
    plan = compute("the plan", lambda progress: plan_curve(project, curve, progress))
    if plan is None:
        return None
    if rows := plan.contradicting:
        circle_rows(figure, project, rows, "contradicts it")
        st.warning(
            plain(f"The curve has {count(len(rows), 'row')} on the wrong side: {list_rows(project, rows)}.")
        )
        with st.container(horizontal=True):
            action("Relabel them", lambda p: relabel_rows(p, rows), type="primary")
            action("Drop them", lambda p: p.without_rows(rows))
    elif not plan.expressible:
        st.warning("No weights make the present network draw this curve.")
        if better := plan.better_design:
            verb = "Restore" if better == project.chosen_design else "Switch to"
            action(plain(f"{verb} {better}, which can"), lambda p: p.with_design(better), type="primary")
    else:
        return plan
    return None


def _show_proposal(session: Session, curve: Curve, plan: Plan, figure: Figure) -> None:
    project = session.project
    verdict = f"{plan.distance:.1%} of the view from the curve"
    verdict += "" if plan.reached else f", which misses the {plan.tolerance:.0%} aimed for"
    if not len(plan.labels):
        st.markdown(f"No rows to add. A fresh fit is {verdict}.")
        return
    rows = list_planned_rows(project, plan)
    add_proposals(figure, plan.points, plan.labels)
    add_model(figure, project, plan.models[-1], Style(line_color(1), 2, 3), "with these rows")
    st.markdown(f"With **{count(len(rows), 'new row')}**, a fresh fit is {verdict}.")
    show_notes(describe_hold(plan))

    def accept() -> None:
        if session.edit(lambda p: accept_plan(p, curve, plan)):
            now = session.project
            session.kept["accepted plan"] = (curve, now.table.digest, now.design, project, plan)
            start_replay("plan")

    st.button("Accept the rows", on_click=accept, type="primary")
    show_preview(Table.of({name: [row[name] for row in rows] for name in rows[0]}), 215)


def _show_accepted(session: Session, before: Project, plan: Plan) -> Figure | None:
    """During the replay, the figure of its present frame."""
    rows = list_planned_rows(before, plan)
    st.markdown(
        f"Added **{count(len(rows), 'row')}**, with which a fresh fit is {plan.distance:.1%} of the view "
        "from the curve. Undo takes them out again."
    )
    st.button("Replay", on_click=start_replay, args=("plan",), icon=":material/replay:")
    landed = find_frame("plan", len(rows) + 1, min(_LONGEST_REPLAY, _SECONDS_PER_ROW * (len(rows) + 1)))
    if landed is None:
        return None
    st.caption(f"Replaying: {landed} of {count(len(rows), 'row')} landed.")
    models = (before.model, *plan.models)
    frame = replace(before.with_rows(rows[:landed]) if landed else before, model=models[landed])
    figure = draw_plot(frame, get_view(session), Layers(band=False, curves=False), models[max(0, landed - 1)])
    add_proposals(figure, plan.points, plan.labels)
    return figure


def show_game(session: Session) -> None:
    challenge = session.project.challenge
    with beside_plot(session, Layers(band=False, curves=False), is_editable=challenge is not None) as canvas:
        if challenge:
            _show_challenge(session, challenge, canvas.figure)
            return
        st.markdown("Set a curve. Then make the boundary follow it, by adding as few rows as you can.")
        show_design(session.project)
        if (curve := _ask_for_curve(session, canvas.figure)) and (
            plan := _plan(session, curve, canvas.figure)
        ):
            if plan.reached and not len(plan.labels):
                st.markdown("The boundary follows this curve already. Try another.")
                return
            needed = count(len(plan.labels), "row")
            st.markdown(f"The planner needs {needed}." if plan.reached else "The planner can't do this one.")
            action("Set the challenge", partial(set_challenge, curve=curve, plan=plan), type="primary")


def _show_challenge(session: Session, challenge: Challenge, figure: Figure) -> None:
    project, ghost = session.project, session.workspace.ghost
    add_target(figure, project, challenge.curve)
    if figure.view.axes == challenge.view.axes:
        figure.add_box(challenge.view.x, challenge.view.y, Style(GRAY, 1), "judged here")
    st.markdown(plain(f"Add rows until the boundary follows {challenge.curve.label}."))
    score = compute("the score", lambda _: score_challenge(challenge, project.model, project.samples))
    if score:
        change = ghost and score.distance - score_challenge(challenge, ghost, project.samples).distance
        with st.container(horizontal=True, wrap=False):
            delta = f"{change:+.1%}" if change and abs(change) >= 0.0005 else None
            st.metric("Distance", f"{score.distance:.1%}", delta, "inverse", help=_DISTANCE_HELP)
            st.metric("Your rows", score.added)
            st.metric("The planner's", "–" if challenge.par is None else challenge.par)
        if not project.is_fitted or session.workspace.job:
            st.info("Only a fresh fit to the rows counts.")
        else:
            (st.success if score.met and score.intact else st.info)(plain(describe_score(score, challenge)))
    with st.container(horizontal=True):
        action("Start over", restart_challenge, disabled=len(project.samples) <= challenge.start_rows)
        action("End the challenge", lambda p: replace(p, challenge=None))
    download("Download to hand in", lambda: write_project(project), project, ".boxscan.json")
    st.caption("It is marked on a fresh fit, with the design and settings that were handed out.")
    st.markdown("##### Hand it out", help="The link holds the starting rows, without any that you added.")
    show_link(restart_challenge(project), "Challenge")
