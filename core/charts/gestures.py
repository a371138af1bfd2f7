"""Clicking, dragging, panning and zooming on a chart: the browser's half, and reading what it reports.

Streamlit passes on only a selection's latest value, and a slow run can skip one. So the browser keeps a
log of gestures as text, and reports the whole log each time.
"""

import math
from contextlib import suppress
from typing import Any, NamedTuple

SELECTION = "gesture"
_SLACK, _FINGER_SLACK = 4, 12  # pixels that a pointer may stray during a click
_DOUBLE_CLICK_MS = 400
_LOG_CHARACTERS = 12_000


class Gesture(NamedTuple):
    """A `click` (`erase` with Shift), a `drag` of a row, or a new `view`. `time` is the browser's, in ms.

    `start` is the position of `row`, if one was under the pointer, and `end` is where the pointer let go.
    For a view they are its lower left and upper right corners, and `row` is the frame's epoch.
    """

    time: float
    kind: str
    row: int
    start: tuple[float, float]
    end: tuple[float, float]


def read_gestures(log: str, after: float) -> list[Gesture]:
    """The gestures in `log` that are later than `after`, in order. Its first entry may be cut short."""
    gestures = []
    for entry in log[-2 * _LOG_CHARACTERS :].split(";")[1:]:
        with suppress(ValueError):
            kind, *parts = entry.split(",")
            time, row, x0, y0, x1, y1 = numbers = list(map(float, parts))
            if time > after and all(math.isfinite(number) and abs(number) < 1e101 for number in numbers):
                gestures.append(Gesture(time, kind, int(row), (x0, y0), (x1, y1)))
    return sorted(gestures)


def list_signals() -> list[dict[str, Any]]:
    """Vega signals. They read the `frame` signal, and set `zoom` and `hand`, which the spec draws."""

    def signal(name: str, value: object, *handlers: tuple[object, str]) -> dict[str, Any]:
        return {
            "name": name,
            "value": value,
            "on": [{"events": on, "update": update} for on, update in handlers],
        }

    inside = "inrange(x(), [0, width]) && inrange(y(), [0, height])"
    # The page's script, plot.js, gives a press the `row` under a finger, and says if it `closesMenu`.
    under = "(event.row || datum)"
    row = f"frame.editable && {under} && isValid({under}.row) && {under}.row >= 0"
    strayed = "(abs(x() - press.px) > press.slack || abs(y() - press.py) > press.slack)"
    slack = f"event.pointerType === 'touch' ? {_FINGER_SLACK} : {_SLACK}"
    # A second finger begins a pinch.
    is_press = f"event.button === 0 && event.isPrimary && !event.closesMenu && {inside}"
    # The second press of a double click adds no second row.
    again = f"press && !{strayed} && event.timeStamp - press.stamp < {_DOUBLE_CLICK_MS}"
    here = "invert('x', clamp(x(), 0, width)), invert('y', clamp(y(), 0, height))"
    moving = "[pointerdown, window:pointerup] > window:pointermove"
    factor = "pow(1.001, event.deltaY * pow(16, event.deltaMode))"
    kind = "moved ? 'drag' : event.shiftKey ? 'erase' : 'click'"
    entry = f"[{kind}, max(now(), last.time + 1), press.row[0], press.row[1], press.row[2], {here}]"
    # The stamp lets each press be released only once: a click elsewhere on the page ends with a release too.
    release = (
        "{stamp: press.stamp, time: max(now(), last.time + 1), "
        f"entry: frame.editable && (moved ? press.row[0] >= 0 : !press.again) ? {entry} : null}}"
    )
    extended = "log + ';' + join(last.entry)"
    return [
        signal(
            "press",
            None,
            (
                "pointerdown",
                f"{is_press} ? {{stamp: event.timeStamp, px: x(), py: y(), slack: {slack}, "
                f"x: domain('x'), y: domain('y'), "
                f"again: {again}, row: {row} ? [{under}.row, {under}.x, {under}.y] : [-1, 0, 0]}} : null",
            ),
            ("window:pointercancel", "null"),
        ),
        signal("moved", False, ("pointerdown", "false"), (moving, f"moved || (press && {strayed})")),
        signal(
            "zoom",
            None,
            (
                moving,
                f"press && press.row[0] < 0 && (moved || {strayed}) ? {{epoch: frame.epoch, time: now(), "
                "x: panLinear(press.x, (x() - press.px) / width), "
                "y: panLinear(press.y, (press.py - y()) / height)} : zoom",
            ),
            (
                "wheel!",
                f"{{epoch: frame.epoch, time: now(), x: zoomLinear(domain('x'), invert('x', x()), {factor}), "
                f"y: zoomLinear(domain('y'), invert('y', y()), {factor})}}",
            ),
        ),
        signal(
            "hand",
            [0, 0, 0],
            (moving, f"press && press.row[0] >= 0 && moved ? [{here}, 1e300] : hand"),
            ("window:pointercancel", "[0, 0, 0]"),
            ({"signal": "last"}, "last.entry ? [last.entry[5], last.entry[6], last.entry[1]] : hand"),
        ),
        signal(
            "last",
            {"time": 0},
            ("window:pointerup", f"press && press.stamp !== last.stamp ? {release} : last"),
        ),
        signal("log", "", ({"signal": "last"}, f"last.entry ? slice({extended}, -{_LOG_CHARACTERS}) : log")),
        signal(
            "report",
            None,
            (
                [{"signal": "log"}, {"signal": "zoom"}],
                f"(log || zoom) && modify('{SELECTION}_store', {{unit: '', fields: {SELECTION}_tuple_fields, "
                "values: [log + (zoom ? ';' + join(['view', zoom.time, zoom.epoch, "
                "zoom.x[0], zoom.y[0], zoom.x[1], zoom.y[1]]) : '')]}, true)",
            ),
        ),
    ]
