"""The CT scan, second half: force a cubic, build a network for it, and ask what the result proves."""

import math
from dataclasses import replace

from ..charts.figure import Style
from ..charts.graphs import draw_losses, trace_loss
from ..charts.overlays import circle_rows
from ..charts.palette import GRAY
from ..fitting.metrics import measure_errors
from ..fitting.settings import GOAL
from ..fitting.stopping import format_mse
from ..models.designs import HAND_SET_CUBIC
from ..reports import count, list_rows
from ..results import measure_fit
from . import article
from .article import ALL, CUBIC, LINE, NEAR, THRESHOLD, count_in_band, name_people, set_by_hand, take_rows
from .controls import Button, Choice, Slider, Typed
from .cubic_claims import CLAIMS
from .drawing import WIDE, draw_model, draw_network
from .lesson import Lesson, Scene
from .training import get_network, read_fit, spell, train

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
    credit=article.CREDIT,
)

NAMES = tuple(take_rows(ALL).name_rows(range(ALL)))


@LESSON.step("Six more rows", Button("Add a row", most=ALL - LINE, answer=ALL - LINE))
def add_rows(added: int) -> Scene:
    project = take_rows(LINE + added).with_hand_set(train(take_rows(LINE))[0].model)
    has_line = article.find_range(project, "y = kx + b") is not None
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
        draw=lambda: {
            "The old network on the new rows": name_people(
                draw_model(project, NEAR, band=False), project, LINE
            )
        },
        readings=read_fit(project) | {"Can a line do it?": "Yes" if has_line else "No"},
    )


@LESSON.step("Check a formula directly", Typed("Curve", "y = x + 1", CUBIC))
def check_directly(text: str) -> Scene:
    project = take_rows(ALL).with_curve(take_rows(ALL).parse_curve(text))
    wrong = article.find_wrong_rows(project)
    return Scene(
        text="Before asking a network for a curve, make sure that there is one. The **direct formula check** "
        "uses no network: it only asks on which side of your curve each row lies.",
        task="Type a curve with F on one side and M on the other. Try `y = 0.02x^3`, then change the number.",
        is_done=not wrong,
        hint=f"On the wrong side: {list_rows(project, wrong)}.",
        takeaway=f"All {len(project.samples)} rows are on their own side. So a short formula exists. Can a "
        "network find it?",
        project=project,
        draw=lambda: {"Your curve": article.draw_check(project)},
        readings={"Rows wrong": f"{len(wrong)} of {len(project.samples)}"},
    )


@LESSON.step("The step search stalls", Button("Run the step search"))
def stall(has_run: int) -> Scene:
    blank = article.prepare_search("sigmoid", 1.0)
    fitted, run = train(blank)
    project = fitted if has_run else blank.with_hand_set(blank.model)
    losses = draw_losses({"": trace_loss(run.frames[: None if has_run else 1])})
    losses.view = replace(losses.view, x=(-0.03 * run.steps, 1.03 * run.steps), y=(GOAL / 4, 1.0))
    losses.add_lines([[(x, GOAL) for x in losses.view.x]], Style(GRAY, 2, 5), "the goal")
    return Scene(
        text="The optimizer in Lott's article is a **step search**. Our version starts with every weight at "
        "1, tries each in turn at whole numbers nearby, and keeps whatever lowers the MSE. The network is "
        "still the one made of sigmoids.",
        task=f"Run it. Does the MSE reach {format_mse(0)}?",
        is_done=project.outcome is not None and project.outcome.stop != "goal",
        hint="Nothing has been trained yet.",
        takeaway=f"After {run.steps} steps it is stuck at {format_mse(run.mse)}: no single move helps. "
        f"{count(count_in_band(project), 'row')} can't be scanned, with errors already above {THRESHOLD}.",
        project=project,
        draw=lambda: {"The boundary": draw_model(project, NEAR), "The search": losses},
        readings=read_fit(project),
    )


@LESSON.step("The cubic design", Choice("Design", ("sigmoid", "cubic"), answer="cubic"))
def change_design(design: str) -> Scene:
    project, run = train(article.prepare_search(design, 0.2))
    return Scene(
        text="The article's remedy is a new design, with nodes that **cube**, **square** and simply **pass** "
        "x. Weighted and added, they can make any y = ax³ + bx² + cx + d. Both designs here get the same "
        f"step search, in steps of {run.settings.step}.",
        task="Switch the design, and compare the diagrams.",
        is_done=run.mse < GOAL,
        hint=f"Finer steps don't save the sigmoid design: it stalls at {format_mse(run.mse)}.",
        takeaway=f"The same search reaches the goal in {run.steps} steps. A design that suits the problem "
        "leaves the optimizer little to do.",
        project=project,
        draw=lambda: {
            "The boundary": draw_model(project, NEAR, band=False),
            "The network": draw_network(project),
        },
        readings=read_fit(project),
    )


