"""Plain sentences about a project's fit, for the pages and the command line alike."""

from .fitting.choosing import Trial
from .fitting.power_search import find_whole_number_columns
from .models.power_sum import PowerSum
from .project import SEARCHES, Project
from .tables.roles import find_incomplete_rows


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def list_some(items: list[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def describe_design(project: Project) -> str:
    if project.design == "auto" and project.choice:
        return f"auto, which chose {project.choice.chosen.design}"
    if project.design in SEARCHES and isinstance(project.model, PowerSum):
        return f"power, which chose {count(len(project.model.terms), 'term')}"
    return project.design


def describe_error(trial: Trial) -> str:
    return f"{trial.error:.1%}" if trial.misses else f"{trial.error:.4g}"


def describe_trust(project: Project) -> list[str]:
    """How well the model predicts rows that it wasn't trained on, if that has been measured."""
    choice = project.choice
    if choice is None:
        return []
    measure = "error" if choice.counts else f"RMS error in {project.roles.target}"
    lines = [
        f"Cross-validated {measure}: {describe_error(choice.chosen)}, "
        f"against {describe_error(choice.baseline)} for a straight line."
    ]
    if choice.counts:
        misses = zip(project.roles.classes, choice.chosen.misses, choice.counts, strict=False)
        lines.append(
            "Missed: " + "; ".join(f"{wrong:,} of {rows:,} {label}" for label, wrong, rows in misses) + "."
        )
    if choice.digest != project.split[0].digest:
        lines.append("These figures are from before the last table edit.")
    elif choice.rows < len(project.split[0]):
        lines.append(f"Measured on a sample of {choice.rows:,} rows.")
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
        for row, reason in find_incomplete_rows(project.table, project.roles).items()
    ]
