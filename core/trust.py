"""How well a model predicts rows that it hasn't seen: the figures, and plain sentences about them."""

import math
from dataclasses import dataclass

import numpy as np

from .design_search import describe_structure, select_evidence
from .fitting.metrics import count_confusion, measure_auc, measure_mse, measure_recall_and_precision
from .fitting.selection.model_selection import Selection
from .fitting.selection.noise import is_truth_table
from .project import Project
from .shared_types import Array

_MOST_LISTED = 6  # classes, in a sentence
_RANKS_WELL = 0.7  # an AUC at which another threshold is worth trying


@dataclass(frozen=True, eq=False)
class Accuracy:
    """On so many `rows` that the model wasn't fitted to. An `error` is an RMS error, or a share of rows.

    `guessing` is the error of always giving the same answer. `confusion` has the actual class down.
    For two classes, `scores` holds each one's logits.
    """

    rows: int
    error: float
    guessing: float | None
    confusion: Array | None = None
    scores: tuple[Array, Array] | None = None

    @property
    def auc(self) -> float | None:
        return None if self.scores is None else measure_auc(*self.scores)


def get_choice(project: Project) -> Selection | None:
    """The last search, if its figures speak of the way in which the present weights came about."""
    is_told = project.is_fitted and project.settings.optimizer == "auto" and not project.pretrained
    return project.choice if is_told else None


def measure_cross_validated(project: Project) -> Accuracy | None:
    if (choice := get_choice(project)) is None:
        return None
    if not choice.scores:
        confusion = np.array(choice.confusion) if choice.confusion else None
        return Accuracy(choice.rows, choice.chosen.error, choice.guessing, confusion)
    negatives, positives = (np.array(scores) for scores in choice.scores)
    cutoff = project.model.cutoff
    confusion = np.array([[(own <= cutoff).sum(), (own > cutoff).sum()] for own in (negatives, positives)])
    error = 1 - float(confusion.trace()) / choice.rows
    return Accuracy(choice.rows, error, choice.guessing, confusion, (negatives, positives))


def measure_held_out(project: Project) -> Accuracy | None:
    model, (training, held) = project.model, project.split
    if not len(held) or not len(training):
        return None
    if not held.classes:
        guessing = math.sqrt(np.square(held.targets - training.targets.mean()).mean())
        return Accuracy(len(held), math.sqrt(measure_mse(model, held)), guessing)
    confusion = count_confusion(held.targets, model.predict(held.inputs), held.classes)
    guessing = float((held.targets != np.bincount(training.targets).argmax()).mean())
    scores = None
    if held.classes == 2:
        logits = model.scores(held.inputs)[:, 0] + model.cutoff
        scores = (logits[held.targets == 0], logits[held.targets == 1])
    return Accuracy(len(held), 1 - float(confusion.trace()) / len(held), guessing, confusion, scores)


def measure_new_rows(project: Project) -> Accuracy | None:
    """On the held-out rows if there are any, and otherwise by cross-validation."""
    return measure_held_out(project) or measure_cross_validated(project)


def is_outdated(project: Project) -> bool:
    """Whether the table or the model's form was edited after the cross-validation."""
    if (choice := get_choice(project)) is None:
        return False
    is_rebuilt = choice.structure not in ("", describe_structure(project.ungrown.model))
    return is_rebuilt or choice.digest != select_evidence(project).digest


def format_error(project: Project, error: float) -> str:
    return f"{error:.1%}" if project.model.classes else format_number(error)


def format_number(number: float) -> str:
    """Four digits, or all that come before the point."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e12 else f"{number:.4g}"


def format_share(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.0%}"


def describe_guess(project: Project) -> str:
    if not project.model.classes:
        return "always answering the mean"
    commonest = project.roles.classes[np.bincount(select_evidence(project).targets).argmax()]
    return f'always answering "{commonest}"'


def list_doubts(project: Project) -> list[str]:
    """A sentence, if the model has nothing over plain guessing."""
    choice, accuracy = get_choice(project), measure_cross_validated(project)
    if choice is None or accuracy is None or not accuracy.guessing or is_truth_table(project.samples):
        return []
    guess, is_lower = describe_guess(project), accuracy.error < accuracy.guessing - 1e-9
    if not choice.beats_guessing:
        if is_lower:
            return [f"No better than guessing, as far as the rows show: its lead over {guess} could be luck."]
        return [f"No better than guessing: on new rows, {guess} does as well."]
    if is_lower or project.model.cutoff:
        return []
    doubt = f"No better than guessing by the count of wrong rows: {guess} does as well."
    if (accuracy.auc or 0) > _RANKS_WELL:
        return [f"{doubt} But it ranks the rows well, so another threshold would find the rare class."]
    return [doubt]


def describe_trust(project: Project) -> list[str]:
    """How well the model predicts rows that it wasn't trained on, if that has been measured."""
    choice, accuracy = get_choice(project), measure_cross_validated(project)
    if choice is None or accuracy is None:
        return []
    if is_truth_table(project.samples):
        return ["The table lists every combination of its inputs, so there are no new rows to test on."]
    measure = "error" if choice.counts else f"RMS error in {project.roles.target}"
    rivals = []
    if accuracy.guessing is not None:
        rivals.append(f"{format_error(project, accuracy.guessing)} for guessing")
    if (choice.chosen != choice.baseline and not project.model.cutoff) or not rivals:
        rivals.append(f"{format_error(project, choice.baseline.error)} for a straight line")
    error = format_error(project, accuracy.error)
    return [
        *list_doubts(project),
        f"Cross-validated {measure}: {error}, against {' and '.join(rivals)}.",
        *_describe_classes(project, accuracy),
        *describe_basis(project),
    ]


def describe_basis(project: Project) -> list[str]:
    """What the cross-validated figures leave out."""
    if (choice := get_choice(project)) is None:
        return []
    if is_outdated(project):
        return ["These figures are from before the last edit."]
    evidence = select_evidence(project)
    lines = [f"Measured on a sample of {choice.rows:,} rows."] if choice.rows < len(evidence) else []
    return (
        [*lines, "Rows that you placed aren't counted."] if len(evidence) < len(project.split[0]) else lines
    )


def _describe_classes(project: Project, accuracy: Accuracy) -> list[str]:
    if accuracy.confusion is None:
        return []
    recalls, precisions = measure_recall_and_precision(accuracy.confusion)
    classes = sorted(zip(recalls.tolist(), precisions.tolist(), project.roles.classes, strict=False))
    parts = [
        f"{label if any(map(str.isalpha, label)) else f'class {label}'} {format_share(recall)} and "
        + ("never predicted" if math.isnan(precision) else format_share(precision))
        for recall, precision, label in classes[:_MOST_LISTED]
    ]
    worst = f" of the {_MOST_LISTED} hardest classes" if len(classes) > _MOST_LISTED else ""
    lines = [f"Recall and precision{worst}: {'; '.join(parts)}."]
    return lines if accuracy.auc is None or math.isnan(accuracy.auc) else [*lines, f"AUC {accuracy.auc:.2f}."]
