"""Panels that several pages show: the fit's status, the design and aim, and the formula."""

from dataclasses import replace

import streamlit as st

from boxscan.core.charts.graphs import draw_predicted
from boxscan.core.fitting.metrics import count_confusion
from boxscan.core.formulas.readout import Readout, format_agreement
from boxscan.core.project import Project
from boxscan.core.reports import list_rows
from boxscan.core.results import find_readout

from .growth import show_pin
from .plots import show_figure
from .state import Session
from .status import show_if_unsettled as show_if_unsettled
from .status import show_outcome as show_outcome
from .status import show_status as show_status
from .status import show_trust as show_trust
from .tools import get_tools
from .widgets import action, compute, editor, plain, segments, show_small_table

DESIGN_HELP = (
    "`auto` picks the simplest design that does the job. `line` is one neuron. `sigmoid` and `cubic` are the "
    "article's two networks. You can also type hidden sizes, such as `8,8:tanh`, or `power:2` for a sum of "
    "powers."
)
_AIM_HELP = (
    "**exact** fits every row. **general** follows the trend, to predict new rows. **auto** is exact unless "
    "the rows show noise."
)
AGREEMENT_HELP = (
    "How often the formula, exactly as printed, gives the same class as the network, on the rows and "
    "near them, for the worst class. For a number: R² against the network."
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
    designs += ["power", "power:1", "power:2", "power:3"] * (project.roles.kind == "number")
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


def read_formula_now(session: Session) -> Readout | None:
    """None while a fit is running, since its formula would be out of date at once."""
    project = session.project
    if session.workspace.job:
        st.caption("The formula follows when the fit ends.")
        return None
    return compute("the formula", lambda progress: find_readout(project, progress))


def show_formula_strip(session: Session) -> None:
    """The formula in a box of fixed height, so that the page doesn't jump as it changes."""
    project = session.project
    with st.container(height=104, border=False, gap=None, key="formula-strip"):
        readout = read_formula_now(session)
        if readout is None:
            return
        rule = readout.rules[0]
        if len(readout.rules) > 1 and project.roles.classes:
            rule = readout.rules[max(0, get_tools(session).chosen) % len(readout.rules)]
        formula = rule.formula
        if formula is None:
            st.markdown(plain(rule.text), text_alignment="center")
            return
        is_centered = any(project.origin.values()) and formula.score is None and bool(formula.curve.columns)
        st.latex(formula.centered_latex if is_centered else formula.latex)
        with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
            kind = "Exact: read from the weights" if formula.exact else "Fitted to the network"
            agreement = format_agreement(formula.agreement, is_number=not project.model.classes)
            facts = [f"{formula.text}."] * is_centered + [f"{kind}. Agreement {agreement}."]
            facts += [f"Differs on {list_rows(project, formula.differing, 3)}."] * bool(formula.differing)
            st.caption(plain(" ".join(facts)), width="content", help=AGREEMENT_HELP)
            if formula.curve.columns:
                action(
                    "Pin as a curve",
                    lambda p: p.with_curve(formula.curve),
                    type="tertiary",
                    icon=":material/keep:",
                    size="small",
                )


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
