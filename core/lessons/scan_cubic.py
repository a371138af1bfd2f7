"""The CT scan, second half: force a cubic, build a network for it, and ask what the result proves."""

import math
from dataclasses import replace

from ..challenges.ranges import find_ranges
from ..charts.figure import Figure, Style
from ..charts.graphs import draw_losses, trace_loss
from ..charts.overlays import circle_rows
from ..charts.palette import GRAY
from ..charts.plot import add_model, draw_plot
from ..errors import InputError
from ..expressions.curves import name_variables
from ..fitting.metrics import measure_errors
from ..fitting.reasons import format_mse
from ..fitting.settings import GOAL
from ..models.designs import HAND_SET_CUBIC
from ..project import Project
from ..reports import count, list_rows
from ..results import find_scan, measure_fit, score_curve
from ..scanning.references import measure_distance
from ..scanning.view import View
from . import article
from .article import ALL, CREDIT, LINE, THRESHOLD, VIEW, count_in_band, name_people, take_rows
from .controls import Button, Choice, Slider, Typed
from .drawing import draw_network
from .lesson import Lesson, Scene
from .working import get_network, read_fit, set_weights, spell, train

LESSON = Lesson(
    6,
    "cubic",
    "The CT scan: a cubic",
    "Force a curve, wire a network for it by hand, read its formula, and ask what that proves.",
    minutes=25,
    questions={
        "A fit has stalled. Is the design at fault, or the optimizer?": "It can be either. Try a stronger "
        "optimizer, or weights set by hand, before you blame the design.",
        "What would pin the formula down?": "More rows, close to the curve on both sides, and far from the "
        "center, where the candidates differ most.",
    },
    credit=CREDIT,
)

CUBIC = "y = 0.008x³"
NEAR = replace(VIEW, x=(128.0, 160.0), y=(53.0, 80.0))
NAMES = tuple(take_rows(ALL).name_rows(range(ALL)))


def set_by_hand(changes: dict[str, float] | None = None) -> Project:
    return set_weights(take_rows(ALL, "cubic"), HAND_SET_CUBIC | (changes or {}))


def search(design: str, step: float) -> Project:
    return take_rows(ALL, design).with_settings(optimizer="steps", step=step)


def find_range(project: Project, family: str) -> tuple[float, float] | None:
    """The values of k for which a curve of `family` separates the rows, if any does."""
    names = name_variables(project.columns, project.plotted, project.origin)
    try:
        return find_ranges(family, names, project.roles.inputs, project.samples)["k"]
    except InputError:
        return None


def measure_gap(first: Project, second: Project, view: View) -> float:
    return measure_distance(find_scan(first, view).boundary, find_scan(second, view).boundary, view)


@LESSON.step("Six more rows", Button("Add a row", most=ALL - LINE, answer=ALL - LINE))
def add_rows(added: int) -> Scene:
    project = take_rows(LINE + added).with_hand_set(train(take_rows(LINE))[0].model)
    has_line = find_range(project, "y = kx + b") is not None
    return Scene(
        text=f"On {LINE} rows, this network learned a straight line. Darren Lott's next question was whether "
        "more rows could force it to learn a curve. For now, its weights stay as they are.",
        task=f"Add {ALL - LINE} rows, one at a time. Could any straight line still get them all right?",
        is_done=len(project.samples) == ALL and not has_line,
        hint=f"{'Some line still can' if has_line else 'No line can, any more'}. "
        f"{count(ALL - len(project.samples), 'row')} to go.",
        takeaway=f"The old line gets {count(measure_fit(project)[1] or 0, 'row')} wrong, and no other line "
        "gets them all right. The boundary has to bend.",
        project=project,
        figures={"The old network on the new rows": name_people(draw_plot(project, NEAR), project, LINE)},
        readings=read_fit(project) | {"Can a line do it?": "Yes" if has_line else "No"},
    )


