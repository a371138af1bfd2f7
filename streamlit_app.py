"""The Workbench: click to add a row, and watch the network and the function inside it change."""

import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.models.formula import FormulaModel
from boxscan.core.models.network import Network
from boxscan.pages.ui.formula.constants import show_constants
from boxscan.pages.ui.formula.reading import cancel_search
from boxscan.pages.ui.formula.strip import show_formula_strip
from boxscan.pages.ui.optimize.controls import show_knobs
from boxscan.pages.ui.shared.curves import show_curves
from boxscan.pages.ui.shared.panels import get_shown, show_design
from boxscan.pages.ui.shared.plot_controls import show_tools
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.shell import go_to, link_to, shell
from boxscan.pages.ui.shared.status import show_trust
from boxscan.pages.ui.shared.widgets import get_preference, preference, set_preference
from boxscan.pages.ui.stage.view import show_run_status, show_stage
from boxscan.pages.ui.workbench.example_picker import show_example_picker

PARTS = "Each node's part"

with shell("Workbench", is_live=True) as session:
    project, is_playing = get_shown(session), session.workspace.is_playing
    picture, network, controls = st.columns([13, 10, 6], gap=24)
    with picture:
        show_tools(session)
        layers = Layers(model=not is_playing, parts=get_preference(PARTS, False))
        show_plot(draw_plot(project, get_view(session), layers, session.workspace.ghost), 530)
    with network:
        has_own_panel = isinstance(project.model, FormulaModel) and not is_playing and not project.growth
        show_stage(session, 190 if has_own_panel else 610, has_model=not has_own_panel)
        show_knobs(session.project, has_activation=True)
        if has_own_panel:
            show_constants(project)
    with controls:
        learner = "A small neural network" if isinstance(project.ungrown.model, Network) else "A model"
        st.caption(
            f"{learner} has learned these rows, and its formula is below the plot. "
            "Add a row to change it, or press Play to watch it learn."
        )
        show_example_picker(session)
        show_design(project)
        show_run_status(session, project)
        show_trust(project)
        with st.container(gap=None, key="links"):
            if (
                isinstance(project.model, Network)
                and len(project.roles.inputs) == 1
                and not project.model.classes
            ):
                preference(st.toggle, PARTS, False, help="What each hidden node adds to the curve.")
            menu = st.popover(
                "Reference curves",
                type="tertiary",
                icon=":material/gesture:",
                key="curve menu",
                on_change="rerun",
            )
            if menu.open:
                with menu:
                    show_curves(session, is_scored=False)
            if st.button("Use your own table", icon=":material/upload:", type="tertiary"):
                set_preference("Table tab", "Import")
                go_to("Table")
            link_to("Lessons", "Take a lesson", icon=":material/school:")
    # The formula comes last, since it can take a while.
    if is_playing:
        cancel_search(session)
    else:
        with picture:
            show_formula_strip(session)
