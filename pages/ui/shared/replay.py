"""Showing a few slow slides, such as a challenge's rows landing one by one, by redrawing the page.

The clock says which is due, so a busy machine skips some and still reaches the end.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import streamlit as st

from .state import get_session


@dataclass
class _Replay:
    began: float | None = None


def start_replay(name: str) -> None:
    get_session().state(_Replay, name).began = time.monotonic()


def find_frame(name: str, count: int, seconds: float) -> int | None:
    """The frame to draw now, of `count` that last `seconds` in all. None unless the replay is running."""
    replay = get_session().state(_Replay, name)
    if replay.began is None or (share := (time.monotonic() - replay.began) / seconds) >= 1 or not count:
        replay.began = None
        return None
    return int(share * count)


def keep_playing(name: str) -> None:
    """Call this last on the page."""
    if get_session().state(_Replay, name).began is not None:
        _redraw_soon(iter([False]))


@st.fragment(run_every=0.08)
def _redraw_soon(first_call: Iterator[bool]) -> None:
    if next(first_call, True):
        st.rerun()
