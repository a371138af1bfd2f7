"""The training table as a grid, with each row's output, error and prediction beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from boxscan.core.edits import Place, add_column, start_table, start_table_like, type_cells
from boxscan.core.errors import InputError
from boxscan.core.fitting.metrics import measure_errors
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.core.scanning.references import check_formula
from boxscan.core.shared_types import Array
from boxscan.core.tables.roles import Roles, find_incomplete_rows
from boxscan.core.tables.table import Column

from ..shared.datagrid import Cells, GridColumn, jump_to_last_row, show_grid
from ..shared.project_menu import download_table
from ..shared.state import Session, read_widget, write_widget
from ..shared.widgets import number_editor, segments, show_notes, show_refusal

_LISTED_ROWS = 5


@dataclass
class _Rows:
    """The table, as the source of a grid."""

    session: Session
    can_grow: bool = True
    remove_label: str = "Remove this row, or the selected rows"

    def count(self) -> int:
        return len(self.session.project.table)

    def read(self, rows: Array) -> list[GridColumn]:
        project = self.session.project
        own = [_show_column(column, project.roles) for column in project.table.take(rows).columns]
        return own + _judge_rows(project, rows)

    def write(self, cells: Cells) -> Cells:
        names = self.session.project.table.names
        refusals: dict[Place, str] = {}

        def change(project: Project) -> Project:
            changed, refused = type_cells(
                project, {(row, names[at]): text for (row, at), text in cells.items()}
            )
            refusals.update(refused)
            return changed

        if not self.session.edit(change, "rows") and len(cells) == 1:
            return dict.fromkeys(cells, str(self.session.errors.pop("rows")))
        return {(row, names.index(name)): reason for (row, name), reason in refusals.items()}

    def remove(self, rows: Sequence[int]) -> None:
        self.session.edit(lambda project: project.without_rows(rows), "rows")


def show_rows(session: Session) -> None:
    project = session.project

    def add() -> None:
        if session.edit(_end_with_blank_row, "rows"):
            jump_to_last_row(session, "Rows")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Add a row", on_click=add, icon=":material/add:")
        _show_new_column(session)
        with st.popover("Remove rows", type="tertiary"):
            number_editor("Remove row number", None, _remove_numbered, place="rows")
            st.caption("To remove several, select them in the grid and press the trash icon of one.")
        st.space("stretch")
        _show_new_table(session)
        download_table("CSV", lambda: project.table, project)
    show_grid(session, "Rows", _Rows(session), "max(260px, 100vh - 270px)")
    show_refusal("rows")
    if not len(project.table):
        st.caption("Type in the cells, with Tab between them and Enter after a row. Or paste.")
    elif incomplete := find_incomplete_rows(project.table, project.roles, project.model.encoder):
        listed = [f"Row {row + 1}: {incomplete[row]}." for row in list(incomplete)[:_LISTED_ROWS]]
        show_notes([f"Left out of training: {count(len(incomplete), 'row')}.", *listed])


def _show_new_table(session: Session) -> None:
    def start(make: Callable[[], Project]) -> None:
        if session.attempt(lambda: session.autosave.open(make(), is_own=False), "new table"):
            write_widget("new table", False)
            jump_to_last_row(session, "Rows")

    def make_named() -> Project:
        names = read_widget("new columns").replace("\t", ",").strip(", ").split(",")
        return start_table(names, read_widget("new kind"))

    with st.popover("New table", type="tertiary", key="new table", on_change="rerun"):
        with st.form("new table form", border=False, width=340):
            st.text_input("Columns, with the one to predict last", "x, y, Class", key="new columns")
            kinds = {"classes": "classes", "number": "a number"}
            segments("The last one holds", options=kinds, default="classes", key="new kind")
            st.form_submit_button("Start", on_click=start, args=(make_named,), type="primary")
        show_refusal("new table")
        like = (lambda: start_table_like(session.project),)
        st.button("Start with the present columns", on_click=start, args=like, type="tertiary")
        st.caption("Your present work keeps its save.")


def _show_new_column(session: Session) -> None:
    def change(project: Project) -> Project:
        return add_column(
            project, read_widget("new column name"), is_input=read_widget("new column is input")
        )

    def add() -> None:
        if session.edit(change, "new column"):
            write_widget("new column", False)

    with st.popover("Add a column", type="tertiary", key="new column", on_change="rerun"):
        with st.form("new column form", border=False, clear_on_submit=True, width=280):
            st.text_input("Name of the column", key="new column name")
            st.checkbox("Use it as an input", True, key="new column is input")
            st.form_submit_button("Add", on_click=add, type="primary")
        show_refusal("new column")


def _end_with_blank_row(project: Project) -> Project:
    table = project.table
    has_one = len(table) and all(column.blank[-1] for column in table.columns)
    return project if has_one else project.with_table(table.with_rows([{}]))


def _remove_numbered(project: Project, number: float) -> Project:
    if number % 1 or not 1 <= number <= len(project.table):
        raise InputError(f"There is no row {number:g}.")
    return project.without_rows([int(number) - 1])


def _show_column(column: Column, roles: Roles) -> GridColumn:
    named = {roles.name or "": "row names", roles.target: "target", **dict.fromkeys(roles.inputs, "input")}
    role = named.get(column.name, "not used")
    return GridColumn(column.name, column.values, lambda: column.labels.tolist(), is_editable=True, role=role)


def _judge_rows(project: Project, rows: Array) -> list[GridColumn]:
    """The columns beside the table, for `rows`."""
    if not len(rows):
        return []
    model, roles, everything = project.model, project.roles, project.samples
    is_trained = np.isin(rows, everything.rows)
    picked = np.searchsorted(everything.rows, rows[is_trained])
    samples = everything.take(picked)
    predicted, pattern = model.predict(samples.inputs), "{:.6f}" if model.classes else "{:.6g}"

    def show_numbers(title: str, known: Array) -> GridColumn:
        values = np.full(len(rows), np.nan)
        values[is_trained] = known
        return GridColumn(title, values, partial(_spell_numbers, values, pattern))

    def show_texts(title: str, known: Array | list[str]) -> GridColumn:
        values = np.full(len(rows), "", object)
        values[is_trained] = known
        return GridColumn(title, values, values.tolist)

    errors = show_numbers("Error", measure_errors(model, samples))
    if model.classes:
        own = model.outputs(samples.inputs)[
            np.arange(len(samples)), samples.targets if model.classes > 2 else 0
        ]
        labels = (*roles.classes, "", "")
        pairs = zip(predicted.tolist(), samples.targets.tolist(), strict=True)
        answers = [labels[answer] if answer == truth else f"{labels[answer]} ✗" for answer, truth in pairs]
        columns = [show_numbers("Output", own), errors, show_texts("Predicted", answers)]
        if project.curves and roles.target not in project.curves[-1].columns:
            wrong = check_formula(project.curves[-1], roles.inputs, everything).wrong[picked]
            columns.append(show_texts("Curve check", ["✗ wrong side" if flag else "✓" for flag in wrong]))
    else:
        columns = [show_numbers("Predicted", predicted), errors]
    notes = show_texts("Note", np.where(np.isin(samples.rows, project.split[1].rows), "held out", ""))
    notes.values[is_trained & project.table.forcing[rows]] = "placed"
    notes.values[~is_trained] = "⚠ left out"
    return [*columns, notes]


def _spell_numbers(values: Array, pattern: str) -> list[str]:
    return ["" if value != value else pattern.format(value) for value in values.tolist()]
