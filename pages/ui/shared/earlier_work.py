"""The list of a browser's saves: resume, name or delete each."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Literal

import streamlit as st

from boxscan.core.session.saves import Entry, list_saves
from boxscan.core.session.store import get_kept_days

from .state import Session, read_widget
from .widgets import plain

_STYLE = "<style>.st-key-earlier-work button[kind=tertiary] { min-height: 0; text-align: left; }</style>"
_AT_A_TIME = 12
_SCROLL_FROM, _HEIGHT = 6, 350  # saves; pixels


@dataclass
class _List:
    """`asking` is the save that is being named, or whose deletion awaits a yes."""

    length: int = _AT_A_TIME
    asking: tuple[int, Literal["name", "delete"]] | None = None


def show_earlier_work(session: Session, on_open: Callable[[], None]) -> None:
    entries, state, days = list_saves(session.autosave.store), session.state(_List), get_kept_days()
    kept = f"for {days:,} days after its last change" if days else "until you delete it"
    where = (
        f"Whatever you change is saved for this browser at this address, and kept {kept}. "
        "On the computer that runs boxscan, `boxscan saves` lists the work of every browser."
    )
    st.markdown("**Earlier work**", help=where if entries else None)
    if not entries:
        st.caption(where)
        return
    height: int | Literal["content"] = _HEIGHT if len(entries) >= _SCROLL_FROM else "content"
    with st.container(height=height, border=False, key="earlier-work"):
        st.html(_STYLE)
        for entry in entries[: state.length]:
            with st.container(
                horizontal=True, vertical_alignment="center", gap="small", key=f"save-{entry.number}"
            ):
                _show_entry(session, state, entry, on_open)
        if (rest := len(entries) - state.length) > 0:
            more = (state, "length", state.length + 4 * _AT_A_TIME)
            st.button(f"{rest:,} more", on_click=setattr, args=more, type="tertiary")


def _show_entry(session: Session, state: _List, entry: Entry, on_open: Callable[[], None]) -> None:
    autosave, number, (title, contents) = session.autosave, entry.number, entry.summarize()

    def button(label: str, action: Callable[[], None], **options: Any) -> None:
        def click() -> None:
            state.asking = None
            session.attempt(action)

        st.button(label, f"{action.__name__} {number}", on_click=click, **{"type": "tertiary", **options})

    def resume() -> None:
        autosave.resume(number)
        on_open()

    def rename() -> None:
        state.asking = None
        session.attempt(partial(autosave.rename, number, read_widget(f"title {number}") or ""))

    def ask_name() -> None:
        state.asking = number, "name"

    def ask_delete() -> None:
        state.asking = number, "delete"

    def delete() -> None:
        autosave.delete(number)

    def cancel() -> None:
        pass

    if state.asking == (number, "name"):
        key = f"title {number}"
        st.text_input("Name", title, 200, key, on_change=rename, label_visibility="collapsed")
        button("Done", cancel)
        return
    with st.container(gap=None):
        is_open = number == autosave.number
        button(plain(title) or "Untitled", resume, disabled=is_open)
        st.caption(plain(f"{'Open now' if is_open else _describe_time(entry.changed)} · {contents}"))
    if state.asking == (number, "delete"):
        # Keep comes where the trash icon was, so that a double click deletes nothing.
        button("Delete for good", delete, type="primary")
        button("Keep", cancel)
    else:
        button("", ask_name, icon=":material/edit:", help="Rename")
        button("", ask_delete, icon=":material/delete:", help="Delete")


def _describe_time(seconds: float) -> str:
    """By the browser's clock."""
    offset = timedelta(minutes=st.context.timezone_offset or 0)
    then, now = (datetime.fromtimestamp(moment, UTC) - offset for moment in (seconds, time.time()))
    if then.date() == now.date():
        return f"Today {then:%H:%M}"
    return (
        f"{then:%b} {then.day}, {then:%H:%M}" if then.year == now.year else f"{then:%b} {then.day}, {then:%Y}"
    )
