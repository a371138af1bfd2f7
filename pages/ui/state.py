"""The sole owner of session state: one `Visit` for each browser tab."""

import re
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from core.keeping.desks import Desk, take_desk
from core.keeping.links import read_link
from core.keeping.saves import KEPT_DAYS, Shelf
from core.keeping.workspace import Workspace
from core.project import Project

T = TypeVar("T")

_COOKIE = "boxscan"


@dataclass
class Visit:
    """`errors` holds the last refusal for each place on a page. `kept` outlives page switches."""

    desk: Desk
    errors: dict[str, InputError] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)
    versions: Counter[str] = field(default_factory=Counter)

    @property
    def workspace(self) -> Workspace:
        return self.desk.workspace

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
        return self.attempt(lambda: self.desk.edit(change), place)

    def keep(self, name: str, make: Callable[[], T]) -> T:
        if name not in self.kept:
            self.kept[name] = make()
        value: T = self.kept[name]
        return value


def get_visit() -> Visit:
    context = get_script_run_ctx()
    session = context.session_id if context else ""
    if "visit" not in st.session_state:
        token = st.context.cookies.get(_COOKIE)
        is_valid = isinstance(token, str) and re.fullmatch(r"[\w-]{32,64}", token, re.ASCII)
        shelf = Shelf(token if token and is_valid else secrets.token_urlsafe(32))
        wanted = st.query_params.get("work", "")
        number = int(wanted) if re.fullmatch("[0-9]{1,10}", wanted) else None
        st.session_state["visit"] = Visit(take_desk(shelf, session, number, _is_present))
    visit: Visit = st.session_state["visit"]
    if visit.desk.owner != session:
        # Another tab took this work over while this one was asleep.
        visit.desk = Desk(visit.desk.shelf, session, visit.project)
    return visit


def _is_present(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def sync_address(visit: Visit) -> None:
    """Open a shared link once, and keep the save's number in the address, for a reload to find."""
    if packed := st.query_params.get("project"):
        if visit.kept.get("opened link") != packed:
            visit.kept["opened link"] = packed
            visit.attempt(lambda: visit.desk.open(read_link(packed)))
        del st.query_params["project"]
    if st.query_params.get("work") != (number := str(visit.workspace.number)):
        st.query_params["work"] = number


def write_cookie_script(visit: Visit) -> str:
    """Streamlit reads cookies but can't set one, so the page does."""
    cookie = f"{_COOKIE}={visit.desk.shelf.token}; max-age={4 * KEPT_DAYS * 86_400}; path=/; SameSite=Lax"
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
    versions = get_visit().versions
    if st.session_state.get(f"{name} {versions[name]}", value) != value:
        versions[name] += 1
    return f"{name} {versions[name]}"
