"""Figures that explain a model: bars for its inputs, their effects, and what a threshold trades off."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..analysis.importance import Effect
from ..findings.explanations import format_change, name_class
from ..project import Project
from ..scanning.view import View, span_of
from ..shared_types import Array
from .axes import list_ticks
from .figure import Figure, Style
from .palette import GRAY, INK, NEGATIVE, POSITIVE, class_color, class_shape

_NAMES, _NUMBERS = 0.8, 0.3  # the room for each, in lengths of the longest bar
_THICKNESS = 0.62
_MOST_DOTS = 6
_TICK_CHARACTERS = 44  # what fits under a small plot
_LEAST_PREDICTED = 5  # rows, for a precision that means anything


def draw_bars(project: Project, sizes: Mapping[str, float], predicted: int | None = None) -> Figure:
    """A named bar for each of `sizes`, from the top down.

    With the class `predicted` (0 for a numeric target), they push toward it or away.
    """
    is_signed, classes = predicted is not None, project.model.classes
    toward, away = (POSITIVE if is_signed else NEGATIVE), NEGATIVE
    if classes and predicted is not None:
        toward, away = class_color(predicted), class_color(1 - predicted) if classes == 2 else GRAY
    values = np.array(list(sizes.values()))
    low, high = min(0.0, values.min()), max(0.0, values.max())
    zero = -low / (high - low or 1.0)
    ends, places = zero + values / (high - low or 1.0), -np.arange(len(values), dtype=float)
    figure = Figure(View((-_NAMES, 1 + _NUMBERS), (0.5 - len(values), 0.5)), kind="diagram")
    for end, place, name in zip(ends.tolist(), places.tolist(), sizes, strict=True):
        color = toward if end >= zero else away
        across = (place - _THICKNESS / 2, place + _THICKNESS / 2)
        figure.add_box((zero, end), across, Style(color, 0.5, fill=color))
        figure.add_labels([(0, place)], [name], (-8, 0), "right")
        text = format_change(project, sizes[name], is_signed=is_signed)
        figure.add_labels([(max(zero, end), place)], [text], (6, 0), color=GRAY)
    figure.add_lines([[(zero, 0.5), (zero, 0.5 - len(values))]], Style(GRAY, 1))
    return figure


def name_effect(project: Project) -> str:
    """What the height of an effect plot stands for."""
    if project.model.classes == 2:
        return f"probability of {name_class(project, 1)}"
    return "probability" if project.model.classes else project.roles.target


def draw_effects(project: Project, effects: Sequence[Effect]) -> list[Figure]:
    """A small plot for each. They share their vertical scale, so that a weak input looks flat."""
    heights = span_of(np.concatenate([effect.outputs.ravel() for effect in effects]), 0.08)
    figures: list[Figure] = []
    for at, stops, outputs in effects:
        encoding = project.model.encoder[at]
        places = np.arange(len(stops), dtype=float) if encoding.is_category else stops
        across = (-0.5, max(len(stops), 1) - 0.5) if encoding.is_category else span_of(stops, 0.04)
        figure = Figure(View(across, heights), project.roles.inputs[at])
        names = list(map(encoding.spell, stops.tolist()))
        if encoding.is_category:
            stride = min(1 + sum(len(name) + 2 for name in names) // _TICK_CHARACTERS, len(names) // 2) or 1
            figure.ticks = (dict(zip(places.tolist()[::stride], names[::stride], strict=True)), {})
        else:
            figure.ticks = (list_ticks(encoding, across), {})
        for output, line in enumerate(outputs.T):
            index = output if project.model.classes > 2 else int(project.model.classes == 2)
            points, color = np.column_stack([places, line]), class_color(index)
            label = name_class(project, output) if project.model.classes > 2 else ""
            if encoding.is_category or len(stops) <= _MOST_DOTS:
                tips = [f"{name}: {height:.3g} {label}" for name, height in zip(names, line, strict=True)]
                figure.add_dots(points, color, class_shape(index) if label else "circle", tips=tips)
            if not encoding.is_category:
                figure.add_lines([points], Style(color, 2.2))
            if label and not figures:
                figure.add_dots([], color, class_shape(index), name=label)
        figures.append(figure)
    return figures


def draw_trade_off(project: Project, negatives: Array, positives: Array) -> Figure:
    """The recall and precision of the second class at every threshold, from each class's logits."""
    thresholds = np.linspace(0.002, 0.998, 250)
    cutoffs = np.log(thresholds / (1 - thresholds))
    false, true = (len(own) - np.sort(own).searchsorted(cutoffs, "right") for own in (negatives, positives))
    figure = Figure(View((0.0, 1.0), (-0.02, 1.02)), "Threshold", f"For {name_class(project, 1)}")
    with np.errstate(invalid="ignore"):
        recall, precision = (
            true / len(positives),
            np.where(true + false < _LEAST_PREDICTED, np.nan, true / (true + false)),
        )
    figure.add_lines([np.column_stack([thresholds, recall])], Style(POSITIVE, 2.2), "recall")
    figure.add_lines([np.column_stack([thresholds, precision])], Style(NEGATIVE, 2.2, 5), "precision")
    threshold = project.model.threshold
    figure.add_lines([[(threshold, -0.02), (threshold, 1.02)]], Style(INK, 1.2), "threshold")
    return figure
