"""What each column is for: roles, names, and the pinned center."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boxscan.core.edits import delete_column, rename_class
from boxscan.core.project import Project

from ..shared.state import Session
from ..shared.widgets import action, editor, number_editor, plain, preference
from .roles import show_roles

_CENTER_HELP = "Each input node subtracts its center. The center stays put when rows are added."


def _choose(label: str, names: tuple[str, ...]) -> str:
    """By position, so that the choice survives a change of name."""
    options: dict[str, Any] = {"options": range(len(names)), "format_func": names.__getitem__, "width": 240}
    return names[preference(st.selectbox, label, 0, key=f"chosen {label}", **options)]


def show_columns(session: Session) -> None:
    project = session.project
    show_roles(
        project.table,
        project.roles,
        lambda change: session.edit(lambda p: p.with_roles(change(p.roles))),
        "table",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = _choose("Column", project.table.names)
        editor(
            st.text_input, "New name", column, lambda p, new: p.with_column_renamed(column, new), width=240
        )
        # It asks first, since the next column would be under the second click of a double click.
        with st.popover("Delete", icon=":material/delete:", key=f"deleting {column}"):
            action(plain(f"Delete the column {column}"), partial(delete_column, name=column), type="primary")
    if project.roles.classes:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = _choose("Class", project.roles.classes)
            editor(
                st.text_input,
                "New name of the class",
                label,
                lambda p, new: rename_class(p, label, new),
                width=240,
                help="Give it the name of another class to merge the two.",
            )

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
