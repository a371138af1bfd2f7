"""One weight on y = 3x: what a cost is, and how descent finds its lowest point."""

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.graphs import draw_landscape
from ..charts.palette import GRAY, INK
from ..examples import load_example
from ..fitting.landscape import Cost, map_cost, measure_cost, measure_slope
from ..fitting.settings import GOAL
from ..models.model import Model
from ..project import Project
from ..scanning.view import Span, View
from .controls import Button, Slider
from .drawing import draw_model, draw_network, remove
from .lesson import Lesson, Scene
from .training import descend, set_weights, spell

LESSON = Lesson(
    1,
    "neuron",
    "One neuron",
    "A weight, a cost, and gradient descent: all of training, with one number to learn.",
    minutes=10,
    questions={
        "Would adding up the misses without their signs work as a "
        "cost?": "Yes. It is lowest at the same weight. But its graph is a V, whose slope stays the same "
        "size all the way down, so the steps wouldn't shrink.",
        "Why not always try a range of weights?": "Every further weight multiplies the combinations to try. "
        "Descent needs only one slope for each weight.",
    },
)

WEIGHT = 1  # Parameter 0 is the bias.
FIRST, RATE, CLOSE = 1.0, 0.025, 0.01
SLIDER = Slider("Weight", -1.0, 7.0, 0.1, start=FIRST, answer=3.0)


def build(weight: float) -> Project:
    project = set_weights(load_example("three_x"), {"B1→B2": weight})
    return project.with_hand_set(project.model.with_parameter(0, 0.0, locked=True))


def measure(project: Project, cost: Cost = "mse") -> float:
    return measure_cost(project.model, project.samples, cost)


def find_slope(project: Project) -> float:
    return measure_slope(project.model, project.samples, "mse", WEIGHT, 1e-3)


def draw_line(project: Project) -> Figure:
    return draw_model(project, View((0.7, 5.3), (-6.0, 30.0)))


def draw_cost(
    project: Project, cost: Cost = "mse", path: list[Model] | None = None, span: Span = (-1.3, 7.3)
) -> Figure:
    """The slope is drawn only with a `path`, since it is descent that needs it."""
    figure = draw_landscape(project.model, project.samples, cost, [WEIGHT], path or (), [span])
    figure.x_title, figure.y_title = "Weight", "MSE" if cost == "mse" else "Signed sum"
    figure.keys = {"slope" if "slope" in name else name: key for name, key in figure.keys.items()}
    figure.add_lines([[(span[0], 0), (span[1], 0)]], Style(GRAY, 1, 3))
    figure.dots = [dots | {"size": dots["size"] + 45} for dots in figure.dots]
    return remove(figure, "slope") if path is None else figure


@LESSON.step("Slide the weight", SLIDER)
def slide(weight: float) -> Scene:
    project = build(weight)
    mse = measure(project)
    return Scene(
        text="The smallest network is one neuron, which multiplies its input x by a **weight**. The red "
        f"lines show how far it misses each of the {len(project.samples)} rows. Square the misses and "
        "average them, and you have the **mean squared error**, or MSE.",
        task="Slide the weight until the line meets every row.",
        is_done=mse < GOAL,
        hint=f"The line runs {'below' if measure(project, 'signed') > 0 else 'above'} the rows.",
        takeaway=f"The neuron now computes y = {spell(weight)}x. Training means finding weights like this "
        "one, without a person to do the sliding.",
        project=project,
        draw=lambda: {
            "The rows and the neuron's answers": draw_line(project),
            "The network": draw_network(project),
        },
        readings={"Weight": spell(weight), "MSE": spell(mse)},
        formula=f"y = {weight:g}x",
    )


@LESSON.step("Why square the misses?", Slider("Weight", -1.0, 7.0, 0.1, start=FIRST, answer=6.0))
def square(weight: float) -> Scene:
    project, first = build(weight), build(FIRST)
    signed, mse = measure(project, "signed"), measure(project)
    return Scene(
        text="A **cost** is one number that training tries to make as low as it can. Why not simply add up "
        f"target minus output? At a weight of {spell(FIRST)} that signed sum is "
        f"{spell(measure(first, 'signed'))}, and the MSE is {spell(measure(first))}.",
        task="Push the signed sum well below zero, and watch the MSE.",
        is_done=signed < 0 and mse > measure(first) / 2,
        hint="Training would keep going, because the signed sum can go lower still.",
        takeaway="The signed sum keeps falling while the fit gets worse, so it is useless as a cost. The MSE "
        "is a bowl, and its bottom is the right answer.",
        project=project,
        draw=lambda: {"The signed sum": draw_cost(project, "signed"), "The MSE": draw_cost(project)},
        readings={"Weight": spell(weight), "Signed sum": spell(signed), "MSE": spell(mse)},
    )


