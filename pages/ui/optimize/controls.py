"""Choosing an optimizer and its settings, and running it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boxscan.core.fitting.driver import OPTIMIZERS
from boxscan.core.fitting.landscape import COSTS
from boxscan.core.fitting.settings import MOST_STEPS
from boxscan.core.fitting.solvers.sgd import default_rate
from boxscan.core.project import Project

from ..network.editors import show_activation
from ..shared.state import Session
from ..shared.widgets import editor, number_editor, read_number

_HELP = {
    "optimizer": "**Auto** needs no tuning. The others are the textbook methods, with their own knobs.",
    "goal": "The run ends when the MSE is below this. For a number, it is a share of the target's variance.",
    "seed": "Picks the starting weights. The same project and seed give the same result.",
    "budget": "The most steps to take. 0 leaves it to the optimizer.",
    "settle": "After reaching the goal, move to the smoothest fit, so that it doesn't depend on the seed.",
    "relative": "Weigh each error by the size of its target, for data that spans decades.",
    "step": "The spacing of the grid on which weights are tried.",
    "rate": "How far to move along the slope. Clear it to go back to the usual rate.",
    "batch": "Rows for each move. 0 means all of them, or one for the perceptron rule.",
    "momentum": "The share of the last move that is added to the next.",
    "l1": "A cost on the size of each weight, which pushes weights to 0.",
    "l2": "A cost on the square of each weight, which keeps weights small.",
    "standardize": "Let the optimizer work on inputs of equal spread. The weights shown stay in table units.",
    "loss": "What the optimizer tries to lower.",
}


def show_run_buttons(session: Session) -> None:
    workspace = session.workspace
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Optimize", on_click=workspace.optimize, help="Run from the seed to the end, at full speed."
        )
        st.button(
            "Continue",
            on_click=partial(workspace.optimize, fresh=False),
            help="Run from the present weights to the end, at full speed.",
        )


def _change(name: str, project: Project, value: object) -> Project:
    changed = project.with_settings(**{name: value})
    if name == "optimizer":
        return changed.with_settings(rate=None)  # A rate that suits one optimizer throws another.
    return replace(changed, outcome=None) if name == "seed" and project.refits else changed


def _show_knob(project: Project, widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
    value = getattr(project.settings, name)
    editor(widget, label, value, partial(_change, name), help=_HELP[name], **options)


def _show_number(project: Project, label: str, name: str) -> None:
    number_editor(label, getattr(project.settings, name), partial(_change, name), help=_HELP[name])


def show_knobs(project: Project, *, has_activation: bool = False) -> None:
    """The few settings that are worth turning while a run plays."""
    settings = project.settings

    def set_rate(project: Project, text: str) -> Project:
        return project.with_settings(rate=read_number(text) if text.strip() else None)

    labels = {name: optimizer.label for name, optimizer in OPTIMIZERS.items()}
    with st.container(horizontal=True, gap="xsmall", key="knobs"):
        _show_knob(
            project, st.selectbox, "Optimizer", "optimizer", options=list(labels), format_func=labels.get
        )
        if settings.optimizer == "steps":
            _show_number(project, "Grid step", "step")
        elif settings.optimizer != "auto":
            rate = settings.rate or default_rate(settings.optimizer, project.model)
            editor(st.text_input, "Rate", f"{rate:.12g}", set_rate, help=_HELP["rate"])
        if has_activation:
            show_activation(project)
        _show_knob(project, st.number_input, "Seed", "seed", min_value=0, max_value=2**32)


def show_settings(project: Project) -> None:
    settings, knob, number = project.settings, partial(_show_knob, project), partial(_show_number, project)
    number("Goal", "goal")
    with st.popover("More settings", type="tertiary"):
        knob(st.number_input, "Budget", "budget", min_value=0, max_value=MOST_STEPS, step=100)
        if not project.model.classes:
            knob(st.toggle, "Relative error", "relative")
        if settings.optimizer == "auto":
            knob(st.toggle, "Settle", "settle")
        if settings.optimizer in ("descent", "adam") and project.model.classes:
            knob(
                st.selectbox,
                "Loss",
                "loss",
                options=["mse", "cross-entropy", "perceptron"],
                format_func=COSTS.get,
            )
        if settings.optimizer in ("descent", "adam", "perceptron"):
            with st.container(horizontal=True, wrap=False):
                knob(st.number_input, "Batch size", "batch", min_value=0, max_value=10**6)
                if settings.optimizer == "descent":
                    number("Momentum", "momentum")
            with st.container(horizontal=True, wrap=False):
                number("L1 penalty", "l1")
                number("L2 penalty", "l2")
            knob(st.toggle, "Standardize", "standardize")
    options: dict[str, Any] = {"min_value": 0, "max_value": 90, "step": 5, "format": "%d%%"}
    told = "A seeded share of the rows is kept from training, to show how well new rows are predicted."
    editor(
        st.slider,
        "Held-out rows",
        round(100 * project.held_out),
        lambda p, share: p.with_held_out(share / 100),
        help=told,
        **options,
    )
