"""Editing rows as people do: by their position on the plot, or by typing in cells."""

import math
from collections.abc import Sequence

import numpy as np

from .errors import InputError
from .project import Project
from .scanning.view import Span, View
from .tables.formats.grid import fold
from .tables.formats.numerals import parse_typed_number
from .tables.table import Cell

Position = tuple[float, float]


def round_to_span(value: float, span: Span) -> float:
    """To the digits that a pointer can tell apart, across `span`."""
    return round(value, 3 - math.floor(math.log10(span[1] - span[0]) + 0.3)) + 0.0


def _name_position(
    project: Project, view: View, position: Position, is_exact: bool = False
) -> dict[str, Cell]:
    values = position if is_exact else map(round_to_span, position, (view.x, view.y))
    cells: dict[str, Cell] = dict(zip(project.plotted, values, strict=True))
    if project.roles.kind == "classes":
        # With one input, height on the plot shows the class, which a pointer doesn't change.
        cells.pop(project.roles.target, None)
    return cells


def add_row(
    project: Project, view: View, position: Position, target: Cell, *, is_exact: bool = False
) -> Project:
    """A row at `position` in the view's slice. `target` is its class or number, unless that is plotted."""
    cells: dict[str, Cell] = dict(zip(project.roles.inputs, view.anchor, strict=False))
    cells |= {project.roles.target: target, **_name_position(project, view, position, is_exact)}
    if cells[project.roles.target] is None:
        raise InputError(f"Choose the {project.roles.target} of the new row first.")
    return project.with_rows([cells])


def find_row(project: Project, view: View, hint: int, position: Position) -> int | None:
    """The table row drawn at `position`. It was row `hint` then, but rows before it may have gone since."""
    rows = project.samples.rows[(project.coordinates[:, view.axes] == np.array(position)).all(axis=1)]
    return int(rows[np.abs(rows - hint).argmin()]) if len(rows) else None


def move_row(project: Project, view: View, row: int, position: Position) -> Project:
    return project.with_table(
        project.table.with_cells(row, _name_position(project, view, position), forcing=True)
    )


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
