"""AND, OR and XOR by hand: what one neuron can do, and what takes a hidden layer."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.labeling import add_names
from ..charts.palette import INK, class_color, class_shape, line_color
from ..examples import load_example
from ..fitting.metrics import find_wrong
from ..project import Project
from ..reports import count
from ..results import find_curve_lines
from ..scanning.view import View
from ..shared_types import Array
from .controls import Slider
from .drawing import HALF, HEIGHT_OVER_TABLE, draw_model, draw_network
from .lesson import Lesson, Scene
from .training import get_network, set_weights, spell

LESSON = Lesson(
    2,
    "gates",
    "Logic gates",
    "Set AND and OR by hand, fail at XOR, and see what a hidden layer is for.",
    minutes=15,
    questions={
        "How would you turn AND into its opposite, NAND?": "Flip the sign of both weights and the bias. The "
        "line stays where it is, and its two sides swap.",
        "How many hidden nodes does it take to fence in a "
        "triangle?": "Three, one for each side, with an AND as "
        "the output. An OR of many such shapes can cover any region as closely as you like.",
    },
)

VIEW = View((-0.5, 1.5), (-0.5, 1.5))
FIRING = "It fires in the orange region"


def make_sliders(starts: tuple[float, ...], answers: tuple[float, ...]) -> list[Slider]:
    labels = ("Weight of a", "Weight of b", "Bias")
    return [Slider(x, -1.0, 1.0, 0.1, s, a) for x, s, a in zip(labels, starts, answers, strict=False)]


@cache
def build(gate: str, design: str = "line") -> Project:
    project = load_example(gate).with_design(design)
    network = get_network(project)
    return project.with_structure(network.with_node(len(network.graph.nodes) - 1, "step"))


def build_neuron(gate: str, a: float, b: float, bias: float) -> Project:
    # In binary, 0.1 + 0.2 - 0.3 is a hair above 0. It must not fire when the table says that the sum is 0.
    if bias and abs(a + b + bias) < 1e-9:
        bias -= 1e-15
    return set_weights(build(gate), {"B1→B3": a, "B2→B3": b, "B3 bias": bias})


@cache
def count_fewest_wrong(gate: str, *, has_bias: bool) -> int:
    """Whole weights up to 2 are enough to cut the four corners in every way that a line can."""
    settings = product(range(-2, 3), range(-2, 3), range(-2, 3) if has_bias else [0])
    project = build(gate)
    models = (project.model.with_parameters(np.array([bias, a, b], float)) for a, b, bias in settings)
    return min(int(find_wrong(model, project.samples).sum()) for model in models)


def name_corners(points: Array) -> list[str]:
    return [f"({a:g}, {b:g})" for a, b in points.tolist()]


def draw_gate(project: Project) -> Figure:
    figure = draw_model(project, VIEW, band=False)
    add_names(figure, project.samples.inputs, name_corners(project.samples.inputs), HALF)
    return figure


def stage(
    project: Project,
    text: str,
    task: str,
    takeaway: str,
    *,
    fewest: int = 0,
    draw: Callable[[], dict[str, Figure]] | None = None,
) -> Scene:
    """The plot and the truth table, with a check that no more than `fewest` rows are wrong."""
    network, samples = get_network(project), project.samples
    values, is_wrong = network.node_values(samples.inputs), find_wrong(network, samples)
    hidden = {f"B{index + 1}": values[index] for index in range(2, len(values) - 1)}
    columns = {"a": values[0], "b": values[1], **hidden, "Sum": network.scores(samples.inputs)[:, 0]}
    columns |= {"Out": values[-1], project.roles.target: samples.targets}
    table = {heading: list(map(spell, column)) for heading, column in columns.items()}
    faults = [
        f"{corner} {'should fire' if target else 'should be off'}"
        for corner, target in zip(
            name_corners(samples.inputs[is_wrong]), samples.targets[is_wrong], strict=True
        )
    ]
    return Scene(
        text,
        task,
        is_done=len(faults) <= fewest,
        hint=f"{'; '.join(faults)}.",
        takeaway=takeaway,
        project=project,
        draw=draw
        or (
            lambda: {
                FIRING: draw_gate(project),
                "The network": draw_network(project, height=HEIGHT_OVER_TABLE),
            }
        ),
        readings={"Rows right": f"{len(samples) - len(faults)} of {len(samples)}"},
        table=table | {"": [":red[**✗**]" if wrong else ":green[**✓**]" for wrong in is_wrong]},
    )


@LESSON.step("AND by hand", *make_sliders((0.8, -0.4, -0.2), (0.5, 0.5, -0.6)))
def set_and(a: float, b: float, bias: float) -> Scene:
    return stage(
        build_neuron("and", a, b, bias),
        "This neuron weighs two inputs and adds a **bias**. It **fires**, giving 1, if the sum is above 0, "
        "and gives 0 otherwise. The weights turn its line, and the bias shifts it.",
        "Make it fire only when a and b are both 1.",
        f"Neither input can lift the sum above 0 alone, but together they reach {spell(a + b + bias)}.",
    )


@LESSON.step("OR by hand", *make_sliders((0.5, 0.5, -0.6), (0.5, 0.5, 0.0)))
def set_or(a: float, b: float, bias: float) -> Scene:
    return stage(
        build_neuron("or", a, b, bias),
        "The neuron starts as an AND gate, but the truth table has changed. OR is 1 when either input is 1. "
        "Remember that a sum of exactly 0 doesn't fire.",
        "Turn AND into OR. One slider is enough.",
        "The same neuron is now another gate. What a network does lies in its numbers, not just its wiring.",
    )


@LESSON.step("Take away the bias", *make_sliders((0.5, 0.5), (0.5, -0.2)))
def drop_bias(a: float, b: float) -> Scene:
    project, fewest = build_neuron("and", a, b, 0.0), count_fewest_wrong("and", has_bias=False)
    return stage(
        project.with_hand_set(project.model.with_parameter(0, 0.0, locked=True)),
        "Back to AND, with the bias locked at 0. The sum at (0, 0) is now always 0, so the line is pinned to "
        "that corner. It can turn, but it can't shift.",
        "Get as many rows right as you can. Is AND possible?",
        f"Nobody can do better than {count(fewest, 'row')} wrong. To keep (0, 1) and (1, 0) off, neither "
        "weight may be above 0, and then (1, 1) can't fire.",
        fewest=fewest,
    )


@LESSON.step("Fail at XOR", *make_sliders((0.5, 0.5, -0.6), (0.5, 0.5, -0.2)))
def fail_xor(a: float, b: float, bias: float) -> Scene:
    fewest = count_fewest_wrong("xor", has_bias=True)
    return stage(
        build_neuron("xor", a, b, bias),
        "XOR is 1 when exactly one input is 1. You have the bias back, so the line can go anywhere.",
        "Get as many rows right as you can.",
        f"Every line leaves at least {count(fewest, 'row')} wrong. Each class sits on a diagonal, and the "
        "diagonals cross, so no line can part them.",
        fewest=fewest,
    )


@LESSON.step(
    "XOR with a penalty node", Slider("Weight from B3 to B4", -2.0, 1.0, 0.25, start=0.0, answer=-2.0)
)
def add_penalty(penalty: float) -> Scene:
    project = build("xor", "1:step")
    project = project.with_structure(get_network(project).with_link(0, 3).with_link(1, 3))
    weights = {"B1→B3": 0.5, "B2→B3": 0.5, "B3 bias": -0.75, "B1→B4": 0.5, "B2→B4": 0.5, "B4 bias": -0.25}
    project = set_weights(project, weights | {"B3→B4": penalty})
    is_outweighed = project.model.predict(np.array([[VIEW.x[1], VIEW.y[1]]]))[0] == 1
    return stage(
        project,
        "OR gets XOR right except at (1, 1). So keep OR as the output, B4, and add a **hidden node**, B3, "
        "which is an AND gate. It fires on just the row that is wrong.",
        "Make B3 send a penalty heavy enough to switch the output off.",
        f"When both inputs are on, B3 takes {spell(-penalty)} off the sum and overrules them. "
        + (
            "Past the third line, inputs above 1 would outweigh that, but no row lies there."
            if is_outweighed
            else "One hidden node has added a second line."
        ),
    )


@LESSON.step(
    "XOR as two half-planes",
    Slider("Bias of B3", -0.25, 2.75, 0.25, start=0.5, answer=1.5),
    Slider("Bias of B4", -2.25, 0.75, 0.25, start=0.25, answer=-0.5),
)
def overlap(first: float, second: float) -> Scene:
    weights = {"B1→B3": -1.0, "B2→B3": -1.0, "B3 bias": first, "B1→B4": 1.0, "B2→B4": 1.0, "B4 bias": second}
    project = set_weights(build("xor", "2:step"), weights | {"B3→B5": 0.5, "B4→B5": 0.5, "B5 bias": -0.75})

    def draw() -> dict[str, Figure]:
        plot = draw_gate(project)
        plot.lines = []  # The boundary would hide the two lines that it is made of.
        for index, (node, level) in enumerate({"B3": first, "B4": -second}.items()):
            lines = find_curve_lines(project, project.parse_curve(f"a + b = {level}"), VIEW)
            plot.add_lines(lines, Style(line_color(index), 4, 8), node)
        return {FIRING: plot, "The hidden layer's plane": draw_hidden_plane(project)}

    return stage(
        project,
        "Each hidden node fires on one side of its own line: B3 below its line, and B4 above. The output is "
        "their AND. It never sees a and b, only the plane on the right, where each row lands at (B3, B4).",
        "Move the two lines until (0, 1) and (1, 0) are the only rows on which both nodes fire.",
        "The two rows that should fire now land on one corner, which a single line can cut off. A hidden "
        "layer moves the rows to where the problem is easy.",
        draw=draw,
    )


def draw_hidden_plane(project: Project) -> Figure:
    """The rows as the output node sees them. That node is an AND gate, so its plot is the backdrop."""
    samples, gate = project.samples, draw_gate(build_neuron("and", *project.model.parameters[[-2, -1, -3]]))
    figure = Figure(VIEW, "B3", "B4", backdrop=gate.backdrop)
    figure.add_lines([line for line, _, _ in gate.lines], Style(INK, 2.2), "the output's line")
    landings = get_network(project).node_values(samples.inputs)[2:4].T
    for target, size in ((0, 260), (1, 165)):
        figure.add_dots(landings[samples.targets == target], class_color(target), class_shape(target), size)
    for spot in np.unique(landings, axis=0):
        names = name_corners(samples.inputs[(landings == spot).all(axis=1)])
        figure.add_labels(spot, [" ".join(names)], (0, -20 if spot[1] else 20), "center")
    return figure
