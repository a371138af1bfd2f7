"""A scan as a table, for download."""

import numpy as np

from . import limits
from .project import Project
from .results import find_scan
from .scanning.sweep import Sweep
from .scanning.view import View, lay_grid
from .tables.table import Cell, Table


def tabulate_scan(project: Project, view: View, sweep: Sweep | None) -> Table:
    """A row for each point of each contour, and then for each swept row."""
    rows: list[tuple[Cell, ...]] = []
    if len(project.roles.inputs) > 1:
        for piece, contour in enumerate(find_scan(project, view).contours, start=1):
            label = project.roles.classes[contour.output] if project.model.classes > 2 else ""
            rows += [("contour", contour.level, piece, label, x, y) for x, y in contour.points.tolist()]
    else:
        stops = view.to_points(lay_grid(np.linspace(0, 1, 501), np.zeros(1)))[:, :1]
        for piece, heights in enumerate(project.model.outputs(stops).T, start=1):
            heights = np.where(np.abs(heights) <= limits.LARGEST_NUMBER, heights, np.nan)
            rows += [
                ("output", None, piece, "", x, y)
                for x, y in zip(stops[:, 0].tolist(), heights.tolist(), strict=True)
            ]
    if sweep:
        ends = zip(project.name_rows(sweep.moved.rows), sweep.ends.tolist(), strict=True)
        rows += [("sweep", None, None, name, x, y) for name, (x, y) in ends]
    names = (
        "kind",
        "level",
        "piece",
        "name",
        *(f"{axis}: {name}" for axis, name in zip("xy", project.plotted, strict=True)),
    )
    return Table.of({name: [row[index] for row in rows] for index, name in enumerate(names)})
