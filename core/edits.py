"""Editing a table as people do: rows by their position on the plot, cells by typing, and whole columns."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from . import limits
from .errors import InputError
from .project import Project
from .scanning.view import Span, View
from .tables.dates import read_date, snap_date
from .tables.formats.grid import fold, quote
from .tables.formats.numerals import (
    is_doubtful,
    is_missing,
    is_number,
    parse_typed_number,
    prove_decimal,
    read_number,
)
from .tables.roles import Kind, Roles
from .tables.table import Cell, Column, Table

Position: TypeAlias = tuple[float, float]
Place: TypeAlias = tuple[int, str]
"""A cell's row and the name of its column."""

_SMALL_TABLE, _MANY_ROWS = 50, 0.1
"""The design is searched for again after typing in a table of so few rows, or in this share of its rows."""
_FIRST_CLASSES = ("A", "B")
"""A new table's plot can be clicked with these. Each gives way to a class that is typed."""


def round_to_span(value: float, span: Span) -> float:
    """To the digits that a pointer can tell apart, across `span`."""
    return round(value, 3 - math.floor(math.log10(span[1] - span[0]) + 0.3)) + 0.0


def _name_position(
    project: Project, view: View, position: Position, is_exact: bool = False
) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, value, span in zip(project.plotted, position, (view.x, view.y), strict=True):
        encoding = project.get_encoding(name)
        if not is_exact:
            value = (
                snap_date(value, span[1] - span[0]) if encoding.kind == "date" else round_to_span(value, span)
            )
        cells[name] = encoding.decode(value)
    if project.roles.kind == "classes":
        # With one input, height on the plot shows the class, which a pointer doesn't change.
        cells.pop(project.roles.target, None)
    return cells


def add_row(
    project: Project, view: View, position: Position, target: Cell, *, is_exact: bool = False
) -> Project:
    """A row at `position` in the view's slice. `target` is its class or number, unless that is plotted."""
    cells = project.model.encoder.decode(view.anchor, project.roles.inputs)
    cells |= {project.roles.target: target, **_name_position(project, view, position, is_exact)}
    if cells[project.roles.target] is None:
        raise InputError(f"Choose the {project.roles.target} of the new row first.")
    return project.with_rows([cells])


def find_row(project: Project, view: View, hint: int, position: Position) -> int | None:
    """The table row drawn at `position`. It was row `hint` then, but rows before it may have gone since."""
    pairs = zip(project.plotted, position, strict=True)
    # The rows of a category are drawn spread over its band.
    place = [round(value) if project.get_encoding(name).is_category else value for name, value in pairs]
    rows = project.samples.rows[(project.coordinates[:, view.axes] == np.array(place)).all(axis=1)]
    return int(rows[np.abs(rows - hint).argmin()]) if len(rows) else None


def move_row(project: Project, view: View, row: int, position: Position) -> Project:
    return project.with_table(
        project.table.with_cells(row, _name_position(project, view, position), forcing=True)
    )


def type_cells(project: Project, texts: Mapping[Place, str]) -> tuple[Project, dict[Place, str]]:
    """Set cells, adding rows as needed. A cell that is refused stays as it was, and its reason is given."""
    if len(texts) == 1 and (labels := _find_respelled_class(project, *next(iter(texts.items())))):
        return rename_class(project, *labels), {}
    table = project.table
    length = max((row + 1 for (row, _), text in texts.items() if text.strip()), default=0)
    if length > len(table):
        limits.require_at_most(length, limits.ROWS, "rows")
        table = table.with_rows([{} for _ in range(length - len(table))])
    by_column: dict[str, dict[int, str]] = {}
    for (row, name), text in texts.items():
        if row < len(table):
            by_column.setdefault(name, {})[row] = text.strip()
    refusals: dict[Place, str] = {}
    for name, own in by_column.items():
        column, reasons = _type_column(_suit_column(table[name], project.roles, own.values()), project, own)
        table = table.with_column(name, column)
        refusals |= {(row, name): reason for row, reason in reasons.items()}
    if table.digest == project.table.digest:
        return project, refusals
    typed = _follow_class(project, table).with_table(table)
    is_other_table = len(table) <= _SMALL_TABLE or len({row for row, _ in texts}) > _MANY_ROWS * len(table)
    return replace(typed, choice=None) if is_other_table and typed.is_due else typed, refusals


def _find_respelled_class(project: Project, place: Place, text: str) -> tuple[str, str] | None:
    """Typing Fail over fail can only mean that the class is to be spelled that way."""
    row, name = place
    if name != project.roles.target or not project.roles.classes or row >= len(project.table):
        return None
    old, new = project.table[name].labels[row], text.strip()
    is_respelled = old != new and fold(old) == fold(new) and new not in project.roles.classes
    return (old, new) if old and is_respelled else None


def _follow_class(project: Project, table: Table) -> Project:
    """If a class's only rows were given a new name in `table`, that takes its place among the outputs."""
    roles, old, new = project.roles, project.table[project.roles.target], table[project.roles.target]
    if not roles.classes or project.challenge:
        return project
    present = set(new.labels.tolist())
    for label in set(roles.classes) - present:
        heirs = set(new.labels[: len(old.values)][old.labels == label].tolist())
        if len(heirs) == 1 and heirs.isdisjoint(["", *roles.classes]):
            roles = _with_class_renamed(roles, label, heirs.pop())
    return replace(project, roles=roles)


