"""Why networks trade the step for a smooth curve."""

from contextlib import suppress
from functools import cache

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.graphs import draw_landscape
from ..charts.palette import GRAY, INK, POSITIVE, line_color
from ..charts.plot import add_model
from ..errors import InputError
from ..examples import Recipe, load_example
from ..fitting.landscape import Cost, map_cost, measure_cost, measure_slope
from ..fitting.settings import GOAL
from ..models.activations import ACTIVATIONS
from ..models.model import Model
from ..project import Project
from ..reports import count
from ..results import measure_fit
from ..scanning.view import View
from ..shared_types import Array
from ..tables.roles import Roles
from ..tables.table import Table
from .controls import Button, Choice, Slider
from .drawing import draw_model, draw_network
from .lesson import Lesson, Scene
from .training import descend, get_network, read_fit, set_weights, spell

LESSON = Lesson(
    3,
    "sigmoid",
    "From step to sigmoid",
    "Three ways to count error, and why learning needs a slope.",
    minutes=10,
    questions={
        "If rows wrong is what we care about, why train on the "
        "MSE?": "Rows wrong gives no credit for getting "
        "closer. The MSE of a smooth output rewards every small improvement, so it always shows a way to go.",
        "Why not make the sigmoid as steep as possible?": "It would be a step again. Rows away from the "
        "boundary would have almost no slope, and a badly wrong row could hardly pull on the weights.",
    },
)

BIAS = 0
FIRST, BEST, SURE = -1.5, -4.5, 0.01
BIASES = (-9.0, 0.0)
VIEW = View((0.3, 8.7), (-0.08, 1.08))


def build(bias: float, activation: str = "sigmoid", steepness: float = 1.0) -> Project:
    table = Table.of({"Hours": list(range(1, 9)), "Result": ["fail"] * 4 + ["pass"] * 4})
    project = Project.start(
        table, Roles(("Hours",), "Result", "classes", ("fail", "pass")), "line", center=[0]
    )
    network = get_network(project).with_node(1, activation, steepness)
    return project.with_hand_set(network.with_parameter(BIAS, bias).with_parameter(1, 1.0, locked=True))


def draw_output(project: Project) -> Figure:
    return draw_model(project, VIEW)


def draw_counts(project: Project, bias: float) -> Figure:
    model, samples, stops = project.model, project.samples, np.linspace(*BIASES, 361)[:, None]
    costs: dict[Cost, str] = {"wrong": "share wrong", "perceptron": "perceptron", "mse": "MSE"}
    figure = Figure(View(BIASES, (-0.03, 0.8)), "Bias", "Error")
    figure.add_lines([[(bias, -1), (bias, 1)]], Style(GRAY, 1, 3))
    for index, (cost, name) in enumerate(costs.items()):
        rows = len(samples) if cost == "wrong" else 1
        heights = map_cost(model, samples, cost, [BIAS], stops) / rows
        figure.add_lines(
            [np.column_stack([stops, heights])], Style(line_color(index), 2.5, 5 if index == 1 else 0), name
        )
        figure.add_dots((bias, measure_cost(model, samples, cost) / rows), line_color(index), size=110)
    return figure


@LESSON.step("Three ways to count error", Slider("Bias", *BIASES, 0.1, start=FIRST, answer=BEST))
def count_errors(bias: float) -> Scene:
    project = build(bias)
    model, samples = project.model, project.samples
    mse, wrong = measure_fit(project)
    return Scene(
        text=f"A neuron predicts who passes a test from the hours studied, for {len(samples)} made-up "
        "students. You can count its **rows wrong**, or average how far those rows are on the wrong side, "
        "which is the **perceptron error**. Or you can take the **MSE** of its output.",
        task="Slide the bias until no row is wrong. Which count notices every small move?",
        is_done=not wrong,
        hint=f"{count(wrong or 0, 'row')} on the wrong side. A small move changes the other two counts, but "
        "seldom this one.",
        takeaway="Rows wrong moves in jumps. The perceptron error slopes, but goes flat once the last row is "
        f"across. Only the MSE, now {spell(mse, 2)}, still prefers the middle of the gap.",
        project=project,
        draw=lambda: {
            "The neuron's output": draw_output(project),
            "The three counts": draw_counts(project, bias),
        },
        readings={
            "Rows wrong": f"{wrong} of {len(samples)}",
            "Perceptron error": spell(measure_cost(model, samples, "perceptron"), 3),
            "MSE": spell(mse, 3),
        },
    )


