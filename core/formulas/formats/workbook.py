"""A workbook of the person's table, with a program at work beside each row."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...expressions.tree import evaluate
from ...tables.dates import to_datetime
from ...tables.table import Column, Table
from ..programs import Program, list_answers
from .excel import Sheet, write_columns

_CHARACTERS = 30_000_000
_CELLS = 1_000_000
_EPOCH_SERIAL = 25_569  # 1970-01-01, as a workbook counts days
_ROW = "\0"  # stands for a row's number


def write_workbook(program: Program, table: Table, about: Sequence[str] = ()) -> bytes:
    """An xlsx file. It holds as many rows as keep it a reasonable size, and says so if that isn't all."""
    import xlsxwriter

    places = {name: index for index, name in enumerate(table.names)}
    last, with_steps = Sheet(table, places, str(len(table) + 1)), False
    try:
        write_columns(program, last, with_steps=False)  # The last row has the longest formulas.
    except InputError:
        write_columns(program, last, with_steps=(with_steps := True))
    formulas = write_columns(program, Sheet(table, places, _ROW), with_steps=with_steps)
    most = min(_CHARACTERS // len("".join(formulas)), _CELLS // (len(places) + len(formulas)))
    notes = [f"This workbook holds the first {most:,} of {len(table):,} rows."] if most < len(table) else []
    table, file = table.take(slice(most)), io.BytesIO()
    computed = _compute_columns(program, table)[: len(formulas)]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Rows"), workbook.add_format({"bold": True})
        for place, name in enumerate([*table.names, *(heading for heading, _ in computed)]):
            _write_text(sheet, 0, place, name, bold)
            sheet.set_column(place, place, min(max(len(name) + 2, 11), 40))
        if not program.labels and table[program.target].date_order:
            sheet.set_column(len(places), len(places), 18, workbook.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(table.columns):
            _write_column(workbook, sheet, place, column)
        for place, (formula, (_, values)) in enumerate(zip(formulas, computed, strict=True), len(places)):
            for row, value in enumerate(values, start=1):
                sheet.write_formula(row, place, formula.replace(_ROW, str(row + 1)), None, value)
        sheet = workbook.add_worksheet("About")
        for row, line in enumerate([*about, *notes]):
            _write_text(sheet, row, 0, line)
    return file.getvalue()


def _compute_columns(program: Program, table: Table) -> list[tuple[str, list[str | float]]]:
    """The heading and values of each formula, for viewers that show a stored value without working it out."""
    points = program.encoder.encode(table, program.inputs)
    for values, name in zip(points.T, program.inputs, strict=True):
        values[np.isin(values, program.list_set_aside(name))] = np.nan
    steps, results = program.run(points)
    if not program.labels and table[program.target].date_order:
        results = results + _EPOCH_SERIAL
    is_blank = [bool(row.any()) for row in np.isnan(points[:, np.isin(program.inputs, program.required)])]
    columns: list[tuple[str, list[Any]]] = [(f"predicted {program.target}", results[0].tolist())]
    if program.labels:
        answers = list_answers(program, table)
        columns = [(columns[0][0], [answers[winner] for winner in program.decide(results)])]
        columns += [
            (f"score of {label}", s.tolist()) for label, s in zip(program.labels, results, strict=False)
        ]
    if program.logit:
        named = dict(
            zip([*program.inputs, *(name for name, _ in program.steps)], [*points.T, *steps], strict=True)
        )
        chances = evaluate(program.express_probability(program.logit), named)
        columns.append((f"probability of {program.labels[0]}", chances.tolist()))
    columns += [(name.strip(), step.tolist()) for (name, _), step in zip(program.steps, steps, strict=True)]

    def store(value: str | float, has_blank: bool) -> str | float:
        return "" if has_blank else value if isinstance(value, str) or math.isfinite(value) else "#NUM!"

    return [(heading, list(map(store, cells, is_blank))) for heading, cells in columns]


def _write_column(workbook: Any, sheet: Any, place: int, column: Column) -> None:
    has_time = column.date_order and (column.values[~column.blank] % 1).any()
    style = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd"})
    for row in np.flatnonzero(~column.blank).tolist():
        if column.date_order:
            sheet.write_datetime(row + 1, place, to_datetime(column.values[row]), style)
        elif column.is_numeric:
            sheet.write_number(row + 1, place, column.values[row])
        else:
            _write_text(sheet, row + 1, place, column.values[row])


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    # XlsxWriter takes text between <r> and </r> for ready-made XML.
    is_markup = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, f"{text} " if is_markup else text, style)
