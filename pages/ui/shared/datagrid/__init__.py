"""A grid that is edited as a spreadsheet is, over data that lives on the server.

The browser shows each edit at once, and keeps sending it until it has been applied here. So typing never
waits for a redraw, and a refused cell holds up no other. It is sent only a window of a long table.

A row is a position in the data. A line is a position in the grid, which differs once that is sorted.
"""

import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import streamlit as st

from boxscan.core.shared_types import Array

from ..state import Session, read_widget
from ..widgets import plain, show_notes

Cells: TypeAlias = Mapping[tuple[int, int], str]
"""Text by row and column."""

TICK = "✓"
_CSS, *_SCRIPTS = (
    (Path(__file__).parent / name).read_text("utf-8") for name in ("grid.css", "helpers.js", "grid.js")
)
_WINDOW_CELLS = 6_000
_FEWEST_LINES = 120  # in a window: a tall screen's worth, and as much again on either side
_LISTED_REFUSALS = 3


@dataclass(frozen=True)
class GridColumn:
    """`values` are what it sorts by, and `spell` gives them as text. `role` is shown under the title.

    The cells of a column that `is_switch` are `TICK` or blank, and a click changes one to the other.
    """

    title: str
    values: Array
    spell: Callable[[], Sequence[str]]
    is_editable: bool = False
    is_switch: bool = False
    role: str = ""


class Source(Protocol):
    """The data behind a grid. One that `can_grow` is given rows past its end to `write`."""

    can_grow: bool
    remove_label: str
    """What the button at the end of each row does, or "" for no button."""

    def count(self) -> int: ...

    def read(self, rows: Array) -> Sequence[GridColumn]:
        """The editable columns must be next to each other."""

    def write(self, cells: Cells) -> Cells:
        """The result is the reason for each cell that was refused."""

    def remove(self, rows: Sequence[int]) -> None: ...


@dataclass
class _Grid:
    """`order` has each line's row. The `epoch` moves on when lines change without the browser knowing.

    `refused` has what was typed, why it was refused, and what the cell held then.
    """

    identity: str = field(default_factory=secrets.token_hex)
    order: Array = field(default_factory=lambda: np.zeros(0, int))
    shape: object = None
    epoch: int = 0
    sorting: tuple[int, bool] | None = None
    applied: dict[str, int] = field(default_factory=dict)
    refused: dict[tuple[int, int], tuple[str, str, str]] = field(default_factory=dict)
    note: str = ""
    jumps: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)


def jump_to_last_row(session: Session, name: str) -> None:
    """Scroll there, and put the keyboard on it."""
    session.state(_Grid, name).jumps += 1


def show_grid(session: Session, name: str, source: Source, height: str) -> None:
    """`height` is the most that it may take, in CSS."""
    grid, key = session.state(_Grid, name), f"{name} grid"

    def take_actions() -> bool:
        log = (read_widget(key) or {}).get("log") or {}
        with grid.lock:
            fresh = [a for a in log.get("actions", ()) if a["number"] > grid.applied.get(log["sender"], 0)]
            for action in fresh:
                grid.applied = {log["sender"]: action["number"]}
                # After a restart, a tab sends what the server before this one has applied and saved.
                if action["grid"] == grid.identity:
                    _follow(session, grid, source)
                    _apply(session, grid, source, action)
        return bool(fresh)

    def on_change() -> None:
        take_actions()

    if take_actions():  # The run whose callback had them was cut short.
        st.rerun()
    first = int(((read_widget(key) or {}).get("log") or {}).get("first", 0))
    with grid.lock:
        _follow(session, grid, source)
        data: dict[str, Any] = {**_describe(grid, source, first), "name": name, "height": height}
        refusals = [(row, column, reason) for (row, column), (_, reason, _) in grid.refused.items()]
    mount = st.components.v2.component("boxscan_grid", js="\n".join(_SCRIPTS), css=_CSS)
    mount(key=key, data=data, on_log_change=on_change)
    with st.container(gap="xsmall"):
        if refusals:
            titles = [column["title"] for column in data["columns"]]
            lines = [f"Row {row + 1}, {titles[at]}: {why}" for row, at, why in refusals[-_LISTED_REFUSALS:]]
            more = [f"And {rest:,} more, in red."] if (rest := len(refusals) - len(lines)) else []
            st.error(plain(" ".join(lines + more)), icon=":material/error:")
        show_notes([grid.note])


def _measure(session: Session, source: Source) -> object:
    return (
        session.workspace.number,
        source.count(),
        [c.title for c in source.read(np.zeros(0, int)) if c.is_editable],
    )


def _follow(session: Session, grid: _Grid, source: Source) -> None:
    """Catch up with a change from elsewhere, such as an undo."""
    if (shape := _measure(session, source)) != grid.shape:
        grid.shape, grid.refused, grid.note = shape, {}, ""
        _sort(grid, source, None)


