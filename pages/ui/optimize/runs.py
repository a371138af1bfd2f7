"""Ways to look at optimization: the loss curve, the cost landscape, past runs, and error against size."""

from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core.caching import remember
from boxscan.core.charts.graphs import draw_landscape, draw_losses, draw_sizes, trace_loss
from boxscan.core.fitting.driver import OPTIMIZERS
from boxscan.core.fitting.landscape import COSTS, Cost, list_costs, measure_cost
from boxscan.core.fitting.selection.size_sweep import Size, sweep_sizes
from boxscan.core.fitting.solvers.sgd import default_rate
from boxscan.core.fitting.stopping import TITLES, format_mse
from boxscan.core.optimizing import adopt, settings_for
from boxscan.core.project import Project
from boxscan.core.results import measure_fit
from boxscan.core.session.history import PastRun
from boxscan.core.shared_types import Progress

from ..shared.plots import show_figure
from ..shared.state import Session
from ..shared.widgets import action, compute, preference, show_notes

_HEIGHT = 380
_PATH_STOPS = 40


@dataclass
class _Sweep:
    """`asked` describes the rows and settings of the sweep that the person asked for."""

    asked: tuple[object, ...] = ()
    sizes: list[Size] | None = None


def show_costs(project: Project) -> None:
    (training, held), model = project.split, project.model
    costs = list_costs(model) if len(training) else []
    notes = [f"{COSTS[cost]} {measure_cost(model, training, cost):.6g}." for cost in costs]
    if len(held):
        mse, wrong = measure_fit(project, held_out=True)
        missed = "" if wrong is None else f", {wrong} of {len(held):,} wrong"
        notes.append(f"Held out: MSE {format_mse(mse)}{missed}.")
    show_notes(notes)


def show_landscape(session: Session, project: Project) -> None:
    playback = session.workspace.playback
    if session.workspace.is_playing or not len(project.model.parameters):
        st.caption("Pause the run to see the cost around its weights.")
        return
    model, samples = project.model, project.split[0]
    names = dict(enumerate(model.parameter_names()))
    with st.container(horizontal=True, wrap=False):
        cost: Cost = preference(st.selectbox, "Cost", "mse", options=list_costs(model), format_func=COSTS.get)
        default = min(names, key=lambda index: (model.locked[index], names[index].endswith("bias")))
        first = preference(st.selectbox, "Against", default, options=list(names), format_func=names.get)
        others = {-1: "(nothing else)"} | {index: name for index, name in names.items() if index != first}
        second = preference(st.selectbox, "And", -1, options=list(others), format_func=others.get)
    if not len(samples):
        return
    indices = [first] if second < 0 else [first, second]
    frames = playback.sample(_PATH_STOPS) if playback else []
    steps = (f.step.model() for f in frames if playback and playback.earliest <= f.number < playback.number)
    path = [step for step in steps if len(step.parameters) == len(model.parameters)]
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
    curves = {}
    for past in runs:
        name = past.design if past.run.settings.optimizer == "auto" else _describe_run(past)
        curves[f"{past.number}: {name}"] = trace_loss(past.run.frames)
    show_figure(draw_losses(curves), 270, "past runs")
    table = [
        {
            "Run": past.number,
            "Optimizer": _describe_run(past),
            "MSE": format_mse(past.run.mse),
            "Design": past.design,
            "Ended": TITLES[past.run.stop],
            "Steps": past.run.steps,
            "ms": round(1000 * past.run.seconds, 1),
            "Seed": past.run.settings.seed,
            "Table": "this one" if past.digest == digest else "an earlier one",
        }
        for past in runs
    ]
    st.dataframe(table, hide_index=True, row_height=28, height=190)


def _describe_run(past: PastRun) -> str:
    """The optimizer, with whichever of its own knobs were turned."""
    settings = past.run.settings
    name = OPTIMIZERS[settings.optimizer].label.replace("Gradient d", "D")
    if settings.optimizer in ("auto", "steps"):
        return name if settings.optimizer == "auto" else f"{name}, step {settings.step:g}"
    knobs = {"rate": settings.rate or default_rate(settings.optimizer, past.run.model)}
    knobs |= {"momentum": settings.momentum, "batch": settings.batch, "L1": settings.l1, "L2": settings.l2}
    return ", ".join([name, *(f"{knob} {value:g}" for knob, value in knobs.items() if value)])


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
    # The penalty is left out, since choosing a design changes it, and the sweep is to stay in view.
    key = (training.digest, held.digest, project.settings, project.aim, activation, project.derived)
    sweep = session.state(_Sweep)

    def ask() -> None:
        sweep.asked, sweep.sizes = key, None

    def run(progress: Progress) -> list[Size]:
        return sweep_sizes(
            lambda design: project.with_design(design).model,
            training,
            held,
            settings,
            activation,
            progress=progress,
        )

    if sweep.asked != key:
        st.button("Sweep width and depth", on_click=ask, type="primary")
        return
    sweep.sizes = sweep.sizes or compute("the sweep", run)
    if sweep.sizes:
        show_figure(draw_sizes(sweep.sizes), _HEIGHT, "size sweep")
        best = min(
            sweep.sizes, key=lambda size: size.held_out_mse if size.held_out_mse >= 0 else float("inf")
        )
        action(
            f"Use the best on held-out rows: `{best.design}`, MSE {format_mse(best.held_out_mse)}",
            lambda p: adopt(p.with_design(best.design), best.run),
        )
