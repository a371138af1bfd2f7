"""A model whose weights are its formula: a sum of powers."""

from dataclasses import replace

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.graphs import draw_losses, draw_predicted, trace_loss
from ..charts.labeling import add_names
from ..charts.palette import NEGATIVE, POSITIVE, line_color
from ..charts.plot import Layers, add_model, draw_plot
from ..examples import load_example
from ..expressions.printing import LATEX, write
from ..fitting.settings import GOAL
from ..fitting.solvers.sgd import POWER_SUM_RATE
from ..fitting.stopping import format_mse
from ..models.power_sum import PowerSum
from ..project import Project
from ..reports import count
from ..results import measure_fit
from ..scanning.view import View
from ..shared_types import Array
from .controls import Button, Choice, Slider
from .drawing import HALF, WIDE, draw_model
from .lesson import Lesson, Scene
from .training import measure_unexplained, read_fit, spell, train

LESSON = Lesson(
    7,
    "powers",
    "No layers",
    "Learn exponents instead of layers, find Kepler's law, and predict beyond the rows.",
    minutes=10,
    questions={
        "Why not use a power sum for everything?": "It does so well only when the truth is a sum of powers. "
        "For a wave or a photograph it is the wrong shape, and a network's flexibility wins.",
        "From the inner planets alone, could you tell which model to "
        "trust?": "Not from the error, which is tiny "
        "for both. The clue is that one needs far fewer numbers, and finds a simple exponent.",
    },
)

STRIDE, CLOSE, INNER = 2_500, 1.5, 5
PLANETS = load_example("planets")
NAMES = tuple(PLANETS.name_rows(PLANETS.samples.rows))


def build(across: float = 1.0, up: float = 1.0) -> Project:
    model = PowerSum.of(("x", "y"), [["x"], ["y"]])
    names = model.parameter_names()
    model = model.with_parameter(names.index("term 1 exponent of x"), across)
    return load_example("squares").with_hand_set(
        model.with_parameter(names.index("term 2 exponent of y"), up)
    )


def write_latex(project: Project) -> str:
    model = project.model.with_parameters(project.model.parameters.round(3))
    return rf"\text{{{project.roles.target}}} = {write(model.expressions()[0], LATEX)}"


def draw_answers(project: Project) -> Figure:
    figure = replace(draw_predicted(project), view=View((0.0, 55.0), (0.0, 55.0)))
    figure.dots = [dots | {"size": 2 * dots["size"]} for dots in figure.dots]
    return figure


@LESSON.step(
    "Exponents as weights",
    Slider("Exponent of x", 0.0, 3.0, 0.25, start=1.0, answer=2.0),
    Slider("Exponent of y", 0.0, 3.0, 0.25, start=1.0, answer=2.0),
)
def set_exponents(across: float, up: float) -> Scene:
    project, point = build(across, up), np.array([[4.0, 5.0]])
    wanted = project.samples.targets[(project.samples.inputs == point).all(axis=1)][0]
    answer = project.model.predict(point)[0]
    return Scene(
        text="A **power sum** has no layers. It adds up terms, each a coefficient times an input raised to "
        f"an exponent, and those numbers are its weights. These {len(project.samples)} rows come from a "
        f"hidden formula, for which f(4, 5) is {spell(wanted)}.",
        task="Find the two exponents that put every row on the dashed line.",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"Your formula makes f(4, 5) = {spell(answer)}.",
        takeaway="There is nothing to scan, because the weights are the formula. Can descent find them too?",
        project=project,
        draw=lambda: {
            "Its answers against the rows": draw_answers(project),
            "Its surface": draw_surface(project),
        },
        readings={"f(4, 5)": spell(answer), "MSE": spell(measure_fit(project)[0])},
        formula=write_latex(project),
    )


def draw_surface(project: Project) -> Figure:
    figure = replace(draw_model(project, project.view(0.0)), dots=[])
    figure.keys = {"lines of equal f": figure.keys[project.roles.target]}
    return figure


def creep(strides: int) -> tuple[Project, Array]:
    """Plain descent has no memory, so each stride can carry on from the one before, which is remembered."""
    project = build().with_settings(optimizer="descent", standardize=False, budget=STRIDE)
    losses = [np.array([[0.0, measure_fit(project)[0]]])]
    for done in range(strides):
        project, run = train(project, fresh=False)
        losses.append(trace_loss(run.frames[8::8] + run.frames[-1:]) + np.array([done * STRIDE, 0]))
    return project, np.vstack(losses)


def draw_history(curves: dict[str, Array]) -> Figure:
    figure = replace(draw_losses(curves), dots=[])
    figure.add_dots([*curves.values()][-1][-1], POSITIVE, size=130)
    end = max(4.0 * STRIDE, figure.view.x[1])
    figure.view = replace(figure.view, x=(-0.03 * end, 1.05 * end), y=(min(0.1, figure.view.y[0]), 1e3))
    return figure


