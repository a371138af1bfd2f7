"""Challenges on a whole project: plan the rows, accept them, set the task, and mark the answer."""

from collections.abc import Sequence
from dataclasses import replace

from .caching import remember
from .challenges.challenge import Challenge, Score, score_challenge
from .challenges.forcing import Plan, plan_rows
from .errors import InputError
from .expressions.curves import Curve
from .optimizing import optimize, settings_for
from .project import Project
from .reports import count
from .shared_types import Progress, ignore_progress
from .tables.table import Cell


def plan_curve(project: Project, curve: Curve, progress: Progress = ignore_progress) -> Plan:
    """Rows that force `curve` across the table's bounding box, or across the view of the challenge on it."""
    if len(project.roles.classes) != 2 or len(project.roles.inputs) < 2:
        raise InputError("Forcing a curve needs two classes and at least two inputs.")
    training, challenge = project.split[0], project.challenge
    view = challenge.view if challenge and challenge.curve == curve else project.view(0.0)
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
    roles = project.roles
    return [
        {**dict(zip(roles.inputs, point, strict=True)), roles.target: roles.classes[label]}
        for point, label in zip(plan.points.tolist(), plan.labels.tolist(), strict=True)
    ]


def relabel_rows(project: Project, rows: Sequence[int]) -> Project:
    """Give each of `rows` the other of the two classes."""
    column, (first, second) = project.table[project.roles.target], project.roles.classes
    values = column.values.copy()
    values[list(rows)] = column.convert(
        [first if label == second else second for label in column.labels[list(rows)]]
    )
    return project.with_table(project.table.with_column(column.name, replace(column, values=values)))


def _prepare(project: Project, plan: Plan) -> Project:
    """The project as the plan takes it to be: relabeled, and with no more search for a design."""
    relabeled = relabel_rows(project, plan.contradicting) if plan.contradicting else project
    return replace(relabeled, design=project.chosen_design, refits=True)


def accept_plan(project: Project, curve: Curve, plan: Plan) -> Project:
    """Add the planned rows, and the curve as a reference. Rows that contradict it take the other class."""
    return _prepare(project, plan).with_rows(list_planned_rows(project, plan)).with_curve(curve)


def set_challenge(project: Project, curve: Curve, plan: Plan) -> Project:
    """Make the present table the start of a game. `plan` gives the count to beat."""
    project = _prepare(project, plan)
    samples, par = project.samples, len(plan.labels) if plan.reached else None
    challenge = Challenge(curve, project.view(0.0), plan.tolerance, len(samples), samples.digest, par)
    return replace(project, challenge=challenge)


def restart_challenge(project: Project) -> Project:
    """Without the rows that were added since the challenge was set."""
    added = project.samples.rows[project.challenge.start_rows :].tolist() if project.challenge else []
    return project.without_rows(added) if added else project


def mark(project: Project, task: Project | None = None, progress: Progress = ignore_progress) -> Score:
    """Score a fresh fit to the project's rows, so that weights set by hand earn nothing.

    With the `task` that was handed out, only the rows are taken from `project`.
    """
    if task is not None:
        if (project.roles.inputs, project.roles.target) != (task.roles.inputs, task.roles.target):
            raise InputError("This project doesn't have the columns of the challenge.")
        project = replace(replace(task, challenge=None).with_table(project.table), challenge=task.challenge)
    if project.challenge is None:
        raise InputError("This project holds no challenge.")
    fitted = optimize(project, progress=progress)[0]
    return score_challenge(project.challenge, fitted.model, fitted.samples)


def describe_hold(plan: Plan) -> list[str]:
    return [f"Under other seeds it holds only {plan.held:.0%} of the time."] * (
        plan.reached and plan.held < 0.9
    )


def describe_score(score: Score, challenge: Challenge) -> str:
    verdict = "Solved" if score.met and score.intact else "Not solved"
    par = "" if challenge.par is None else f" (the planner needs {challenge.par})"
    return (
        f"{verdict}: {score.distance:.1%} from the curve, with {challenge.tolerance:.0%} allowed, "
        f"using {count(score.added, 'added row')}{par}."
        + " The starting rows were changed."
        * (not score.intact)
    )
