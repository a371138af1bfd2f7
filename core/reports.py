"""Plain sentences about a project's fit, for the pages and the command line alike."""

from collections.abc import Sequence

from .fitting.solvers.power_sum import find_whole_number_columns
from .fitting.stopping import TITLES, format_mse
from .formulas.trimming import Trimming
from .models.network import Network
from .models.power_sum import PowerSum
from .project import SEARCHES, Project
from .results import measure_fit
from .shared_types import Array
from .tables.roles import find_incomplete_rows
from .trust import describe_trust, list_doubts


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def list_rows(project: Project, rows: Sequence[int] | Array, most: int = 6) -> str:
    names = ", ".join(project.name_rows(rows[:most]))
    return f"{names} and {len(rows) - most:,} more" if len(rows) > most else names


def describe_design(project: Project) -> str:
    if project.design == "auto" and project.choice is None:
        return "auto, for which line stands in until its search has run"
    has_chosen = project.design in SEARCHES and project.outcome is not None
    return f"{project.design}, which chose {project.chosen_design}" if has_chosen else project.design


def describe_growth(project: Project) -> list[str]:
    if not project.bumps or project.is_stale:
        return []
    design, is_one = project.chosen_design, len(project.bumps) == 1
    subject = f"A {design}" if design in ("line", "quadratic", "cubic") else "The design"
    part = "node" if isinstance(project.model, Network) else "term"
    rows, added = (
        ("this row", f"a {part} was") if is_one else ("these rows", f"{len(project.bumps)} {part}s were")
    )
    return [f"{subject} can't reach {rows} and leave the rest in place, so {added} added."]


def describe_task(project: Project) -> str:
    roles = project.roles
    return f"{roles.target} from {', '.join(roles.inputs)}, on {count(len(project.split[0]), 'row')}"


def describe_errors(project: Project, *, held_out: bool = False) -> str:
    mse, wrong = measure_fit(project, held_out=held_out)
    return f"MSE {mse:.6g}" if wrong is None else f"MSE {format_mse(mse)}, {count(wrong, 'row')} wrong"


def describe_fit(project: Project) -> list[str]:
    """What was fitted, and how well."""
    held, outcome, doubts = project.split[1], project.outcome, list_doubts(project)
    lines = [
        *doubts,
        describe_task(project),
        f"Design: {describe_design(project)}. Aim: {project.chosen_aim}.",
        *describe_growth(project),
        *describe_trust(project)[len(doubts) :],
        f"Training rows: {describe_errors(project)}",
    ]
    if len(held):
        lines.append(f"Held out, {count(len(held), 'row')}: {describe_errors(project, held_out=True)}")
    if outcome:
        lines.append(f"{TITLES[outcome.stop]}. {outcome.explanation}")
    return lines


def describe_exponents(project: Project) -> list[str]:
    if not isinstance(project.model, PowerSum):
        return []
    names = find_whole_number_columns(project.roles.inputs, project.samples)
    return [
        f"Only whole-number exponents are tried for {', '.join(names)}, which isn't always positive."
    ] * bool(names)


def describe_incomplete_rows(project: Project) -> list[str]:
    """One line for each row that is left out of training."""
    lines = project.table.lines
    return [
        f"{f'Line {lines[row]}' if lines[row] else f'Row {row + 1}'}: {reason}"
        for row, reason in find_incomplete_rows(project.table, project.roles, project.model.encoder).items()
    ]


def describe_trimming(trimming: Trimming) -> str:
    if not trimming.removed:
        return "Nothing can be trimmed: the fit needs every weight."
    return (
        f"Trimmed from {trimming.count_before:,} weights to {trimming.count_after:,}. "
        f"MSE before {format_mse(trimming.mse_before)}, after {format_mse(trimming.mse_after)}."
    )
