"""Axes that hold categories or dates: their ticks, and where rows are drawn along them."""

import math
from datetime import datetime

import numpy as np

from ..project import Project
from ..scanning.view import Span, View
from ..shared_types import Array
from ..tables.dates import EPOCH, spell_date, to_datetime
from ..tables.encoding import Encoding

_MOST_NAMES, _MOST_DATES = 30, 7
_MINUTE = 1 / 1_440
_DAY_STEPS = (*(_MINUTE * minutes for minutes in (1 / 60, 1 / 6, 1, 5, 15, 60, 180, 360, 720)), 1, 2, 7, 14)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000)))
_SPREAD = 0.6  # of a category's band
_PLASTIC = 1.324717957244746  # steps of 1/this and 1/this² cover a square evenly


def list_ticks(encoding: Encoding, span: Span) -> dict[float, str]:
    """Each tick's label by its place. Plain numbers get none, since the chart chooses theirs."""
    if encoding.kind == "date":
        return _list_date_ticks(span)
    shown = [index for index in range(len(encoding.categories)) if span[0] <= index <= span[1]]
    return {float(index): encoding.categories[index] for index in shown[:: 1 + len(shown) // _MOST_NAMES]}


def _list_date_ticks(span: Span) -> dict[float, str]:
    first, last = map(to_datetime, span)
    for step in _DAY_STEPS:
        if span[1] - span[0] <= _MOST_DATES * step:
            places = (
                step * count for count in range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)
            )
            return {float(place): spell_date(place) for place in places}
    start, end = (12 * day.year + day.month - 1 for day in (first, last))
    months = next(months for months in _MONTH_STEPS if end - start <= _MOST_DATES * months)
    days = (
        datetime(at // 12, at % 12 + 1, 1) for at in range((start // months + 1) * months, end + 1, months)
    )
    return {float((day - EPOCH).days): day.isoformat()[: 7 if months < 12 else 4] for day in days}


def place_rows(project: Project, which: Array, view: View) -> Array:
    """Where to draw the samples `which`: NaN if blank there, and spread out over a category's band."""
    samples = project.samples
    points = np.column_stack([samples.inputs[which], samples.targets[which]])[:, view.axes]
    for side, axis in enumerate(view.axes):
        if project.model.encoder[axis].is_category:
            points[:, side] += _SPREAD * ((0.5 + samples.rows[which] / _PLASTIC ** (side + 1)) % 1 - 0.5)
    return points
