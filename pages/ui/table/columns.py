"""What each column is for: roles, names, and the pinned center."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from boxscan.core.edits import delete_column, rename_class
from boxscan.core.project import Project

from ..shared.state import Session
from ..shared.widgets import action, bound, editor, number_editor, plain, preference, set_preference
from .roles import show_roles

_CENTER_HELP = "Each input node subtracts its center. The center stays put when rows are added."


def _show_renaming(
    session: Session, label: str, names: tuple[str, ...], rename: Callable[[Project, str, str], Project]
) -> str:
    """A choice among `names`, which is the result, and a box to rename it in."""
    key = f"chosen {label}"
    old = preference(st.selectbox, label, names[0], options=names, key=key, width=240)

    def use(new: str) -> None:
        if session.edit(lambda project: rename(project, old, new)):
            set_preference(key, new.strip())

    bound(st.text_input, f"New name of the {label.lower()}", old, use, width=240)
    return old


def show_columns(session: Session) -> None:
    project = session.project
    show_roles(
        project.table,
        project.roles,
        lambda change: session.edit(lambda p: p.with_roles(change(p.roles))),
        "table",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = _show_renaming(session, "Column", project.table.names, Project.with_column_renamed)
        # It asks first, since the next column would be under the second click of a double click.
        with st.popover("Delete", icon=":material/delete:", key=f"deleting {column}"):
            action(plain(f"Delete the column {column}"), partial(delete_column, name=column), type="primary")
    if project.roles.classes:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _show_renaming(session, "Class", project.roles.classes, rename_class)
            st.caption("Another class's name merges the two.")

    def set_center(name: str, project: Project, value: float) -> Project:
        return project.with_center(list({**project.center, name: value}.values()))

    st.markdown("##### Pinned center", help=_CENTER_HELP)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for at, (name, center) in enumerate(project.center.items()):
            if project.model.encoder[at].kind == "number":
                number_editor(
                    plain(name), center, partial(set_center, name), key=f"center of {name}", width=140
                )
        action("Re-center on the mean", Project.with_center)
    editor(
        st.toggle,
        "Measure typed x and y from the center",
        project.centered_axes,
        lambda p, on: replace(p, centered_axes=on),
    )
