"""A program as an Excel formula, and a workbook in which that formula runs on the rows."""

import io
import re
from typing import Any

import numpy as np

from ..errors import InputError
from ..expressions.printing import Notation, with_names, write
from ..expressions.tree import Expression, Variable
from ..models.model import Model
from ..tables.roles import Roles
from ..tables.samples import Samples
from .programs import Program, plan_network, plan_rule, run_program
from .reading import Readout

_EXCEL_CHARACTERS = 8_192
_EXCEL_LEVELS = 64
_WORKBOOK_CHARACTERS = 30_000_000
_WORKBOOK_CELLS = 1_000_000
_EXCEL = Notation(
    functions={
        **{name: name.upper() + "({0})" for name in ("abs", "sqrt", "exp", "sin", "cos", "tan", "tanh")},
        **{name: name.upper() + "({0},{1})" for name in ("max", "min")},
        "log": "LN({0})",
        "sigmoid": "(0.5+0.5*TANH(0.5*({0})))",
        "step": "IF({0}>0,1,0)",
    }
)


def _name_cell_column(index: int) -> str:
    return (_name_cell_column(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _quote_for_excel(text: str) -> str:
    """Text in a formula can't pass 255 characters in one piece.

    It is also cut before each "(" after a capital, or XlsxWriter would take SORT( for a function.
    """
    parts = re.split(r"(?<=[A-Z])(?=\()", re.sub(r"[\x00-\x1f]", " ", text))
    pieces = [
        part[at : at + 120].replace('"', '""') for part in parts for at in range(0, len(part) or 1, 120)
    ]
    return "&".join(f'"{piece}"' for piece in pieces)


def write_excel(program: Program, row: str = "2") -> str:
    """One formula, for inputs in the cells A2, B2 and so on."""
    cells = {name: _name_cell_column(index) + row for index, name in enumerate(program.inputs)}
    notation = with_names(_EXCEL, cells)

    def compact(expression: Expression) -> str:
        # A node that is too long is kept just long enough to spoil any formula that uses it.
        return write(expression, notation).replace(" ", "").upper()[: _EXCEL_CHARACTERS + 1]

    for name, expression in program.steps:
        is_cell = isinstance(expression, Variable)
        cells[name] = compact(expression) if is_cell else f"({compact(expression)})"
    results, labels = list(map(compact, program.results)), list(map(_quote_for_excel, program.labels))
    formula = labels[-1] if labels else results[0]
    if program.is_contest:
        # CHOOSE makes a list of the scores, so each is written twice rather than once for every rival.
        scores, places = ",".join(results), ",".join(str(place + 1) for place in range(len(results)))
        formula = f"CHOOSE(MATCH(MAX({scores}),CHOOSE({{{places}}},{scores}),0),{','.join(labels)})"
    else:
        for result, label in reversed(list(zip(results, labels, strict=False))):
            formula = f"IF({result}>0,{label},{formula})"
    if len(formula) >= _EXCEL_CHARACTERS:
        raise InputError(
            f"An Excel formula holds {_EXCEL_CHARACTERS:,} characters, too few for this. Use Python."
        )
    opened: list[bool] = []
    for token in re.findall(r'"[^"]*"|[A-Z]?\(|\)', formula):
        opened = opened[:-1] if token == ")" else opened if token[0] == '"' else [*opened, token != "("]
        if sum(opened) > _EXCEL_LEVELS:
            raise InputError(f"Excel nests functions {_EXCEL_LEVELS} deep, too few for this. Use Python.")
    return "=" + formula


def write_workbook(readout: Readout, model: Model, roles: Roles, samples: Samples) -> bytes:
    """An xlsx file of the rows with a live formula: the rule, or the whole model if there is no rule.

    It holds only as many rows as keep the file a reasonable size, and says so if that isn't all.
    """
    import xlsxwriter

    try:
        program, title = plan_rule(readout, model, roles), "rule"
    except InputError:
        program, title = plan_network(model, roles), "network"
    width, file = len(model.inputs), io.BytesIO()
    # The last row has the longest formula.
    length = len(write_excel(program, str(len(samples) + 1)))
    most = min(_WORKBOOK_CHARACTERS // length, _WORKBOOK_CELLS // (width + 2))
    kept, pieces = samples.take(np.arange(min(most, len(samples)))), write_excel(program, "\0").split("\0")
    rows = zip(kept.inputs.tolist(), kept.targets.tolist(), run_program(program, kept), strict=True)
    notes = [f"This workbook holds the first {most:,} of {len(samples):,} rows."] * (most < len(samples))
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Rows"), workbook.add_format({"bold": True})
        for column, name in enumerate([*model.inputs, roles.target, f"{roles.target} by the {title}"]):
            _write_text(sheet, 0, column, name, bold)
            sheet.set_column(column, column, min(max(len(name) + 2, 10), 40))
        sheet.freeze_panes(1, 0)
        for row, (point, target, answer) in enumerate(rows, start=1):
            for column, value in enumerate(point if model.classes else [*point, target]):
                sheet.write_number(row, column, value)
            if model.classes:
                _write_text(sheet, row, width, roles.classes[target])
            sheet.write_formula(row, width + 1, str(row + 1).join(pieces), None, answer)
        about = workbook.add_worksheet("About")
        for row, line in enumerate([*readout.text.splitlines(), *notes]):
            _write_text(about, row, 0, line)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    # XlsxWriter takes text between <r> and </r> for ready-made XML.
    sheet.write_string(row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), style)
