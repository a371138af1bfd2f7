"""Challenges on a whole project: plan the rows, accept them, set the task, and mark the answer."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .caching import remember
from .challenges.challenge import Challenge, Score, digest_points, score_challenge
from .challenges.forcing import Plan, plan_rows
from .errors import InputError
from .expressions.curves import Curve
from .findings.separation import require_numeric_axes
from .fitting.driver import watch_by
from .models.model import Model
from .optimizing import optimize, settings_for
from .project import Project
from .reports import count
from .shared_types import Array, Progress, ignore_progress
from .tables.encoding import Encoder
from .tables.roles import Roles
from .tables.table import Cell


def plan_curve(project: Project, curve: Curve, progress: Progress = ignore_progress) -> Plan:
    """Rows that force `curve` across the table's bounding box."""
    if project.challenge:
        raise InputError("The planner is off during a challenge, since it would give the answer away.")
    if len(project.roles.classes) != 2 or len(project.roles.inputs) < 2:
        raise InputError("Forcing a curve needs two classes and at least two inputs.")
    if project.pretrained:
        raise InputError("This model was trained elsewhere, and the planner must refit. Choose a design.")
    require_numeric_axes(project)
    project = _fix_design(project)
    training, view = project.split[0], project.view(0.0)
    forcing = project.table.forcing[training.rows]
    model, settings = project.model, settings_for(project)
    return remember(
        (
            "plan",
            model.digest,
            training.digest,
            hash(training.rows.tobytes() + forcing.tobytes()),
            settings,
            curve,
            view,
        ),
        lambda: plan_rows(model, training, forcing, settings, curve, view, progress),
    )


def list_planned_rows(project: Project, plan: Plan) -> list[dict[str, Cell]]:
    return _write_rows(project.roles, project.model.encoder, plan.points, plan.labels)


def _write_rows(roles: Roles, encoder: Encoder, points: Array, labels: Array) -> list[dict[str, Cell]]:
    return [
        {**encoder.decode(point, roles.inputs), roles.target: roles.classes[label]}
        for point, label in zip(points.tolist(), labels.tolist(), strict=True)
    ]


def relabel_rows(project: Project, rows: Sequence[int]) -> Project:
    """Give each of `rows` the other of the two classes."""
    column, (first, second) = project.table[project.roles.target], project.roles.classes
    values = column.values.copy()
    values[list(rows)] = column.convert(
        [first if label == second else second for label in column.labels[list(rows)]]
    )
    return project.with_table(project.table.with_column(column.name, replace(column, values=values)))


def _fix_design(project: Project) -> Project:
    """With no more search for a design or an aim, and no growth: only rows may move the boundary."""
    return replace(
        project.ungrown,
        design=project.chosen_design,
        aim=project.chosen_aim,
        refits=True,
        pinned=True,
    )


def _prepare(project: Project, plan: Plan) -> Project:
    """The project as the plan takes it to be."""
    return _fix_design(relabel_rows(project, plan.contradicting) if plan.contradicting else project)


def accept_plan(project: Project, curve: Curve, plan: Plan) -> Project:
    """Add the planned rows, and the curve as a reference. Rows that contradict it take the other class."""
    return _prepare(project, plan).with_rows(list_planned_rows(project, plan)).with_curve(curve)


def set_challenge(project: Project, curve: Curve, plan: Plan) -> Project:
    """Make the present table the start of a game. `plan` gives the count to beat."""
    project = _prepare(project, plan)
    samples, par = project.samples, len(plan.labels) if plan.reached else None
    view, planned = project.view(0.0), digest_points(plan.points)
    challenge = Challenge(curve, view, plan.tolerance, len(samples), samples.digest, par, planned)
    return hand_out(replace(project, challenge=challenge, handout=None))


def end_challenge(project: Project) -> Project:
    return replace(project, challenge=None, handout=None)


