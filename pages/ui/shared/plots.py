"""Showing figures, and turning gestures on the main plot into edits and views."""

import math
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from boxscan.core.charts.figure import Figure, Image
from boxscan.core.charts.gestures import SELECTION, Gesture, read_gestures
from boxscan.core.charts.spec import BAR_ROOM, build_spec
from boxscan.core.edits import add_row, find_row, move_row
from boxscan.core.project import Project
from boxscan.core.scanning.view import View

from .state import Session, get_session, read_widget
from .tools import PAN, REMOVE, get_target, get_tools
from .widgets import show_notes

_SCRIPT = f"<script>{(Path(__file__).parent / 'plot.js').read_text(encoding='utf-8')}</script>"
_AXES = 2  # pixels that the axes and the legend take across, beyond what they take down
_NOTE_HEIGHT = 30
_MOST_STRETCH = 1.4  # Two inputs whose ranges are more alike than this are taken to share their unit.


class _Backdrops(dict[int, Image]):
    """The heat maps that a chart is showing, by rising number."""


@dataclass
class Camera:
    """Where the main plot looks. It stays put while rows come and go, until `subject` changes.

    A new `epoch` tells the browser to drop its own pan and zoom. `seen` is the time of the last gesture.
    """

    subject: tuple[object, ...] = ()
    view: View | None = None
    is_placed_by_hand: bool = False
    epoch: int = 0
    seen: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def look_at(self, project: Project, subject: object) -> View:
        home, subject = project.view(), (subject, project.title, project.plotted, project.roles.kind)
        if (
            self.view is None
            or subject != self.subject
            or (not self.is_placed_by_hand and not _suits(self.view, project))
        ):
            self.subject = subject
            self.move(_square(home) if _shares_units(project) else home, by_hand=False)
        assert self.view is not None
        # The plotted inputs' medians move with every row. They don't matter, and would only spoil the caches.
        anchor = tuple(0.0 if at in home.axes else value for at, value in enumerate(home.anchor))
        return replace(home, x=self.view.x, y=self.view.y, anchor=anchor)

    def move(self, view: View | None, *, by_hand: bool = True) -> None:
        self.view, self.is_placed_by_hand, self.epoch = view, by_hand and view is not None, self.epoch + 1


def _shares_units(project: Project) -> bool:
    box, inputs = project.view(0.0), project.roles.inputs
    is_numbers = all(
        name in inputs and project.model.encoder[inputs.index(name)].kind == "number"
        for name in project.plotted
    )
    overlap = min(box.x[1], box.y[1]) - max(box.x[0], box.y[0])
    return bool(is_numbers and box.size.max() < _MOST_STRETCH * overlap)


def _square(view: View) -> View:
    """With both sides as long as the longer, so that on a square plot a circle looks round."""
    middle, half = view.corner + view.size / 2, view.size.max() / 2
    x, y = ((float(at - half), float(at + half)) for at in middle)
    return replace(view, x=x, y=y)


def _suits(view: View, project: Project) -> bool:
    """Whether `view` holds every row, and isn't much too large for them."""
    box = project.view(0.0)
    corners = view.to_shares(np.array([box.x, box.y]).T)
    if len(project.samples) < 3:
        return bool((abs(view.to_shares(project.coordinates[:, box.axes]) - 0.5) < 0.502).all())
    return bool((abs(corners - 0.5) < 0.502).all() and (corners[1] - corners[0]).max() > 0.02)


def get_camera(session: Session) -> Camera:
    return session.state(Camera)


def get_view(session: Session) -> View:
    return get_camera(session).look_at(session.project, session.workspace.number)


def take_gestures(session: Session) -> None:
    """Apply whatever the main plot has reported that hasn't been applied yet."""
    camera = get_camera(session)
    report = read_widget("plot")
    logs = [entry.get("log") for entry in report["selection"].get(SELECTION) or ()] if report else []
    # No call to Streamlit may come in here: it could end the run halfway, when a newer one starts.
    with camera.lock:
        for log in logs:
            for gesture in read_gestures(log, camera.seen) if isinstance(log, str) else ():
                camera.seen = gesture.time
                _apply(session, camera, gesture)


def _apply(session: Session, camera: Camera, gesture: Gesture) -> None:
    view = get_view(session)
    if gesture.kind == "view":
        x, y = zip(gesture.start, gesture.end, strict=True)
        if gesture.row == camera.epoch:
            camera.view, camera.is_placed_by_hand = replace(view, x=x, y=y), True
            if not all(high - low > 1e-11 * abs(high) + 1e-200 for low, high in (x, y)):
                camera.move(view)  # Zoomed in past what numbers can tell apart.
        return
    if (tool := get_tools(session).chosen) == PAN:
        return
    row = find_row(session.project, view, gesture.row, gesture.start) if gesture.row >= 0 else None
    is_removing = gesture.kind == "erase" or (gesture.kind == "click" and tool == REMOVE)
    if is_removing or gesture.kind == "drag":
        if row is not None:
            session.edit(
                lambda p: p.without_rows([row]) if is_removing else move_row(p, view, row, gesture.end)
            )
    else:
        session.edit(lambda p: add_row(p, view, gesture.end, get_target(session)))


def show_plot(figure: Figure, height: int, *, is_editable: bool = True) -> None:
    """The main plot, which pans and zooms. `figure` must have been drawn for `get_view`.

    `height` is that in a window 768 pixels tall, and style.css makes it follow the window.
    """
    session = get_session()
    camera, is_editable = get_camera(session), is_editable and get_tools(session).chosen != PAN
    frame = {"epoch": camera.epoch, "seen": camera.seen, "editable": is_editable}
    options = {"on_select": "rerun", "selection_mode": SELECTION}
    height -= _NOTE_HEIGHT if figure.notes else 0
    is_square = math.isclose(*figure.view.size, rel_tol=1e-3)
    with st.container(key="plot-frame", gap="xsmall"):
        _show(figure, height, "plot", frame, options)
        st.html(_SCRIPT, unsafe_allow_javascript=True)
    sizes = {
        "height": height,
        "slack": 0 if is_square else 9999,
        "axes": _AXES + (BAR_ROOM if figure.bar else 0),
    }
    st.html(
        f"<style>.st-key-plot {{ {''.join(f'--{name}: {size}px;' for name, size in sizes.items())} }}</style>"
    )


def show_figure(figure: Figure, height: int, key: str) -> None:
    _show(figure, height, key, {}, {})


def _show(figure: Figure, height: int, key: str, frame: dict[str, Any], options: dict[str, Any]) -> None:
    shown = get_session().state(_Backdrops, key)
    latest, backdrop = max(shown, default=0), figure.backdrop
    if backdrop != shown.get(latest):
        # A new image is blank while it decodes, so the last one waits under it, if they cover the same area.
        under = {latest: shown[latest]} if backdrop and shown and shown[latest][1:] == backdrop[1:] else {}
        shown.clear()
        shown.update({**under, latest + 1: backdrop} if backdrop else {})
    spec = {
        **build_spec(figure.kind, is_interactive=bool(options)),
        "datasets": figure.to_datasets(frame, shown),
    }
    st.vega_lite_chart(spec=spec, height=height, width="stretch", key=key, **options)
    with st.empty():
        show_notes(figure.notes)
