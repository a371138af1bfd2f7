"""What hidden nodes can draw: any curve, given enough of them, and noise too."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..charts.figure import Figure, Style
from ..charts.graphs import draw_losses, trace_loss
from ..charts.palette import GRAY, INK, NEGATIVE, POSITIVE, line_color
from ..examples import Recipe, load_example
from ..fitting.driver import Trainer
from ..models.designs import count_free_parameters
from ..project import Project
from ..reports import count
from ..results import measure_fit
from ..scanning.view import View, span_of
from .controls import Slider, Typed
from .drawing import draw_model
from .lesson import Lesson, Scene
from .training import get_network, measure_unexplained, set_weights, spell, train

LESSON = Lesson(
    4,
    "approximation",
    "Universal approximation",
    "Match any curve piece by piece, weigh width against depth, and overfit on purpose.",
    minutes=12,
    questions={
        "If one hidden layer can match any curve, why build deep networks?": "The promise says nothing about "
        "how many nodes it takes. A later layer reuses what earlier ones have built, which can take far "
        "fewer.",
        "You chose the size by its held-out error. Is that error still a fair forecast?": "It is a little "
        "hopeful, because those rows helped with the choice. A careful test keeps a third set of rows until "
        "the end.",
    },
)

CLOSE, EXACT, NEARLY_BEST = 0.01, 0.001, 1.15
WAVE = "y = sin(2x) + x/2"
SWELL = "y = sin(x) + x/3"
ZIGZAG = "y = abs(abs(abs(abs(x) - 2.5) - 1.25) - 0.625)"
NOISE, WIDTHS, STEPS = 0.3, range(1, 13), 600


def sample(text: str, rows: int, design: str, noise: float = 0.0) -> Project:
    return (
        load_example("function", Recipe(rows, noise, 0, text)).with_design(design).with_settings(budget=400)
    )


def draw_fit(project: Project, *, has_rows: bool = True) -> Figure:
    """The network against the rows, or else against the curve that they were sampled from."""
    view = replace(project.view(0.15), x=project.view(0.02 if has_rows else 0.0).x)
    project = replace(project, curves=tuple(replace(curve, label="true curve") for curve in project.curves))
    figure = draw_model(project, view, residuals=False, curves=not has_rows or bool(project.held_out))
    if not has_rows:
        figure.dots = []
        del figure.keys["rows"]
    elif not project.held_out:
        figure.dots = [dots | {"size": 0.5 * dots["size"]} for dots in figure.dots]
    return figure


def count_pieces(project: Project) -> int:
    """A ReLU network's curve is straight until a node switches on or off, and even then it may not bend."""
    network, stops = get_network(project), np.linspace(*project.view(0.0).x, 20_000)[:, None]
    is_bent = abs(np.diff(network.predict(stops), 2)) > 1e-9
    return 1 + int((is_bent[1:] & ~is_bent[:-1]).sum())


def spell_share(share: float) -> str:
    return f"{share:.2%}" if share < 0.1 else f"{share:,.0%}"


def spread_nodes(text: str, nodes: int) -> Project:
    """Each node is locked to its own stretch of x. Trained freely, they would grow huge and cancel."""
    project = sample(text, 61, f"{nodes}:tanh")
    network, (low, high) = get_network(project), project.view(0.0).x
    names, steepness = network.parameter_names(), 1.5 * nodes / (high - low)
    for node, middle in enumerate(np.linspace(low, high, 2 * nodes + 1)[1::2], start=2):
        network = network.with_parameter(names.index(f"B1→B{node}"), steepness, locked=True)
        network = network.with_parameter(names.index(f"B{node} bias"), -steepness * middle, locked=True)
    return train(project.with_structure(network))[0]


def draw_pieces(project: Project) -> Figure:
    """What each hidden node adds to the output, measured from its low side."""
    network, span = get_network(project), project.view(0.02).x
    stops, output = np.linspace(*span, 301)[:, None], len(network.graph.nodes) - 1
    heights = [network.parameters[network.graph.positions[node, output]] for node in range(1, output)]
    pieces = np.array(heights)[:, None] * (1 + network.node_values(stops)[1:output])
    figure = Figure(View(span, span_of(pieces, 0.1)), "x", "Added to y")
    for height, piece in zip(heights, pieces, strict=True):
        color, name = (POSITIVE, "a rise") if height > 0 else (NEGATIVE, "a fall")
        figure.add_lines([np.column_stack([stops, piece])], Style(color, 2, opacity=0.85), name)
    return figure


