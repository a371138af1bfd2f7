"""The CT scan, large, with everything that can be laid over it."""

import secrets

import streamlit as st

from boxscan.core.charts.figure import Figure
from boxscan.core.charts.overlays import add_sweep
from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.findings.scans import describe_sweep
from boxscan.core.findings.table import tabulate_scan
from boxscan.core.project import Project
from boxscan.core.scanning.sweep import Sweep, sweep_rows
from boxscan.pages.ui.shared.curves import show_curves
from boxscan.pages.ui.shared.overlays import (
    FAN_HELP,
    PROOF_HELP,
    overlay_ensemble,
    overlay_proof,
    overlay_rival,
)
from boxscan.pages.ui.shared.panels import show_accuracy, show_if_unsettled
from boxscan.pages.ui.shared.plot_controls import show_tools
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.project_menu import download_table
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import preference, show_notes

MOST_SWEPT = 300
THRESHOLDS = [0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5]
SWEEP_HELP = "The article's CT scan: slide each row along one input until its error passes the threshold."
# The chart's own toolbar can make a picture, but shows only under the pointer.
PRESS_PICTURE = """document.querySelector('.st-key-plot button[aria-label^="Download as PNG"]')?.click()"""


def overlay_sweep(figure: Figure, project: Project) -> Sweep:
    with st.container(horizontal=True, wrap=False):
        along = preference(
            st.selectbox, "Slide along", 0, options=[0, 1], format_func=project.plotted.__getitem__
        )
        threshold = preference(st.selectbox, "Until the error is", 0.01, options=THRESHOLDS)
    sweep = sweep_rows(
        project.model, project.samples, figure.view, along=along, threshold=threshold, most=MOST_SWEPT
    )
    add_sweep(figure, project, sweep, paths=preference(st.toggle, "Paths from before to after", True))
    show_notes(describe_sweep(project, sweep))
    return sweep


with shell("Scan") as session:
    project, view, sweep = session.project, get_view(session), None
    has_boundary = project.has_boundary
    picture, controls = st.columns([7, 3], gap="medium")
    with picture:
        show_tools(session)
        slot = st.container()
    with controls:
        show_if_unsettled(session)
        with st.container(horizontal=True, gap="xsmall"):
            layers = Layers(
                heat=preference(st.toggle, "Heat map", True, width=112),
                band=has_boundary
                and preference(
                    st.toggle, "Band", True, width=112, help="Between the 0.01 and 0.99 contours."
                ),
                names=preference(st.toggle, "Row names", False, width=120),
            )
            is_swept = has_boundary and preference(st.toggle, "Sweep", True, width=112, help=SWEEP_HELP)
            is_proven = has_boundary and preference(st.toggle, "Proof", True, width=112, help=PROOF_HELP)
            is_fanned = preference(st.toggle, "Fan", False, width=112, help=FAN_HELP)
            is_compared = preference(st.toggle, "Another design", False)
        figure = draw_plot(project, view, layers)
        with st.container(gap="xsmall"):
            sweep = overlay_sweep(figure, project) if is_swept else None
            if is_proven:
                overlay_proof(figure, project)
            if is_fanned:
                overlay_ensemble(figure, project)
            if is_compared:
                overlay_rival(figure, session)
        show_curves(session)
        with st.container(horizontal=True):
            is_wanted = st.button("Image", icon=":material/download:")
            download_table(
                "CSV", lambda: tabulate_scan(project, view, band=layers.band, sweep=sweep), project, "-scan"
            )
            if is_wanted:
                st.html(
                    f"<script>{PRESS_PICTURE} // {secrets.token_hex(4)}</script>",
                    unsafe_allow_javascript=True,
                )
        told = "Confusion matrix" if project.model.classes else "Predicted against actual"
        panel = st.expander(told, key="accuracy", on_change="rerun")
        if panel.open:
            with panel:
                show_accuracy(project, 300)
    with slot:
        show_plot(figure, 625)
