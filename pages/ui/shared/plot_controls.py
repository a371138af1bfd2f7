"""The controls that go with the main plot: the click tool, the view, the slice, and reference curves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from boxscan.core.charts.figure import Figure
from boxscan.core.charts.palette import class_color
from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.edits import add_row
from boxscan.core.project import Project
from boxscan.core.scanning.view import span_of
from boxscan.core.tables.table import spell_number

from .plots import get_camera, get_view, show_plot
from .state import Session, read_widget
from .status import show_if_unsettled
from .tools import PAN, REMOVE, get_target, get_tools, is_imported
from .widgets import (
    bound,
    editing,
    editor,
    plain,
    read_number,
    segments,
    show_refusal,
)

_GLYPHS = "●▲■◆✚▼▶"
_MOST_SEGMENTS, _MOST_SEGMENT_LETTERS = 3, 14
_MOST_LISTED_ROWS = 500


@dataclass
class Canvas:
    figure: Figure


@contextmanager
def beside_plot(session: Session, layers: Layers, *, is_editable: bool = True) -> Iterator[Canvas]:
    """A column of controls beside the main plot, which is shown once they have drawn on it."""
    picture, controls = st.columns([13, 7], gap="medium")
    canvas = Canvas(draw_plot(session.project, get_view(session), layers, session.workspace.ghost))
    with picture:
        show_tools(session, is_editable=is_editable)
        slot = st.container()
    with controls:
        show_if_unsettled(session)
        yield canvas
    with slot:
        show_plot(canvas.figure, 570, is_editable=is_editable)


def show_tools(session: Session, *, is_editable: bool = True) -> None:
    """One line above the plot."""
    project = session.project
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="tools"):
        if is_editable:
            _show_click_tool(session)
        st.space("stretch")
        if is_editable and get_tools(session).chosen != PAN:
            _show_typed_row(session)
        if len(project.roles.inputs) > 2:
            _show_slice(session)
        _show_view_menu(session)


def _show_click_tool(session: Session) -> None:
    project, tools = session.project, get_tools(session)
    roles = project.roles
    st.markdown("Click to", width="content")
    is_listed = len(roles.classes) > _MOST_SEGMENTS or sum(map(len, roles.classes)) > _MOST_SEGMENT_LETTERS
    adding = {
        index: f"add {label}"
        if is_listed
        else f'add :color[{_GLYPHS[index]}]{{foreground="{class_color(index)}"}} {plain(label)}'
        for index, label in enumerate(roles.classes)
    }
    names = (
        ({PAN: "look"} if is_imported(project) else {}) | (adding or {0: "add a row"}) | {REMOVE: "remove"}
    )
    choose = partial(setattr, tools, "chosen")
    options: dict[str, Any] = {"label_visibility": "collapsed"}
    if is_listed:
        options |= {"options": list(names), "format_func": names.get, "width": 150, "key": "tool list"}
        bound(st.selectbox, "Tool", tools.chosen, choose, **options)
    else:
        bound(segments, "Tool", tools.chosen, choose, options=names, key="tool", **options)
    if roles.kind == "number" and roles.target not in project.plotted and tools.chosen >= 0:
        st.markdown(plain(f"with {roles.target[:20]} ="), width="content")

        def use(text: str) -> None:
            session.attempt(lambda: setattr(tools, "value", read_number(text)))

        value = spell_number(tools.value)
        bound(st.text_input, "The new row's target", value, use, label_visibility="collapsed", width=70)


def _show_typed_row(session: Session) -> None:
    """The keyboard's way to do what a click does."""
    menu = st.popover("Type a row", type="tertiary", key="typed row menu", on_change="rerun")
    if not menu.open:
        return
    project = session.project
    names = [
        name for name in project.plotted if name != project.roles.target or project.roles.kind == "number"
    ]

    def add(project: Project) -> Project:
        x, y, *_ = [*(project.get_encoding(name).read(read_widget(f"typed {name}")) for name in names), 0.0]
        return add_row(project, get_view(session), (x, y), get_target(session), is_exact=True)

    with menu, st.form("typed row", border=False):
        for name in names:
            st.text_input(plain(name), key=f"typed {name}")
        st.form_submit_button("Add the row", on_click=editing(add, "typed row"))
        show_refusal("typed row")
        st.caption("To move or remove a row by keyboard, use the Table page.")


