"""The CT scan, first half: open a trained network and find a straight line inside."""

from functools import cache

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.labeling import add_names
from ..charts.palette import GRAY, class_color, class_shape, line_color
from ..charts.plot import add_model
from ..fitting.settings import GOAL
from ..fitting.stopping import format_mse
from ..models.designs import count_free_parameters
from ..project import Project
from ..reports import count
from ..results import find_curve_lines, find_scan, measure_fit
from ..scanning.sweep import sweep_rows
from ..shared_types import Array
from .article import CREDIT, LINE, START, THRESHOLD, VIEW, draw_rows, name_people, read_latex, take_rows
from .controls import Button, Slider
from .drawing import HALF, draw_network
from .lesson import Lesson, Scene
from .training import read_fit, spell, train

LESSON = Lesson(
    5,
    "line",
    "The CT scan: a line",
    "Train a tiny network, scan it to see the function inside, and force it to find another.",
    minutes=10,
    questions={
        "Both networks had an MSE that printed as zero. Which line was "
        "right?": "Each was right about its own "
        "rows. A perfect score says nothing about the places where there are no rows.",
        "Where would one more row change the line the most?": "On the wrong side of it. A row that the "
        "network already gets right, far from the line, changes next to nothing.",
    },
    credit=CREDIT,
)

M, F = 0, 1
FARTHEST = 70


def fit(rows: int) -> Project:
    return train(take_rows(rows))[0]


@LESSON.step("Six rows and a black box", Button("Optimize"))
def start(has_run: int) -> Scene:
    blank = take_rows(START)
    project = fit(START) if has_run else blank.with_hand_set(blank.model)
    samples, people = project.samples, draw_rows(project)
    outputs = zip(project.name_rows(samples.rows), project.model.outputs(samples.inputs)[:, 0], strict=True)
    add_names(people, samples.inputs, [f"{name}: {output:.2f}" for name, output in outputs], HALF)
    return Scene(
        text=f"Here are {len(project.samples)} people, measured in pounds and inches. A network of "
        f"{count_free_parameters(project.model)} weights is to answer 1 for F and 0 for M. A row's **error** "
        "is how far its output is from that target.",
        task=f"Optimize the weights, until the MSE prints as {format_mse(0)}.",
        is_done=measure_fit(project)[0] < GOAL,
        hint="All the weights are still 1, so it gives everyone much the same answer.",
        takeaway="Every row is right. But what rule has it learned? You can't tell by looking at the "
        "weights, which is why networks are called black boxes.",
        project=project,
        draw=lambda: {"Its output for each person": people, "The network": draw_network(project)},
        readings=read_fit(project),
    )


def slide_rows(figure: Figure, project: Project, target: int, pounds: float) -> tuple[int, int]:
    """Draw one class's rows, slid by at most `pounds`. Gives how many have stopped, and how many can."""
    sweep = sweep_rows(project.model, project.samples.take(project.samples.targets == target), VIEW)
    starts, color, shape = sweep.moved.inputs, class_color(target), class_shape(target)
    ends, has_stopped = (
        starts + (sweep.ends - starts).clip(-pounds, pounds),
        abs(sweep.ends - starts)[:, 0] <= pounds,
    )
    figure.add_lines(list(np.hstack([starts, ends])), Style(color, 1.5, opacity=0.6))
    figure.add_dots(ends[~has_stopped], color, shape, 110, opacity=0.55)
    figure.add_dots(ends[has_stopped], color, shape, 165, is_hollow=True)
    figure.add_dots([], GRAY, name="stopped", is_hollow=True)
    return int(has_stopped.sum()), len(starts)


def add_band(figure: Figure, project: Project) -> None:
    """The two dotted lines along which scanned rows stop."""
    for contour in find_scan(project, VIEW).band:
        figure.add_lines([contour.points], Style(class_color(int(contour.level > 0.5)), 2, 3))
    figure.add_lines([], Style(GRAY, dash=3), f"{1 - THRESHOLD:.0%} sure")


@LESSON.step("Scan from one side", Slider("Pounds added to the F rows", 0, FARTHEST, 1, 0, answer=FARTHEST))
def scan_one_side(pounds: int) -> Scene:
    project = fit(START)
    figure = draw_rows(project)
    stopped, moved = slide_rows(figure, project, F, pounds)
    return Scene(
        text="Darren Lott's **CT scan** looks inside without opening the box. Take an F row, keep its "
        "height, and add pounds while asking the network again and again. Stop the row as soon as its error "
        f"passes {THRESHOLD}: there the network is only {1 - THRESHOLD:.0%} sure.",
        task="Slide the F rows until all have stopped.",
        is_done=0 < stopped == moved,
        hint=f"The network is still sure about {count(moved - stopped, 'row')}.",
        takeaway="They stop at different places, but not at random. Each has run into the edge of something "
        "inside the network.",
        project=project,
        draw=lambda: {"The scan": name_people(figure, project)},
        readings={"F rows stopped": f"{stopped} of {moved}"},
    )


