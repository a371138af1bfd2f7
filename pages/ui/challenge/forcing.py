"""Forcing a curve with the planner."""

from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core.challenges.forcing import Plan
from boxscan.core.charts.figure import Figure, Style
from boxscan.core.charts.overlays import add_proposals, add_target, circle_rows
from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import Layers, add_model, draw_plot
from boxscan.core.expressions.curves import Curve
from boxscan.core.homework import (
    accept_plan,
    describe_hold,
    list_planned_rows,
    plan_curve,
    relabel_rows,
    spell_distance,
)
from boxscan.core.project import Project
from boxscan.core.reports import count, list_rows
from boxscan.core.tables.table import Table

from ..shared.curves import CURVE_HELP
from ..shared.panels import show_design
from ..shared.plot_controls import beside_plot
from ..shared.plots import get_view
from ..shared.replay import find_frame, keep_playing, start_replay
from ..shared.state import Session
from ..shared.widgets import action, compute, plain, preference, show_notes
from ..table.intake import show_preview

PLAIN = Layers(band=False, curves=False)
_SECONDS_PER_ROW = 0.7
_LONGEST_REPLAY = 8.0


@dataclass
class _Accepted:
    """The last plan that was accepted, with the project `before` it. `key` tells if it still stands."""

    key: tuple[object, ...] = ()
    before: Project | None = None
    plan: Plan | None = None


def _make_key(curve: Curve | None, project: Project) -> tuple[object, ...]:
    return curve, project.table.digest, project.design


def show_forcing(session: Session) -> None:
    project, accepted = session.project, session.state(_Accepted)
    with beside_plot(session, PLAIN, is_editable=False) as canvas:
        st.markdown("Type a curve. The planner finds a few new rows that make the boundary follow it.")
        if project.challenge:
            st.info("The planner is off during a challenge, since it would give the answer away.")
            return
        show_design(project)
        curve = ask_for_curve(session, canvas.figure)
        if curve and accepted.before and accepted.plan and accepted.key == _make_key(curve, project):
            if frame := _show_accepted(session, accepted.before, accepted.plan):
                canvas.figure = frame
                add_target(frame, project, curve)
        elif curve and (plan := find_plan(session, curve, canvas.figure)):
            _show_proposal(session, curve, plan, canvas.figure)
    keep_playing("plan")


def ask_for_curve(session: Session, figure: Figure) -> Curve | None:
    text = preference(st.text_input, "Target curve", "", placeholder="Such as y = x²/8 − 4", help=CURVE_HELP)
    curve = compute("the curve", lambda _: session.project.parse_curve(text)) if text.strip() else None
    if curve:
        show_notes([f"In table units: {curve.write()}"] if curve.write() != curve.label else [])
        add_target(figure, session.project, curve)
    return curve


def find_plan(session: Session, curve: Curve, figure: Figure) -> Plan | None:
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
        st.warning("This design failed to draw the curve, even with rows all along both sides of it.")
        if better := plan.better_design:
            verb = "Restore" if better == project.chosen_design else "Switch to"
            action(plain(f"{verb} {better}, which can"), lambda p: p.with_design(better), type="primary")
    else:
        return plan
    return None


def _describe_gap(plan: Plan) -> str:
    gap = f"{spell_distance(plan.distance, plan.tolerance)} of the rows' range"
    if plan.reached:
        return f"follows the curve: the widest gap is {gap}"
    return f"strays from the curve by {gap}, and the aim was {plan.tolerance:.0%}"


def _show_proposal(session: Session, curve: Curve, plan: Plan, figure: Figure) -> None:
    project = session.project
    verdict = _describe_gap(plan)
    if not len(plan.labels):
        st.markdown(f"No rows to add. A fresh fit {verdict}.")
        return
    rows = list_planned_rows(project, plan)
    add_proposals(figure, plan.points, plan.labels)
    add_model(figure, project, plan.models[-1], Style(line_color(1), 2, 3), "with these rows")
    st.markdown(f"With **{count(len(rows), 'new row')}**, a fresh fit {verdict}.")
    show_notes(describe_hold(plan))

    def accept() -> None:
        if session.edit(lambda p: accept_plan(p, curve, plan)):
            accepted = session.state(_Accepted)
            accepted.key, accepted.before, accepted.plan = _make_key(curve, session.project), project, plan
            start_replay("plan")

    st.button("Accept the rows", on_click=accept, type="primary")
    show_preview(Table.of({name: [row[name] for row in rows] for name in rows[0]}), 215)


def _show_accepted(session: Session, before: Project, plan: Plan) -> Figure | None:
    """During the replay, the figure of its present frame."""
    rows = list_planned_rows(before, plan)
    st.markdown(
        f"Added **{count(len(rows), 'row')}**, with which a fresh fit {_describe_gap(plan)}. "
        "Undo takes them out again."
    )
    st.button("Replay", on_click=start_replay, args=("plan",), icon=":material/replay:")
    landed = find_frame("plan", len(rows) + 1, min(_LONGEST_REPLAY, _SECONDS_PER_ROW * (len(rows) + 1)))
    if landed is None:
        return None
    st.caption(f"Replaying: {landed} of {count(len(rows), 'row')} landed.")
    models = (before.model, *plan.models)
    frame = replace(before.with_rows(rows[:landed]) if landed else before, model=models[landed])
    figure = draw_plot(frame, get_view(session), PLAIN, models[max(0, landed - 1)])
    add_proposals(figure, plan.points, plan.labels)
    return figure