@LESSON.step("Try a range of weights", Slider("Start of the range", -1.0, 5.0, 0.25, start=-0.5, answer=2.0))
def try_range(start: float) -> Scene:
    tried = np.linspace(start, start + 2, 9)
    costs = map_cost(build(start).model, build(start).samples, "mse", [WEIGHT], tried[:, None])
    best = int(costs.argmin())
    project = build(float(tried[best]))
    bowl = draw_cost(project)
    bowl.keys["best"] = bowl.keys.pop("now")
    bowl.add_box(tried[[0, -1]].tolist(), bowl.view.y, Style(GRAY, 0, opacity=0.2, fill=GRAY), "the range")
    bowl.add_dots(np.delete(np.column_stack([tried, costs]), best, 0), INK, size=55, name="tried")
    return Scene(
        text=f"A computer can't see the bowl, but it can try {len(tried)} evenly spaced weights and keep the "
        "best. That works only if the answer lies inside the range, and nobody knows that in advance.",
        task="Move the range until it holds the bottom of the bowl.",
        is_done=0 < best < len(tried) - 1,
        hint=f"The best weight tried, {spell(tried[best])}, is at the edge of the range. For all the search "
        "knows, a better one lies beyond.",
        takeaway="The cost now rises on both sides of the best weight. But you had to aim the search, and "
        f"with 10 weights it would take {len(tried) ** 10:,} tries.",
        project=project,
        draw=lambda: {"The weights tried": bowl, "The best of them": draw_line(project)},
        readings={"Best weight tried": spell(tried[best]), "Its MSE": spell(costs[best])},
    )


@LESSON.step("Follow the slope", Button("Take a step", most=10, answer=6))
def follow(steps: int) -> Scene:
    project, path = descend(build(FIRST), RATE, steps)
    weight, slope, mse = project.model.parameters[WEIGHT], find_slope(project), measure(project)
    return Scene(
        text="**Gradient descent** needs no range. It measures the slope of the cost where it stands, "
        f"multiplies it by a small **learning rate**, here {RATE}, and moves the weight that far downhill.",
        task=f"Step until the MSE is below {CLOSE}. Are the steps all the same size?",
        is_done=mse < CLOSE,
        hint=f"The slope is {spell(slope, 3)}, so the next step adds {spell(-RATE * slope, 3)} to the "
        "weight.",
        takeaway=f"The slope has shrunk from {spell(find_slope(build(FIRST)), 3)} to {spell(slope, 3)}, and "
        "the steps with it. Descent slows down by itself as it nears the bottom.",
        project=project,
        draw=lambda: {
            "The way down": draw_cost(project, path=path, span=(0.6, 4.4)),
            "The fit": draw_line(project),
        },
        readings={
            "Steps": str(steps),
            "Weight": spell(weight),
            "Slope": spell(slope, 3),
            "MSE": spell(mse, 3),
        },
        formula=rf"\text{{next}} = {weight:.3f} - {RATE} \times ({slope:.3g}) = {weight - RATE * slope:.3f}",
    )


@LESSON.step("A rate that is too high", Slider("Learning rate", 0.005, 0.1, 0.005, start=RATE, answer=0.1))
def overshoot(rate: float) -> Scene:
    first, steps = build(FIRST), 5
    project, path = descend(first, rate, steps)
    mse, bend = measure(project), find_slope(build(FIRST + 1)) - find_slope(first)
    has_crossed = find_slope(first.with_hand_set([*path, project.model][1])) > 0
    return Scene(
        text=f"A higher rate takes longer steps, so it might get there sooner. Here are {steps} steps from a "
        f"weight of {spell(FIRST)}, where the MSE is {spell(measure(first))}.",
        task="Raise the rate, a little at a time, until descent ends up worse than it began.",
        is_done=mse > measure(first),
        hint="Each step now jumps across the bottom, but still lands lower. Keep going."
        if has_crossed
        else "Every step stays on this side of the bowl. Keep going.",
        takeaway=f"Above a rate of {spell(2 / bend, 2)}, each step lands higher up the far side, where the "
        "slope is steeper, so the next is longer still. The run **diverges**.",
        project=project,
        draw=lambda: {
            "The path": draw_cost(project, path=path, span=(-2.5, 8.5)),
            "Where it ends": draw_line(project),
        },
        readings={"Final weight": spell(project.model.parameters[WEIGHT]), "Final MSE": spell(mse, 3)},
    )
