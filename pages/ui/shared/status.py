"""The fit's status: its error, how far to trust it, and how the weights came about."""

from dataclasses import replace

import streamlit as st

from boxscan.core.fitting.stopping import TITLES, format_mse
from boxscan.core.project import Project
from boxscan.core.reports import describe_design, describe_exponents
from boxscan.core.results import measure_fit
from boxscan.core.trust import describe_trust

from .state import Session
from .widgets import action, plain, show_notes

_MSE_HELP = "Mean squared error: the average of (target − output)² over the training rows."


def show_status(session: Session, project: Project) -> None:
    """The error, and how the weights came about."""
    (mse, wrong), rows = measure_fit(project), len(project.split[0])
    with st.container(horizontal=True, wrap=False):
        is_tiny = (
            wrong is None
            and 0 < mse < 1e-4
            and project.outcome is not None
            and project.outcome.stop != "goal"
        )
        st.metric("MSE", "–" if mse != mse else f"{mse:.3g}" if is_tiny else format_mse(mse), help=_MSE_HELP)
        st.metric(
            "Rows" if wrong is None else "Rows wrong",
            f"{rows:,}" if wrong is None else f"{wrong:,} of {rows:,}",
        )
    with st.container(gap="xsmall"):
        show_outcome(session, project)


def show_outcome(session: Session, project: Project) -> None:
    workspace, outcome = session.workspace, project.outcome
    if workspace.job:
        st.markdown(":blue-badge[Optimizing] What you see is not final yet.")
    elif workspace.problem:
        st.markdown(f":red-badge[Not optimized] {plain(workspace.problem)}")
    elif outcome is not None and not project.is_stale:
        color = "green" if outcome.stop in ("goal", "converged") else "orange"
        st.markdown(f":{color}-badge[{TITLES[outcome.stop]}] :small[{plain(outcome.explanation)}]")
        show_notes(
            [f"Design {describe_design(project)}."] * (project.design != project.chosen_design)
            + describe_exponents(project)
            + ["Automatic refitting is off."] * (not project.refits)
        )
    elif outcome is None and not project.refits:
        st.markdown(":orange-badge[Set by hand] Automatic refitting is off.")
    else:
        st.markdown(":orange-badge[Not optimized] These weights weren't fitted to this table.")
        st.button("Optimize now", on_click=workspace.optimize)
    if not project.refits:
        action("Turn refitting on", lambda p: replace(p, refits=True, outcome=None))


def show_if_unsettled(session: Session) -> None:
    """On pages with no status panel: say so if the weights don't belong to this table."""
    project = session.project
    with st.empty():
        if session.workspace.job or not project.is_fitted:
            with st.container(horizontal=True, vertical_alignment="center"):
                show_outcome(session, project)


def show_trust(project: Project) -> None:
    with st.empty():
        show_notes(describe_trust(project))
