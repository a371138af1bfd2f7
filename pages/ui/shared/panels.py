"""Panels that several pages show: the fit's status, the design and aim, and the formula."""

from dataclasses import replace

import streamlit as st

from boxscan.core.charts.graphs import draw_predicted
from boxscan.core.fitting.metrics import count_confusion
from boxscan.core.project import Project

from .growth import show_pin
from .plots import show_figure
from .state import Session
from .widgets import editor, segments, show_small_table

DESIGN_HELP = (
    "`auto` picks the simplest design that does the job. `line` is one neuron, `sigmoid` has two layers, "
    "and `quadratic` and `cubic` draw such curves. You can also type hidden sizes such as `8,8:tanh`, "
    "`power:2` for a sum of powers, or a formula such as `y = a*exp(-b*x) + c`."
)
_AIM_HELP = (
    "**exact** fits every row. **general** follows the trend, to predict new rows. **auto** is exact unless "
    "the rows show noise."
)


def get_shown(session: Session) -> Project:
    """The project as it should be drawn: during a long fit, with the weights that it has reached."""
    job, playback, project = session.workspace.job, session.workspace.playback, session.project
    if playback and playback.is_playing and playback.frame.step.phase != "growing":
        return replace(project, model=playback.frame.step.model())
    return replace(project, model=job.frames[-1].step.model()) if job and job.frames else project


def list_designs(project: Project) -> list[str]:
    designs = [
        "auto",
        "line",
        "quadratic",
        "sigmoid",
        "cubic",
        "8:tanh",
        "8,8:tanh",
        "16,16:tanh",
        "8,8:relu",
    ]
    if project.roles.kind == "number":
        designs += ["power", "power:1", "power:2", "power:3"]
    return list(dict.fromkeys([*designs, project.design]))


def show_design(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="design"):
        editor(
            st.selectbox,
            "Design",
            project.design,
            lambda p, design: p.with_design(design or p.design),
            options=list_designs(project),
            accept_new_options=True,
            help=DESIGN_HELP,
        )
        editor(
            segments,
            "Aim",
            project.aim,
            Project.with_aim,
            options=["auto", "exact", "general"],
            help=_AIM_HELP,
        )
        show_pin(project)


def show_accuracy(project: Project, height: int) -> None:
    """Predicted against actual: a confusion matrix for classes, and a graph for a number."""
    if not project.model.classes:
        show_figure(draw_predicted(project), height, "predicted")
        return
    labels = project.roles.classes
    for samples, which in zip(project.split, ("Training rows", "Held-out rows"), strict=True):
        if len(samples):
            counts = count_confusion(samples.targets, project.model.predict(samples.inputs), samples.classes)
            st.caption(f"{which}: the actual class down, and the predicted class across.")
            columns = {f"as {label}": counts[: len(labels), i].tolist() for i, label in enumerate(labels)}
            show_small_table({"Actual": labels, **columns})