@LESSON.step(
    "Piece by piece", Typed("Function", WAVE, WAVE), Slider("Hidden nodes", 1, 24, 1, start=1, answer=14)
)
def add_nodes(text: str, nodes: int) -> Scene:
    project = spread_nodes(text, nodes)
    left = measure_unexplained(project)
    return Scene(
        text="Each tanh node draws one S-shaped rise or fall, and the output adds these pieces up. Here "
        "every node has its own stretch of x, and training sets only its height. **Error left** is the MSE, "
        "as a share of a flat line's.",
        task=f"Add nodes until the error left is under {CLOSE:.0%}. Then type a function of your own.",
        is_done=left < CLOSE,
        hint=f"With {count(nodes, 'node')}, the network is still too far from the rows.",
        takeaway=f"{count(nodes, 'piece')} will do. With enough of them, one hidden layer can match any "
        "continuous curve over a limited range.",
        project=project,
        draw=lambda: {
            "The rows and the network": draw_fit(project),
            "Each node's piece": draw_pieces(project),
        },
        readings={"Pieces": str(nodes), "Error left": spell_share(left)},
    )


@cache
def start_deep() -> Project:
    """About half of all random starts get stuck, so this takes the first one that doesn't."""
    project = sample(WAVE, 61, "12,12,12:relu").with_settings(optimizer="adam", budget=STEPS)
    starts = (project.with_settings(seed=seed) for seed in range(10))
    return next((start for start in starts if measure_unexplained(train(start)[0]) < CLOSE), project)


@LESSON.step("A deep ReLU network", Slider("Training steps", 0, STEPS, 20, start=0, answer=STEPS))
def go_deep(steps: int) -> Scene:
    start = start_deep().with_settings(budget=2 * STEPS)
    run = Trainer(start.model, start.samples, start.settings, fresh=True).advance(steps).result()
    project = start.with_hand_set(run.model)
    left, losses = measure_unexplained(project), trace_loss(run.frames)
    history = draw_losses({"": losses})
    history.view = replace(history.view, x=(-15.0, 615.0), y=(1e-4, 10.0))
    return Scene(
        text="A **ReLU** node passes a positive sum on, and turns a negative one into 0: a straight line "
        f"with one bend. This network has {len(get_network(project).graph.layers) - 2} hidden layers of "
        f"them, and {count_free_parameters(project.model)} weights that start at random.",
        task=f"Train it until the error left is under {CLOSE:.0%}.",
        is_done=left < CLOSE,
        hint="Descent is still moving the bends to where they are needed."
        if steps
        else "Random weights draw a curve that has nothing to do with the rows.",
        takeaway=f"It looks like a curve, but it is about {count_pieces(project)} straight pieces. Each step "
        "was much as for one neuron: every weight moved a little, guided by its slope. From some random "
        "starts, it gets stuck instead.",
        project=project,
        draw=lambda: {"The rows and the network": draw_fit(project), "The error so far": history},
        readings={"Straight pieces": str(count_pieces(project)), "Error left": spell_share(left)},
    )


def build_folds(layers: int) -> Project:
    """ReLU(v) + ReLU(-v) is |v|, so each pair of nodes folds what the pair before it made."""
    project = sample(ZIGZAG, 65, ",".join(["2"] * layers) + ":relu")
    weights: dict[str, float] = {}
    sources, crease = ["B1"], 0.0
    for layer in range(layers):
        pair = [f"B{2 * layer + 2}", f"B{2 * layer + 3}"]
        for node, sign in zip(pair, (1.0, -1.0), strict=True):
            weights |= {f"{source}→{node}": sign for source in sources} | {f"{node} bias": -sign * crease}
        sources, crease = pair, project.view(0.0).x[1] / 2 ** (layer + 1)
    height = project.samples.targets.max() / (2 * crease)
    return set_weights(project, weights | {f"{source}→B{2 * layers + 2}": height for source in sources})


