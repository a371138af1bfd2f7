"""The main plot: a project's rows, and its model's boundary, curve or surface."""

from dataclasses import dataclass

import numpy as np

from ..caching import remember
from ..expressions.printing import write
from ..expressions.tree import shifted
from ..findings.curves import find_reference_lines
from ..fitting.metrics import measure_errors
from ..models.model import Model
from ..models.network import Network
from ..project import Project
from ..results import find_scan
from ..scanning.contours import measure_logits
from ..scanning.view import View, span_of
from ..shared_types import Array
from .axes import list_ticks, place_rows
from .bands import add_bands
from .figure import BAR_STRIPS, Figure, Style
from .heat import list_rising_colors, paint_model, paint_values
from .labeling import add_names
from .palette import ALERT, GRAY, INK, NEGATIVE, class_color, class_shape, line_color

MOST_DRAWN = 1_200
_MOST_NAMED = 60
_MOST_RINGED = 150  # More rings than this would hide the rows.
_MOST_PARTS = 24
_STOPS = 601
_USUAL_SIZE = (820, 540)  # pixels
_GHOST = Style(GRAY, 2, 2, 0.9)
_OUTSIDE = Style(GRAY, 0, opacity=0.16, fill=GRAY)


@dataclass(frozen=True)
class Layers:
    """What to draw. `residuals` and `parts`, the hidden nodes' contributions, are for one numeric input.

    Without the `model`, there is nothing that depends on its weights.
    """

    model: bool = True
    heat: bool = True
    band: bool = True
    names: bool = False
    curves: bool = True
    residuals: bool = True
    parts: bool = False


def draw_plot(
    project: Project,
    view: View | None = None,
    layers: Layers = Layers(),
    ghost: Model | None = None,
) -> Figure:
    """`ghost` is an earlier model on the same inputs, to show how the function has moved."""
    view = view or project.view()
    across, up = project.plotted
    figure = Figure(view, _title_axis(project, across, "x"), _title_axis(project, up, "y"))
    figure.ticks = (
        list_ticks(project.get_encoding(across), view.x),
        list_ticks(project.get_encoding(up), view.y),
    )
    drawn = _choose_drawn(project)
    _add_rows(figure, project, drawn, layers)
    if not project.model.classes and len(project.samples):
        _shade_extrapolation(figure, project)
    if ghost is not None and (ghost.classes or len(ghost.inputs) == 1):
        figure.add_lines(_recall_lines(project, ghost, view), _GHOST, "before")
    if len(project.roles.inputs) == 1:
        add_bands(figure, project, with_curves=layers.curves)
    if not layers.model:
        figure.add_lines([], Style(INK, 2.2), "boundary" if project.has_boundary else "model")
    elif len(project.roles.inputs) == 1:
        _add_profile(figure, project, drawn, layers)
    else:
        _add_scan(figure, project, layers)
    if layers.curves:
        _add_curves(figure, project)
    if layers.names:
        _name_rows(figure, project)
    if others := [
        f"{n} = {project.get_encoding(n).spell_briefly(v)}"
        for n, v in zip(project.roles.inputs, view.anchor, strict=False)
        if n not in project.plotted
    ]:
        listed = ", ".join([*others[:4], "…"] if len(others) > 4 else others)
        figure.notes.append(f"A slice at {listed}. Rows from other slices are drawn too.")
    return figure


def trace_model(project: Project, model: Model, view: View) -> list[Array]:
    """The lines that stand for `model`: its boundary, or its curve over a lone input."""
    if len(model.inputs) > 1:
        found = find_scan(project, view, model)
        return found.boundary if model.classes else [contour.points for contour in found.contours]
    stops = np.linspace(*view.x, _STOPS)[:, None]
    if model.classes > 2:
        chosen = model.predict(stops)
        return [np.column_stack([stops, np.where(chosen < 0, np.nan, chosen)])]
    return [np.column_stack([stops, model.outputs(stops)])]


def _recall_lines(project: Project, model: Model, view: View) -> list[Array]:
    """The lines as they were first drawn, whatever rows have come since."""
    return remember(("drawn", model.digest, view), lambda: trace_model(project, model, view))


def add_model(figure: Figure, project: Project, model: Model, style: Style, name: str = "") -> None:
    figure.add_lines(trace_model(project, model, figure.view), style, name)


