"""Showing the stage, and feeding it frames while a run plays."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from boxscan.core.charts.film import Film
from boxscan.core.charts.graphs import trace_loss
from boxscan.core.charts.palette import NEGATIVE, POSITIVE, line_color
from boxscan.core.expressions.printing import write
from boxscan.core.fitting.driver import KEPT, Frame
from boxscan.core.fitting.problem import Iterate
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.network import Network
from boxscan.core.project import Project
from boxscan.core.session.playback import fill_in
from boxscan.core.session.scheduler import take_turn
from boxscan.core.shared_types import Array

from ..network.edits import list_features
from ..shared.panels import get_shown
from ..shared.plots import get_view
from ..shared.state import Session, read_widget
from ..shared.status import show_status
from .commands import name_wiring, obey, read_commands

_KEY = "stage"
_CURVE_POINTS, _HELD_OUT_POINTS = 320, 30
_LEAST_MSE, _MOST_MSE = 1e-30, 1e100


def _read(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)


_mount = st.components.v2.component(
    "boxscan_stage",
    html=_read("stage.html"),
    css=_read("stage.css")
    + f".stage {{ --positive: {POSITIVE}; --negative: {NEGATIVE}; --held: {line_color(0)} }}",
    js=_read("dom.js", "diagram.js", "loss.js", "stage.js"),
)


@dataclass
class _Link:
    """`seen` is the last command obeyed. Frames redraw only the stage, and other commands the page.

    `held_out` keeps the held-out error of steps already measured, on the rows with the digest `held_rows`.
    """

    seen: int = 0
    wants_frames: bool = False
    is_page_stale: bool = False
    held_rows: str = ""
    held_out: dict[Iterate, float] = field(default_factory=dict)


def show_stage(
    session: Session,
    height: int,
    *,
    loss_share: float = 0.17,
    has_model: bool = True,
    point: Array | None = None,
) -> None:
    """The player, the model and the loss curve. `height` is that in a window 768 pixels tall.

    `point` is a row whose values the nodes show.
    """
    link = session.state(_Link)
    link.is_page_stale = False
    show = partial(_show, session, {"height": height, "lossShare": loss_share}, has_model, point)
    # A fragment's rerun waits for the page's to end, so at rest a command would wait for the formula.
    if session.workspace.is_playing:
        _stream(link, show, iter([False]))
    else:
        with st.container():
            show()


def show_run_status(session: Session, project: Project) -> None:
    """While a run plays, the figures that keep up with it are the stage's own."""
    with st.container(gap="xsmall"):
        if session.workspace.is_playing:
            st.markdown(
                ":blue-badge[Playing] :small[Add rows, or change the network or the rate, as it learns.]"
            )
        else:
            show_status(session, project)


@st.fragment
def _stream(link: _Link, show: Callable[[], None], first_call: Iterator[bool]) -> None:
    if link.is_page_stale:
        st.rerun()
    with take_turn() if next(first_call, True) else nullcontext():  # The page's own run has its turn already.
        show()


def _take_commands(session: Session) -> None:
    link = session.state(_Link)
    for command in read_commands((read_widget(_KEY) or {}).get("commands"), link.seen):
        link.seen, link.wants_frames = command.id, True
        if command.kind != "more":
            link.is_page_stale = True
            obey(session, command)


def _show(session: Session, look: dict[str, float], has_model: bool, point: Array | None) -> None:
    workspace, link = session.workspace, session.state(_Link)
    project, was_playing = get_shown(session), workspace.is_playing
    playback, job = workspace.playback, workspace.job
    history = list(job.frames) if job else []
    present = playback.frame if playback else history[-1] if history else None
    batch = workspace.play_on() if link.wants_frames else []
    link.wants_frames = False
    if was_playing and not workspace.is_playing:
        st.rerun()  # The optimizer has refused to go on, and the page says why.
    film = Film(project, get_view(session), is_moving=was_playing)
    still = film.shoot(project.model) | _describe_step(present)
    if point is not None and isinstance(project.model, Network) and not was_playing:
        still["values"] = film.spell_values(point)
    frames = [
        film.shoot(model) | _describe_step(frame) | {"ms": 1000 * seconds, "moment": moment}
        for model, frame, moment, seconds in (fill_in(present, batch) if present else ())
    ]
    curves = {
        "training": _clip(trace_loss(playback.sample(_CURVE_POINTS) if playback else history)),
        "heldOut": _trace_held_out(link, project, playback.sample(_HELD_OUT_POINTS) if playback else []),
        "marks": playback.marks if playback else [],
    }
    data = {
        **look,
        "scene": film.describe() | _describe_controls(project) if has_model else {},
        "still": still,
        "frames": frames,
        "curves": curves,
        "isPlaying": was_playing,
        "take": playback and playback.take,
        "end": playback.number if playback and playback.is_at_end else None,
        "seen": link.seen,
    }
    _mount(key=_KEY, data=data, on_commands_change=partial(_take_commands, session))


def _describe_step(frame: Frame | None) -> dict[str, Any]:
    if frame is None or math.isnan(frame.step.mse):
        return {"number": frame.number if frame else 0, "mse": None}
    phase = "" if frame.step.phase == "searching" else frame.step.phase
    return {"number": frame.number, "mse": min(max(frame.step.mse, _LEAST_MSE), _MOST_MSE), "phase": phase}


def _describe_controls(project: Project) -> dict[str, Any]:
    if not isinstance(network := project.model, Network):
        return {}
    labels = {name: activation.label for name, activation in ACTIVATIONS.items()}
    features = [
        {"label": label, "formula": write(formula), "isOn": formula in project.derived}
        for label, formula in list_features(project).items()
    ]
    outputs = {name: labels[name] for name in network.output_activations}
    return {
        "shape": name_wiring(network),
        "features": features,
        "activations": {"hidden": labels, "output": outputs},
    }


def _trace_held_out(link: _Link, project: Project, frames: Sequence[Frame]) -> list[list[float]]:
    held = project.split[1]
    if not len(held):
        return []
    known = link.held_out if link.held_rows == held.digest else {}
    frames = [frame for frame in frames if frame.step.phase != KEPT]
    link.held_rows, link.held_out = (
        held.digest,
        {
            frame.step: known[frame.step] if frame.step in known else float(trace_loss([frame], held)[0, 1])
            for frame in frames
        },
    )
    return _clip([(frame.number, link.held_out[frame.step]) for frame in frames])


def _clip(points: Any) -> list[list[float]]:
    return [
        [int(step), min(max(float(mse), _LEAST_MSE), _MOST_MSE)]
        for step, mse in points
        if not math.isnan(mse)
    ]
