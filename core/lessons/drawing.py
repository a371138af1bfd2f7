"""Pictures that several lessons share."""

from collections.abc import Sequence

import numpy as np

from ..charts.diagram import draw_diagram
from ..charts.figure import Figure
from ..project import Project
from ..shared_types import Array
from .working import get_network

HEIGHT = 470
"""Of a figure that has its column to itself, in pixels."""
HEIGHT_OVER_TABLE = 290

_SMALLEST_PLOT = np.array([370.0, 380.0])  # pixels
_LETTER, _LINE, _DOT = 6.5, 13.0, 16.0
_SPOTS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, 1), (-1, -1), (1, -1), (-1, 1))


def draw_network(project: Project, *, has_table: bool = False, point: Array | None = None) -> Figure:
    return draw_diagram(get_network(project), HEIGHT_OVER_TABLE if has_table else HEIGHT, point=point)


def add_names(
    figure: Figure, points: Array, names: Sequence[str], *, only: Sequence[str] | None = None
) -> None:
    """Name the points in view, or `only` some, each on the side where it covers the least."""
    centers = figure.view.to_shares(points) * _SMALLEST_PLOT * [1, -1]
    taken = [np.append(center - _DOT / 2, center + _DOT / 2) for center in centers]
    frame = np.array([0, -_SMALLEST_PLOT[1], _SMALLEST_PLOT[0], 0])
    for point, center, name in zip(points, centers, names, strict=True):
        if (only is not None and name not in only) or not _overlap(np.tile(center, 2) + [0, 0, 1, 1], frame):
            continue
        half = np.array([_LETTER * len(name), _LINE]) / 2
        middles = [center + spot * (half + _DOT / 2 + 1) * (1, 1 - 0.3 * abs(spot[0])) for spot in _SPOTS]
        boxes = [np.append(middle - half, middle + half) for middle in middles]
        costs = [round(sum(_overlap(box, other) for other in taken) - _overlap(box, frame)) for box in boxes]
        best = costs.index(min(costs))
        taken.append(boxes[best])
        figure.add_labels(point, [name], tuple(middles[best] - center), "center")


def _overlap(first: Array, second: Array) -> float:
    """The area that two boxes share. Each is (left, top, right, bottom)."""
    return float((np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod())