def _sort(grid: _Grid, source: Source, sorting: tuple[int, bool] | None) -> None:
    """Blanks come last either way. As in a spreadsheet, later edits don't move a row."""
    grid.order, grid.sorting, grid.epoch = np.arange(source.count()), sorting, grid.epoch + 1
    if sorting:
        keys = source.read(grid.order)[sorting[0]].values
        if keys.dtype == object:
            folded = np.array([text.casefold() for text in keys.tolist()], object)
            keys = np.where(keys == "", np.nan, np.unique(folded, return_inverse=True)[1])
        grid.order = np.argsort(keys * (-1.0 if sorting[1] else 1.0), kind="stable")


def _apply(session: Session, grid: _Grid, source: Source, action: Mapping[str, Any]) -> None:
    kind, count, grid.note = action["kind"], len(grid.order), ""
    if kind in ("undo", "redo"):
        session.autosave.travel(back=kind == "undo")
    elif action["epoch"] != grid.epoch:
        grid.note = "" if kind == "sort" else "The rows had just changed, so that edit was not made."
    elif kind == "sort":
        rising, falling = (action["column"], False), (action["column"], True)
        _sort(
            grid, source, falling if grid.sorting == rising else None if grid.sorting == falling else rising
        )
    elif kind == "remove":
        lines = slice(action["line"], action["line"] + action["height"])
        rows = np.sort(grid.order[lines])
        source.remove(rows.tolist())
        if source.count() == count - len(rows):
            kept = np.delete(grid.order, lines)
            grid.order, grid.shape = kept - np.searchsorted(rows, kept), _measure(session, source)
            grid.refused = {
                (row - int(np.searchsorted(rows, row)), column): refusal
                for (row, column), refusal in grid.refused.items()
                if row not in rows
            }
        else:
            grid.epoch += 1
    else:
        _write(grid, source, action)
        grid.order = np.concatenate([grid.order, np.arange(count, source.count())])
        grid.shape = _measure(session, source) if len(grid.order) == source.count() else None


def _write(grid: _Grid, source: Source, action: Mapping[str, Any]) -> None:
    """The block `texts` is repeated to fill `height` lines and `width` columns."""
    texts, columns, count = action["texts"], source.read(np.zeros(0, int)), len(grid.order)
    wanted = range(action["column"], action["column"] + action["width"])
    editable = [at for at in wanted if at < len(columns) and columns[at].is_editable]
    lines = range(action["line"], action["line"] + action["height"])
    rows = [
        *grid.order[lines.start : lines.stop].tolist(),
        *(lines[max(0, count - lines.start) :] if source.can_grow else ()),
    ]
    cells = {
        (row, at): str(texts[down % len(texts)][(at - wanted.start) % len(texts[0])])
        for down, row in enumerate(rows)
        for at in editable
    }
    reasons = source.write(cells)
    grid.refused = {place: refusal for place, refusal in grid.refused.items() if place not in cells}
    held = _spell(source, list(reasons) if len(cells) > 1 else list(cells))
    grid.refused |= {place: (cells[place], reason, held[place]) for place, reason in reasons.items()}
    if (len(editable) < len(wanted) or len(rows) < len(lines)) and any(map(any, texts)):
        grid.note = "Part of that lay outside the cells that can be edited, and was left out."
    elif len(cells) == 1 and not reasons:
        typed, shown = next(iter(cells.values())).strip(), next(iter(held.values()))
        grid.note = f"{typed} is read as {shown or 'a blank'}." if typed != shown else ""


def _spell(source: Source, places: Sequence[tuple[int, int]]) -> Cells:
    rows = sorted({row for row, _ in places if row < source.count()})
    columns = source.read(np.array(rows, int))
    texts = {at: dict(zip(rows, columns[at].spell(), strict=True)) for at in {at for _, at in places}}
    return {(row, at): texts[at].get(row, "") for row, at in places}


def _describe(grid: _Grid, source: Source, first: int) -> dict[str, Any]:
    """What the browser needs to draw the lines from about `first` on."""
    count = len(grid.order)
    size = max(_FEWEST_LINES, _WINDOW_CELLS // len(source.read(np.zeros(0, int))))
    first = max(0, min(first - size // 3, count - size))
    rows = grid.order[first : first + size]
    columns = [
        {
            "title": column.title,
            "role": column.role,
            "isEditable": column.is_editable,
            "isSwitch": column.is_switch,
            "isNumeric": column.values.dtype.kind == "f",
            "cells": list(column.spell()),
        }
        for column in source.read(rows)
    ]
    if grid.refused:
        held = _spell(source, list(grid.refused))
        grid.refused = {place: old for place, old in grid.refused.items() if old[2] == held[place]}
    lines = {row: line for line, row in enumerate(rows.tolist(), first)} | {count: count}
    return {
        "columns": columns,
        "rows": rows.tolist(),
        "first": first,
        "count": count,
        "identity": grid.identity,
        "epoch": grid.epoch,
        "applied": grid.applied,
        "sorting": grid.sorting,
        "refused": {f"{lines[row]} {at}": old[:2] for (row, at), old in grid.refused.items() if row in lines},
        "jumps": grid.jumps,
        "canGrow": source.can_grow,
        "removeLabel": source.remove_label,
        "tick": TICK,
    }
