"""The network: choose or build a design, set weights by hand, and follow one row through the nodes."""

from functools import partial

import numpy as np
import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.fitting.metrics import measure_errors
from boxscan.core.formulas.exporting import export_network
from boxscan.core.models.graph import name_node
from boxscan.core.models.network import Network
from boxscan.core.models.power_sum import PowerSum
from boxscan.pages.ui.formula.constants import show_formula_model
from boxscan.pages.ui.interop.onnx_upload import show_onnx_upload
from boxscan.pages.ui.network.editors import show_builder, show_derived, show_nodes, show_terms
from boxscan.pages.ui.network.weights import show_weights
from boxscan.pages.ui.shared.panels import get_shown, show_design
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import lazy_tabs, preference, show_notes
from boxscan.pages.ui.stage.view import show_run_status, show_stage

MOST_LISTED_ROWS = 1_000

with shell("Network", is_live=True) as session:
    project = get_shown(session)
    model, samples = project.model, project.samples
    left, right = st.columns([13, 7], gap="medium")
    point = None
    with right:
        layers = Layers(model=not session.workspace.is_playing)
        show_plot(
            draw_plot(project, get_view(session), layers, session.workspace.ghost), 380, is_editable=False
        )
        show_run_status(session, project)
        show_onnx_upload(session)
        if isinstance(model, Network):
            names = {-1: "(none)", **dict(enumerate(project.name_rows(samples.rows[:MOST_LISTED_ROWS])))}
            chosen = preference(
                st.selectbox, "Follow a row through the nodes", -1, options=list(names), format_func=names.get
            )
            if chosen >= 0:
                point = samples.inputs[chosen]
                values = model.node_values(point[None])[:, 0]
                error = measure_errors(model, samples.take(np.array([chosen])))[0]
                show_notes([f"{names[chosen]}: error {error:.6f}."])
                st.dataframe(
                    {"Node": list(map(name_node, range(len(values)))), "Value": [f"{v:.6g}" for v in values]},
                    hide_index=True,
                    height=130,
                    row_height=24,
                )
    with left:
        is_network = isinstance(model, Network)
        show_stage(session, 430 if is_network else 130, has_model=is_network, point=point)
        if isinstance(model, Network):
            tabs = {
                "Design": partial(show_builder, session, model),
                "Weights": partial(show_weights, session),
                "Nodes and links": partial(show_nodes, session, model),
                "Derived inputs": partial(show_derived, session),
            }
            lazy_tabs("Network tab", tabs)
        elif isinstance(model, PowerSum):
            rounded = model.with_parameters(
                model.parameters * 0 + [float(f"{v:.6g}") for v in model.parameters]
            )
            st.latex(export_network(rounded, project.roles, "latex"))
            show_terms(session, model)
            show_weights(session)
        else:
            show_design(project)
            show_formula_model(session)
