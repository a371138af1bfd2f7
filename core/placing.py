"""Adding, moving and removing rows by their position on the plot."""

import math

import numpy as np

from .errors import InputError
from .project import Project
from .scanning.view import Span, View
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
