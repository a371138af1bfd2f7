"""The table of people from Darren Lott's CT scan article, and its pictures, for the two lessons on it."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..analysis.ranges import find_ranges
from ..charts.figure import Figure, Style
from ..charts.labeling import add_names
from ..charts.palette import ALERT, class_color, class_shape, line_color
from ..charts.plot import Layers, draw_plot
from ..errors import InputError
from ..examples import load_example
from ..expressions.curves import name_variables
from ..fitting.metrics import measure_errors
from ..models.designs import HAND_SET_CUBIC
from ..project import Project
from ..results import find_curve_lines, find_readout
from ..scanning.references import check_formula
from ..scanning.view import View
from .drawing import WIDE
from .training import set_weights

CREDIT = (
    "The CT scan method is Darren Lott's (darrenlott.com, 2024). The 16-row table is a reconstruction, made "
    "to agree with the figures in that article."
)
THRESHOLD = 0.01
"""The error at which a scanned row stops."""
START, LINE, ALL = 6, 10, 16
"""The rows at each stage."""
CUBIC = "y = 0.008x³"


@cache
def take_rows(rows: int, design: str = "sigmoid") -> Project:
    project = load_example("cubic")
    return replace(project.with_table(project.table.take(slice(rows))).with_design(design), curves=())


VIEW = take_rows(ALL).view(0.1)
NEAR = replace(VIEW, x=(125.0, 163.0))
"""A closer view, without the two rows that are farthest from the curve."""


def set_by_hand(changes: dict[str, float] | None = None) -> Project:
    """The cubic design with the article's own weights, apart from any `changes`."""
    return set_weights(take_rows(ALL, "cubic"), HAND_SET_CUBIC | (changes or {}))


def prepare_search(design: str, step: float) -> Project:
    return take_rows(ALL, design).with_settings(optimizer="steps", step=step)


def find_range(project: Project, family: str) -> tuple[float, float] | None:
    """The values of k for which a curve of `family` separates the rows, if any does."""
    names = name_variables(project.columns, project.plotted, project.origin)
    try:
        low, high = find_ranges(family, names, project.roles.inputs, project.samples)["k"][0]
    except InputError:
        return None
    return low.value, high.value


def draw_rows(project: Project, view: View = VIEW) -> Figure:
    """The rows alone, with the network still a black box."""
    titles = draw_plot(project, view, Layers(heat=False))
    figure, samples = Figure(view, titles.x_title, titles.y_title), project.samples
    for index, label in enumerate(project.roles.classes):
        own = samples.take(samples.targets == index)
        tips = project.name_rows(own.rows)
        figure.add_dots(own.inputs, class_color(index), class_shape(index), 165, name=label, tips=tips)
    return figure


def name_people(figure: Figure, project: Project, first: int = 0) -> Figure:
    """Name the rows from number `first` on."""
    names = project.name_rows(project.samples.rows)
    add_names(figure, project.samples.inputs[first:], names[first:], WIDE)
    return figure


def find_wrong_rows(project: Project) -> list[int]:
    """The rows that fail the direct formula check of the project's curve."""
    check = check_formula(project.curves[0], project.roles.inputs, project.samples)
    rows: list[int] = np.flatnonzero(check.wrong).tolist()
    return rows


def draw_check(project: Project, view: View = VIEW) -> Figure:
    figure, curve, wrong = draw_rows(project, view), project.curves[0], find_wrong_rows(project)
    figure.add_lines(find_curve_lines(project, curve, view), Style(line_color(0), 2.5, 7), curve.label)
    if wrong:
        figure.add_dots(project.samples.inputs[wrong], ALERT, size=390, name="wrong side", is_hollow=True)
    return name_people(figure, project)


def count_in_band(project: Project) -> int:
    return int(np.count_nonzero(measure_errors(project.model, project.samples) > THRESHOLD))


def read_latex(project: Project) -> str:
    """The formula of the boundary, in x and y."""
    formula = find_readout(project, is_quick=True).rules[0].formula
    return formula.centered_latex if formula else ""
