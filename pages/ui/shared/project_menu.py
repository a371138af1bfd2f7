"""The Project menu: download, open, share, and earlier work."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core import limits
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.keeping.links import write_link
from boxscan.core.project import Project
from boxscan.core.tables.table import Table
from boxscan.core.tables.writing import write_csv

from .browser import find_base_address
from .earlier_work import show_earlier_work
from .state import Session, read_widget, write_widget
from .widgets import compute, editor


@dataclass
class _Uploads:
    """Each file that is opened gets a new uploader, so that the same one can be opened again."""

    count: int = 0


def show_project_menu(session: Session) -> None:
    menu = st.popover(
        "Project", icon=":material/folder:", type="tertiary", key="project menu", on_change="rerun"
    )
    if not menu.open:
        return
    project, autosave = session.project, session.autosave
    present, earlier = menu.container(width=760).columns([5, 6], gap="medium")
    with present:
        editor(st.text_input, "Title", project.title, lambda p, title: replace(p, title=title), max_chars=200)
        download("Download the project", lambda: write_project(project), project, ".boxscan.json")
        uploads = session.state(_Uploads)
        key = f"project file {uploads.count}"

        def open_file() -> None:
            if file := read_widget(key):
                uploads.count += 1
                session.attempt(lambda: autosave.open(read_project(file.getvalue())))

        st.file_uploader(
            "Open a project file", key=key, on_change=open_file, max_upload_size=limits.PROJECT_BYTES >> 20
        )
        show_link(project)
    with earlier:
        show_earlier_work(session, lambda: write_widget("project menu", False))


def show_link(project: Project, page: str = "") -> None:
    """A link that opens a copy of `project` on `page`."""
    if packed := compute("the link", lambda _: write_link(project), "note"):
        st.caption("A link that gives each visitor their own copy:")
        st.code(f"{find_base_address()}/{page}?project={packed}", language=None)


def download(
    label: str, make: Callable[[], bytes], project: Project, ending: str, *, disabled: bool = False
) -> None:
    """`make` gives the content, and runs only when the button is pressed."""
    stem = re.sub(r"[^\w]+", "-", project.title).strip("-")[:60] or "boxscan"
    st.download_button(
        label, make, stem + ending, on_click="ignore", icon=":material/download:", disabled=disabled
    )


def download_table(label: str, make: Callable[[], Table], project: Project, ending: str = "") -> None:
    """As CSV for a spreadsheet: marked as UTF-8, and with no text that would run there."""
    download(
        label, lambda: write_csv(make(), for_spreadsheet=True).encode("utf-8-sig"), project, f"{ending}.csv"
    )
