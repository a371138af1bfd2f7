"""The sole owner of session state: one `Session` for each browser tab."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from boxscan.core.errors import InputError
from boxscan.core.project import Project
from boxscan.core.session.autosave import Autosave, open_autosave
from boxscan.core.session.handover import accept_offer
from boxscan.core.session.history import Workspace
from boxscan.core.session.notes import read_note, write_note
from boxscan.core.session.saves import Save
from boxscan.core.session.store import SaveStore, is_token, make_token
from boxscan.core.tables.table import Table

from .browser import StreamlitTab, identify_browser

T = TypeVar("T")


@dataclass
class Arrival:
    """What came with the address: a share `link`, or the title and content of a `table` to import."""

    link: str = ""
    table: tuple[str, bytes] | None = None
    resumed: Table | None = None  # the table of earlier work that a link led back to


@dataclass
class Session:
    """`errors` holds the last refusal for each place on a page. `preferences` outlive page switches."""

    autosave: Autosave
    errors: dict[str, InputError] = field(default_factory=dict)
    preferences: dict[str, Any] = field(default_factory=dict)
    versions: Counter[str] = field(default_factory=Counter)
    _states: dict[tuple[type, str], object] = field(default_factory=dict)

    @property
    def workspace(self) -> Workspace:
        return self.autosave.workspace

    @property
    def project(self) -> Project:
        return self.workspace.project

    def attempt(self, action: Callable[[], object], place: str = "page") -> bool:
        """Run `action`. If it refuses its input, the reason is shown at `place`."""
        try:
            action()
        except InputError as error:
            self.errors[place] = error.with_traceback(None)
            return False
        self.errors.pop(place, None)
        return True

    def edit(self, change: Callable[[Project], Project], place: str = "page") -> bool:
        return self.attempt(lambda: self.autosave.edit(change), place)

    def state(self, kind: type[T], key: str = "") -> T:
        """A panel's own state, made on first use. It outlives page switches. `key` tells twins apart."""
        if (kind, key) not in self._states:
            self._states[kind, key] = kind()
        return cast(T, self._states[kind, key])

    def recall(self, name: str) -> Any:
        """The JSON value that this browser last had remembered under `name`, or None."""
        return read_note(self.autosave.store, name)

    def remember(self, name: str, value: object) -> None:
        """Keep a small JSON value for this browser, across reloads and restarts."""
        write_note(self.autosave.store, name, value)


def get_session() -> Session:
    context = get_script_run_ctx()
    tab = StreamlitTab(context.session_id if context else "")
    if "session" not in st.session_state:
        st.session_state["session"] = _begin_session(tab)
    session: Session = st.session_state["session"]
    if session.autosave.owner != tab:
        # Another tab took this work over while this one was asleep.
        session.autosave = Autosave(tab, Save(session.autosave.store, session.project))
    return session


def _begin_session(tab: StreamlitTab) -> Session:
    token, query, table = identify_browser(), st.query_params, None
    store, is_offered = SaveStore(token or make_token()), "open" in query
    for name in ("bring", "open"):
        if is_token(other := query.get(name)):
            table = accept_offer(store, str(other)) or table
    wanted = int(query["work"]) if re.fullmatch("[0-9]{1,10}", query.get("work", "")) else None
    session = Session(open_autosave(store, tab, wanted))
    session.state(Arrival).table = table
    if is_offered and not (table or (wanted and store.path(wanted).exists())):
        session.errors["page"] = InputError(
            "This address works once, and has been used. Its work is in the browser that opened it first."
        )
    if token is None:
        session.errors["page"] = InputError(
            "This browser lets the page store nothing, so a reload won't find your work. "
            "Allow cookies for this address, or download the project from the Project menu."
        )
    return session


def sync_address(session: Session) -> None:
    """Open a shared link once, and keep only the save's number in the address, for a reload to find."""
    arrival = session.state(Arrival)

    def open_link() -> None:
        if session.autosave.open_link(arrival.link):
            arrival.resumed = session.project.table

    if (packed := st.query_params.get("project")) and packed != arrival.link:
        arrival.link = packed
        session.attempt(open_link)
    for name in {"project", "open", "bring"} & set(st.query_params):
        del st.query_params[name]
    if st.query_params.get("work") != (number := str(session.autosave.number)):
        st.query_params["work"] = number


def read_widget(key: str) -> Any:
    return st.session_state.get(key)


def write_widget(key: str, value: object) -> None:
    """Only for a callback to close a menu. For values, see `claim_key`."""
    st.session_state[key] = value


def claim_key(name: str, value: object) -> str:
    """The key for a widget that is to show `value`. It is a new one if the widget holds another.

    Writing to the old widget would race with the browser, which sends every widget's value with each click
    or timer tick: one that was already on its way would look like the person changing it back.
    """
    versions = get_session().versions
    if st.session_state.get(f"{name} {versions[name]}", value) != value:
        versions[name] += 1
    return f"{name} {versions[name]}"