@LESSON.step(
    "Set the weights by hand",
    Slider("Weight from B1 to B3", 0.0, 0.4, 0.02, start=0.1, answer=HAND_SET_CUBIC["B1→B3"]),
    Slider("Weight from B7 to B9", -2.0, 2.0, 0.5, start=1.0, answer=HAND_SET_CUBIC["B7→B9"]),
)
def set_cubic(inner: float, outer: float) -> Scene:
    project = set_by_hand({"B1→B3": inner, "B7→B9": outer}).with_curve(CUBIC)
    drawn, wanted = -outer * inner**3, HAND_SET_CUBIC["B1→B3"] ** 3
    return Scene(
        text="This design is simple enough to set by hand. The lower path carries y to B9 unchanged, and the "
        "upper one scales x and cubes it. The boundary is where the two cancel, so that B9's sum is 0.",
        task=f"Make the network draw the dashed curve, {CUBIC}.",
        is_done=math.isclose(drawn, wanted),
        hint="To cancel y, the cube must reach B9 with a minus sign. Try a weight of −1."
        if outer >= 0
        else f"Yours draws y = {spell(drawn)}x³. The first weight is cubed along with x. With the second at "
        f"−1, what number, cubed, gives {spell(wanted)}?",
        takeaway=f"B9's sum is 0 where y = {spell(drawn)}x³. Every row is on its own side, with "
        "no training at all.",
        project=project,
        draw=lambda: {
            "The boundary": draw_model(project, NEAR, band=False),
            "The network": draw_network(project),
        },
        readings=read_fit(project),
        formula=rf"\text{{sum at B9}} = y {outer:+g} \cdot ({inner:g}x)^3",
    )


@LESSON.step("Follow Alice through", Button("Next layer", most=4, answer=4))
def trace_alice(layers: int) -> Scene:
    project, row = set_by_hand(), NAMES.index("Alice")
    network, point = get_network(project), project.samples.inputs[row]
    x, y, cube, *_, upper, lower, output = network.node_values(point[None])[:, 0]
    total, error = network.scores(point[None])[0, 0], measure_errors(network, project.samples)[row]
    diagram = draw_network(project, WIDE, point=point)
    diagram.labels = [label for label in diagram.labels if label[0] < layers or label[2][:1] != "="]
    notes = [
        "Her row is waiting at the inputs.",
        f"B1 and B2 subtract the center: x is {spell(x)}, and y is {spell(y)}.",
        f"B3 scales x by {HAND_SET_CUBIC['B1→B3']} and cubes it, which gives {spell(cube, 5)}. B6 passes y "
        "on.",
        f"B7 and B8 collect the two paths: {spell(upper, 5)} and {spell(lower)}. B9 will subtract the first.",
    ]
    return Scene(
        text=f"Nothing in a network is more than arithmetic. Alice weighs {spell(point[0])} pounds and is "
        f"{spell(point[1])} inches tall, and her target is {project.samples.targets[row]}, for F. These are "
        "the weights that you set by hand.",
        task="Send her row through, a layer at a time. Work out each value before you look.",
        is_done=layers == len(network.graph.layers) and error < THRESHOLD,
        hint=notes[min(layers, len(notes) - 1)],
        takeaway=f"B9's sum is {spell(total)}, and the sigmoid turns that into {output:.6f}. Her error is "
        f"{error:.6f}: the network is all but certain.",
        project=project,
        draw=lambda: {"Alice's row in the network": diagram},
        readings={"Pounds": spell(point[0]), "Inches": spell(point[1])}
        | {"Error": f"{error:.6f}" if layers == len(network.graph.layers) else "?"},
    )


@LESSON.step("A row inside the band", Choice("Row", NAMES, answer="Mike"))
def find_doubt(name: str) -> Scene:
    project, row = set_by_hand(), NAMES.index(name)
    model, samples = project.model, project.samples
    errors, total = measure_errors(model, samples), model.scores(samples.inputs)[row, 0]
    figure = draw_model(project, NEAR if NEAR.x[0] < samples.inputs[row, 0] < NEAR.x[1] else article.VIEW)
    circle_rows(figure, project, (row,), name)
    where = "inside the band, but another row is deeper" if errors[row] > THRESHOLD else "outside the band"
    return Scene(
        text=f"Every row is on its own side, and yet the MSE is {format_mse(measure_fit(project)[0])}. The "
        f"dotted lines enclose a **band** where the error is above {THRESHOLD}. A row that starts inside it "
        "can't be scanned.",
        task="Find the row that lies deepest in the band.",
        is_done=row == errors.argmax(),
        hint=f"{name} is {where}. Look straight up or down from each row to the solid line.",
        takeaway=f"{name}'s sum is only {spell(total)}, so the error is {errors[row]:.6f}. This one row "
        f"makes up {errors[row] ** 2 / (errors**2).sum():.0%} of the MSE.",
        project=project,
        draw=lambda: {"The hand-set network": name_people(figure, project)},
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
        text="Now let boxscan's own optimizer, **auto**, carry on from your weights. Up to B9, this design "
        "only adds and multiplies. So the formula of its boundary can be multiplied out from the weights.",
        task="Optimize, and watch the band and the formula.",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"{count(count_in_band(project), 'row')} still inside the band.",
        takeaway="The band has closed in, and the black box is a cubic that you can read, above the diagram. "
        "The last three steps ask what that proves.",
        project=project,
        draw=lambda: {"The boundary": draw_model(project, NEAR), "The network": draw_network(project)},
        readings=read_fit(project) | {"Rows in the band": str(count_in_band(project))},
        formula=article.read_latex(project),
    )


LESSON.steps.extend(CLAIMS)
