"""Taking a table in, by upload or paste, and settling how it is read."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from boxscan.core import limits
from boxscan.core.errors import InputError
from boxscan.core.shared_types import Progress
from boxscan.core.tables.dates import ORDERS
from boxscan.core.tables.formats.delimited import DELIMITERS
from boxscan.core.tables.reading import AmbiguousTable, Reading, ReadOptions, read_table
from boxscan.core.tables.table import Column, Table

from ..shared.state import Session, read_widget
from ..shared.widgets import bound, compute, plain, resume, show_error

_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "cp1250", "cp1251", "shift_jis", "gb18030")
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "delimiter": ("Columns are separated by", DELIMITERS),
    "decimal": ("Decimal mark", {".": "point (1,234.5)", ",": "comma (1.234,5)"}),
    "header": ("The first row holds", {True: "names", False: "data"}),
    "date_order": ("Date order", ORDERS),
    "encoding": ("Encoding", {name: name for name in _ENCODINGS}),
}
PREVIEW_ROWS = 200
_SHORT, _WIDEST = 8, 400  # characters, and pixels


@dataclass
class Intake:
    """A file on its way in. `choices` are the reading options that the person has set.

    The `outcome` is that of reading it with the options `read_with`, so each reading is made once.
    """

    title: str = ""
    data: bytes | None = None
    read_with: ReadOptions | None = None
    choices: dict[str, Any] = field(default_factory=dict)
    outcome: Reading | InputError | None = None

    def take(self, title: str, data: bytes | None) -> None:
        self.title, self.data, self.choices, self.read_with, self.outcome = title, data, {}, None, None

    def choose(self, name: str, value: Any) -> None:
        self.choices[name] = None if value == "auto" else value

    def read(self, data: bytes, base: ReadOptions, progress: Progress) -> Reading | InputError:
        options = replace(base, **self.choices)
        if self.outcome is None or options != self.read_with:
            try:
                self.outcome = read_table(data, options, progress)
            except InputError as error:
                self.outcome = error.with_traceback(None)
            self.read_with = options
        return self.outcome


def take_file(session: Session, key: str, options: ReadOptions) -> Reading | None:
    """An uploader, a box to paste in, and controls for whatever the reader can't work out."""
    intake, work = session.state(Intake, key), f"reading the file to {key}"

    def take(source: str) -> None:
        given = read_widget(f"{key} {source}")
        if given and not isinstance(given, str):
            intake.take(PurePath(given.name).stem[:200], given.getvalue())
        else:
            intake.take("Pasted table", given.encode(errors="replace") if given and given.strip() else None)
        resume(work)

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
    if intake.data is None:
        return None
    outcome = compute(work, partial(intake.read, intake.data, options))
    reading = outcome if isinstance(outcome, Reading) else None
    choices = dict(_CHOICES)
    if reading and reading.sheets:
        choices["sheet"] = ("Sheet", {name: name for name in reading.sheets})
    with st.container():
        if isinstance(outcome, AmbiguousTable):
            st.warning(plain(str(outcome)), icon=":material/help:")
            with st.container(horizontal=True):
                answers = choices[outcome.option][1]
                for value, text in ((value, answers[value]) for value in outcome.choices or answers):
                    st.button(
                        text, key=f"{key} answer {text}", on_click=intake.choose, args=(outcome.option, value)
                    )
        elif isinstance(outcome, InputError):
            show_error(outcome)
    with st.expander("How the file is read", type="compact"), st.container(horizontal=True):
        for name, (label, texts) in choices.items():
            value, texts = intake.choices.get(name), {"auto": "work it out", **texts}
            bound(
                st.selectbox,
                label,
                "auto" if value is None else value,
                partial(intake.choose, name),
                options=list(texts),
                format_func=texts.get,
                key=f"{key} {name}",
            )
    return reading


def _measure_width(column: Column) -> int | None:
    """In pixels. The grid sizes a column by its first few cells, and would clip a long one further down."""
    longest = max(map(len, column.labels), default=0)
    return min(_WIDEST, 20 + 8 * max(longest, len(column.name))) if longest > _SHORT else None


def show_preview(table: Table, height: int = 230) -> None:
    shown = table.take(slice(PREVIEW_ROWS))
    frame = pd.DataFrame({str(index): column.labels for index, column in enumerate(shown.columns)})
    config = {
        str(index): st.column_config.TextColumn(
            column.name, width=_measure_width(column), alignment="right" if column.is_numeric else "left"
        )
        for index, column in enumerate(shown.columns)
    }
    st.dataframe(
        frame, column_config=config, hide_index=True, height=min(height, 38 + 28 * len(shown)), row_height=28
    )