@LESSON.step(
    "A step has no slope",
    Choice("Activation", ("step", "sigmoid"), answer="sigmoid"),
    Button("Run descent"),
)
def round_the_step(activation: str, has_run: int) -> Scene:
    project, steps = build(FIRST, activation), 20
    path: list[Model] = []
    with suppress(InputError):  # Descent refuses a step, so the bias stays where it is.
        project, path = descend(project, 5.0, steps if has_run else 0)
    bias, slope = (
        project.model.parameters[BIAS],
        measure_slope(project.model, project.samples, "mse", BIAS, 1e-4),
    )
    cost = draw_landscape(project.model, project.samples, "mse", [BIAS], path, [BIASES])
    cost.x_title, cost.view = "Bias", View(BIASES, (-0.02, 0.53))
    cost.keys = {"slope" if "slope" in name else name: key for name, key in cost.keys.items()}
    return Scene(
        text="A node's **activation** turns its sum into its output. A **step** jumps from 0 to 1, so a "
        "small change of the bias changes nothing, and the cost is a staircase. The **sigmoid** is a step "
        "with its corners rounded off.",
        task="Run descent on the step. Then switch to the sigmoid.",
        is_done=not measure_fit(project)[1],
        hint=f"Nothing moved. The slope on this stair is {spell(slope)}, so descent has no way to go."
        if has_run
        else f"The slope of the cost here is {spell(slope, 2)}. What will descent do with that?",
        takeaway=f"The staircase has become a hillside. In {steps} steps, descent took the bias from "
        f"{spell(FIRST)} to {spell(bias, 2)}, and every row is right.",
        project=project,
        draw=lambda: {"The neuron's output": draw_output(project), "The cost": cost},
        readings={"Bias": spell(bias, 3), "Slope": spell(slope, 2), **read_fit(project)},
    )


def find_slopes(project: Project, points: Array) -> Array:
    """How fast the output rises with the input, whose weight is 1."""
    network = get_network(project)
    slopes = ACTIVATIONS["sigmoid"].derivative(network.scores(points), network.outputs(points))[:, 0]
    return network.graph.nodes[-1].steepness * slopes


@LESSON.step("Steepness and slope", Slider("Steepness", 0.5, 8.0, 0.5, start=1.0, answer=5.0))
def steepen(steepness: float) -> Scene:
    project, middle = build(BEST, steepness=steepness), np.array([[-BEST]])
    rows, stops = project.samples.inputs, np.linspace(*VIEW.x, 401)[:, None]
    output, slopes = draw_output(project), Figure(View(VIEW.x, (-0.1, 2.1)), "Hours", "Slope of the output")
    add_model(output, project, build(BEST, "step").model, Style(GRAY, 1.5, 4), "step")
    slopes.add_lines([np.column_stack([stops, find_slopes(project, stops)])], Style(INK, 2.2), "slope")
    slopes.add_dots(np.column_stack([rows, find_slopes(project, rows)]), POSITIVE, name="at each row")
    peak, edge = find_slopes(project, middle)[0], find_slopes(project, rows)[0]
    return Scene(
        text="The **steepness** k multiplies the sum before the sigmoid σ takes it. At k = 1 the slope is "
        f"simply σ(1 − σ), which peaks at {spell(find_slopes(build(BEST), middle)[0])} where the output is "
        "one half.",
        task=f"Raise the steepness until the MSE is below {SURE}. Watch the slope at the outer rows.",
        is_done=measure_fit(project)[0] < SURE,
        hint="Every row is on its own side, but the neuron is still unsure of the middle ones.",
        takeaway="A steep sigmoid is nearly a step, and shares its trouble: away from the middle there is "
        "almost no slope left to learn from.",
        project=project,
        draw=lambda: {"The neuron's output": output, "Its slope": slopes},
        readings={
            "MSE": read_fit(project)["MSE"],
            "Slope in the middle": spell(peak),
            "Slope at the first row": f"{edge:.6f}",
        },
        formula=r"\sigma = 1 / (1 + e^{-k \cdot \text{sum}}) \qquad \text{slope} = k\,\sigma\,(1 - \sigma)",
    )


@cache
def sample_tanh() -> Project:
    return load_example("function", Recipe(21, text="y = tanh(x)")).with_design("1:sigmoid")


@LESSON.step(
    "tanh is a sigmoid too",
    Slider("Height", 0.5, 3.0, 0.5, start=1.0, answer=2.0),
    Slider("Shift", -2.0, 1.0, 0.5, start=0.0, answer=-1.0),
    Slider("Steepness", 0.5, 4.0, 0.5, start=1.0, answer=2.0),
)
def match_tanh(height: float, shift: float, steepness: float) -> Scene:
    project = set_weights(sample_tanh(), {"B1→B2": steepness, "B2→B3": height, "B3 bias": shift})
    low, high = project.samples.targets[[0, -1]]
    return Scene(
        text="**tanh** is the usual alternative to the sigmoid. It has the same S shape, but runs from "
        f"{spell(low, 2)} to {spell(high, 2)}, so its outputs are balanced around zero. The rows here are "
        "samples of it.",
        task="Stretch, shift and steepen one sigmoid until it is tanh.",
        is_done=measure_fit(project)[0] < GOAL,
        hint="Match the two flat ends first, with the height and the shift."
        if (shift, shift + height) != (-1, 1)
        else "It now levels off at the right heights. Match the middle with the steepness.",
        takeaway="The match is exact. Weights can do this stretching, so hidden nodes of either kind can "
        "draw the same functions. tanh often just trains faster.",
        project=project,
        draw=lambda: {
            "tanh and your sigmoid": draw_model(project, View((-5.3, 5.3), (-2.1, 2.1)), curves=False),
            "The network": draw_network(project),
        },
        readings=read_fit(project),
        formula=rf"y = {height:g}\,\sigma({steepness:g}x) {shift:+g}",
    )
