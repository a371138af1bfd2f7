"""Cells as people type them."""

from collections.abc import Sequence

from .errors import InputError
from .project import Project
from .tables.grid import fold
from .tables.numerals import parse_typed_number
from .tables.table import Cell


def type_cells(project: Project, cells: Sequence[tuple[int, str, str]]) -> tuple[Project, list[str]]:
    """Set each (row, column, text), adding rows as needed. Also gives the reason for each refused cell."""
    table, refusals = project.table, []
    for row, name, text in cells:
        if row >= len(table) and not text.strip():
            continue
        try:
            longer = table.with_rows([{}] * (row + 1 - len(table))) if row >= len(table) else table
            table = longer.with_cells(row, {name: _read_cell(project, name, text)})
        except InputError as error:
            refusals.append(f"Row {row + 1}, {name}: {error}")
    return (project if table is project.table else project.with_table(table)), refusals


def _read_cell(project: Project, name: str, text: str) -> Cell:
    if name == project.roles.target:
        # Typing f where the table has F means that class, and not a new one.
        alike = [label for label in project.roles.classes if fold(label) == fold(text)]
        if len(alike) == 1:
            return alike[0]
    return parse_typed_number(text) if project.table[name].is_numeric else text
