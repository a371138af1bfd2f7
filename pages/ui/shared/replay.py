"""Playing a list of frames, by redrawing the page."""

import time
from collections.abc import Iterator

import streamlit as st

from .state import get_session


def start_replay(name: str) -> None:
    get_session().kept[f"replay of {name}"] = time.monotonic()


def stop_replay(name: str) -> None:
    get_session().kept.pop(f"replay of {name}", None)


def find_frame(name: str, count: int, seconds: float) -> int | None:
    """The frame to draw now, of `count` that last `seconds` in all. None unless the replay is running."""
    began = get_session().kept.get(f"replay of {name}")
    if began is None or (share := (time.monotonic() - began) / seconds) >= 1 or not count:
        stop_replay(name)
        return None
    return int(share * count)


def keep_playing(name: str) -> None:
    """Call this last on the page."""
    if f"replay of {name}" in get_session().kept:
        _redraw_soon(iter([False]))


@st.fragment(run_every=0.08)
def _redraw_soon(first_call: Iterator[bool]) -> None:
    if next(first_call, True):
        st.rerun()
