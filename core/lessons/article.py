"""The table of people from Darren Lott's CT scan article, and its pictures, for the two lessons on it."""

from dataclasses import replace

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.palette import ALERT, class_color, class_shape, line_color
from ..charts.plot import Layers, draw_plot
from ..examples import load_example
from ..expressions.curves import Curve
from ..fitting.metrics import measure_errors
from ..project import Project
from ..results import find_curve_lines, find_readout, score_curve
from ..scanning.view import View
from .drawing import add_names

CREDIT = (
    "The CT scan method is Darren Lott's (darrenlott.com, 2024). The 16-row table is a reconstruction, made to "
    "agree with the figures in that article."
)
THRESHOLD = 0.01
"""The error at which a scanned row stops."""
START, LINE, ALL = 6, 10, 16
"""The rows at each stage."""


def take_rows(rows: int, design: str = "sigmoid") -> Project:
    project = load_example("cubic")
    return replace(project.with_table(project.table.take(slice(rows))).with_design(design), curves=())


VIEW = take_rows(ALL).view(0.1)


def draw_rows(project: Project, view: View = VIEW) -> Figure:
    """The rows alone, with the network still a black box."""
    titles = draw_plot(project, view, Layers(heat=False))
    figure, samples = Figure(view, titles.x_title, titles.y_title), project.samples
    for index, label in enumerate(project.roles.classes):
        own = samples.take(samples.targets == index)
        tips = project.name_rows(own.rows)
        figure.add_dots(own.inputs, class_color(index), class_shape(index), 110, name=label, tips=tips)
    return figure


def name_people(figure: Figure, project: Project, first: int = 0) -> Figure:
    """Name the rows from number `first` on."""
    names = project.name_rows(project.samples.rows)
    add_names(figure, project.samples.inputs, names, only=names[first:])
    return figure


def draw_check(project: Project, curve: Curve, view: View = VIEW) -> tuple[Figure, tuple[int, ...]]:
    """The direct formula check, and the rows that fail it."""
    figure, wrong = draw_rows(project, view), score_curve(project, curve, view).wrong or ()
    figure.add_lines(find_curve_lines(project, curve, view), Style(line_color(0), 2.5, 7), curve.label)
    if wrong:
        figure.add_dots(
            project.samples.inputs[list(wrong)], ALERT, size=260, name="wrong side", is_hollow=True
        )
    return name_people(figure, project), wrong


def list_errors(project: Project) -> dict[str, list[str]]:
    model, samples = project.model, project.samples
    return {
        "Name": project.name_rows(samples.rows),
        "Target": [str(target) for target in samples.targets],
        "Output": [f"{output:.6f}" for output in model.outputs(samples.inputs)[:, 0]],
        "Error": [f"{error:.6f}" for error in measure_errors(model, samples)],
    }


def count_in_band(project: Project) -> int:
    return int(np.count_nonzero(measure_errors(project.model, project.samples) > THRESHOLD))


def read_latex(project: Project) -> str:
    """The formula of the boundary, in x and y."""
    formula = find_readout(project).rules[0].closest
    return formula.centered_latex if formula else ""
