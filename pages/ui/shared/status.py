"""The fit's status: its error, how far to trust it, and how the weights came about."""

from dataclasses import replace

import streamlit as st

from boxscan.core.design_search import measure_afresh
from boxscan.core.fitting.stopping import TITLES, format_mse
from boxscan.core.project import Project
from boxscan.core.reports import describe_design, describe_exponents
from boxscan.core.results import measure_fit
from boxscan.core.trust import (
    Accuracy,
    describe_basis,
    describe_guess,
    describe_trust,
    format_error,
    is_outdated,
    list_doubts,
    measure_new_rows,
)

from .growth import show_growth
from .state import Session
from .widgets import action, plain, show_notes

_MSE_HELP = "Mean squared error: the average of (target − output)² over the training rows."


def show_status(session: Session, project: Project) -> None:
    """The error, and how the weights came about."""
    show_doubts(project)
    with st.container(horizontal=True, wrap=False):
        if accuracy := _get_headline(project):
            show_new_rows(project, accuracy)
        else:
            _show_training_rows(project)
    with st.container(gap="xsmall"):
        show_outcome(session, project)


def show_doubts(project: Project) -> None:
    with st.empty():
        if doubts := list_doubts(project):
            st.markdown(f":orange[:material/warning: {plain(doubts[0])}]")


def _get_headline(project: Project) -> Accuracy | None:
    """Of a table that someone brought, what matters is how it predicts. The examples are about fitting."""
    is_brought = project.table.lines.any() or (project.design == "auto" and project.chosen_aim == "general")
    return measure_new_rows(project) if is_brought else None


def show_new_rows(project: Project, accuracy: Accuracy) -> None:
    source = "held-out rows" if len(project.split[1]) else "rows that were left out of the fit in turn"
    if project.model.classes:
        label, meaning = "Wrong on new rows", "The share that got the wrong class"
    else:
        label, meaning = "Error on new rows", f"The RMS error in {plain(project.roles.target)}"
    st.metric(label, format_error(project, accuracy.error), help=f"{meaning}, on {accuracy.rows:,} {source}.")
    if accuracy.guessing is not None:
        tip = f"The same, for {plain(describe_guess(project))}."
        st.metric("By guessing", format_error(project, accuracy.guessing), help=tip)


def _show_training_rows(project: Project) -> None:
    (mse, wrong), rows, outcome = measure_fit(project), len(project.split[0]), project.outcome
    is_tiny = wrong is None and 0 < mse < 1e-4 and outcome is not None and outcome.stop != "goal"
    st.metric("MSE", "–" if mse != mse else f"{mse:.3g}" if is_tiny else format_mse(mse), help=_MSE_HELP)
    if wrong is None:
        st.metric("Rows", f"{rows:,}")
    else:
        st.metric("Rows wrong", f"{wrong:,} of {rows:,}")


def show_outcome(session: Session, project: Project) -> None:
    workspace, outcome = session.workspace, project.outcome
    if workspace.job:
        st.markdown(":blue-badge[Optimizing] What you see is not final yet.")
    elif workspace.playback and workspace.playback.is_paused and outcome:
        st.markdown(f":blue-badge[Paused] :small[{plain(outcome.explanation)}]")
    elif workspace.problem:
        st.markdown(f":red-badge[Not optimized] {plain(workspace.problem)}")
    elif outcome is not None and not project.is_stale:
        color = "green" if outcome.stop in ("goal", "converged") else "orange"
        st.markdown(f":{color}-badge[{TITLES[outcome.stop]}] :small[{plain(outcome.explanation)}]")
        notes = [f"Design {describe_design(project)}."] if project.design != project.chosen_design else []
        notes += describe_exponents(project)
        show_notes(notes if project.refits else [*notes, "Automatic refitting is off."])
        show_growth(project)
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
    """What the status above it doesn't say."""
    lines = describe_trust(project)[len(list_doubts(project)) :]
    lines = describe_basis(project) if _get_headline(project) else lines
    with st.container(gap="xsmall"):
        show_notes(lines)
        offer_measuring(project)


def offer_measuring(project: Project) -> None:
    if is_outdated(project):
        tip = "Cross-validate on the table and the network as they are now."
        action("Measure again", measure_afresh, icon=":material/refresh:", type="tertiary", help=tip)
