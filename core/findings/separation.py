"""What separates a project's rows: ranges of coefficients, and baselines simpler than a network."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.baselines import Baseline, rule_out
from ..analysis.ranges import Range, find_ranges
from ..caching import remember
from ..errors import InputError
from ..expressions.curves import name_variables
from ..project import Project
from ..reports import count, list_rows
from ..shared_types import Progress, ignore_progress


def require_numeric_axes(project: Project) -> None:
    for name in project.plotted:
        if project.get_encoding(name).is_category:
            raise InputError(f"{name} holds categories, and a curve needs numbers. Plot another input.")


def find_coefficient_ranges(
    project: Project, family: str, progress: Progress = ignore_progress
) -> dict[str, list[Range]]:
    """The ranges of each letter in a `family` such as k·y = x³, over the curves that separate the rows.

    A blank counts as the value that it is drawn at.
    """
    require_numeric_axes(project)
    inputs, origin = project.roles.inputs, project.origin
    samples = replace(project.samples, inputs=project.coordinates[:, : len(inputs)])
    names = name_variables(inputs, [name for name in project.plotted if name in inputs], origin)
    return remember(
        ("ranges", family, samples.digest, inputs, project.plotted, *origin.items()),
        lambda: find_ranges(family, names, inputs, samples, progress),
    )


def describe_ranges(letter: str, ranges: Sequence[Range]) -> str:
    """Such as "k between 81 and 144"."""

    def describe(low: float, high: float) -> str:
        if math.isinf(low):
            return "of any value" if math.isinf(high) else f"below {high:.6g}"
        return f"above {low:.6g}" if math.isinf(high) else f"between {low:.6g} and {high:.6g}"

    return f"{letter} {', or '.join(describe(low.value, high.value) for low, high in ranges)}"


def list_ordered_inputs(project: Project) -> list[str]:
    """The inputs that a baseline can cut: numbers and dates with no blanks."""
    encoder, is_blank = project.model.encoder, [np.isnan(column).any() for column in project.samples.inputs.T]
    return [
        name for at, name in enumerate(project.roles.inputs) if not (encoder[at].is_category or is_blank[at])
    ]


def find_baselines(project: Project, progress: Progress = ignore_progress) -> tuple[Baseline, ...]:
    if not (names := list_ordered_inputs(project)):
        raise InputError("This needs an input that is a number in every row.")
    samples = project.samples
    samples = replace(samples, inputs=samples.inputs[:, list(map(project.roles.inputs.index, names))])
    return remember(
        ("baselines", samples.digest, hash(samples.rows.tobytes()), *names),
        lambda: rule_out(samples, names, progress),
    )


def describe_baseline(project: Project, baseline: Baseline) -> list[str]:
    """The evidence for its verdict."""
    if baseline.example:
        return [f"Such as {baseline.example}"]
    if not (rows := baseline.certificate):
        return []
    return [
        f"These {count(len(rows), 'row')} alone defeat every line: {list_rows(project, rows, 12)}.",
        "No smaller set does." if baseline.is_smallest else "Leave out any one, and a line parts the rest.",
    ]
