"""Choosing an optimizer and its settings, and running it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from boxscan.core.fitting.driver import OPTIMIZERS
from boxscan.core.fitting.landscape import COSTS
from boxscan.core.fitting.settings import MOST_STEPS
from boxscan.core.project import Project

from ..shared.state import Session
from ..shared.widgets import editor, number_editor, read_number

_HELP = {
    "optimizer": "**Auto** needs no tuning. **Step search** is the article's. The rest are for learning.",
    "goal": "The run ends when the MSE is below this. For a number, it is a share of the target's variance.",
    "seed": "Picks the starting weights. The same project and seed give the same result.",
    "budget": "The most steps to take. 0 leaves it to the optimizer.",
    "settle": "After reaching the goal, move to the smoothest fit, so that it doesn't depend on the seed.",
    "relative": "Weigh each error by the size of its target, for data that spans decades.",
    "step": "The spacing of the grid on which weights are tried.",
    "rate": "How far to move along the slope. Blank leaves it to the optimizer.",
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
        st.button("Optimize", on_click=workspace.optimize, type="primary", help="Start afresh from the seed.")
        st.button(
            "Continue",
            on_click=partial(workspace.optimize, fresh=False),
            help="Go on from the present weights.",
        )
        st.button(
            "Reset", on_click=partial(workspace.optimize, steps=0), help="Go back to the starting weights."
        )
        st.button("Step", on_click=workspace.step, help="Take a single step.")


def show_settings(project: Project) -> None:
    settings = project.settings

    def change(name: str, project: Project, value: object) -> Project:
        return project.with_settings(**{name: value})

    def knob(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        editor(widget, label, getattr(settings, name), partial(change, name), help=_HELP[name], **options)

    def number(label: str, name: str) -> None:
        number_editor(label, getattr(settings, name), partial(change, name), help=_HELP[name])

    def set_rate(project: Project, text: str) -> Project:
        return project.with_settings(rate=read_number(text) if text.strip() else None)

    labels = {name: optimizer.label for name, optimizer in OPTIMIZERS.items()}
    with st.container(horizontal=True, wrap=False):
        knob(st.selectbox, "Optimizer", "optimizer", options=list(labels), format_func=labels.get)
        if settings.optimizer == "steps":
            number("Grid step", "step")
        elif settings.optimizer != "auto":
            rate = "" if settings.rate is None else f"{settings.rate:.12g}"
            editor(st.text_input, "Rate", rate, set_rate, placeholder="default", help=_HELP["rate"])
    with st.container(horizontal=True, wrap=False):
        number("Goal", "goal")
        knob(st.number_input, "Seed", "seed", min_value=0, max_value=2**32)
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
