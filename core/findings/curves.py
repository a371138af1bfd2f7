"""Reference curves: their lines, and how well they agree with the rows and with the model."""

from dataclasses import dataclass, replace

import numpy as np

from ..caching import remember
from ..errors import InputError
from ..expressions.curves import Curve
from ..expressions.tree import Call, Expression, Number, Variable
from ..project import Project
from ..reports import count, list_rows
from ..results import find_curve_lines, find_scan, over_inputs
from ..scanning.boundary import trace_boundary
from ..scanning.references import check_formula, measure_distance
from ..scanning.sides import solve_curve
from ..scanning.view import View
from ..shared_types import Array

_MOST_SOLVED = 2_000  # rows: each takes a search for a root


@dataclass(frozen=True)
class CurveScore:
    """For classes, the curve has the classes `above` on one side and the rest on the other, but for the
    `wrong` rows. `distance` is its worst gap from the boundary between the two, as a share of the view.

    For a numeric target, the curve is solved for the target. The gaps are root mean squares in the target's
    units. Of the rows that were `tried`, so many were `unjudged`: the curve has no value for them.
    """

    distance: float | None = None
    wrong: tuple[int, ...] | None = None
    above: tuple[int, ...] = ()
    gap_to_rows: float | None = None
    gap_to_model: float | None = None
    tried: int = 0
    unjudged: int = 0


def require_numbers(project: Project, curve: Curve) -> None:
    """Refuse a curve that calculates with a category, as x or y may when one is on an axis."""

    def visit(part: Expression) -> None:
        if isinstance(part, Variable) and project.get_encoding(part.name).is_category:
            raise InputError(f"{part.name} holds categories, and a curve needs numbers. Plot another input.")
        if isinstance(part, Call) and part.operation != "is":
            for argument in part.arguments:
                visit(argument)

    visit(curve.difference)


def find_reference_lines(project: Project, curve: Curve, view: View) -> list[Array]:
    """What is drawn for `curve`. A surface is drawn by its own contours, at the levels of the model's."""
    target = project.roles.target
    if target not in curve.columns or target in project.plotted:
        return find_curve_lines(project, curve, view)
    levels = sorted({contour.level for contour in find_scan(project, view).contours})
    slices = (replace(curve.substitute({target: Number(level)}), label="") for level in levels)
    return [line for part in slices for line in find_curve_lines(project, part, view)]


def score_curve(project: Project, curve: Curve, view: View) -> CurveScore:
    """The same curve gets the same score, however its equation is arranged."""
    samples, model, roles = project.samples, project.model, project.roles
    if not len(samples) or (roles.target in curve.columns) == bool(samples.classes):
        return CurveScore()
    if not samples.classes:
        key = ("curve gaps", curve, project.columns, model.digest, samples.digest)
        return remember(key, lambda: _measure_gaps(project, curve))
    check, distance = check_formula(curve, roles.inputs, samples), None
    if project.has_boundary:
        boundary = _find_border(project, view, check.above)
        distance = measure_distance(find_curve_lines(project, curve, view), boundary, view)
    wrong = tuple(samples.rows[check.wrong].tolist())
    return CurveScore(distance, wrong, check.above, tried=len(samples), unjudged=int(check.blank.sum()))


def _find_border(project: Project, view: View, group: tuple[int, ...]) -> list[Array]:
    model = project.model
    if model.classes == 2:
        return find_scan(project, view).boundary
    key = ("border", model.digest, view, group)
    return remember(key, lambda: trace_boundary(model, over_inputs(view, model), group))


def _measure_gaps(project: Project, curve: Curve) -> CurveScore:
    samples, target = project.samples, project.roles.target
    samples = samples.take(samples.deal(0)[:_MOST_SOLVED])
    inputs = dict(zip(project.roles.inputs, samples.inputs.T, strict=True))
    solved = solve_curve(curve, {**inputs, target: samples.targets}, target)
    answers = project.model.predict(samples.inputs)
    return CurveScore(
        gap_to_rows=_measure_rms(solved - samples.targets),
        gap_to_model=_measure_rms(solved - answers),
        tried=len(samples),
        unjudged=int(np.isnan(solved).sum()),
    )


def _measure_rms(gaps: Array) -> float | None:
    gaps = gaps[np.abs(gaps) < 1e150]
    return float(np.sqrt(np.square(gaps).mean())) if len(gaps) else None


def describe_curve_score(project: Project, score: CurveScore) -> list[str]:
    if not score.tried:
        return []
    lines = _describe_gaps(project, score) if score.wrong is None else _describe_sides(project, score)
    if score.unjudged:
        lines.append(f"It has no value for {score.unjudged:,} of {count(score.tried, 'row')}.")
    if score.tried < len(project.samples):
        lines.append(f"Measured on a sample of {score.tried:,} rows.")
    return lines


def _describe_gaps(project: Project, score: CurveScore) -> list[str]:
    gaps = {"the rows": score.gap_to_rows, "the model": score.gap_to_model}
    told = " and ".join(f"{gap:.4g} from {name}" for name, gap in gaps.items() if gap is not None)
    return [f"Its {project.roles.target} is {told} (RMS)."] if told else []


def _describe_sides(project: Project, score: CurveScore) -> list[str]:
    labels, wrong = project.roles.classes, score.wrong or ()
    groups = [[name for i, name in enumerate(labels) if (i in score.above) == side] for side in (True, False)]
    few, many = sorted(groups, key=len)
    lines = [f"Read as parting {', '.join(few)} from the other classes."] if len(many) > 1 else []
    if wrong:
        lines.append(f"{count(len(wrong), 'row')} on the wrong side: {list_rows(project, wrong, 4)}.")
    else:
        lines.append("No row is on the wrong side.")
    if score.distance is not None:
        boundary = "the model's boundary between them" if len(many) > 1 else "the model's boundary"
        lines.append(
            f"It or {boundary} is out of view."
            if score.distance == 1
            else f"Its widest gap from {boundary} is {score.distance:.1%} of the view."
        )
    return lines