@LESSON.step(
    "Scan from both sides", Slider("Pounds taken from the M rows", 0, FARTHEST, 1, 0, answer=FARTHEST)
)
def scan_both_sides(pounds: int) -> Scene:
    project = fit(START)
    figure = draw_rows(project)
    slide_rows(figure, project, F, FARTHEST)
    stopped, moved = slide_rows(figure, project, M, pounds)
    if is_done := 0 < stopped == moved:
        add_band(figure, project)
    return Scene(
        text="The F rows came from the left. Now bring the M rows in from the right, by the same rule. "
        "Whatever separates the two classes must lie between the two sets of marks.",
        task="Slide the M rows until all have stopped.",
        is_done=is_done,
        hint=f"The network is still sure about {count(moved - stopped, 'row')}.",
        takeaway="Rows of any height would stop on the two dotted lines. Between them lies the function that "
        "the network has learned: its **boundary**.",
        project=project,
        draw=lambda: {"The scan": name_people(figure, project)},
        readings={"M rows stopped": f"{stopped} of {moved}"},
    )


def draw_scan(project: Project) -> Figure:
    figure = draw_rows(project)
    for target in (M, F):
        slide_rows(figure, project, target, FARTHEST)
    add_band(figure, project)
    return figure


@LESSON.step("Add four rows", Button("Add a row", most=LINE - START, answer=LINE - START))
def add_rows(added: int) -> Scene:
    project, first = fit(START + added), fit(START)
    figure = draw_scan(project)
    add_model(figure, project, first.model, Style(GRAY, 1.5, opacity=0.7), f"with {START} rows")
    missed = measure_fit(project.with_hand_set(first.model))[1] or 0
    return Scene(
        text=f"That boundary is only one of many that fit {START} rows. A few well-placed rows can force the "
        "network to find another. After each new row, it is optimized and scanned again.",
        task=f"Add {LINE - START} rows, one at a time, and watch the scan swing.",
        is_done=len(project.samples) == LINE and measure_fit(project)[0] < GOAL,
        hint=f"{count(LINE - len(project.samples), 'row')} to go.",
        takeaway=f"The old boundary gets {missed} of the {added} new rows wrong, so it had to move. The MSE "
        f"is {format_mse(measure_fit(project)[0])} again, for a quite different function.",
        project=project,
        draw=lambda: {"The scan": name_people(figure, project, START)},
        readings=read_fit(project),
    )


@cache
def trace_line() -> Array:
    """The boundary's x and y, measured from the center."""
    project = fit(LINE)
    points: Array = np.vstack(find_scan(project, VIEW).boundary) - list(project.center.values())
    return points.T


def find_line() -> tuple[float, float]:
    """The boundary's slope and intercept, to the sliders' precision."""
    slope, intercept = np.polyfit(trace_line()[0], trace_line()[1], 1).tolist()
    return round(slope, 1), round(intercept, 0)


@LESSON.step(
    "Name the line",
    Slider("Slope", -1.0, 2.0, 0.1, start=0.0, answer=lambda: find_line()[0]),
    Slider("Intercept", -4.0, 4.0, 1.0, start=0.0, answer=lambda: find_line()[1]),
)
def name_line(slope: float, intercept: float) -> Scene:
    project = fit(LINE).with_curve(f"y = {slope:g}x {'-' if intercept < 0 else '+'} {abs(intercept):g}")
    x, y = trace_line()
    gap = np.abs(y - slope * x - intercept).max()
    curve, (pounds, inches) = project.curves[0], project.center.values()
    is_done = (slope, intercept) == find_line()
    formula = read_latex(project) if is_done else ""

    def draw() -> dict[str, Figure]:
        figure = draw_scan(project)
        figure.add_lines(find_curve_lines(project, curve, VIEW), Style(line_color(0), 3, 8), "your line")
        return {"The scan and your line": figure}

    return Scene(
        text="The scan looks straight, so it should have a short formula. The network measures from a fixed "
        f"center: x is Pounds − {spell(pounds)}, and y is Inches − {spell(inches)}.",
        task="Lay the dashed line midway between the two dotted ones.",
        is_done=is_done,
        hint="Turn it with the slope first. Then raise or lower it with the intercept.",
        takeaway=f"The network reads as ${formula}$. All its "
        f"{count_free_parameters(project.model)} weights come down to a line that you could draw with a "
        "ruler.",
        project=project,
        draw=draw,
        readings={"Your line": curve.label.replace("-", "−"), "Widest gap": f"{gap:.1f} inches"},
        formula=formula,
    )
