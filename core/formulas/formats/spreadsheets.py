"""A program as an Excel formula, and a workbook in which that formula runs on the rows."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...expressions.printing import Notation, with_names, write
from ...expressions.tree import Expression, Variable
from ...models.model import Model
from ...tables.roles import Roles
from ...tables.samples import Samples
from ..programs import Program, plan_network, plan_rule, run_program
from ..readout import Readout

_EXCEL_CHARACTERS = 8_192
_EXCEL_LEVELS = 64
_WORKBOOK_CHARACTERS = 30_000_000
_WORKBOOK_CELLS = 1_000_000
_EXCEL = Notation(
    functions={
        **{name: name.upper() + "({0})" for name in ("abs", "sqrt", "exp", "sin", "cos", "tan", "tanh")},
        **{name: name.upper() + "({0},{1})" for name in ("max", "min")},
        **{name: name.upper() + "({0})" for name in ("asin", "acos", "atan")},
        "cbrt": "(SIGN({0})*ABS({0})^(1/3))",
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


def _compact(expression: Expression, cells: Mapping[str, str]) -> str:
    # A node that is too long is kept just long enough to spoil any formula that uses it.
    return write(expression, with_names(_EXCEL, cells)).replace(" ", "").upper()[: _EXCEL_CHARACTERS + 1]


def _name_input_cells(program: Program, row: str) -> dict[str, str]:
    return {name: _name_cell_column(index) + row for index, name in enumerate(program.inputs)}


def write_excel(program: Program, row: str = "2") -> str:
    """One formula, for inputs in the cells A2, B2 and so on."""
    cells = _name_input_cells(program, row)
    for name, expression in program.steps:
        text = _compact(expression, cells)
        cells[name] = text if isinstance(expression, Variable) else f"({text})"
    return _decide(program, [_compact(result, cells) for result in program.results])


def _spread(program: Program, row: str) -> list[str]:
    """The answer's formula, and then one for each step and result, in the columns that follow it."""
    cells, first = _name_input_cells(program, row), len(program.inputs) + 2
    parts = [*(expression for _, expression in program.steps), *program.results]
    places = [_name_cell_column(first + index) + row for index in range(len(parts))]
    cells |= {name: place for (name, _), place in zip(program.steps, places, strict=False)}
    answer = _decide(program, places[len(program.steps) :])
    return [answer, *(_fit_in_cell(_compact(part, cells)) for part in parts)]


def _decide(program: Program, results: Sequence[str]) -> str:
    labels = list(map(_quote_for_excel, program.labels))
    formula = labels[-1] if labels else results[0]
    if program.is_contest:
        # CHOOSE makes a list of the scores, so each is written twice rather than once for every rival.
        scores, places = ",".join(results), ",".join(str(place + 1) for place in range(len(results)))
        formula = f"CHOOSE(MATCH(MAX({scores}),CHOOSE({{{places}}},{scores}),0),{','.join(labels)})"
    else:
        for result, label in reversed(list(zip(results, labels, strict=False))):
            formula = f"IF({result}>0,{label},{formula})"
    return _fit_in_cell(formula)


def _fit_in_cell(formula: str) -> str:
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


def _lay_out(program: Program, last_row: int) -> list[str]:
    """A row's formulas, with NUL for its number: one if a cell holds it all, or else one for each step."""
    try:
        # The last row has the longest formulas.
        write_excel(program, str(last_row))
    except InputError:
        _spread(program, str(last_row))
        return _spread(program, "\0")
    return [write_excel(program, "\0")]


def write_workbook(readout: Readout, model: Model, roles: Roles, samples: Samples) -> bytes:
    """An xlsx file of the rows with live formulas: the rule, or the whole model if there is no rule.

    It holds only as many rows as keep the file a reasonable size, and says so if that isn't all.
    """
    import xlsxwriter

    try:
        program, title = plan_rule(readout, model, roles), "rule"
        formulas = _lay_out(program, len(samples) + 1)
    except InputError:
        program, title = plan_network(model, roles), "network"
        formulas = _lay_out(program, len(samples) + 1)
    width, file = len(model.inputs), io.BytesIO()
    most = min(_WORKBOOK_CHARACTERS // len("".join(formulas)), _WORKBOOK_CELLS // (width + 1 + len(formulas)))
    kept = samples.take(np.arange(min(most, len(samples))))
    rows = zip(
        kept.inputs.tolist(),
        kept.targets.tolist(),
        run_program(program, kept, with_steps=len(formulas) > 1),
        strict=True,
    )
    steps = [name.strip() for name, _ in program.steps]
    steps += [f"score {place + 1}" for place in range(len(program.results))]
    headings = [*model.inputs, roles.target, f"{roles.target} by the {title}", *steps[: len(formulas) - 1]]
    notes = [f"This workbook holds the first {most:,} of {len(samples):,} rows."] * (most < len(samples))
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Rows"), workbook.add_format({"bold": True})
        for column, name in enumerate(headings):
            _write_text(sheet, 0, column, name, bold)
            sheet.set_column(column, column, min(max(len(name) + 2, 10), 40))
        sheet.freeze_panes(1, 0)
        for row, (point, target, answers) in enumerate(rows, start=1):
            for column, value in enumerate(point if model.classes else [*point, target]):
                sheet.write_number(row, column, value)
            if model.classes:
                _write_text(sheet, row, width, roles.classes[target])
            for column, (formula, answer) in enumerate(zip(formulas, answers, strict=False), start=width + 1):
                sheet.write_formula(row, column, formula.replace("\0", str(row + 1)), None, answer)
        about = workbook.add_worksheet("About")
        for row, line in enumerate([*readout.text.splitlines(), *notes]):
            _write_text(about, row, 0, line)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    # XlsxWriter takes text between <r> and </r> for ready-made XML.
    sheet.write_string(row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), style)
