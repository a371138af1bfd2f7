"""What each column is for: roles, names, and the pinned center."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import streamlit as st

from boxscan.core.edits import delete_column, rename_class
from boxscan.core.project import Project
from boxscan.core.tables.guessing import guess_roles
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.table import Table

from ..shared.state import Session
from ..shared.widgets import action, bound, editor, number_editor, plain, preference, segments

Change: TypeAlias = Callable[[Roles], Roles]

_CENTER_HELP = "Each input node subtracts its center. The center stays put when rows are added."


def show_roles(table: Table, roles: Roles, use: Callable[[Change], object], key: str) -> None:
    """`use` is handed each change, which may refuse with an `InputError`."""

    def control(
        widget: Callable[..., Any],
        label: str,
        value: object,
        change: Callable[[Roles, Any], Roles],
        **options: Any,
    ) -> None:
        bound(
            widget,
            label,
            value,
            lambda new: use(lambda old: change(old, new).checked_against(table)),
            key=f"{key} {label}",
            **options,
        )

    def set_target(old: Roles, target: str) -> Roles:
        # A number that was the target takes the place that the new target leaves among the inputs.
        wanted = {*old.inputs, old.target if old.kind == "number" else target} - {target}
        inputs = [name for name in table.names if name in wanted]
        return guess_roles(table, target=target, inputs=inputs or None)[0]

    def set_kind(old: Roles, kind: Any) -> Roles:
        return replace(guess_roles(table, target=old.target, inputs=old.inputs, kind=kind)[0], name=old.name)

    def set_positive(old: Roles, label: str) -> Roles:
        return replace(old, classes=(*(other for other in old.classes if other != label), label))

    with st.container(horizontal=True, vertical_alignment="bottom", key="roles"):
        control(
            st.selectbox,
            "Target",
            roles.target,
            set_target,
            options=table.names,
            help="The column to predict.",
        )
        control(
            segments, "It holds", roles.kind, set_kind, options={"classes": "classes", "number": "a number"}
        )
        if len(roles.classes) == 2:
            control(
                st.selectbox, "Class that counts as 1", roles.classes[1], set_positive, options=roles.classes
            )
        names = {"options": ["", *table.names], "format_func": lambda name: name or "(row numbers)"}
        control(
            st.selectbox,
            "Row names",
            roles.name or "",
            lambda old, name: replace(old, name=name or None),
            **names,
        )
    control(
        st.multiselect,
        "Inputs",
        list(roles.inputs),
        lambda old, names: replace(old, inputs=tuple(names)),
        options=[name for name in table.names if name != roles.target],
    )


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
