"""The training table as a grid, with each row's output, error and prediction beside it."""

from typing import Any

import numpy as np
import streamlit as st

from boxscan.core.edits import type_cells
from boxscan.core.errors import InputError
from boxscan.core.fitting.metrics import measure_errors
from boxscan.core.project import Project
from boxscan.core.reports import count, describe_incomplete_rows
from boxscan.core.scanning.references import check_formula
from boxscan.core.tables.roles import find_incomplete_rows

from ..shared.grid import Edits, choose_page, show_grid
from ..shared.project_menu import download_table
from ..shared.state import Session, read_widget
from ..shared.widgets import action, number_editor, show_notes, show_refusal


def show_rows(session: Session) -> None:
    project, config = session.project, st.column_config
    table, top = project.table, st.container(horizontal=True, vertical_alignment="center", wrap=False)

    def add(project: Project) -> Project:
        session.kept["added a row"] = True
        return project.with_table(project.table.with_rows([{}]))

    with top:
        action("Add a row", add, icon=":material/add:")
        lines = choose_page(
            "table page", len(table), at_end=session.kept.pop("added a row", False), can_grow=True
        )
        rows = range(lines.start, min(lines.stop, len(table)))
        with st.popover("Remove rows", type="tertiary"):
            number_editor("Remove row number", None, _remove_numbered)
            action("Remove every row", lambda p: p.with_table(p.table.take(slice(0))))
        download_table("CSV", lambda: table, project)

    def remove() -> None:
        session.edit(lambda p: p.without_rows([rows[read_widget("remove row")["row"]]]))

    def apply(edits: Edits) -> bool:
        cells = [(lines[line], table.names[int(column)], text or "") for line, column, text in edits]
        refusals: list[str] = []

        def change(project: Project) -> Project:
            changed, refusals[:] = type_cells(project, cells)
            return changed

        if not session.edit(change, "rows"):
            return False
        if len({row for row, _, _ in cells}) > 1 and max(cells)[0] == lines[-1]:
            refusals.append(
                f"A paste ends with the page, at row {lines.stop:,}. Use Import for a longer one."
            )
        if refusals:
            session.errors["rows"] = InputError(" ".join(refusals[:5]))
        return not refusals

    page = table.take(slice(rows.start, rows.stop))
    columns: dict[str, tuple[Any, Any]] = {
        "number": (
            [str(r + 1) for r in rows],
            config.TextColumn("#", disabled=True, width=52, alignment="right"),
        )
    }
    for index, column in enumerate(page.columns):
        # Numbers are edited as text, because a number column would take a pasted 23,4 for 234.
        columns[str(index)] = (
            column.labels.tolist(),
            config.TextColumn(column.name, alignment="right" if column.is_numeric else "left"),
        )
    for title, texts in _judge_rows(project, rows).items():
        columns[f"shown {title}"] = (
            texts,
            config.TextColumn(title, disabled=True, width=88 if title == "Note" else None),
        )
    buttons = config.ButtonColumn("", type="tertiary", width=40, on_click=remove, key="remove row")
    columns["remove"] = ([":material/delete:"] * len(rows), buttons)
    blanks = [None] * (len(lines) - len(rows))
    columns = {key: ([*values, *blanks], settings) for key, (values, settings) in columns.items()}
    show_refusal("rows")
    respelled = show_grid("rows", columns, lambda: (session.project.table.digest, lines), apply, 560)
    with top:
        show_notes(f"{text} is read as {columns[key][0][line]}." for line, key, text in respelled[-2:])
    if incomplete := describe_incomplete_rows(project):
        show_notes([f"Left out of training: {count(len(incomplete), 'row')}.", "; ".join(incomplete[:8])])


def _remove_numbered(project: Project, number: float) -> Project:
    if number % 1 or not 1 <= number <= len(project.table):
        raise InputError(f"There is no row {number:g}.")
    return project.without_rows([int(number) - 1])


def _judge_rows(project: Project, rows: range) -> dict[str, list[str]]:
    """The columns beside the table, as text for each of `rows`."""
    model, roles, everything = project.model, project.roles, project.samples
    is_shown = (everything.rows >= rows.start) & (everything.rows < rows.stop)
    samples = everything.take(is_shown)
    outputs, predicted = model.outputs(samples.inputs), model.predict(samples.inputs)
    pattern, labels = "{:.6f}" if model.classes else "{:.6g}", (*roles.classes, "", "")
    judged = {"Error": list(map(pattern.format, measure_errors(model, samples)))}
    notes = np.where(np.isin(samples.rows, project.split[1].rows), "held out", "").astype(object)
    notes[project.table.forcing[samples.rows] & (project.aim == "general")] = "weighted"
    if model.classes:
        own = outputs[np.arange(len(samples)), samples.targets if model.classes > 2 else 0]
        answers = [labels[p] + " ✗" * int(p != t) for p, t in zip(predicted, samples.targets, strict=True)]
        judged = {"Output": list(map(pattern.format, own)), **judged, "Predicted": answers}
        if project.curves and roles.target not in project.curves[-1].columns:
            wrong = check_formula(project.curves[-1], roles.inputs, everything).wrong[is_shown]
            judged["Curve check"] = ["✗ wrong side" if flag else "✓" for flag in wrong]
    else:
        judged = {"Predicted": list(map(pattern.format, predicted)), **judged}
    judged["Note"] = notes.tolist()
    columns = {title: np.full(len(rows), "", object) for title in judged}
    for title, texts in judged.items():
        columns[title][samples.rows - rows.start] = texts
    for row, reason in find_incomplete_rows(project.table.take(slice(rows.start, rows.stop)), roles).items():
        columns["Note"][row] = f"⚠ left out: {reason}"
    return {title: texts.tolist() for title, texts in columns.items()}