@LESSON.step("Check a formula directly", Typed("Curve", "y = x + 1", CUBIC))
def check_directly(text: str) -> Scene:
    project = take_rows(ALL).with_curve(text)
    figure, wrong = article.draw_check(project, project.curves[0])
    return Scene(
        text="Before asking a network for a curve, make sure that there is one. The **direct formula check** "
        "uses no network: it only asks on which side of your curve each row lies.",
        task="Type a curve with F on one side and M on the other. Try y = 0.02x^3, then change the number.",
        is_done=not wrong,
        hint=f"On the wrong side: {list_rows(project, wrong)}.",
        takeaway=f"All {len(project.samples)} rows are on their own side. So a short formula exists. Can a "
        "network find it?",
        project=project,
        figures={"Your curve": figure},
        readings={"Rows wrong": f"{len(wrong)} of {len(project.samples)}"},
    )


@LESSON.step("The step search stalls", Button("Run the step search"))
def stall(has_run: int) -> Scene:
    blank = search("sigmoid", 1.0)
    fitted, run = train(blank)
    project = fitted if has_run else blank.with_hand_set(blank.model)
    losses = draw_losses({"": trace_loss(run.frames[: None if has_run else 1])})
    losses.view = replace(losses.view, x=(-0.03 * run.steps, 1.03 * run.steps), y=(GOAL / 4, 1.0))
    losses.add_lines([[(x, GOAL) for x in losses.view.x]], Style(GRAY, 2, 5), "the goal")
    return Scene(
        text="The article's optimizer is a **step search**. Our version starts with every weight at 1, tries "
        "each in turn at whole numbers nearby, and keeps whatever lowers the MSE. The network is still the "
        "one made of sigmoids.",
        task=f"Run it. Does the MSE reach {format_mse(0)}?",
        is_done=project.outcome is not None and project.outcome.stop != "goal",
        hint="Nothing has been trained yet.",
        takeaway=f"After {run.steps} steps it is stuck at {format_mse(run.mse)}: no single move helps. "
        f"{count(count_in_band(project), 'row')} start with an error above {THRESHOLD}, so they can't be scanned.",
        project=project,
        figures={"The boundary": draw_plot(project, VIEW), "The search": losses},
        readings=read_fit(project),
    )


@LESSON.step("The cubic design", Choice("Design", ("sigmoid", "cubic"), answer="cubic"))
def change_design(design: str) -> Scene:
    project, run = train(search(design, 0.2))
    return Scene(
        text="The article's remedy is a new design, with nodes that **cube**, **square** and simply **pass** x. "
        "Weighted and added, they can make any y = ax³ + bx² + cx + d. Both designs here get the same step "
        f"search, in steps of {run.settings.step}.",
        task="Switch the design, and compare the diagrams.",
        is_done=run.mse < GOAL,
        hint=f"Finer steps don't save the sigmoid design: it stalls at {format_mse(run.mse)}.",
        takeaway=f"The same search reaches the goal in {run.steps} steps. A design that suits the problem "
        "leaves the optimizer little to do.",
        project=project,
        figures={"The boundary": draw_plot(project, VIEW), "The network": draw_network(project)},
        readings=read_fit(project),
    )


@LESSON.step(
    "Set the weights by hand",
    Slider("Weight from B1 to B3", 0.0, 0.4, 0.02, start=0.1, answer=HAND_SET_CUBIC["B1→B3"]),
    Slider("Weight from B7 to B9", -2.0, 2.0, 0.5, start=1.0, answer=HAND_SET_CUBIC["B7→B9"]),
)
def set_cubic(inner: float, outer: float) -> Scene:
    project = set_by_hand({"B1→B3": inner, "B7→B9": outer}).with_curve(CUBIC)
    gap = score_curve(project, project.curves[0], VIEW).distance or 0.0
    return Scene(
        text="This design is simple enough to set by hand. The lower path carries y to B9 unchanged, and the "
        "upper one scales x and cubes it. The boundary is where the two cancel, so that B9's sum is 0.",
        task=f"Make the network draw the dashed curve, {CUBIC}.",
        is_done=gap < 0.01,
        hint="To cancel y, the cube must reach B9 with a minus sign."
        if outer >= 0
        else "The first weight gets cubed along with x. What number, cubed, gives the one in the curve?",
        takeaway=f"{spell(inner)}³ is {spell(inner**3)}. Every row is on its own side, with no training at all.",
        project=project,
        figures={"The boundary": draw_plot(project, VIEW), "The network": draw_network(project)},
        readings=read_fit(project),
        formula=rf"\text{{sum at B9}} = y {outer:+g} \cdot ({inner:g}x)^3",
    )


