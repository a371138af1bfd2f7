"""The Workbench: click to add a row, and watch the function inside the network change."""

import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.models.network import Network
from boxscan.pages.ui.shared.panels import get_shown, show_design, show_formula_strip, show_status, show_trust
from boxscan.pages.ui.shared.plot_controls import show_curves, show_tools
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.shell import go_to, link_to, shell
from boxscan.pages.ui.shared.widgets import editor, preference, segments
from boxscan.pages.ui.workbench.example_picker import show_example_picker

with shell("Workbench", is_live=True) as session:
    project = get_shown(session)
    picture, controls = st.columns([7, 3], gap="medium")
    with picture:
        show_tools(session)
        layers = Layers(parts=session.kept.get("Each node's part", False))
        show_plot(draw_plot(project, get_view(session), layers, session.workspace.ghost), 535)
        show_formula_strip(session)
    with controls:
        st.caption(
            "A small neural network has learned the rows on the plot. The solid line is the function that "
            "it found, and its formula is below. Add a row to force another."
        )
        show_example_picker(session)
        show_design(project)
        with st.container(horizontal=True):
            if project.model.classes == 2 and len(project.roles.inputs) == 2:
                editor(
                    segments,
                    "The article's two networks",
                    project.design if project.design in ("sigmoid", "cubic") else None,
                    lambda p, design: p.with_design(design),
                    options=["sigmoid", "cubic"],
                    help="Both can fit the same rows. Zoom out to see how differently they go on.",
                )
            elif (
                project.roles.kind == "number"
                and len(project.roles.inputs) == 1
                and isinstance(project.model, Network)
            ):
                preference(
                    st.toggle, "Each node's part", False, help="What each hidden node adds to the curve."
                )
        show_status(session, project)
        show_trust(project)
        show_curves(session, is_scored=False)
        with st.container(horizontal=True, vertical_alignment="center"):
            link_to("Lessons", "Take a lesson", icon=":material/school:")
            if st.button("Use your own table", icon=":material/upload:", type="tertiary"):
                session.kept["Table tab"] = "Import"
                go_to("Table")
