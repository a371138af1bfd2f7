"""What matters to a project's model: the ranking of its inputs, their effects, and one row's answer."""

from typing import NamedTuple

import numpy as np

from ..analysis.attribution import Attribution, Flip, attribute, find_changes, find_flips
from ..analysis.importance import Effect, measure_importance, trace_effects
from ..caching import remember
from ..errors import InputError
from ..project import Project
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from ..trust import format_number

_MOST_FLIPS = 3


class RowExplanation(NamedTuple):
    point: Array
    attribution: Attribution
    flips: list[Flip]


def find_importance(project: Project, progress: Progress = ignore_progress) -> dict[str, float]:
    """By input, largest first."""
    model, samples = project.model, _require_rows(project)
    sizes = remember(
        ("importance", model.digest, samples.digest), lambda: measure_importance(model, samples, progress)
    )
    return dict(sorted(zip(project.roles.inputs, sizes.tolist(), strict=True), key=lambda pair: -pair[1]))


def find_effects(project: Project, most: int, progress: Progress = ignore_progress) -> list[Effect]:
    """Those of the `most` important inputs, in that order."""
    model, samples = project.model, project.samples
    inputs = tuple(map(project.roles.inputs.index, find_importance(project, progress)))[:most]
    return remember(
        ("effects", model.digest, samples.digest, inputs),
        lambda: trace_effects(model, samples, inputs, progress),
    )


def explain_row(project: Project, row: int) -> RowExplanation:
    """`row` is an index into the table."""
    model, samples, table = project.model, _require_rows(project), project.table
    if not 0 <= row < len(table):
        raise InputError(f"There is no row {row + 1}. The table has rows 1 to {len(table):,}.")
    own = samples.inputs[samples.rows == row]
    point = own[0] if len(own) else model.encoder.encode(table.take(slice(row, row + 1)), model.inputs)[0]
    if np.isnan(model.outputs(point[None])).any():
        reason = "an input is blank" if np.isnan(point).any() else model.explain_gap(point)
        raise InputError(f"The model has no answer for row {row + 1}: {reason}.")
    return remember(
        ("row", model.digest, samples.digest, point.tobytes()),
        lambda: RowExplanation(
            point,
            attribute(model, samples, point),
            find_flips(model, samples, point)[:_MOST_FLIPS] if model.classes else [],
        ),
    )


def _require_rows(project: Project) -> Samples:
    if not len(project.samples):
        raise InputError("There are no complete rows to explain the model by.")
    return project.samples


def format_change(project: Project, change: float, *, is_signed: bool = False) -> str:
    """In the target's units, or in percentage points of probability."""
    size = f"{abs(change):.1%}" if project.model.classes else format_number(float(f"{abs(change):.3g}"))
    return f"{'−' if change < 0 else '+'}{size}" if is_signed else size


def describe_importance(project: Project) -> str:
    answer = "the probability" if project.model.classes else f"the predicted {project.roles.target}"
    return f"How much {answer} changes, on average, when a row takes that input from another row."


def spell_input(project: Project, at: int, value: float) -> str:
    encoding = project.model.encoder[at]
    if np.isnan(value):
        return "blank"
    return encoding.spell(value) if encoding.kind != "number" else f"{value:.10g}"


def list_parts(project: Project, explanation: RowExplanation) -> dict[str, float]:
    """What each input added to the answer, largest first, under a label such as "sex: male"."""
    point, parts = explanation.point, np.nan_to_num(explanation.attribution.parts)
    return {
        f"{project.roles.inputs[at]}: {spell_input(project, at, point[at])}": float(parts[at])
        for at in np.argsort(-np.abs(parts), kind="stable").tolist()
    }


def name_class(project: Project, index: int) -> str:
    """A label that is a number means little without its column."""
    labels = project.roles.classes
    label = labels[index] if index < len(labels) else "the other class"
    return label if any(map(str.isalpha, label)) else f"{project.roles.target} = {label}"


def describe_answer(project: Project, attribution: Attribution) -> str:
    usual, _, answer, predicted = attribution
    if project.model.classes:
        name = name_class(project, predicted)
        return f"Predicted: {name}, with probability {answer:.1%}. For the average row that is {usual:.1%}."
    target = project.roles.target
    return f"Predicted {target}: {format_number(answer)}. For the average row it is {format_number(usual)}."


def describe_flips(project: Project, explanation: RowExplanation) -> list[str]:
    point, lines = explanation.point, []
    for flip in explanation.flips:
        changes = [
            f"{project.roles.inputs[at]} were {spell_input(project, at, flip.point[at])} "
            f"instead of {spell_input(project, at, point[at])}"
            for at in np.flatnonzero(find_changes(point, flip.point)).tolist()
        ]
        lines.append(f"If {', and '.join(changes)}, it would be {name_class(project, flip.predicted)}.")
    if project.model.classes and not lines:
        return ["No change that was tried, within the range of the rows, gives another class."]
    return lines