@LESSON.step("Follow Alice through", Button("Next layer", most=4, answer=4))
def trace_alice(layers: int) -> Scene:
    project, row = set_by_hand(), NAMES.index("Alice")
    network, point = get_network(project), project.samples.inputs[row]
    x, y, cube, *_, upper, lower, output = network.node_values(point[None])[:, 0]
    total, error = network.scores(point[None])[0, 0], measure_errors(network, project.samples)[row]
    diagram = draw_network(project, point=point)
    diagram.labels = [label for label in diagram.labels if label[0] < layers or label[2][:1] != "="]
    notes = [
        "Her row is waiting at the inputs.",
        f"B1 and B2 subtract the center: x is {spell(x)}, and y is {spell(y)}.",
        f"B3 scales x by {HAND_SET_CUBIC['B1→B3']} and cubes it, which gives {spell(cube, 5)}. B6 passes y on.",
        f"B7 and B8 collect the two paths: {spell(upper, 5)} and {spell(lower)}. B9 will subtract the first.",
    ]
    return Scene(
        text=f"Nothing in a network is more than arithmetic. Alice weighs {spell(point[0])} pounds and is "
        f"{spell(point[1])} inches tall, and her target is {project.samples.targets[row]}, for F. These are the "
        "weights that you set by hand.",
        task="Send her row through, a layer at a time. Work out each value before you look.",
        is_done=layers == len(network.wiring.layers) and error < THRESHOLD,
        hint=notes[min(layers, len(notes) - 1)],
        takeaway=f"B9's sum is {spell(total)}, and the sigmoid turns that into {output:.6f}. Her error is "
        f"{error:.6f}: the network is all but certain.",
        project=project,
        figures={"Alice's row in the network": diagram},
        readings={"Pounds": spell(point[0]), "Inches": spell(point[1])}
        | {"Error": f"{error:.6f}" if layers == len(network.wiring.layers) else "?"},
    )


@LESSON.step("A row inside the band", Choice("Row", NAMES, answer="Mike"))
def find_doubt(name: str) -> Scene:
    project, row = set_by_hand(), NAMES.index(name)
    errors, total = (
        measure_errors(project.model, project.samples),
        project.model.scores(project.samples.inputs)[row, 0],
    )
    figure = name_people(draw_plot(project, VIEW if row in (2, 3, 4) else NEAR), project)
    circle_rows(figure, project, (row,), name)
    return Scene(
        text=f"Every row is on the right side, and yet the MSE is {format_mse(measure_fit(project)[0])}. The "
        f"dotted lines enclose a **band** where the error is above {THRESHOLD}. A row that starts inside it "
        "can't be scanned.",
        task="Find the row that lies deepest in the band.",
        is_done=row == errors.argmax(),
        hint=f"{name} is {'inside the band, but another row is deeper' if errors[row] > THRESHOLD else 'outside the band'}. "
        "Look straight up or down from each row to the solid line.",
        takeaway=f"{name}'s sum is only {spell(total)}, so the error is {errors[row]:.6f}. This one row makes up "
        f"{errors[row] ** 2 / (errors**2).sum():.0%} of the MSE.",
        project=project,
        figures={"The hand-set network": figure},
        readings={
            "Sum at B9": spell(total),
            "Error": f"{errors[row]:.6f}",
            "Rows in the band": str(count_in_band(project)),
        },
    )


@LESSON.step("Optimize, and read the formula", Button("Optimize"))
def read_formula(has_run: int) -> Scene:
    by_hand = set_by_hand()
    project = train(by_hand, fresh=False)[0] if has_run else by_hand
    return Scene(
        text="Now let boxscan's own optimizer, **auto**, carry on from your weights. Up to B9, this design only "
        "adds and multiplies. So the formula of its boundary can be multiplied out from the weights.",
        task="Optimize, and watch the band and the formula.",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"{count(count_in_band(project), 'row')} still inside the band.",
        takeaway="The band has closed in, and the black box is a cubic that you can read. The article ends about "
        "here. The last three steps ask what it proves.",
        project=project,
        figures={"The boundary": draw_plot(project, VIEW), "The network": draw_network(project)},
        readings=read_fit(project) | {"Rows in the band": str(count_in_band(project))},
        formula=article.read_latex(project),
    )


