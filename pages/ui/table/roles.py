"""Choosing the target and the inputs, and what to know about how they are used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import streamlit as st

from boxscan.core.table_warnings import describe_table_use, list_wild_values
from boxscan.core.tables.guessing import change_target, guess_roles
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.table import Table, spell_number

from ..shared.widgets import bound, plain, segments, show_notes

Change: TypeAlias = Callable[[Roles], Roles]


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

    def set_kind(old: Roles, kind: Any) -> Roles:
        new = guess_roles(table, target=old.target, inputs=old.inputs, kind=kind)[0]
        return replace(old, kind=new.kind, classes=new.classes)

    def set_positive(old: Roles, label: str) -> Roles:
        return replace(old, classes=(*(other for other in old.classes if other != label), label))

    with st.container(horizontal=True, vertical_alignment="bottom", key="roles"):
        control(
            st.selectbox,
            "Target",
            roles.target,
            lambda old, target: change_target(table, old, target),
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
        wrap=True,
    )

    def set_aside(pair: tuple[str, float], old: Roles, is_aside: bool) -> Roles:
        others = tuple(other for other in old.set_aside if other != pair)
        return replace(old, set_aside=(*others, pair) if is_aside else others)

    warnings, remarks = describe_table_use(table, roles)
    if warnings:
        st.warning(plain("\n".join(warnings)), icon=":material/warning:")
    for name, value in list_wild_values(table, roles):
        label = plain(f"Set aside {spell_number(value)} in {name}")
        control(st.toggle, label, (name, value) in roles.set_aside, partial(set_aside, (name, value)))
    show_notes(remarks)
