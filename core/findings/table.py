"""A scan as a table, for download."""

from collections.abc import Iterator, Sequence

import numpy as np

from .. import limits
from ..project import Project
from ..results import find_scan
from ..scanning.proof import Proof
from ..scanning.sweep import Sweep
from ..scanning.view import View, lay_grid
from ..shared_types import Array
from ..tables.table import Cell, Table
from .curves import find_reference_lines, score_curve

_STOPS = 501


def tabulate_scan(
    project: Project, view: View, *, band: bool = True, sweep: Sweep | None = None, proof: Proof | None = None
) -> Table:
    """What the plot shows: a row for each point of each line, each swept row, and each curve's score."""
    across, up = (f"{axis}: {name}" for axis, name in zip("xy", project.plotted, strict=True))
    rows: list[dict[str, Cell]] = [
        {"kind": kind, "level": level, "piece": piece, "name": name, across: x, up: y}
        for piece, (kind, level, name, line) in enumerate(_list_lines(project, view, band, proof), start=1)
        for x, y in line.tolist()
    ]
    if sweep:
        ends = zip(project.name_rows(sweep.moved.rows), sweep.ends.tolist(), strict=True)
        rows += [{"kind": "sweep", "name": name, across: x, up: y} for name, (x, y) in ends]
    for curve in project.curves:
        score = score_curve(project, curve, view)
        measures = {
            "rows on the wrong side": None if score.wrong is None else len(score.wrong),
            "gap from the boundary": None if score.distance == 1 else score.distance,
            "RMS gap from the rows": score.gap_to_rows,
            "RMS gap from the model": score.gap_to_model,
        }
        rows += [
            {"kind": kind, "name": curve.label or curve.write(), "score": value}
            for kind, value in measures.items()
            if value is not None
        ]
    names = ("kind", "level", "piece", "name", across, up, "score")
    return Table.of({name: [row.get(name) for row in rows] for name in names})


def _list_lines(
    project: Project, view: View, band: bool, proof: Proof | None
) -> Iterator[tuple[str, float | None, str, Array]]:
    """Each line's kind, level, name and points."""
    model = project.model
    labels: Sequence[str] = project.roles.classes if model.classes > 2 else [""]
    if len(project.roles.inputs) == 1:
        stops = view.to_points(lay_grid(np.linspace(0, 1, _STOPS), np.zeros(1)))[:, :1]
        for label, heights in zip(labels, model.outputs(stops).T, strict=True):
            heights = np.where(np.abs(heights) <= limits.LARGEST_NUMBER, heights, np.nan)
            yield "output", None, label, np.column_stack([stops, heights])
    else:
        found = find_scan(project, view)
        islands = [line for island in proof.islands for line in island.lines] if proof else []
        for line in [*found.boundary, *islands]:
            yield "boundary", None, "", line
        for contour in found.contours if not model.classes else found.band if band else ():
            yield "contour", contour.level, labels[contour.output], contour.points
    for curve in project.curves:
        for line in find_reference_lines(project, curve, view):
            yield "curve", None, curve.label or curve.write(), line