@LESSON.step(
    "Can sigmoids do it after all?",
    Choice("Optimizer for the sigmoid design", ("step search", "auto"), answer="auto"),
    Slider("Zoom out", 1, 6, 1, start=1, answer=6),
)
def revisit_sigmoids(optimizer: str, zoom: int) -> Scene:
    project = train(take_rows(ALL) if optimizer == "auto" else search("sigmoid", 1.0))[0].with_curve(CUBIC)
    cubic, view = train(set_by_hand(), fresh=False)[0].with_curve(CUBIC), VIEW.zoomed_out(zoom)
    has_fit, gap = measure_fit(project)[0] < GOAL, measure_gap(project, cubic, view)
    return Scene(
        text="The article concludes that sigmoid nodes can't do the cubic. But all that we saw was one "
        "optimizer failing to train them. A stronger one may do better.",
        task="Fit the sigmoid design with auto. Then zoom out until the two designs part ways.",
        is_done=has_fit and zoom > 2 and gap > 0.05,
        hint="It fits every row! Now look beyond the rows."
        if has_fit
        else "This is the stalled fit from before.",
        takeaway="Sigmoids can fit these rows, so the stall was the optimizer's. What they can't do is go on "
        "like a cubic where there are no rows.",
        project=project,
        figures={"Sigmoid design": draw_plot(project, view), "Cubic design": draw_plot(cubic, view)},
        readings={"Sigmoid MSE": read_fit(project)["MSE"], "Cubic MSE": read_fit(cubic)["MSE"]}
        | {"Widest gap, as a share of the view": f"{gap:.0%}"},
    )


def find_limits() -> tuple[float, float]:
    return find_range(take_rows(ALL), "k y = x³") or (math.nan, math.nan)


@LESSON.step("Which cubic?", Slider("k", 60, 170, 1, start=125, answer=lambda: round(find_limits()[0]) + 1))
def vary_cubic(k: int) -> Scene:
    project, (low, high) = take_rows(ALL, "cubic").with_curve(f"{k}y = x³"), find_limits()
    figure, wrong = article.draw_check(project, project.curves[0], NEAR)
    return Scene(
        text=f"Your hand-set curve can be written {spell(HAND_SET_CUBIC['B1→B3'] ** -3)}y = x³. The article's "
        "network found 96y = x³, and ours found yet another. Which is the true formula?",
        task="Lower k in ky = x³ as far as you can, with every row still on its own side.",
        is_done=not wrong and k < low + 5,
        hint=f"Too far for {list_rows(project, wrong)}." if wrong else "This one fits too. Go lower.",
        takeaway=f"Every k between {spell(low, 3)} and {spell(high, 3)} separates the rows. These "
        f"{len(project.samples)} rows don't determine the formula; a network just picks one that fits.",
        project=project,
        figures={"The direct formula check": figure},
        readings={"k": str(k), "Rows wrong": f"{len(wrong)} of {len(project.samples)}"},
    )


@LESSON.step("Tighter isn't truer", Slider("Multiply B9's weights by", 1.0, 10.0, 0.5, start=1.0, answer=8.0))
def tighten(factor: float) -> Scene:
    first = set_by_hand()
    project = set_by_hand({link: factor * HAND_SET_CUBIC[link] for link in ("B7→B9", "B8→B9")})
    figure: Figure = draw_plot(project, NEAR)
    add_model(figure, project, first.model, Style(GRAY, 6, opacity=0.35), "boundary before")
    moved = measure_gap(first, project, NEAR)
    return Scene(
        text="A very tight scan looks like a very precise answer. To test that, go back to the hand-set weights, "
        "and multiply both links into B9 by the same number. No row is consulted.",
        task=f"Bring the MSE down to {format_mse(0)}. How far does the boundary move?",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"{count(count_in_band(project), 'row')} inside the band, and the MSE can go lower.",
        takeaway=f"The band has closed, and the boundary has moved by {moved:.1%}. A tight scan means large "
        "weights. The network is surer, but no more right.",
        project=project,
        figures={"The band": figure},
        readings=read_fit(project) | {"Boundary moved by": f"{moved:.1%}"},
    )
