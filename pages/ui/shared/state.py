"""The sole owner of session state: one `Session` for each browser tab."""

import re
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from boxscan.core.errors import InputError
from boxscan.core.keeping.links import read_link
from boxscan.core.project import Project
from boxscan.core.session.autosave import Autosave, open_autosave
from boxscan.core.session.history import Workspace
from boxscan.core.session.store import KEPT_DAYS, SaveStore

T = TypeVar("T")

_COOKIE = "boxscan"


@dataclass
class Session:
    """`errors` holds the last refusal for each place on a page. `kept` outlives page switches."""

    autosave: Autosave
    errors: dict[str, InputError] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)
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

    def keep(self, name: str, make: Callable[[], T]) -> T:
        if name not in self.kept:
            self.kept[name] = make()
        value: T = self.kept[name]
        return value


def get_session() -> Session:
    context = get_script_run_ctx()
    tab = context.session_id if context else ""
    if "session" not in st.session_state:
        token = st.context.cookies.get(_COOKIE)
        is_valid = isinstance(token, str) and re.fullmatch(r"[\w-]{32,64}", token, re.ASCII)
        store = SaveStore(token if token and is_valid else secrets.token_urlsafe(32))
        wanted = st.query_params.get("work", "")
        number = int(wanted) if re.fullmatch("[0-9]{1,10}", wanted) else None
        st.session_state["session"] = Session(open_autosave(store, tab, number, _is_present))
    session: Session = st.session_state["session"]
    if session.autosave.owner != tab:
        # Another tab took this work over while this one was asleep.
        session.autosave = Autosave(session.autosave.store, tab, session.project)
    return session


def _is_present(tab: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(tab)


def sync_address(session: Session) -> None:
    """Open a shared link once, and keep the save's number in the address, for a reload to find."""
    if packed := st.query_params.get("project"):
        if session.kept.get("opened link") != packed:
            session.kept["opened link"] = packed
            session.attempt(lambda: session.autosave.open(read_link(packed)))
        del st.query_params["project"]
    if st.query_params.get("work") != (number := str(session.workspace.number)):
        st.query_params["work"] = number


def write_cookie_script(session: Session) -> str:
    """Streamlit reads cookies but can't set one, so the page does."""
    cookie = (
        f"{_COOKIE}={session.autosave.store.token}; max-age={4 * KEPT_DAYS * 86_400}; path=/; SameSite=Lax"
    )
    return (
        f"<script>document.cookie = '{cookie}' + (location.protocol === 'https:' ? '; Secure' : '')</script>"
    )


def read_widget(key: str) -> Any:
    return st.session_state.get(key)


def claim_key(name: str, value: object) -> str:
    """The key for a widget that is to show `value`. It is a new one if the widget holds another.

    Writing to the old widget would race with the browser, which sends every widget's value with each click
    or timer tick: one that was already on its way would look like the person changing it back.
    """
    versions = get_session().versions
    if st.session_state.get(f"{name} {versions[name]}", value) != value:
        versions[name] += 1
    return f"{name} {versions[name]}"