def _show_view_menu(session: Session) -> None:
    camera, view = get_camera(session), get_view(session)
    menu = st.popover("View", type="tertiary", key="view menu", on_change="rerun")
    if menu.open:
        with menu:
            st.caption(
                "Drag a row to move it, and Shift-click it to remove it.  \n"
                "Drag the background to pan. Scroll or pinch to zoom."
            )
            with st.container(horizontal=True):
                st.button(
                    "Zoom in",
                    on_click=camera.move,
                    args=(view.zoomed_out(0.5),),
                    disabled=view.size.min() < 1e-9 * abs(view.corner).max(),
                )
                st.button(
                    "Zoom out",
                    on_click=camera.move,
                    args=(view.zoomed_out(2),),
                    disabled=view.size.max() > 1e100,
                )
            with st.container(horizontal=True):
                for name, shift in (("Left", (-1, 0)), ("Right", (1, 0)), ("Down", (0, -1)), ("Up", (0, 1))):
                    x, y = map(
                        tuple, view.to_positions(np.array([[0], [1]]) + np.divide(shift, 4)).T.tolist()
                    )
                    st.button(name, on_click=camera.move, args=(replace(view, x=x, y=y),))
    if camera.is_placed_by_hand:
        st.button(
            "Fit view",
            on_click=camera.move,
            args=(None,),
            type="tertiary",
            icon=":material/fit_screen:",
            key="fit",
            help="Fit the view to the rows.",
        )


def _show_slice(session: Session) -> None:
    menu = st.popover("Axes and slice", type="tertiary", key="slice menu", on_change="rerun")
    if not menu.open:
        return
    project = session.project
    inputs, samples = project.roles.inputs, project.samples

    def set_axis(which: int, project: Project, name: str) -> Project:
        axes = list(project.plotted)
        axes = (
            axes[::-1] if name == axes[1 - which] else [name if i == which else a for i, a in enumerate(axes)]
        )
        return replace(project, axes=tuple(axes))

    def set_level(name: str, project: Project, value: float) -> Project:
        return replace(project, slice_at={**project.slice_at, name: value})

    def copy_row(project: Project, index: int) -> Project:
        return replace(project, slice_at=dict(zip(inputs, project.coordinates[index].tolist(), strict=False)))

    with menu, st.container(width=360):
        for which, column in enumerate(st.columns(2)):
            with column:
                label = ("Across", "Up")[which]
                editor(st.selectbox, label, project.plotted[which], partial(set_axis, which), options=inputs)
        for index, (name, value) in enumerate(zip(inputs, project.view().anchor, strict=False)):
            if name not in project.plotted:
                low, high = span_of(np.append(samples.inputs[:, index], value))
                # The browser's slider can't hold numbers of every size, so it slides over their texts.
                encoding = project.get_encoding(name)
                stops = sorted({*encoding.list_stops(low, high, 41), value})
                options: dict[str, Any] = {
                    "options": stops,
                    "format_func": "{:.10g}".format if encoding.kind == "number" else encoding.spell,
                    "key": f"slice {name}",
                }
                widget: Any = st.selectbox if encoding.is_category else st.select_slider
                editor(widget, plain(name), value, partial(set_level, name), **options)
        names = project.name_rows(samples.rows[:_MOST_LISTED_ROWS])
        editor(
            st.selectbox,
            "Take the slice from a row",
            None,
            copy_row,
            options=range(len(names)),
            format_func=names.__getitem__,
        )
