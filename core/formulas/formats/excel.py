"""A program as Excel formulas that read one row of the person's own table."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...errors import InputError
from ...expressions.printing import Notation, write
from ...expressions.tree import Call, Category, Expression, Number, Variable
from ...tables.table import Column, Table, spell_number
from ..programs import Program, list_answers

_CHARACTERS = 8_192
_LEVELS = 64
_EPOCH = "DATE(1970,1,1)"
_CAPITALIZED = ("abs", "sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "tanh")
_EXCEL = Notation(
    functions={
        **{name: name.upper() + "({0})" for name in _CAPITALIZED},
        **{name: name.upper() + "({0},{1})" for name in ("max", "min")},
        "cbrt": "(SIGN({0})*ABS({0})^(1/3))",
        "log": "LN({0})",
        "sigmoid": "(0.5+0.5*TANH(0.5*({0})))",
        "step": "IF({0}>0,1,0)",
    }
)


def name_column(index: int) -> str:
    return (name_column(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


@dataclass(frozen=True)
class Sheet:
    """Where a table lies: the index of each of its columns, and the row that the formulas read."""

    table: Table
    places: Mapping[str, int]
    row: str

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        """As it was in its file, at its first row."""
        places: dict[str, int] = {}
        for column in table.columns:
            # A column that wasn't in the file comes after those before it.
            places[column.name] = (
                max(places.values(), default=-1) + 1 if column.place is None else column.place
            )
        lines = table.lines[table.lines > 0]
        return cls(table, places, str(lines.min() if len(lines) else 2))

    @property
    def first_free(self) -> int:
        return max(self.places.values()) + 1

    def name_cell(self, column: str) -> str:
        return name_column(self.places[column]) + self.row


def write_answer(program: Program, sheet: Sheet) -> str:
    """One formula for the number or the class. It is blank for a row that lacks a number that it needs."""
    writer = _Writer(program, sheet)
    return writer.finish(writer.decide([writer.write(result) for result in program.results]))


def write_scores(program: Program, sheet: Sheet) -> list[str]:
    writer = _Writer(program, sheet)
    return [writer.finish(writer.write(result)) for result in program.results]


def write_columns(program: Program, sheet: Sheet, *, with_steps: bool) -> list[str]:
    """Formulas for the columns beside the table: the answer, each score, a probability, and maybe each step.

    Each reads the others' cells, so that nothing is written twice.
    """
    scores = program.results if program.labels else []
    count = 1 + len(scores) + (1 if program.logit else 0) + len(program.steps)
    cells = [name_column(sheet.first_free + index) + sheet.row for index in range(count)]
    placed = dict(zip((name for name, _ in program.steps), cells[count - len(program.steps) :], strict=True))
    writer = _Writer(program, sheet, placed if with_steps else {})
    writer.steps[" score"] = cells[1] if scores else ""
    answer = writer.decide(cells[1 : 1 + len(scores)] or [writer.write(program.results[0])])
    formulas = [answer, *map(writer.write, scores)]
    if program.logit:
        logit = Variable(" score") if program.logit == program.results[0] else program.logit
        formulas.append(writer.write(program.express_probability(logit)))
    formulas += [writer.write(expression) for _, expression in program.steps if with_steps]
    return list(map(writer.finish, formulas))


def with_semicolons(formula: str) -> str:
    """The spelling for places that write one and a half as 1,5."""
    return _change_outside_text(formula, lambda part: part.replace(",", ";").replace(".", ","))


def describe_placing(program: Program, sheet: Sheet) -> list[str]:
    """Where to paste, and what is read from where."""
    reads = ", ".join(f"{name} from {sheet.name_cell(name)}" for name in program.used) or "no cell"
    where = name_column(sheet.first_free) + sheet.row
    lines = [f"Paste it into {where}, beside your table, and fill down. It reads {reads}."]
    if program.required:
        lines.append(f"A row with no number in {' or '.join(program.required)} gets a blank.")
    if not program.labels and sheet.table[program.target].date_order:
        lines.append("Format the cells as dates.")
    return lines


def _change_outside_text(formula: str, change: Callable[[str], str]) -> str:
    return '"'.join(part if index % 2 else change(part) for index, part in enumerate(formula.split('"')))


def _join(function: str, tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"{function}({','.join(tests)})"


def _quote(text: str) -> str:
    """Text in a formula can't pass 255 characters in one piece.

    It is also cut before each "(" after a capital, or XlsxWriter would take SORT( for a function.
    """
    parts = re.split(r"(?<=[A-Z])(?=\()", re.sub(r"[\x00-\x1f]", " ", text))
    pieces = [
        part[at : at + 120].replace('"', '""') for part in parts for at in range(0, len(part) or 1, 120)
    ]
    return "&".join(f'"{piece}"' for piece in pieces)


def _test_label(cell: str, label: str, column: Column) -> list[str]:
    """Tests of which one holds if `cell` has `label`, whatever a spreadsheet has made of it on opening."""
    if label.lower() in ("true", "false"):
        return [f"TRIM({cell})={_quote(label)}", f"AND(ISLOGICAL({cell}),{cell}={label.upper()})"]
    if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", label) and not re.fullmatch("0|-?[1-9][0-9]*", label):
        return [f"TRIM({cell})={_quote(label)}", f"AND(ISNUMBER({cell}),{cell}={label})"]
    # The equals sign takes no notice of capitals.
    is_ambiguous = sum(other.lower() == label.lower() for other in column.levels[0]) > 1
    return [f"EXACT(TRIM({cell}),{_quote(label)})" if is_ambiguous else f"TRIM({cell})={_quote(label)}"]


class _Writer:
    """Steps are written out where they are used, unless they are `placed` in cells of their own."""

    def __init__(self, program: Program, sheet: Sheet, placed: Mapping[str, str] | None = None) -> None:
        self._program, self._sheet, self.steps = program, sheet, dict(placed or {})
        for name, expression in program.steps if not placed else ():
            text = self.write(expression)
            self.steps[name] = text if isinstance(expression, Variable) else f"({text})"

    def write(self, expression: Expression) -> str:
        text = write(self._read_cells(expression), _EXCEL)
        # A step that is too long is kept just long enough to spoil any formula that uses it.
        return _change_outside_text(text[: 3 * _CHARACTERS], lambda part: part.replace(" ", "").upper())

    def _read_cells(self, part: Expression) -> Expression:
        """`part` with each reading of a cell as a variable, whose name is the text for it."""
        sheet = self._sheet
        match part:
            case Variable(name):
                return Variable(self.steps.get(name) or self._read_number(name))
            case Call("fill", (Variable(name), Number(value))):
                return Variable(
                    f"IF({self._test_number(name)},{self._read_number(name)},{spell_number(value)})"
                )
            case Call("isnan", (Variable(name),)):
                return Variable(f"IF({self._test_number(name)},0,1)")
            case Call("is", (Variable(name), *categories)):
                labels = [category.label for category in categories if isinstance(category, Category)]
                cell, column = sheet.name_cell(name), sheet.table[name]
                labels += column.markers if "" in labels else ()
                tests = [test for label in labels for test in _test_label(cell, label, column)]
                return Variable(f"IF({_join('OR', tests)},1,0)")
            case Call(operation, arguments):
                return Call(operation, tuple(map(self._read_cells, arguments)))
        return part

    def _compare_set_aside(self, name: str, sign: str) -> list[str]:
        return [self._read_number(name) + sign + spell_number(v) for v in self._program.list_set_aside(name)]

    def _test_number(self, name: str) -> str:
        return _join(
            "AND", [f"ISNUMBER({self._sheet.name_cell(name)})", *self._compare_set_aside(name, "<>")]
        )

    def _read_number(self, name: str) -> str:
        cell = self._sheet.name_cell(name)
        return f"({cell}-{_EPOCH})" if self._sheet.table[name].date_order else cell

    def decide(self, results: Sequence[str]) -> str:
        program = self._program
        labels = [
            _quote(v) if isinstance(v, str) else spell_number(v)
            for v in list_answers(program, self._sheet.table)
        ]
        if program.is_contest:
            # CHOOSE makes a list of the scores, so each is written twice rather than once for every rival.
            scores, places = ",".join(results), ";".join(str(place + 1) for place in range(len(results)))
            return f"CHOOSE(MATCH(MAX({scores}),CHOOSE({{{places}}},{scores}),0),{','.join(labels)})"
        if not labels:
            return f"{results[0]}+{_EPOCH}" if self._sheet.table[program.target].date_order else results[0]
        formula = labels[-1]
        for result, label in reversed(list(zip(results, labels, strict=False))):
            formula = f"IF({result}>0,{label},{formula})"
        return formula

    def finish(self, formula: str) -> str:
        # A spreadsheet would take an empty cell for 0.
        if required := self._program.required:
            tests = [f"COUNT({','.join(map(self._sheet.name_cell, required))})<{len(required)}"]
            tests += [test for name in required for test in self._compare_set_aside(name, "=")]
            formula = f'IF({_join("OR", tests)},"",{formula})'
        if len(formula) >= _CHARACTERS:
            raise InputError(
                f"An Excel formula holds {_CHARACTERS:,} characters, too few for this. Use Python."
            )
        opened: list[bool] = []
        for token in re.findall(r'"[^"]*"|[A-Z]?\(|\)', formula):
            opened = opened[:-1] if token == ")" else opened if token[0] == '"' else [*opened, token != "("]
            if sum(opened) > _LEVELS:
                raise InputError(f"Excel nests functions {_LEVELS} deep, too few for this. Use Python.")
        return "=" + formula
