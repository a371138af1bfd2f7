"""Overlays that the Scan and Challenge pages share. Each draws on a figure, and says what it shows."""

from dataclasses import replace

import streamlit as st

from boxscan.core.analysis.ensemble import Ensemble
from boxscan.core.caching import remember
from boxscan.core.charts.figure import Figure, Style
from boxscan.core.charts.overlays import add_ensemble, add_proof
from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import add_model, trace_model
from boxscan.core.findings.scans import describe_proof
from boxscan.core.fitting.driver import watch_by
from boxscan.core.fitting.stopping import format_mse
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.results import find_fan, find_proof, measure_fit
from boxscan.core.scanning.references import measure_distance
from boxscan.core.shared_types import Progress

from .panels import DESIGN_HELP, list_designs
from .plots import get_camera
from .state import Session
from .widgets import compute, preference, show_notes

FAN_HELP = "Many different fits that all suit the table. Where they disagree, the rows leave the answer open."
PROOF_HELP = (
    "A grid can miss a thin island. Interval bounds prove where no boundary can be, and find the rest."
)
_FAR = 5


def overlay_ensemble(figure: Figure, project: Project) -> Ensemble | None:
    ensemble = compute("the fan", lambda progress: find_fan(project, figure.view, progress), "note")
    if ensemble:
        add_ensemble(figure, project, ensemble)
        extent = f"They disagree on {ensemble.share:.1%} of the view." if project.model.classes else ""
        show_notes([f"{ensemble.method}.", extent])
    return ensemble


def overlay_proof(figure: Figure, project: Project) -> None:
    if proof := compute("the proof", lambda progress: find_proof(project, figure.view, progress), "note"):
        add_proof(figure, proof)
        show_notes(describe_proof(proof))


def overlay_rival(figure: Figure, session: Session) -> None:
    """The same rows, fitted with another design."""
    project = session.project
    designs = list(dict.fromkeys([*list_designs(project), *filter(None, [session.kept.get("Compare with")])]))
    default = "sigmoid" if project.design != "sigmoid" else "cubic"
    design = preference(
        st.selectbox, "Compare with", default, options=designs, accept_new_options=True, help=DESIGN_HELP
    )

    def fit(progress: Progress) -> Project:
        rival = replace(
            project.with_design(design), settings=replace(project.settings, optimizer="auto", budget=0)
        )
        key = (
            "rival",
            design,
            rival.model.digest,
            rival.aim,
            rival.settings,
            rival.split[0].digest,
            rival.table.forcing.tobytes(),
        )
        return replace(
            rival,
            model=remember(
                key, lambda: optimize(rival, progress=progress, watch=watch_by(progress))[0].model
            ),
        )

    rival = compute("the comparison", fit, "note")
    if rival is None:
        return
    add_model(figure, project, rival.model, Style(line_color(1), 2.6), design)
    near = project.view(0.0)
    facts = [
        f"MSE {format_mse(measure_fit(p)[0])} with {name}."
        for p, name in ((project, project.chosen_design), (rival, design))
    ]
    if project.has_boundary:
        for view, where in (
            (near, "Across the rows' range"),
            (near.zoomed_out(_FAR), f"In a view {_FAR} times as wide"),
        ):
            ours, theirs = (trace_model(project, p.model, view) for p in (project, rival))
            facts.append(f"{where}, they part by up to {measure_distance(ours, theirs, view):.0%} of it.")
    show_notes(facts)
    st.button("Zoom out to see them part", on_click=get_camera(session).move, args=(near.zoomed_out(_FAR),))