def sign_challenge(project: Project, student: str) -> Project:
    challenge = project.challenge
    return replace(project, challenge=challenge and replace(challenge, student=" ".join(student.split())))


def restart_challenge(project: Project) -> Project:
    """Without the rows that were added since the challenge was set."""
    added = project.samples.rows[project.challenge.start_rows :].tolist() if project.challenge else []
    return project.without_rows(added) if added else project


def get_handout(project: Project) -> Project:
    """The project as it was when its challenge was set. A file of version 1 has only its present design."""
    if project.challenge is None:
        raise InputError("This project holds no challenge.")
    return project.handout or sign_challenge(restart_challenge(project), "")


def hand_out(project: Project) -> Project:
    """What each student starts from."""
    handout = get_handout(project)
    return replace(handout, handout=handout)


def name_task(project: Project) -> str:
    """A short code that is the same for all who were handed the same curve, rows, design and settings."""
    handout = get_handout(project)
    terms = (handout.challenge, handout.design, handout.aim, settings_for(handout), handout.held_out)
    return hashlib.sha256(handout.model.digest + repr(terms).encode()).hexdigest()[:6]


class Mark(NamedTuple):
    """`model` is the one fit that counts: a fresh one of the handout, with the added rows."""

    score: Score
    model: Model


def restore_terms(project: Project, task: Project | None = None) -> Project:
    """The handout of `task`, or the project's own, with the rows that were added to `project`."""
    start, challenge = hand_out(task or project), project.challenge
    assert challenge is not None
    added = project.samples.take(np.arange(challenge.start_rows, len(project.samples)))
    # Columns and classes are matched by position, since they may have been renamed.
    rows = _write_rows(start.roles, project.model.encoder, added.inputs, added.targets)
    return sign_challenge(replace(start.with_rows(rows) if rows else start, outcome=None), challenge.student)


def mark(project: Project, task: Project | None = None, progress: Progress = ignore_progress) -> Mark:
    """Only the added rows are taken from `project`, so no change of design, settings or weights counts.

    All else comes from the `task` that was handed out, or else from the project's own record of it.
    """
    challenge = get_handout(project).challenge
    assert challenge is not None
    if task and (
        name_task(project) != name_task(task) if project.handout else challenge != get_handout(task).challenge
    ):
        raise InputError("This project holds another challenge than the one that was handed out.")
    entry = restore_terms(project, task)

    def fit() -> Mark:
        model = optimize(entry, progress=progress, watch=watch_by(progress))[0].model
        return Mark(score_challenge(challenge, model, entry.samples), model)

    score, model = remember(
        ("mark", name_task(entry), entry.samples.digest, entry.table.forcing.tobytes()), fit
    )
    return Mark(replace(score, intact=challenge.is_intact(project.samples)), model)


def describe_hold(plan: Plan) -> list[str]:
    if not plan.reached or plan.held >= 0.9:
        return []
    return [f"From other random starts, only {plan.held:.0%} of fits come that close."]


def spell_distance(distance: float, tolerance: float) -> str:
    """As a percentage, rounded so that a miss never looks like the tolerance itself."""
    tenths = math.ceil(distance * 1000) if distance > tolerance else round(distance * 1000)
    return f"{tenths / 10:.1f}%"


def describe_score(score: Score, challenge: Challenge) -> str:
    par = "" if challenge.par is None else f" (the planner needs {challenge.par})"
    gap = (
        f"{spell_distance(score.distance, challenge.tolerance)} from the curve"
        if score.distance != 1
        else "no boundary in the box"
    )
    lines = [
        f"{'Solved' if score.passed else 'Not solved'}: {gap}, with {challenge.tolerance:.0%} allowed, "
        f"using {count(score.added, 'added row')}{par}."
    ]
    if not score.intact:
        lines.append("The starting rows were changed.")
    if score.copied:
        lines.append("The added rows are the planner's own.")
    return " ".join(lines)
