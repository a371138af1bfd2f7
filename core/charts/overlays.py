"""What can be laid over the main plot: the sweep, an ensemble, the proof, and planned rows."""

from collections.abc import Sequence

import numpy as np

from ..analysis.ensemble import Ensemble
from ..analysis.ranges import Range
from ..expressions.curves import Curve
from ..findings.scans import spell_place
from ..project import Project
from ..results import find_curve_lines
from ..scanning.proof import Proof
from ..scanning.sweep import Sweep
from ..shared_types import Array
from .figure import Figure, Style
from .heat import paint_values
from .palette import ALERT, GRAY, INK, class_color, class_shape, line_color

_SHADE = "#8f5fd6"
_MOST_CELLS = 300


def add_sweep(figure: Figure, project: Project, sweep: Sweep) -> None:
    """A hollow dot where each row stopped, and a line from where it began."""
    starts, names = sweep.moved.inputs[:, figure.view.axes], project.name_rows(sweep.moved.rows)
    few = len(starts) <= 60
    for index in range(len(project.roles.classes)):
        own = np.flatnonzero(sweep.moved.targets == index)
        style = Style(class_color(index), 1, opacity=0.6 if few else 0.2)
        figure.add_lines(list(np.hstack([starts[own], sweep.ends[own]])), style)
        tips = [f"{names[i]} stops at {spell_place(project, project.plotted, sweep.ends[i])}" for i in own]
        size = 55 if few else 20
        figure.add_dots(
            sweep.ends[own], class_color(index), class_shape(index), size, tips=tips, is_hollow=True
        )
    figure.add_dots([], GRAY, name="where a row stopped", is_hollow=True)


def add_ensemble(figure: Figure, project: Project, ensemble: Ensemble) -> None:
    """The shading takes the place of the heat map."""
    view = figure.view
    if len(project.roles.inputs) == 1 and not project.model.classes:
        stops = np.linspace(*view.x, 201)[:, None]
        heights = np.array([model.predict(stops) for model in ensemble.models])
        known = np.isfinite(heights).all(axis=0)
        edges = [np.column_stack([stops, edge])[known] for edge in (heights.min(axis=0), heights.max(axis=0))]
        band = np.vstack([edges[0], edges[1][::-1]])
        figure.add_lines([band], Style(_SHADE, 0, opacity=0.3, fill=_SHADE), "band of fits")
    else:
        figure.backdrop = paint_values(
            np.sqrt(ensemble.disagreement), view, 0, 1, ("#c9cbd0", _SHADE, "#4c1d95")
        )
        figure.add_lines(
            ensemble.boundaries[:200],
            Style(_SHADE, 1, opacity=0.55),
            "other fits" if ensemble.boundaries else "",
        )
        figure.add_lines([], Style(_SHADE, 0, fill=_SHADE), "they disagree")
    if ensemble.suggestion is not None:
        # Over a lone input, the diamond sits on the model's curve.
        height = project.model.outputs(ensemble.suggestion[None])[0, 0]
        point = np.append(ensemble.suggestion, height)[list(view.axes)]
        figure.add_dots(
            point, INK, "diamond", 260, name="best row to add", tips="The best row to add", is_hollow=True
        )


def add_proof(figure: Figure, proof: Proof) -> None:
    for x0, y0, x1, y1 in proof.unresolved[:_MOST_CELLS].tolist():
        figure.add_box((x0, x1), (y0, y1), Style(ALERT, 0.5, opacity=0.4, fill=ALERT), "undecided")
    if len(proof.unresolved) > _MOST_CELLS:
        figure.notes.append(f"Drawing {_MOST_CELLS} of the {len(proof.unresolved):,} undecided cells.")
    for island in proof.islands:
        figure.add_lines(island.lines, Style(INK, 2.2))
        tip = "A piece of boundary too small for the grid, at ({:.8g}, {:.8g}). Zoom in.".format(
            *island.center
        )
        figure.add_dots(
            island.center, ALERT, "square", 330, name="tiny piece of boundary", tips=tip, is_hollow=True
        )


def add_range(figure: Figure, project: Project, letter: str, ranges: Sequence[Range]) -> None:
    """The family's curve at each end of a letter's ranges."""
    ends = [end for own in ranges for end in own]
    for index, (value, curve) in enumerate(end for end in ends if end.curve):
        assert curve is not None
        style = Style(line_color(index), 2, 7)
        figure.add_lines(find_curve_lines(project, curve, figure.view), style, f"{letter} = {value:.6g}")


def add_target(figure: Figure, project: Project, curve: Curve) -> None:
    figure.add_lines(find_curve_lines(project, curve, figure.view), Style(line_color(0), 2.4, 7), "target")


def add_proposals(figure: Figure, points: Array, labels: Array) -> None:
    """Numbered, hollow dots for rows that aren't in the table yet."""
    positions = points[:, figure.view.axes]
    for index in np.unique(labels).tolist():
        figure.add_dots(
            positions[labels == index], class_color(index), class_shape(index), 170, is_hollow=True
        )
    figure.add_labels(positions, [str(number + 1) for number in range(len(positions))], (10, -9))
    figure.add_dots([], GRAY, name="planned row", is_hollow=True)


def circle_rows(figure: Figure, project: Project, rows: Array | tuple[int, ...], name: str) -> None:
    own = np.flatnonzero(np.isin(project.samples.rows, rows))[:200]
    if len(own):
        positions, table_rows = project.coordinates[own][:, figure.view.axes], project.samples.rows[own]
        tips = project.name_rows(table_rows)
        figure.add_dots(positions, INK, "square", 420, name=name, tips=tips, is_hollow=True, rows=table_rows)
