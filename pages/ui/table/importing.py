"""Making a project of a file: how it was read, and what each column is for."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from boxscan.core import limits
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.core.tables.guessing import guess_roles, require_trainable
from boxscan.core.tables.reading import Reading, ReadOptions
from boxscan.core.tables.roles import Roles, find_incomplete_rows

from ..shared.shell import go_to
from ..shared.state import Session
from ..shared.widgets import bound, show_notes, show_refusal
from .intake import Intake, show_preview, take_file
from .roles import Change, show_roles

_KEY = "import"


@dataclass
class _Choices:
    """The roles chosen so far for a `reading`."""

    reading: Reading | None = None
    roles: Roles | None = None


def offer_file(session: Session, title: str, data: bytes) -> None:
    """Put a file in the Import tab, as if it had been uploaded."""
    session.state(Intake, _KEY).take(title, data)


def show_import(session: Session) -> None:
    intake, choices = session.state(Intake, _KEY), session.state(_Choices)
    reading = take_file(session, _KEY, ReadOptions())
    is_new = reading is not choices.reading
    if is_new:
        choices.reading, choices.roles = reading, None
    if reading is None:
        st.caption(
            f"Up to {limits.ROWS:,} rows, {limits.INPUTS} inputs and {limits.FILE_BYTES >> 20} MB, "
            "of numbers, categories and dates. Your present work keeps its save."
        )
        return
    table = reading.table

    def guess(target: str | None = None) -> None:
        choices.roles = guess_roles(table, target=target)[0]

    def use(change: Change) -> None:
        session.attempt(lambda: setattr(choices, "roles", choices.roles and change(choices.roles)), "roles")

    def start(roles: Roles) -> None:
        require_trainable(table, roles)
        session.autosave.open(Project.start(table, roles, title=intake.title).with_telling_axes())

    if is_new:
        session.attempt(guess, "roles")
    left, right = st.columns(2)
    left_out = [(line, f"Can't be read: {reason}") for line, reason in reading.skipped]
    with right:
        if roles := choices.roles:
            show_roles(table, roles, use, _KEY)
            incomplete = find_incomplete_rows(table, roles).items()
            left_out += [
                (int(table.lines[row]), f"Kept, but not trained on: {why}") for row, why in incomplete
            ]
            if st.button("Use this table", type="primary") and session.attempt(
                partial(start, roles), "roles"
            ):
                intake.take("", None)
                choices.reading = choices.roles = None
                go_to("Workbench")
        else:
            bound(
                st.selectbox,
                "Target",
                None,
                lambda name: session.attempt(partial(guess, name), "roles"),
                options=table.names,
            )
        show_refusal("roles")
    with left:
        show_preview(table)
        show_notes([f"{count(len(table), 'row')} and {count(len(table.columns), 'column')}.", *reading.notes])
        if left_out:
            st.markdown(f"**{count(len(left_out), 'line')} can't be used**")
            lines, reasons = zip(*sorted(left_out), strict=True)
            st.dataframe(
                {"Line": lines, "Reason": reasons},
                hide_index=True,
                height=min(150, 38 + 28 * len(lines)),
                row_height=28,
            )
