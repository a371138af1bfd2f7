"""The sweep and the proof. Each has a switch, draws on the figure, and says what it found."""

import streamlit as st

from boxscan.core.charts.figure import Figure
from boxscan.core.charts.overlays import add_proof, add_sweep
from boxscan.core.findings.scans import describe_proof, describe_sweep, find_sweep
from boxscan.core.project import Project
from boxscan.core.results import find_proof
from boxscan.core.scanning.proof import Proof, find_obstacle
from boxscan.core.scanning.sweep import Sweep, choose_threshold

from ..shared.widgets import compute, preference, show_notes

_THRESHOLDS = [0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5]
_SWEEP_HELP = (
    "Darren Lott's CT scan. Each row is moved along one input until the model stops being sure of its "
    "class. The places where rows stop outline the boundary."
)
_PROOF_HELP = (
    "The plot is drawn from a grid, which could miss a tiny island of another class. Interval arithmetic "
    "proves where there can be none, and the rest is searched closely."
)


def overlay_sweep(figure: Figure, project: Project) -> Sweep | None:
    encoder, view = project.model.encoder, figure.view
    sliding = [which for which, axis in enumerate(view.axes) if not encoder[axis].is_category]
    if not sliding or not preference(st.toggle, "Slide the rows to the boundary", True, help=_SWEEP_HELP):
        return None
    threshold = 0.5
    with st.container(horizontal=True, wrap=False):
        along = preference(
            st.selectbox, "Along", sliding[0], options=sliding, format_func=project.plotted.__getitem__
        )
        if not project.model.has_step_output:
            sure = "Until the model is only"
            usual = choose_threshold(project.model, project.samples, view, _THRESHOLDS[3:])
            threshold = preference(
                st.selectbox, sure, usual, options=_THRESHOLDS, format_func=_spell_sureness
            )
    sweep = find_sweep(project, view, along, threshold)
    add_sweep(figure, project, sweep)
    show_notes(describe_sweep(project, sweep))
    return sweep


def _spell_sureness(threshold: float) -> str:
    return f"{100 - 100 * threshold:g}% sure"


def overlay_proof(figure: Figure, project: Project) -> Proof | None:
    if obstacle := find_obstacle(project.model, figure.view):
        show_notes([obstacle])
        return None
    if not preference(st.toggle, "Prove that nothing is missed", True, help=_PROOF_HELP):
        return None
    if proof := compute("the proof", lambda progress: find_proof(project, figure.view, progress), "note"):
        add_proof(figure, proof)
        show_notes(describe_proof(proof))
    return proof
