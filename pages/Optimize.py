"""Run an optimizer, and watch it work."""

from functools import partial

import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.pages.ui.optimize.controls import show_knobs, show_run_buttons, show_settings
from boxscan.pages.ui.optimize.runs import show_costs, show_landscape, show_past_runs, show_sizes
from boxscan.pages.ui.shared.panels import get_shown
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import preference, segments
from boxscan.pages.ui.stage.view import show_run_status, show_stage

with shell("Optimize", is_live=True) as session:
    project, is_playing = get_shown(session), session.workspace.is_playing
    controls, picture, views = st.columns([6, 9, 9], gap="medium")
    with controls:
        show_run_buttons(session)
        show_knobs(session.project)
        show_settings(session.project)
        show_run_status(session, project)
    with picture:
        figure = draw_plot(project, get_view(session), Layers(model=not is_playing))
        show_plot(figure, 615, is_editable=False)
        if not is_playing:
            show_costs(project)
    with views:
        panels = {
            "Network": None,
            "Landscape": partial(show_landscape, session, project),
            "Past runs": partial(show_past_runs, session),
            "Width and depth": partial(show_sizes, session),
        }
        chosen = preference(
            segments, "Optimize tab", "Network", options=list(panels), label_visibility="collapsed"
        )
        panel = panels[chosen]
        show_stage(session, 150 if panel else 625, loss_share=0.33, has_model=panel is None)
        if panel:
            panel()
