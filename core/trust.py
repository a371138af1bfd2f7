"""Plain sentences about how well a model predicts rows that it has not seen."""

from .design_search import select_evidence
from .fitting.selection.model_selection import Trial
from .project import Project


def describe_error(trial: Trial) -> str:
    return f"{trial.error:.1%}" if trial.misses else f"{trial.error:.4g}"


def describe_trust(project: Project) -> list[str]:
    """How well the model predicts rows that it wasn't trained on, if that has been measured."""
    choice = project.choice
    if choice is None or not project.is_fitted or project.settings.optimizer != "auto":
        return []
    measure = "error" if choice.counts else f"RMS error in {project.roles.target}"
    lines = [
        f"Cross-validated {measure}: {describe_error(choice.chosen)}, "
        f"against {describe_error(choice.baseline)} for a straight line."
    ]
    if choice.counts:
        labels = [f"in class {label}" if label[-1:].isdigit() else label for label in project.roles.classes]
        misses = zip(labels, choice.chosen.misses, choice.counts, strict=False)
        lines.append(
            "Missed: " + "; ".join(f"{wrong:,} of {rows:,} {label}" for label, wrong, rows in misses) + "."
        )
    if choice.digest != select_evidence(project).digest:
        lines.append("These figures are from before the last table edit.")
    elif choice.rows < len(select_evidence(project)):
        lines.append(f"Measured on a sample of {choice.rows:,} rows.")
    return lines
