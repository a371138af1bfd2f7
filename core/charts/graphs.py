"""Graphs about a fit: loss curves, cost landscapes, error against size, and predicted against actual."""

from collections.abc import Mapping, Sequence

import numpy as np
from contourpy import contour_generator

from ..fitting.driver import KEPT, Frame
from ..fitting.landscape import COSTS, MOST_ROWS, Cost, map_cost, measure_cost, measure_slope
from ..fitting.metrics import measure_mse
from ..fitting.selection.size_sweep import Size
from ..models.model import Model
from ..project import Project
from ..scanning.view import Span, View, lay_grid, span_of
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .figure import Figure, Style
from .heat import RISING, paint_values
from .palette import ALERT, GRAY, INK, NEGATIVE, POSITIVE, line_color
from .plot import MOST_DRAWN

_TINY = 1e-30


def _span_logarithms(values: Array) -> Span:
    values = values[np.isfinite(values)].clip(_TINY, 1e100)
    low, high = (float(values.min()), float(values.max())) if len(values) else (1e-6, 1.0)
    return low / 2, high * 2


def trace_loss(frames: Sequence[Frame], samples: Samples | None = None) -> Array:
    """(step, MSE) pairs: on the training rows, or else on `samples`."""
    frames = [frame for frame in frames if frame.step.phase != KEPT or len(frames) == 1]
    if samples is None:
        return np.array([(frame.number, frame.step.mse) for frame in frames]).reshape(-1, 2)
    samples = samples.take(np.arange(0, len(samples), 1 + len(samples) // MOST_ROWS))
    return np.array([(frame.number, measure_mse(frame.step.model(), samples)) for frame in frames]).reshape(
        -1, 2
    )


def draw_losses(curves: Mapping[str, Array], marked: int | None = None) -> Figure:
    """Named (step, MSE) curves, the first in ink. `marked` is a step to point out."""
    points = np.vstack([np.empty((0, 2)), *curves.values()])
    view = View((0.0, float(points[:, 0].max(initial=1))), _span_logarithms(points[:, 1]))
    figure = Figure(view, "Step", "MSE", "log")
    for index, (name, curve) in enumerate(curves.items()):
        curve = np.column_stack([curve[:, 0], curve[:, 1].clip(_TINY, 1e100)])
        figure.add_lines([curve], Style(line_color(index - 1) if index else INK, 2, 5 * (index % 2)), name)
        if not index and len(curve):
            figure.add_dots(curve[-1] if marked is None else curve[curve[:, 0] == marked], POSITIVE)
    return figure


def draw_landscape(
    model: Model,
    samples: Samples,
    cost: Cost,
    indices: Sequence[int],
    path: Sequence[Model] = (),
    spans: Sequence[Span] | None = None,
    progress: Progress = ignore_progress,
) -> Figure:
    """The cost against one parameter, with its tangent, or against two. `path` is the run that led here."""
    shown = samples.take(np.arange(0, len(samples), 1 + len(samples) // MOST_ROWS))
    trail = np.array([step.parameters[list(indices)] for step in (*path, model)])
    reach = np.maximum(0.5 * np.abs(trail[-1]), 0.25 * np.ptp(trail, axis=0))
    reach = np.where(reach > 0, reach, 1.0)
    spans = spans or [
        span_of(np.append(own, [own[-1] - r, own[-1] + r]), 0.1)
        for own, r in zip(trail.T, reach, strict=True)
    ]
    names = [model.parameter_names()[index] for index in indices]
    if len(indices) == 1:
        stops = np.linspace(*spans[0], 161)[:, None]
        costs, walked = (map_cost(model, shown, cost, indices, values, progress) for values in (stops, trail))
        figure = Figure(View(spans[0], span_of(costs[np.isfinite(costs)], 0.08)), names[0], COSTS[cost])
        figure.add_lines([np.column_stack([stops, costs])], Style(NEGATIVE, 2.2))
        trail, width = np.column_stack([trail, walked]), spans[0][1] - spans[0][0]
        slope = measure_slope(model, shown, cost, indices[0], 1e-6 * width)
        tangent = trail[-1] + np.outer([-0.18 * width, 0.18 * width], [1, slope])
        figure.add_lines([tangent], Style(ALERT, 2), f"slope {slope:.4g}")
    else:
        view, ticks = View(spans[0], spans[1]), np.linspace(0, 1, 41)
        costs = map_cost(model, shown, cost, indices, view.to_positions(lay_grid(ticks, ticks)), progress)
        # Ranks spread the contours evenly, whether the cost varies by a tenth or by ten decades.
        known = np.sort(costs[np.isfinite(costs)])
        ranks = np.where(np.isnan(costs), np.nan, known.searchsorted(costs) / max(1, len(known))).reshape(
            41, 41
        )
        figure = Figure(view, names[0], names[1], backdrop=paint_values(ranks, view, 0, 1, RISING))
        contours = contour_generator(ticks, ticks, costs.reshape(41, 41), line_type="Separate")
        for level in np.unique(np.quantile(known, np.linspace(0.04, 0.92, 8))) if len(known) else ():
            lines = [view.to_positions(np.asarray(line)) for line in contours.lines(level)]
            figure.add_lines(lines, Style(INK, 1, opacity=0.4))
            if lines:
                figure.add_labels(lines[0][len(lines[0]) // 2], [f"{level:.3g}"], (0, 0), "center")
    if path:
        figure.add_lines([trail], Style(INK, 1.2, opacity=0.7), "the run's path")
        figure.add_dots(trail[:-1], INK, size=16)
    figure.add_dots(
        trail[-1],
        POSITIVE,
        size=130,
        name="now",
        tips=f"{COSTS[cost]} {measure_cost(model, shown, cost):.6g}",
    )
    if len(shown) < len(samples):
        figure.notes.append(f"Measured on a sample of {len(shown):,} rows.")
    return figure


def draw_sizes(sizes: Sequence[Size]) -> Figure:
    table = np.array([(size.parameters, size.training_mse, size.held_out_mse) for size in sizes]).reshape(
        -1, 3
    )
    table[:, 1:] = table[:, 1:].clip(_TINY, 1e100)
    figure = Figure(
        View(span_of(np.append(table[:, 0], 0), 0.03), _span_logarithms(table[:, 1:])),
        "Parameters",
        "MSE",
        "log",
    )
    for depth in sorted({size.depth for size in sizes}):
        own, color = np.array([size.depth == depth for size in sizes]), line_color(depth - 1)
        for column, rows in ((1, "training"), (2, "held out")):
            points = table[own][:, [0, column]]
            tips = [f"{s.design}: {rows} MSE {table[i, column]:.4g}" for i, s in enumerate(sizes) if own[i]]
            figure.add_lines([points], Style(color, 2, 5 * (column == 2)))
            figure.add_dots(points, color, size=45, tips=tips, is_hollow=column == 2)
        figure.add_dots([], color, name=f"{depth} hidden layer{'s' if depth > 1 else ''}")
    figure.add_lines([], Style(GRAY), "training")
    figure.add_lines([], Style(GRAY, dash=5), "held out")
    return figure


def draw_predicted(project: Project) -> Figure:
    """Predicted against actual, for a numeric target."""
    samples, target = project.samples, project.roles.target
    samples = samples.take(np.arange(0, len(samples), 1 + len(samples) // MOST_DRAWN))
    points = np.column_stack([samples.targets, project.model.predict(samples.inputs)])
    span = span_of(points[np.abs(points) < 1e200], 0.06)
    figure = Figure(View(span, span), f"Actual {target}", f"Predicted {target}")
    figure.add_lines([np.column_stack([span, span])], Style(GRAY, 1.5, 5), "perfect")
    names = project.name_rows(samples.rows)
    tips = np.array(
        [f"{name}: actual {a:.6g}, predicted {p:.6g}" for name, (a, p) in zip(names, points, strict=True)],
        object,
    )
    is_held = np.isin(samples.rows, project.split[1].rows)
    for own, name in ((~is_held, "rows"), (is_held, "held out")):
        if own.any():
            figure.add_dots(
                points[own], NEGATIVE, size=40, name=name, tips=tips[own].tolist(), is_hollow=name != "rows"
            )
    if len(samples) < len(project.samples):
        figure.notes.append(f"Drawing a sample of {len(samples):,} rows.")
    return figure