def _suit_column(column: Column, roles: Roles, texts: Iterable[str]) -> Column:
    """An empty column holds whatever is first put in it: numbers, dates or text."""
    if column.name == roles.target or not column.blank.all():
        return column
    first, blanks = next((text for text in texts if not is_missing(text)), ""), len(column.values)
    if not first:
        return column
    if column.date_order or (not is_number(first) and read_date(first) is not None):
        return Column(column.name, np.full(blanks, np.nan), date_order=column.date_order or "ymd")
    # What starts as a number does, such as 17o, is a slip and not a word.
    is_numeric = is_number(first) or (column.is_numeric and re.match(r"[-+.,]*[0-9]", first))
    return Column(column.name, np.full(blanks, np.nan) if is_numeric else np.full(blanks, "", object))


def _type_column(column: Column, project: Project, texts: Mapping[int, str]) -> tuple[Column, dict[int, str]]:
    roles, values, reasons = project.roles, column.values.copy(), {}
    decimal = prove_decimal(texts.values())
    known: set[str] = set()
    if not column.is_numeric and column.name in (roles.target, *roles.inputs):
        known = set(column.values.tolist())
    # Typing f where the column has F means that class or category, and not a new one.
    spellings = {fold(label): label for label in sorted(known)}

    def read(text: str) -> Cell:
        if not column.is_numeric:
            return text if text in known or not known else spellings.setdefault(fold(text), text)
        if column.date_order:
            return None if is_missing(text) else text
        # Among pasted cells, one such as 2.5 shows what 1,234 means.
        return read_number(text, decimal) if decimal and is_doubtful(text) else parse_typed_number(text)

    for row, text in texts.items():
        try:
            values[row] = column.convert([read(text)])[0]
        except InputError as error:
            reasons[row] = str(error)
    return replace(column, values=values), reasons


def rename_class(project: Project, old: str, new: str) -> Project:
    """The model stays as it is, unless `new` is another class, with which `old` is then merged."""
    roles, column, new = project.roles, project.table[project.roles.target], new.strip()
    if not new:
        raise InputError("A class needs a name.")
    if column.is_numeric and not is_number(new):
        column = Column(column.name, column.labels)
    cell = column.convert([parse_typed_number(new) if column.is_numeric else new])
    new = replace(column, values=cell).labels[0]
    column = replace(column, values=np.where(column.labels == old, cell, column.values))
    table = project.table.with_column(column.name, column)
    if new in roles.classes:
        return project if new == old else project.with_table(table)
    return replace(project, table=table, roles=_with_class_renamed(roles, old, new))


def _with_class_renamed(roles: Roles, old: str, new: str) -> Roles:
    return replace(roles, classes=tuple(new if label == old else label for label in roles.classes))


def start_table(names: Sequence[str], kind: Kind) -> Project:
    """A project with no rows. The last of the columns `names` is the target, and the rest are inputs."""
    if len(names) < 2:
        raise InputError("Name at least two columns, an input and the target, with commas between them.")
    columns: list[Column] = []
    for name in names:
        columns.append(_make_column(name, [column.name for column in columns], 0))
    *inputs, target = (column.name for column in columns)
    if kind == "classes":
        columns[-1] = Column(target, np.empty(0, object))
    table = Table(tuple(columns), np.zeros(0, int), np.zeros(0, bool))
    return _start_blank(table, Roles(tuple(inputs), target, kind, _FIRST_CLASSES))


def start_table_like(project: Project) -> Project:
    """A project with the same columns and roles, and nothing else of `project`."""
    return _start_blank(project.table.take(slice(0)), project.roles)


def _start_blank(table: Table, roles: Roles) -> Project:
    """With weights of 0, so that no function is drawn before there is a row."""
    project = Project.start(table, roles)
    return replace(project, model=project.model.with_parameters(np.zeros_like(project.model.parameters)))


def add_column(project: Project, name: str, *, is_input: bool) -> Project:
    """An empty column, which goes before the target if that is the last."""
    table, roles = project.table, project.roles
    column, columns = _make_column(name, table.names, len(table)), list(table.columns)
    columns.insert(len(columns) - 1 if table.names[-1] == roles.target else len(columns), column)
    project = project.with_table(replace(table, columns=tuple(columns)))
    return project.with_roles(replace(roles, inputs=(*roles.inputs, column.name))) if is_input else project


def delete_column(project: Project, name: str) -> Project:
    roles = project.roles
    if name == roles.target:
        raise InputError(f"{name} is the target. Choose another target before you delete it.")
    if roles.inputs == (name,):
        raise InputError(f"{name} is the only input. Choose another input before you delete it.")
    project = project.with_roles(replace(roles, inputs=tuple(n for n in roles.inputs if n != name)))
    columns = tuple(column for column in project.table.columns if column.name != name)
    return project.with_table(replace(project.table, columns=columns))


def _make_column(name: str, taken: Sequence[str], length: int) -> Column:
    name = name.strip()
    limits.require_at_most(len(name), limits.CELL_CHARACTERS, "characters")
    if not name or name in taken:
        raise InputError(f"There is already a column {quote(name)}." if name else "A column needs a name.")
    return Column(name, np.full(length, np.nan))
