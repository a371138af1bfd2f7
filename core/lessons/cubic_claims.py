"""The last steps of the cubic lesson: three places where we can say more than the article did."""

import math
from dataclasses import replace
from functools import cache

from ..charts.figure import Style
from ..charts.palette import GRAY
from ..charts.plot import add_model
from ..fitting.settings import GOAL
from ..fitting.stopping import format_mse
from ..models.designs import HAND_SET_CUBIC
from ..project import Project
from ..reports import count, list_rows
from ..results import find_scan, measure_fit
from ..scanning.references import measure_distance
from ..scanning.view import View
from . import article
from .article import ALL, CUBIC, NEAR, count_in_band, set_by_hand, take_rows
from .controls import Choice, Slider
from .drawing import draw_model
from .lesson import Scene, make_step
from .training import read_fit, spell, train

APART = 0.1


def measure_gap(first: Project, second: Project, view: View) -> float:
    return measure_distance(find_scan(first, view).boundary, find_scan(second, view).boundary, view)


@make_step(
    "Can sigmoids do it after all?",
    Choice("Optimizer for the sigmoid design", ("step search", "auto"), answer="auto"),
    Slider("Zoom out", 1, 20, 1, start=1, answer=20),
)
def revisit_sigmoids(optimizer: str, zoom: int) -> Scene:
    blank = take_rows(ALL) if optimizer == "auto" else article.prepare_search("sigmoid", 1.0)
    project, cubic = (fit.with_curve(CUBIC) for fit, _ in (train(blank), train(set_by_hand(), fresh=False)))
    # Widening by the cube root of the zoom keeps a cubic the same shape on the screen.
    view = replace(NEAR.zoomed_out(zoom), x=NEAR.zoomed_out(zoom ** (1 / 3)).x)
    has_fit, gap = measure_fit(project)[0] < GOAL, measure_gap(project, cubic, view)
    return Scene(
        text="The article concludes that sigmoid nodes can't do the cubic. But all that we saw was one "
        "optimizer failing to train them. A stronger one may do better.",
        task="Fit the sigmoid design with auto. Then zoom out until the two designs part ways.",
        is_done=has_fit and zoom > 1 and gap > APART,
        hint="It fits every row. Now look farther out."
        if has_fit
        else "This is the stalled fit from before.",
        takeaway="Sigmoids can fit these rows, so the stall was the optimizer's. What they can't do is go on "
        "like a cubic where there are no rows.",
        project=project,
        draw=lambda: {
            "Sigmoid design": draw_model(project, view, band=False),
            "Cubic design": draw_model(cubic, view, band=False),
        },
        readings={
            "Sigmoid MSE": read_fit(project)["MSE"],
            "Cubic MSE": read_fit(cubic)["MSE"],
            "Widest gap between them": f"{gap:.0%} of the view",
        },
    )


@cache
def find_limits() -> tuple[float, float]:
    return article.find_range(take_rows(ALL), "k y = x³") or (math.nan, math.nan)


@make_step("Which cubic?", Slider("k", 60, 170, 1, start=125, answer=lambda: find_limits()[0] + 1))
def vary_cubic(k: int) -> Scene:
    project, (low, high) = take_rows(ALL, "cubic").with_curve(f"{k}y = x³"), find_limits()
    wrong = article.find_wrong_rows(project)
    return Scene(
        text=f"Your hand-set curve can be written {spell(HAND_SET_CUBIC['B1→B3'] ** -3)}y = x³. The "
        "article's network found 96y = x³, and ours found yet another cubic. Which is the true formula?",
        task="Lower k in ky = x³ as far as you can, with every row still on its own side.",
        is_done=not wrong and k - 1 <= low,
        hint=f"On the curve or the wrong side: {list_rows(project, wrong)}."
        if wrong
        else "This one fits. Go lower.",
        takeaway=f"Every k between {spell(low, 3)} and {spell(high, 3)} separates the rows. These "
        f"{len(project.samples)} rows don't determine the formula; a network just picks one that fits.",
        project=project,
        draw=lambda: {"The direct formula check": article.draw_check(project, NEAR)},
        readings={"Rows wrong": f"{len(wrong)} of {len(project.samples)}"},
        formula=f"{k}y = x^3",
    )


@make_step("Tighter isn't truer", Slider("Multiply B9's weights by", 1.0, 10.0, 0.5, start=1.0, answer=8.0))
def tighten(factor: float) -> Scene:
    first = set_by_hand()
    project = set_by_hand({link: factor * HAND_SET_CUBIC[link] for link in ("B7→B9", "B8→B9")})
    figure, moved = draw_model(project, NEAR), measure_gap(first, project, NEAR)
    add_model(figure, project, first.model, Style(GRAY, 7, opacity=0.35), "boundary before")
    return Scene(
        text="A very tight scan looks like a very precise answer. To test that, go back to the hand-set "
        "weights, and multiply both links into B9 by the same number. No row is consulted.",
        task=f"Bring the MSE down to {format_mse(0)}. How far does the boundary move?",
        is_done=measure_fit(project)[0] < GOAL,
        hint=f"{count(count_in_band(project), 'row')} inside the band, and the MSE can go lower.",
        takeaway=f"The band has closed in, and the boundary has moved by {moved:.1%}. A tight scan means "
        "large weights. The network is surer, but no more right.",
        project=project,
        draw=lambda: {"The band": figure},
        readings=read_fit(project) | {"Boundary moved by": f"{moved:.1%}"},
    )


CLAIMS = (revisit_sigmoids, vary_cubic, tighten)
