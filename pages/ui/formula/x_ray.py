"""The X-ray: what each node of a network computes, as a map and as an equation."""

import streamlit as st

from boxscan.core.charts.diagram import draw_diagram
from boxscan.core.formulas.exporting import node_equations
from boxscan.core.models.network import Network

from ..shared.plots import get_view, show_figure
from ..shared.state import Session

_MOST_EQUATIONS = 60
_MOST_CHARACTERS = 20_000
_X_RAY_HEIGHT = 600


def show_x_ray(session: Session, model: Network) -> None:
    left, right = st.columns([11, 9], gap="medium")
    with left:
        show_figure(draw_diagram(model, _X_RAY_HEIGHT, x_ray=get_view(session)), _X_RAY_HEIGHT, "diagram")
        st.caption(
            "Each square maps what its node computes across the plot, from least (blue) to greatest (orange)."
        )
    with right, st.container(height=_X_RAY_HEIGHT + 30, border=False, gap=None, key="formula-strip-nodes"):
        equations, room = node_equations(model)[:_MOST_EQUATIONS], _MOST_CHARACTERS
        for equation in equations:
            if (room := room - len(equation)) > 0:
                st.latex(equation, width="content")
        if room <= 0 or len(equations) < len(model.graph.nodes):
            st.caption("The rest are in the LaTeX export of the whole model.")