def _title_axis(project: Project, name: str, letter: str) -> str:
    if name == project.roles.target and project.model.classes:
        classes = project.roles.classes
        return f"{name}: chance of {classes[1]}" if len(classes) == 2 else f"{name}, numbered from 0"
    center = project.origin.get(name)
    return f"{name}   ({letter} = {write(shifted(name, center))})" if center else name


def _choose_drawn(project: Project) -> Array:
    """Sample indices. A large table is thinned evenly, sparing rare classes and rows placed on purpose."""
    samples = project.samples
    if len(samples) <= MOST_DRAWN:
        return np.arange(len(samples))
    groups = [np.flatnonzero(samples.targets == c) for c in range(samples.classes)] or [
        np.arange(len(samples))
    ]
    picked = [np.flatnonzero(project.table.forcing[samples.rows])[-200:]]
    for group in groups:
        # Golden-ratio steps can't fall in with a pattern in the rows, and an added row shifts them little.
        order = np.argsort((group * 0.6180339887498949) % 1)
        picked.append(group[order[: max(20, MOST_DRAWN * len(group) // len(samples))]])
    return np.unique(np.concatenate(picked))


def _add_rows(figure: Figure, project: Project, drawn: Array, layers: Layers) -> None:
    samples, roles, model = project.samples.take(drawn), project.roles, project.model
    points = place_rows(project, drawn, figure.view)
    for name in project.plotted:
        if blanks := int(project.table[name].blank[project.samples.rows].sum()):
            figure.notes.append(f"Rows with no {name} are used, but not drawn: {blanks:,}.")
    if len(drawn) < len(project.samples):
        figure.notes.append(
            f"Drawing a sample of {len(drawn):,} of the {len(project.samples):,} rows. All are used."
        )
    names, predicted = project.name_rows(samples.rows), model.predict(samples.inputs)
    table = project.table.take(samples.rows)
    cells = [
        [f"{name} {label}" for label in table[name].labels]
        for name in project.plotted
        if name != roles.target
    ]
    targets = table[roles.target].labels
    errors = [f"{e:.6f}" if model.classes else f"{e:.4g}" for e in measure_errors(model, samples).tolist()]
    tips = np.array(
        [
            f"{name}: {', '.join(own)}, {roles.target} {target}. Error {error}"
            for name, target, error, *own in zip(names, targets, errors, *cells, strict=True)
        ],
        object,
    )
    size = float(np.interp(len(drawn), [30, 200, MOST_DRAWN], [110, 45, 16]))
    is_held = np.isin(samples.rows, project.split[1].rows)
    is_shaded = not model.classes and roles.target not in project.plotted
    shades = _shade_rows(figure, project, samples.targets) if is_shaded else np.empty(0)
    for index, label in enumerate(roles.classes or ("rows",)):
        color, shape = (class_color(index), class_shape(index)) if model.classes else (NEGATIVE, "circle")
        for hollow in (False, True)[: 1 + bool(is_held.any())]:
            own = (is_held == hollow) & ((samples.targets == index) | (not model.classes))
            name = "" if hollow else label
            figure.add_dots(
                points[own],
                shades[own].tolist() if is_shaded else color,
                shape,
                size,
                name=name,
                tips=tips[own].tolist(),
                is_hollow=hollow,
                outline=INK if is_shaded else None,
                rows=samples.rows[own],
            )
    if (is_placed := project.table.forcing[samples.rows]).any():
        told, rows = tips[is_placed].tolist(), samples.rows[is_placed]
        frame = 1.5 * size + 90
        figure.add_dots(
            points[is_placed], INK, "square", frame, name="added", tips=told, is_hollow=True, rows=rows
        )
    if is_held.any():
        figure.add_dots([], GRAY, name="held out", is_hollow=True)
    wrong = predicted != samples.targets
    if layers.model and model.classes and 0 < wrong.sum() <= _MOST_RINGED:
        name, told = "wrong side", tips[wrong].tolist()
        figure.add_dots(
            points[wrong],
            ALERT,
            size=2.4 * size,
            name=name,
            tips=told,
            is_hollow=True,
            opacity=0.75,
            rows=samples.rows[wrong],
        )


def _shade_rows(figure: Figure, project: Project, targets: Array) -> Array:
    """Each row's color on the heat map's own scale, which is added to the figure as a bar."""
    low, high = span_of(project.samples.targets)
    texts = {0: f"{low:.3g}", BAR_STRIPS // 2: f"{(low + high) / 2:.3g}", BAR_STRIPS - 1: f"{high:.3g}"}
    colors = list_rising_colors(np.linspace(0, 1, BAR_STRIPS))
    figure.bar = [(color, texts.get(strip, "")) for strip, color in enumerate(colors)]
    figure.bar.append(("transparent", project.roles.target))
    return np.array(list_rising_colors((targets - low) / (high - low)), object)


def _name_rows(figure: Figure, project: Project) -> None:
    points = place_rows(project, np.arange(len(project.samples)), figure.view)
    shown = np.flatnonzero((abs(figure.view.to_shares(points) - 0.5) < 0.5).all(axis=1))
    if len(shown) > _MOST_NAMED:
        figure.notes.append(f"Only {_MOST_NAMED} of the rows in view are named. Zoom in for others.")
    shown = shown[:_MOST_NAMED]
    add_names(figure, points[shown], project.name_rows(project.samples.rows[shown]), _USUAL_SIZE)


def _shade_extrapolation(figure: Figure, project: Project) -> None:
    wide, inputs = figure.view.zoomed_out(3), project.samples.inputs
    tight = project.view(margin=0)
    x, y = tight.x, tight.y
    boxes = [((wide.x[0], x[0]), wide.y), ((x[1], wide.x[1]), wide.y)]
    if inputs.shape[1] > 1:
        boxes += [(x, (wide.y[0], y[0])), (x, (y[1], wide.y[1]))]
    for across, up in boxes:
        if across[0] < across[1] and up[0] < up[1]:
            figure.add_box(across, up, _OUTSIDE, "extrapolation")


def _add_scan(figure: Figure, project: Project, layers: Layers) -> None:
    model, view = project.model, figure.view
    found = find_scan(project, view)
    if not model.classes:
        if layers.heat:
            figure.backdrop = paint_values(found.grid[:, :, 0], view, *span_of(project.samples.targets))
        figure.add_lines(
            [c.points for c in found.contours], Style(INK, 1.2, opacity=0.75), project.roles.target
        )
        longest = {c.level: c.points for c in sorted(found.contours, key=lambda c: len(c.points))}
        middles = [points[len(points) // 2] for points in longest.values()]
        figure.add_labels(middles, [f"{level:g}" for level in longest], (0, -7), "center")
        return
    if layers.heat:
        figure.backdrop = remember(("heat", model.digest, view), lambda: paint_model(model, found.grid, view))
    for contour in found.band if layers.band else ():
        owner = contour.output if model.classes > 2 else int(contour.level > 0.5)
        figure.add_lines([contour.points], Style(class_color(owner), 1.5, 3))
    figure.add_lines(found.boundary, Style(INK, 2.2 if model.classes == 2 else 1.3), "boundary")
    _recall_lines(project, model, view)  # After the next click, these are the ghost.
    if layers.band and found.band:
        figure.add_lines([], Style(GRAY, dash=3), "99% sure")


def _add_profile(figure: Figure, project: Project, drawn: Array, layers: Layers) -> None:
    model, stops = project.model, np.linspace(*figure.view.x, _STOPS)[:, None]
    if model.classes and layers.heat:
        figure.backdrop = paint_model(model, measure_logits(model, stops)[None], figure.view)
    if layers.residuals and not model.classes:
        samples = project.samples.take(some := drawn[:: 1 + len(drawn) // 200])
        across = place_rows(project, some, figure.view)[:, 0]
        ends = np.stack([across, samples.targets, across, model.predict(samples.inputs)])
        figure.add_lines(list(ends.T), Style(ALERT, 1, opacity=0.7), "residual")
    if layers.parts and isinstance(model, Network) and not model.classes:
        output, values = len(model.graph.nodes) - 1, model.node_values(stops)
        middle = float(np.mean(figure.view.y))
        for index, source in enumerate(model.graph.nodes[-1].sources[:_MOST_PARTS]):
            part = model.parameters[model.graph.positions[source, output]] * values[source]
            # Only a part's shape matters, since the bias can take up any offset.
            line = np.column_stack([stops, part - part[_STOPS // 2] + middle])
            figure.add_lines([line], Style(line_color(index + 1), 1.2, opacity=0.8))
        figure.add_lines([], Style(line_color(1), 1.2), "each node's part")
    add_model(figure, project, model, Style(INK, 2.2), "model")


def _add_curves(figure: Figure, project: Project) -> None:
    for curve in project.curves:
        lines = find_reference_lines(project, curve, figure.view)
        figure.add_lines(lines, Style(line_color(curve.color), 2, 7), curve.label or curve.write())
