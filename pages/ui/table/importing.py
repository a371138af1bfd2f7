"""Taking a table in, by upload or paste, and showing how it was read."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from boxscan.core import limits
from boxscan.core.errors import InputError
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.core.tables.formats.delimited import DELIMITERS
from boxscan.core.tables.guessing import guess_roles, require_trainable
from boxscan.core.tables.reading import AmbiguousTable, Reading, ReadOptions, read_table
from boxscan.core.tables.roles import Roles, find_incomplete_rows
from boxscan.core.tables.table import Table

from ..shared.shell import go_to
from ..shared.state import Session, read_widget
from ..shared.widgets import bound, show_error, show_notes, show_refusal
from .columns import Change, show_roles

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "delimiter": ("Columns are separated by", DELIMITERS),
    "decimal": ("Decimal mark", {".": "point (1,234.5)", ",": "comma (1.234,5)"}),
    "header": ("The first row holds", {True: "names", False: "data"}),
    "encoding": (
        "Encoding",
        {
            name: name
            for name in (
                "utf-8",
                "cp1252",
                "utf-16-le",
                "utf-16-be",
                "cp1250",
                "cp1251",
                "shift_jis",
                "gb18030",
            )
        },
    ),
}
_PREVIEW_ROWS = 200


@dataclass
class Intake:
    """A file on its way in. It is read once for each choice of `options`."""

    title: str
    data: bytes
    options: ReadOptions
    reading: Reading | None = None
    problem: InputError | None = None
    roles: Roles | None = None
    notes: tuple[str, ...] = ()

    def set_option(self, name: str, value: Any) -> None:
        change: dict[str, Any] = {name: None if value == "auto" else value}
        self.options = replace(self.options, **change)
        self.reading = self.problem = self.roles = None

    def read(self) -> Reading | None:
        if self.reading is None and self.problem is None:
            try:
                with st.spinner("Reading the file"):
                    self.reading = read_table(self.data, self.options)
            except InputError as error:
                self.problem = error.with_traceback(None)
        return self.reading


def take_file(session: Session, key: str, options: ReadOptions) -> Intake | None:
    """An uploader, a box to paste in, and controls for whatever the reader can't work out."""

    def take(source: str) -> None:
        given = read_widget(f"{key} {source}")
        session.kept.pop(key, None)
        if isinstance(given, str) and given.strip():
            session.kept[key] = Intake("Pasted table", given.encode(errors="replace"), options)
        elif given and not isinstance(given, str):
            session.kept[key] = Intake(PurePath(given.name).stem[:200], given.getvalue(), options)

    left, right = st.columns(2)
    left.file_uploader(
        "A CSV, TSV, text or xlsx file",
        key=f"{key} file",
        on_change=take,
        args=("file",),
        max_upload_size=limits.FILE_BYTES >> 20,
    )
    right.text_area(
        "Or paste rows",
        key=f"{key} text",
        on_change=take,
        args=("text",),
        height=98,
        placeholder="Paste, then press Ctrl+Enter",
    )
    intake: Intake | None = session.kept.get(key)
    if intake is None:
        return None
    reading = intake.read()
    if intake.problem:
        show_error(intake.problem)
    is_open = isinstance(intake.problem, AmbiguousTable)
    with st.expander("How the file is read", expanded=is_open, type="compact"), st.container(horizontal=True):
        choices = _CHOICES | (
            {"sheet": ("Sheet", {name: name for name in reading.sheets})}
            if reading and reading.sheets
            else {}
        )
        for name, (label, texts) in choices.items():
            value, texts = getattr(intake.options, name), {"auto": "work it out", **texts}
            use = partial(intake.set_option, name)
            bound(
                st.selectbox,
                label,
                "auto" if value is None else value,
                use,
                options=list(texts),
                format_func=texts.get,
                key=f"{key} {name}",
            )
    return intake


def show_preview(table: Table, height: int = 230) -> None:
    shown = table.take(slice(_PREVIEW_ROWS))
    frame = pd.DataFrame({str(index): column.labels for index, column in enumerate(shown.columns)})
    config = {
        str(index): st.column_config.TextColumn(
            column.name, alignment="right" if column.is_numeric else "left"
        )
        for index, column in enumerate(shown.columns)
    }
    st.dataframe(
        frame, column_config=config, hide_index=True, height=min(height, 38 + 28 * len(shown)), row_height=28
    )


def show_import(session: Session) -> None:
    intake = take_file(session, "import", ReadOptions())
    if intake is None or intake.reading is None:
        st.caption(
            f"Up to {limits.ROWS:,} rows, {limits.INPUTS} inputs and {limits.FILE_BYTES >> 20} MB. "
            "Your present work keeps its save."
        )
        return
    reading, table = intake.reading, intake.reading.table

    def guess(target: str | None = None) -> None:
        intake.roles, intake.notes = guess_roles(table, target=target)

    def use(change: Change) -> None:
        def apply() -> None:
            intake.roles, intake.notes = intake.roles and change(intake.roles), ()

        session.attempt(apply, "roles")

    def start() -> None:
        assert intake.roles is not None
        require_trainable(table, intake.roles)
        session.autosave.open(Project.start(table, intake.roles, title=intake.title).with_telling_axes())

    if intake.roles is None and "roles" not in session.errors:
        session.attempt(guess, "roles")
    left, right = st.columns(2)
    left_out = [(line, f"Can't be read: {reason}") for line, reason in reading.skipped]
    with right:
        if intake.roles:
            show_roles(table, intake.roles, use, "import")
            incomplete = find_incomplete_rows(table, intake.roles).items()
            left_out += [
                (int(table.lines[row]), f"Kept, but not trained on: {reason}") for row, reason in incomplete
            ]
            show_notes(intake.notes)
            if st.button("Use this table", type="primary") and session.attempt(start, "roles"):
                del session.kept["import"]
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
