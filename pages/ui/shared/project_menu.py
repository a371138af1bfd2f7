"""The Project menu: download, open, share, and earlier work."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

import streamlit as st

from boxscan.core import limits
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.keeping.links import write_link
from boxscan.core.project import Project
from boxscan.core.session.autosave import read_save
from boxscan.core.session.store import KEPT_DAYS
from boxscan.core.tables.table import Table
from boxscan.core.tables.writing import write_csv

from .state import Session, read_widget
from .widgets import bound, compute, editor


def show_project_menu(session: Session) -> None:
    menu = st.popover(
        "Project", icon=":material/folder:", type="tertiary", key="project menu", on_change="rerun"
    )
    if not menu.open:
        return
    project, autosave = session.project, session.autosave
    with menu, st.container(width=380):
        editor(st.text_input, "Title", project.title, lambda p, title: replace(p, title=title), max_chars=200)
        download("Download the project", lambda: write_project(project), project, ".boxscan.json")
        key = f"project file {session.kept.get('opened files', 0)}"

        def open_file() -> None:
            if file := read_widget(key):
                session.kept["opened files"] = session.kept.get("opened files", 0) + 1
                session.attempt(lambda: autosave.open(read_project(file.getvalue())))

        st.file_uploader(
            "Open a project file", key=key, on_change=open_file, max_upload_size=limits.PROJECT_BYTES >> 20
        )
        show_link(project)
        bound(
            st.selectbox,
            "Earlier work",
            None,
            lambda number: session.attempt(lambda: autosave.open(read_save(autosave.store, number))),
            options=[
                number for number in autosave.store.list_numbers() if number != session.workspace.number
            ],
            format_func=autosave.store.describe,
            placeholder="Open a save",
        )
        st.caption(
            f"Work is saved as you go, for this browser, and kept {KEPT_DAYS} days after its last change."
        )


def show_link(project: Project, page: str = "") -> None:
    """A link that opens a copy of `project` on `page`."""
    if packed := compute("the link", lambda _: write_link(project), "note"):
        address = urlsplit(st.context.url or "")
        base = "/".join(filter(None, [st.get_option("server.baseUrlPath").strip("/"), page]))
        st.caption("A link that gives each visitor their own copy:")
        st.code(f"{address.scheme}://{address.netloc}/{base}?project={packed}", language=None)


def download(label: str, make: Callable[[], bytes], project: Project, ending: str) -> None:
    """`make` gives the content, and runs only when the button is pressed."""
    stem = re.sub(r"[^\w]+", "-", project.title).strip("-")[:60] or "boxscan"
    st.download_button(label, make, stem + ending, on_click="ignore", icon=":material/download:")


def download_table(label: str, make: Callable[[], Table], project: Project, ending: str = "") -> None:
    """As CSV for a spreadsheet: marked as UTF-8, and with no text that would run there."""
    download(
        label, lambda: write_csv(make(), for_spreadsheet=True).encode("utf-8-sig"), project, f"{ending}.csv"
    )