@LESSON.step("Descent creeps", Button(f"Run {STRIDE:,} steps", most=10, answer=4))
def watch_descent(strides: int) -> Scene:
    project, losses = creep(strides)
    mse = measure_fit(project)[0]
    return Scene(
        text="Start every coefficient and exponent at 1, and run gradient descent, as the article that "
        "proposed this model did. A small change to an exponent can change the answer hugely, so the "
        f"learning rate is a cautious {POWER_SUM_RATE:f}.",
        task=f"Run descent until the MSE is below {CLOSE}. Watch the formula.",
        is_done=mse < CLOSE,
        hint="The coefficients and the exponents all rise together." if strides else "Everything is still 1.",
        takeaway=f"After {strides * STRIDE:,} steps the formula is still wrong, and barely moves. "
        "Coefficients that are too large make up for exponents that are too small, so the slope is nearly "
        "flat.",
        project=project,
        draw=lambda: {
            "Its answers against the rows": draw_answers(project),
            "The error": draw_history({"": losses}),
        },
        readings={"Steps": f"{strides * STRIDE:,}", "MSE": spell(mse)},
        formula=write_latex(project),
    )


@LESSON.step("Let auto finish", Button("Optimize"))
def finish(has_run: int) -> Scene:
    crept, losses = creep(4)
    fitted, run = train(crept.with_settings(optimizer="auto", budget=0), fresh=False)
    project, curves = fitted if has_run else crept, {"descent": losses}
    if has_run:
        curves["auto"] = np.array([losses[-1], (losses[-1, 0] + run.steps, max(run.mse, GOAL))])
    return Scene(
        text=f"This is where descent stood after {losses[-1, 0]:,.0f} steps. The **auto** optimizer moves "
        "only the exponents, and solves for the best coefficients outright at every step. It also tries "
        "whole numbers.",
        task="Let auto take over.",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"Descent left the MSE at {spell(losses[-1, 1])}.",
        takeaway=f"It took {count(run.steps, 'step')} to reach an MSE of {format_mse(run.mse)}. The model "
        "could do it all along. It was the optimizer that was slow.",
        project=project,
        draw=lambda: {
            "Its answers against the rows": draw_answers(project),
            "The error": draw_history(curves),
        },
        readings=read_fit(project),
        formula=write_latex(project),
    )


@LESSON.step("Kepler's law", Button("Optimize"))
def find_law(has_run: int) -> Scene:
    project = train(PLANETS)[0] if has_run else PLANETS.with_hand_set(PLANETS.model)
    samples, exponent = project.samples, project.model.parameters[1]
    figure = draw_model(project, View((-1.0, 32.0), (-8.0, 180.0)))
    add_names(figure, project.coordinates[INNER - 1 :], NAMES[INNER - 1 :], HALF)
    years = {"Period": samples.targets, "Model": project.model.predict(samples.inputs)}
    return Scene(
        text=f"Now for real measurements: the {len(samples)} planets, each with its distance from the Sun "
        "and the length of its year, both in multiples of the Earth's. The model is a single term, with its "
        "coefficient and exponent at 1.",
        task="Guess the exponent from the table. Then optimize.",
        is_done=measure_unexplained(project) < 1e-5,
        hint="With an exponent of 1, the outer planets come round far too soon.",
        takeaway=f"The exponent is {spell(exponent, 5)}, or three halves: the period squared is the distance "
        "cubed. That is Kepler's third law, published in 1619.",
        project=project,
        draw=lambda: {"The planets": figure},
        readings={"Exponent": spell(exponent, 5), "MSE": spell(measure_fit(project)[0], 3)},
        table={"Planet": NAMES, "Distance": [f"{d:.2f}" for d in samples.inputs[:, 0]]}
        | {heading: [f"{year:.2f}" for year in column] for heading, column in years.items()},
        formula=write_latex(project),
    )


@LESSON.step("Beyond the rows", Choice("Ask both about", NAMES[INNER - 1 :], answer=NAMES[-1]))
def extrapolate(name: str) -> Scene:
    inner, row = PLANETS.with_table(PLANETS.table.take(slice(INNER))), NAMES.index(name)
    project, network = train(inner)[0], train(inner.with_design("4:tanh"))[0]
    distance, period = PLANETS.coordinates[row]
    by_sum, by_network = (p.model.predict(np.array([[distance]]))[0] for p in (project, network))
    figure = draw_plot(
        project, View((0.0, 1.12 * distance), (-0.05 * period, 1.2 * period)), Layers(residuals=False)
    )
    figure.keys["power sum"] = figure.keys.pop("model")
    add_model(figure, project, network.model, Style(line_color(1), 2.5, 6), "network")
    figure.add_dots(PLANETS.coordinates[INNER:], NEGATIVE, size=130, name="never seen", is_hollow=True)
    add_names(figure, PLANETS.coordinates[INNER - 1 :], NAMES[INNER - 1 :], WIDE)
    off_sum, off_network = (abs(answer / period - 1) for answer in (by_sum, by_network))
    return Scene(
        text=f"A power sum and a small tanh network are both trained on the {INNER} planets out to "
        f"{NAMES[INNER - 1]}, and both fit them closely. Predicting outside the range of the rows is called "
        "**extrapolation**.",
        task="Go outward until one of them is off by more than a third.",
        is_done=max(off_sum, off_network) > 1 / 3,
        hint=f"At {name}, the power sum is off by {off_sum:.1%} and the network by {off_network:.1%}.",
        takeaway=f"The network is off by {off_network:.0%}, because tanh nodes level off. The power sum is "
        f"off by {off_sum:.2%}. Beyond the rows, only a model of the right shape can be trusted.",
        project=network,
        draw=lambda: {"The two models": figure},
        readings={
            f"{name}'s period": spell(period),
            "Power sum": spell(by_sum),
            "Network": spell(by_network),
        },
    )
