"""An editable grid over data that lives elsewhere, with columns that are only shown."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd
import streamlit as st

from .state import get_session, read_widget
from .widgets import preference

Edits: TypeAlias = list[tuple[int, str, Any]]
"""(line, column id, value) for each changed cell."""

PAGE = 200


@dataclass
class _Memory:
    """Streamlit lays all edits so far over the data, and reports them all each time.

    A new `version` clears them, but also takes the keyboard's focus, so it comes only when it must.
    """

    version: int = 0
    shown: object = None
    applied: dict[tuple[int, str], Any] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


def choose_page(key: str, count: int, *, at_end: bool = False, can_grow: bool = False) -> range:
    """The lines to show, with a control if there are several pages. What `can_grow` gets blank lines too."""
    pages, kept = max(1, -(-(count + can_grow) // PAGE)), get_session().kept
    page = kept[key] = pages if at_end else min(kept.get(key, 1), pages)
    if pages > 1:
        preference(
            st.number_input,
            "Page",
            1,
            key=key,
            min_value=1,
            max_value=pages,
            width=130,
            label_visibility="collapsed",
        )
        st.caption(f"of {pages:,} pages", width="content")
    return range((page - 1) * PAGE, page * PAGE if can_grow else min(count, page * PAGE))


def show_grid(
    name: str,
    columns: Mapping[str, tuple[Sequence[Any], Any]],
    identify: Callable[[], object],
    apply: Callable[[Edits], bool],
    height: int,
) -> Edits:
    """`columns` maps an id to its values and its `st.column_config`. `identify` tells one state of the data
    from another. `apply` makes edits, and says whether all were taken. The result lists the cells that
    still show what was typed, though the data spells it otherwise."""
    memory = get_session().keep(f"grid {name}", _Memory)
    is_mounted = read_widget(f"{name} {memory.version}") is not None
    with memory.lock:
        if memory.shown != identify() or not is_mounted:
            memory.version, memory.shown, memory.applied = memory.version + 1, identify(), {}
        key = f"{name} {memory.version}"

    def take_edits() -> None:
        lines = (read_widget(key) or {}).get("edited_rows", {})
        cells = {(int(line), column): value for line, own in lines.items() for column, value in own.items()}
        # The run before this one may still be going, and mustn't see the data ahead of `shown`.
        with memory.lock:
            fresh = [(*place, v) for place, v in cells.items() if (place, v) not in memory.applied.items()]
            memory.applied = cells
            memory.shown = identify() if not fresh or apply(fresh) else None

    frame = pd.DataFrame(
        {
            column: pd.Series(
                values, dtype=bool if any(isinstance(v, bool) for v in values[:1]) else "string"
            )
            for column, (values, _) in columns.items()
        }
    )
    config = {column: settings for column, (_, settings) in columns.items()}
    st.data_editor(
        frame,
        key=key,
        on_change=take_edits,
        column_config=config,
        hide_index=True,
        height=height,
        row_height=30,
        placeholder="",
    )
    return [(*place, v) for place, v in memory.applied.items() if v and v != columns[place[1]][0][place[0]]]
