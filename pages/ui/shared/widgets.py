"""Widgets that are bound to a value, and ways to show people's text as plain text."""

import html
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from boxscan.core.errors import InputError
from boxscan.core.expressions.parsing import ParseError
from boxscan.core.models.predictor import Predictor
from boxscan.core.project import Project
from boxscan.core.session.scheduler import Throttle
from boxscan.core.shared_types import Progress
from boxscan.core.tables.reading import parse_typed_number
from boxscan.core.tables.table import spell_number

from .state import claim_key, get_session, read_widget

T = TypeVar("T")

_PATIENCE = 0.35


class _Spellings(dict[float | None, str]):
    """How the person last typed the number in a box."""


@dataclass
class _Work:
    """The model on which the person stopped a piece of slow work."""

    stopped_on: Predictor | None = None


def plain(text: str) -> str:
    """`text` for a label or message, which Streamlit reads as Markdown, so that it shows exactly as it is."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    # After unescaping, addresses become links, :names: emoji, and -> an arrow. A word joiner prevents it.
    joined = re.sub(r"\\[:@](?=\S)|(?<=www)(?=\\\.)|\\[-<>~](?=\\[-=>])", "\\g<0>\u2060", escaped)
    return joined.replace("\n", "  \n")


def show_notes(lines: Iterable[str]) -> None:
    if text := " ".join(lines):
        st.caption(plain(text))


def show_small_table(columns: Mapping[str, Sequence[object]]) -> None:
    """As plain HTML, which is up far sooner than a grid."""
    head = "".join(f"<th>{html.escape(title)}</th>" for title in columns)
    rows = (
        "".join(f"<td>{html.escape(str(cell))}</td>" for cell in row)
        for row in zip(*columns.values(), strict=True)
    )
    st.html(f'<table class="small-table"><tr>{head}</tr><tr>{"</tr><tr>".join(rows)}</tr></table>')


def show_error(error: InputError) -> None:
    st.error(plain(str(error)), icon=":material/error:")
    if isinstance(error, ParseError):
        st.code(error.pointer, language=None)


def show_refusal(place: str) -> None:
    """Why the last action at `place` was refused, if it was."""
    # The slot is there either way, so that what follows keeps its place and isn't rebuilt.
    slot = st.empty()
    if error := get_session().errors.pop(place, None):
        with slot.container():
            show_error(error)


def bound(
    widget: Callable[..., Any], label: str, value: object, use: Callable[[Any], object], **options: Any
) -> None:
    """A widget that always shows `value`, and calls `use` when the person changes it."""
    name = options.pop("key", label)
    key, version = claim_key(name, value), get_session().versions[name]

    def report() -> None:
        # The browser can send a replaced widget's old value once more, and Streamlit takes that for a change.
        if (new := read_widget(key)) != value or get_session().versions[name] == version:
            use(new)

    if widget in (st.selectbox, st.radio):
        choices = list(options["options"])
        options["index"] = choices.index(value) if value in choices else None
    else:
        options["default" if widget in (st.multiselect, segments) else "value"] = value
    widget(label, key=key, on_change=report, **options)


def editor(
    widget: Callable[..., Any],
    label: str,
    value: object,
    change: Callable[[Project, Any], Project],
    *,
    place: str = "page",
    **options: Any,
) -> None:
    """A widget on a value of the project."""
    bound(widget, label, value, lambda new: get_session().edit(lambda p: change(p, new), place), **options)


def editing(change: Callable[[Project], Project], place: str = "page") -> Callable[[], None]:
    """A callback that edits the project."""

    def edit() -> None:
        get_session().edit(change, place)

    return edit


def action(label: str, change: Callable[[Project], Project], *, place: str = "page", **options: Any) -> None:
    """A button that edits the project."""
    st.button(label, on_click=editing(change, place), **options)


def get_preference(key: str, default: T) -> T:
    """The value of the `preference` with this key or label."""
    return cast(T, get_session().preferences.get(key, default))


def set_preference(key: str, value: object) -> None:
    get_session().preferences[key] = value


def preference(widget: Callable[..., Any], label: str, default: T, **options: Any) -> T:
    """A widget on a viewing choice, which lasts across pages and isn't part of the project."""
    key = options.setdefault("key", label)
    value: Any = get_preference(key, default)
    if "options" in options and any(
        v not in options["options"] for v in (value if isinstance(value, list) else [value])
    ):
        value = default
    if "max_value" in options:
        value = min(max(options["min_value"], value), options["max_value"])
    bound(widget, label, value, lambda new: set_preference(key, new), **options)
    return cast(T, value)


def segments(label: str, *, options: Mapping[Any, str] | Sequence[str], **more: Any) -> None:
    """A segmented control on which one option is always chosen. A mapping gives each option's label."""
    labels = options if isinstance(options, Mapping) else {option: option for option in options}
    more["default"] = more["default"] if more["default"] in labels else None
    st.segmented_control(label, list(labels), required=True, format_func=labels.__getitem__, **more)


def number_editor(
    label: str, value: float | None, change: Callable[[Project, float], Project], **options: Any
) -> None:
    """A number typed as text, so that any size works, and a decimal comma is never misread."""

    # Keeping the person's own spelling keeps the box, and with it the keyboard's focus.
    spellings = get_session().state(_Spellings, options.get("key", label))

    def read(project: Project, text: str) -> Project:
        spellings.clear()
        spellings[number := read_number(text)] = text
        return change(project, number)

    shown = spellings.get(value) or ("" if value is None else spell_number(value))
    editor(st.text_input, label, shown, read, **options)


def read_number(text: str) -> float:
    number = parse_typed_number(text)
    if number != number:
        raise InputError("Type a number.")
    return number


def lazy_tabs(key: str, panels: Mapping[str, Callable[[], None]]) -> None:
    """Tabs of which only the open one runs. The choice lasts across pages."""
    options: dict[str, Any] = {"options": list(panels), "label_visibility": "collapsed"}
    panels[preference(segments, key, next(iter(panels)), **options)]()


class _Meter:
    """A progress bar with a Stop button, which appears only if the work turns out to be slow."""

    def __init__(self, name: str) -> None:
        self.name, self.slot = name, st.empty()
        self.bar: DeltaGenerator | None = None
        self.due, self.pace = time.monotonic() + _PATIENCE, Throttle()

    def report(self, share: float, doing: str) -> None:
        self.pace.give_way()
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + 0.1
        if self.bar is None:
            row, session = self.slot.container(horizontal=True, vertical_alignment="center"), get_session()
            self.bar = row.empty()
            stopping = (session.state(_Work, self.name), "stopped_on", session.project.model)
            row.button("Stop", key=f"stop {self.name}", on_click=setattr, args=stopping)
        # Any call to Streamlit ends this run if the person has clicked since, which is how Stop works.
        self.bar.progress(min(1.0, max(0.0, share)), plain(doing))


def resume(name: str) -> None:
    """Let the work that `compute` does under `name` run again after a Stop."""
    get_session().state(_Work, name).stopped_on = None


def compute(
    name: str, work: Callable[[Progress], T], refusal: Literal["error", "note"] = "error"
) -> T | None:
    """The result of `work`, or None if it was stopped or refused its input, either of which is shown."""
    if get_session().state(_Work, name).stopped_on is get_session().project.model:
        st.button(f"Stopped. Resume {name}", on_click=resume, args=(name,))
        return None
    meter = _Meter(name)
    try:
        result = work(meter.report)
    except InputError as error:
        with meter.slot.container():
            show_error(error) if refusal == "error" else show_notes([str(error)])
        return None
    meter.slot.empty()
    return result
