"""The CT scan, large, with everything that can be laid over it."""

import secrets
from functools import partial

import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.findings.table import tabulate_scan
from boxscan.pages.ui.scan.overlays import overlay_proof, overlay_sweep
from boxscan.pages.ui.shared.curves import show_curves
from boxscan.pages.ui.shared.panels import show_accuracy
from boxscan.pages.ui.shared.plot_controls import show_tools
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.project_menu import download_table
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.status import show_if_unsettled
from boxscan.pages.ui.shared.widgets import preference

BAND_HELP = "Dotted lines on either side of the boundary. Between them the model is less than 99% sure."
# The chart's own toolbar can make a picture, but shows only under the pointer.
PRESS_PICTURE = """document.querySelector('.st-key-plot button[aria-label^="Download as PNG"]')?.click()"""


with shell("Scan") as session:
    project, view, sweep, proof = session.project, get_view(session), None, None
    has_band = project.has_boundary and not project.model.has_step_output
    picture, controls = st.columns([13, 7], gap="medium")
    with picture:
        show_tools(session)
        slot = st.container()
    with controls:
        show_if_unsettled(session)
        with st.container(horizontal=True, gap="small"):
            layers = Layers(
                heat=preference(st.toggle, "Heat map", True),
                band=has_band and preference(st.toggle, "Band", True, help=BAND_HELP),
                names=preference(st.toggle, "Row names", False),
            )
        figure = draw_plot(project, view, layers)
        if project.has_boundary:
            with st.container(gap="xsmall"):
                sweep = overlay_sweep(figure, project)
                proof = overlay_proof(figure, project)
        show_curves(session)
        with st.container(horizontal=True):
            is_wanted = st.button("Image", icon=":material/download:")
            tabulate = partial(tabulate_scan, project, view, band=layers.band, sweep=sweep, proof=proof)
            download_table("CSV", tabulate, project, "-scan")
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
