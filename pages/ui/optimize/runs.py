"""Ways to look at optimization: the loss curve, the cost landscape, past runs, and error against size."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from boxscan.core.caching import remember
from boxscan.core.charts.graphs import draw_landscape, draw_losses, draw_sizes, trace_loss
from boxscan.core.fitting.driver import OPTIMIZERS, Frame
from boxscan.core.fitting.landscape import COSTS, Cost, list_costs, measure_cost
from boxscan.core.fitting.selection.size_sweep import Size, sweep_sizes
from boxscan.core.fitting.stopping import TITLES, format_mse
from boxscan.core.optimizing import settings_for
from boxscan.core.project import Project
from boxscan.core.shared_types import Progress

from ..shared.plots import show_figure
from ..shared.state import Session
from ..shared.widgets import action, compute, preference, show_notes

_HEIGHT = 420
_PATH_STOPS = 40


def show_loss(project: Project, frames: Sequence[Frame], marked: int | None) -> None:
    if project.outcome and project.outcome.stop == "diverged" and len(frames) > 1:
        frames = frames[:-1]  # The last frame goes back to the weights that were kept.
    curves, held = {"training": trace_loss(frames)}, project.split[1]
    if len(held) and frames:
        curves["held out"] = trace_loss([*frames[: -1 : 1 + len(frames) // _PATH_STOPS], frames[-1]], held)
    show_figure(draw_losses(curves, marked), _HEIGHT, "run view")
    if len(training := project.split[0]):
        costs = (
            f"{COSTS[cost]} {measure_cost(project.model, training, cost):.6g}."
            for cost in list_costs(project.model)
        )
        show_notes(costs)


def show_landscape(project: Project, frames: Sequence[Frame]) -> None:
    model, samples = project.model, project.split[0]
    names = dict(enumerate(model.parameter_names()))
    with st.container(horizontal=True, wrap=False):
        cost: Cost = preference(st.selectbox, "Cost", "mse", options=list_costs(model), format_func=COSTS.get)
        default = int((~model.locked * (abs(model.parameters) + 1e-300)).argmax())
        first = preference(st.selectbox, "Against", default, options=list(names), format_func=names.get)
        others = {-1: "(nothing else)"} | {index: name for index, name in names.items() if index != first}
        second = preference(st.selectbox, "And", -1, options=list(others), format_func=others.get)
    if not len(samples):
        return
    indices, path = (
        [first, second][: 1 + (second >= 0)],
        [f.step.model() for f in frames[:: 1 + len(frames) // _PATH_STOPS]],
    )
    key = ("landscape", model.digest, samples.digest, cost, *indices, *(step.digest for step in path))
    figure = compute(
        "the landscape",
        lambda progress: remember(
            key, lambda: draw_landscape(model, samples, cost, indices, path, None, progress)
        ),
    )
    if figure:
        show_figure(figure, _HEIGHT, "landscape")
        st.caption("The other weights are held as they are now. During the run they moved too.")


def show_past_runs(session: Session) -> None:
    runs, digest = list(session.workspace.runs)[::-1], session.project.split[0].digest
    show_figure(
        draw_losses({f"run {past.number}": trace_loss(past.run.frames) for past in runs}), 290, "run view"
    )
    table = [
        {
            "Run": past.number,
            "Design": past.design,
            "Optimizer": OPTIMIZERS[past.run.settings.optimizer].label,
            "MSE": format_mse(past.run.mse),
            "Ended": TITLES[past.run.stop],
            "Steps": past.run.steps,
            "ms": round(1000 * past.run.seconds, 1),
            "Seed": past.run.settings.seed,
            "Table": "this one" if past.digest == digest else "an earlier one",
        }
        for past in runs
    ]
    st.dataframe(table, hide_index=True, row_height=28, height=260)


def show_sizes(session: Session) -> None:
    project = session.project
    training, held = project.split
    if not len(held) or not len(training):
        st.markdown(
            "Fit networks of many widths and depths, and see where a larger one stops helping on new rows."
        )
        action("Hold out 30% of the rows", lambda p: p.with_held_out(0.3))
        return
    activation = preference(
        st.selectbox,
        "Activation",
        "tanh",
        options=["tanh", "relu", "sigmoid", "sine"],
        key="sweep activation",
    )
    settings = replace(settings_for(project), optimizer="auto")
    key = (
        "sizes",
        training.digest,
        held.digest,
        settings,
        activation,
        project.derived,
        *project.center.items(),
    )

    def sweep(progress: Progress) -> list[Size]:
        return remember(
            key,
            lambda: sweep_sizes(
                lambda design: project.with_design(design).model,
                training,
                held,
                settings,
                activation,
                progress=progress,
            ),
        )

    if session.kept.get("swept") != key:
        st.button(
            "Sweep width and depth", on_click=session.kept.update, args=({"swept": key},), type="primary"
        )
    elif sizes := compute("the sweep", sweep):
        show_figure(draw_sizes(sizes), _HEIGHT - 20, "run view")
        best = min(sizes, key=lambda size: size.held_out_mse if size.held_out_mse >= 0 else float("inf"))
        action(f"Use the best on held-out rows, `{best.design}`", lambda p: p.with_design(best.design))
