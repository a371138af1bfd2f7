"""Overlays that the Scan and Challenge pages share. Each draws on a figure, and says what it shows."""

from dataclasses import replace

import streamlit as st

from core.caching import remember
from core.challenges.fan import Fan
from core.charts.figure import Figure, Style
from core.charts.overlays import add_fan, add_proof
from core.charts.palette import line_color
from core.charts.plot import add_model, trace_model
from core.fitting.reasons import format_mse
from core.fitting.watching import watch_by
from core.optimizing import optimize
from core.project import Project
from core.reports import describe_proof
from core.results import find_fan, find_proof, measure_fit
from core.scanning.references import measure_distance
from core.shared_types import Progress

from .panels import DESIGN_HELP, list_designs
from .plots import get_camera
from .state import Visit
from .widgets import compute, preference, show_notes

FAN_HELP = "Many different fits that all suit the table. Where they disagree, the rows leave the answer open."
PROOF_HELP = (
    "A grid can miss a thin island. Interval bounds prove where no boundary can be, and find the rest."
)
_FAR = 5


def overlay_fan(figure: Figure, project: Project) -> Fan | None:
    fan = compute("the fan", lambda progress: find_fan(project, figure.view, progress), "note")
    if fan:
        add_fan(figure, project, fan)
        extent = f"They disagree on {fan.share:.1%} of the view." if project.model.classes else ""
        show_notes([f"{fan.method}.", extent])
    return fan


def overlay_proof(figure: Figure, project: Project) -> None:
    if proof := compute("the proof", lambda progress: find_proof(project, figure.view, progress), "note"):
        add_proof(figure, proof)
        show_notes(describe_proof(proof))


def overlay_rival(figure: Figure, visit: Visit) -> None:
    """The same rows, fitted with another design."""
    project = visit.project
    designs = list(dict.fromkeys([*list_designs(project), *filter(None, [visit.kept.get("Compare with")])]))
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
    st.button("Zoom out to see them part", on_click=get_camera(visit).move, args=(near.zoomed_out(_FAR),))
