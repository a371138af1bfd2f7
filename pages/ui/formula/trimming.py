"""The Trim button, and the model before and after."""

from dataclasses import dataclass

import streamlit as st

from boxscan.core.charts.diagram import draw_diagram
from boxscan.core.findings.formulas import trim_project
from boxscan.core.formulas.trimming import Trimming
from boxscan.core.models.network import Network
from boxscan.core.project import Project
from boxscan.core.reports import describe_trimming

from ..shared.plots import show_figure
from ..shared.state import Session
from ..shared.widgets import compute, plain, resume

_DIAGRAM_HEIGHT = 150


@dataclass
class _Trim:
    """`wanted` is the project on which Trim was pressed. The rest is from the last trimming."""

    wanted: Project | None = None
    before: Project | None = None
    after: Project | None = None
    result: Trimming | None = None


def show_trim_button(session: Session) -> None:
    told = "Remove the links and terms that the model's fit doesn't need. Undo brings them back."
    asking = (session.state(_Trim), "wanted", session.project)
    st.button("Trim", on_click=setattr, args=asking, icon=":material/content_cut:", help=told)


def show_trimming(session: Session) -> None:
    project, state = session.project, session.state(_Trim)
    if state.wanted is project:
        done = compute("trimming", lambda progress: trim_project(project, progress))
        state.wanted = None
        resume("trimming")
        if done:
            state.before, (state.after, state.result) = project, done
            if state.result.removed:
                session.edit(lambda _: done[0])
            st.rerun()
    if not (state.before and state.after and state.result) or project.model is not state.after.model:
        return
    st.markdown(plain(describe_trimming(state.result)))
    if state.result.removed:
        for column, title, own in zip(
            st.columns(2), ("Before", "After"), (state.before, project), strict=True
        ):
            if isinstance(own.model, Network):
                figure = draw_diagram(own.model, _DIAGRAM_HEIGHT, is_weighed=False)
                figure.keys.clear()
                figure.labels.clear()
                with column:
                    st.caption(title)
                    show_figure(figure, _DIAGRAM_HEIGHT, f"{title} trimming")
