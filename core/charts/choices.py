"""A choice of formulas: size against error, and one of them laid over the main plot."""

from collections.abc import Sequence

import numpy as np

from ..findings.formulas import FormulaChoice
from ..results import find_curve_lines
from ..scanning.view import View
from .figure import Figure, Style
from .overlays import circle_rows
from .palette import GRAY, INK, line_color
from .plot import add_model

_FORMULA = line_color(2)
_MOST_MARKED = 30  # more marks would hide the rows
_LEAST_TERMS = 7  # on the axis, so that its ticks are whole numbers
_WIDE_RANGE = 300  # errors that differ by more than this factor get a logarithmic axis


def overlay_formula(figure: Figure, choice: FormulaChoice) -> None:
    project, style = choice.project, Style(_FORMULA, 3, 4)
    if project.model.classes and not project.has_boundary:
        for part in choice.parts:
            if part.curve.columns:
                figure.add_lines(find_curve_lines(project, part.curve, figure.view), style, "the formula")
    elif choice.parts:
        add_model(figure, project, choice.build_model(), style, "the formula")
    differing = sorted({row for part in choice.parts for row in part.differing})
    # In a slice, a row's place doesn't show why they differ.
    if len(project.roles.inputs) <= 2 and len(differing) <= _MOST_MARKED:
        circle_rows(figure, project, tuple(differing), "they differ")


def draw_choices(choices: Sequence[FormulaChoice], shown: FormulaChoice) -> Figure:
    """Error on rows left out, or with too few rows for that, the gap to the model."""
    is_number, is_measured = not shown.project.model.classes, all(c.error is not None for c in choices)
    errors = np.array([c.error if is_measured else 1 - c.agreement for c in choices], float)
    errors *= 1 if is_number else 100
    titles = ("RMS error", "Rows wrong, %") if is_measured else ("1 - R²", "Disagreement, %")
    most, sizes = float(errors.max()) or 1.0, np.array([choice.terms for choice in choices])
    is_wide = is_number and most > _WIDE_RANGE * errors.min()
    errors = errors.clip(most * 1e-6 if is_wide else 0.0)
    view = View(
        (0.0, max(sizes.max(), _LEAST_TERMS) + 0.5),
        (errors.min() / 3, 3 * most) if is_wide else (-0.08 * most, 1.15 * most),
    )
    figure = Figure(view, "Terms", titles[0] if is_number else titles[1], "log" if is_wide else "graph")
    points = np.column_stack([sizes, errors])
    figure.add_lines([points], Style(GRAY, 1.5))
    figure.add_dots(points, INK, size=45, tips=[choice.describe() for choice in choices])
    figure.add_dots(points[choices.index(shown)], _FORMULA, size=170, tips=shown.describe())
    return figure