@LESSON.step("Width against depth", Slider("Hidden nodes in each network", 2, 8, 2, start=2, answer=8))
def compare_shapes(nodes: int) -> Scene:
    deep, wide = build_folds(nodes // 2), train(sample(ZIGZAG, 65, f"{nodes}:relu"))[0]
    return Scene(
        text="Two ReLU networks of equal size take on a zigzag. The wide one has all its nodes in one layer, "
        "and is trained. The deep one has two nodes to a layer, set by hand so that each layer folds the "
        "picture before it in half.",
        task="Give both more nodes, until one of them matches the zigzag.",
        is_done=min(map(measure_unexplained, (deep, wide))) < CLOSE,
        hint=f"The zigzag has {count_pieces(build_folds(4))} straight pieces. Which network gains them "
        "faster?",
        takeaway=f"Each layer doubled the pieces, to {count_pieces(deep)}. In one layer, a node adds only "
        f"one bend, so {nodes} nodes make {nodes + 1} pieces at most. Training seldom finds such neat folds, "
        "though.",
        project=deep,
        draw=lambda: {
            f"Wide: 1 layer of {nodes}": draw_fit(wide, has_rows=False),
            f"Deep: {count(nodes // 2, 'layer')} of 2": draw_fit(deep, has_rows=False),
        },
        readings={
            "Wide: weights": str(count_free_parameters(wide.model)),
            "Wide: pieces": str(count_pieces(wide)),
            "Deep: weights": str(count_free_parameters(deep.model)),
            "Deep: pieces": str(count_pieces(deep)),
        },
    )


def fit_noisy(nodes: int) -> Project:
    return train(sample(SWELL, 40, f"{nodes}:tanh", NOISE).with_held_out(0.5))[0]


def measure_errors(nodes: int) -> tuple[float, float]:
    """The MSE on the training rows, and on the held-out rows."""
    project = fit_noisy(nodes)
    return measure_fit(project)[0], measure_fit(project, held_out=True)[0]


def find_best_width() -> int:
    return min(WIDTHS, key=lambda nodes: measure_errors(nodes)[1])


def read_errors(nodes: int) -> dict[str, str]:
    training, held_out = measure_errors(nodes)
    return {"Training MSE": f"{training:.4f}", "Held-out MSE": f"{held_out:.4f}"}


@LESSON.step("Overfit on purpose", Slider("Hidden nodes", 1, WIDTHS[-1], 1, start=1, answer=WIDTHS[-1]))
def overfit(nodes: int) -> Scene:
    project, (training, held_out) = fit_noisy(nodes), measure_errors(nodes)
    return Scene(
        text=f"Real rows are noisy. The network trains on the {len(project.split[0])} solid ones, while the "
        f"{len(project.split[1])} hollow ones are **held out** to test it. With too few nodes it "
        "**underfits**: it misses the shape of both.",
        task=f"Add nodes until the training MSE is below {EXACT}. What happens to the held-out rows?",
        is_done=training < EXACT < held_out,
        hint="The curve still misses some of the solid rows.",
        takeaway=f"On rows that it hasn't seen, the MSE is {spell(held_out, 3)}. The network has bent itself "
        "to the noise in its training rows. That is **overfitting**.",
        project=project,
        draw=lambda: {"Noisy rows, and the true curve behind them": draw_fit(project)},
        readings=read_errors(nodes),
    )


def draw_errors(chosen: int) -> Figure:
    errors = np.array([measure_errors(nodes) for nodes in WIDTHS])
    view = View((0.5, WIDTHS[-1] + 0.5), (EXACT / 10, max(10.0, 2 * float(errors.max()))))
    figure = Figure(view, "Hidden nodes", "MSE", "log")
    figure.add_lines([[(chosen, height) for height in view.y]], Style(GRAY, 14, opacity=0.3))
    for held, (name, color) in enumerate({"training": INK, "held out": line_color(1)}.items()):
        points = np.column_stack([WIDTHS, errors[:, held].clip(EXACT / 1_000)])
        figure.add_lines([points], Style(color, 2.2, 5 if held else 0), name)
        figure.add_dots(points, color, is_hollow=bool(held))
    return figure


@LESSON.step("Choose the size", Slider("Hidden nodes", 1, WIDTHS[-1], 1, WIDTHS[-1], answer=find_best_width))
def choose_size(nodes: int) -> Scene:
    project, best = fit_noisy(nodes), find_best_width()
    truth = sample(SWELL, 40, "line").samples.targets
    training_noise, noise = (float(np.mean((part.targets - truth[part.rows]) ** 2)) for part in project.split)
    training, held_out = measure_errors(nodes)
    fit = draw_fit(project)
    del fit.keys["model"]
    return Scene(
        text="The training error tends to fall with every node, so it can't tell you when to stop. The "
        "held-out error can: it falls while the network learns the shape, and rises once it learns the "
        "noise.",
        task="Choose a size that does best on the held-out rows.",
        is_done=held_out <= NEARLY_BEST * measure_errors(best)[1],
        hint=f"This network {'overfits' if training < training_noise else 'underfits'}. "
        "Find the lowest point of the held-out line.",
        takeaway=f"With {count(nodes, 'node')}, the held-out MSE is {spell(held_out, 2)}, "
        f"{'the lowest of any size' if nodes == best else 'close to the lowest'}. "
        f"Noise keeps it from 0: even the true curve has {spell(noise, 2)} on these rows.",
        project=project,
        draw=lambda: {"The fit": fit, "Error against size": draw_errors(nodes)},
        readings=read_errors(nodes),
    )
