"""Placing labels where they cover the least: clear of dots, of lines, and of each other."""

from collections.abc import Sequence

import numpy as np

from ..shared_types import Array
from .figure import Figure

_LETTER, _LINE = 6.6, 15.0  # pixels
_SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, 1), (-1, -1), (1, -1), (-1, 1)])
_ALONG, _OFF_MIDDLE = (0.5, 0.4, 0.6, 0.3, 0.7), (0.3, 0.7, 0.25, 0.75)
_CROSSING = 10.0
"""What each pixel of line under a label costs, against a square pixel of dot or label."""


class Canvas:
    """A figure as it will be drawn at about `size` pixels. Boxes are (left, top, right, bottom)."""

    def __init__(self, figure: Figure, size: tuple[float, float]) -> None:
        self.figure, self.size = figure, np.array(size, float)
        self.boxes = [np.zeros(4)]
        for dots in figure.dots:
            centers = self.locate(np.column_stack([dots["x"], dots["y"]]))
            halves = np.sqrt(dots["size"])[:, None] / 2 + 1
            self.boxes += list(np.hstack([centers - halves, centers + halves]))
        for x, y, text, _, across, down, _ in figure.labels:
            self.boxes.append(_surround(self.locate(np.array([x, y])) + np.array([across, down]), text))
        lines = [self._trace(line) for line, style, _ in figure.lines if style.width]
        self.ink = np.vstack([np.empty((0, 2)), *lines])

    def locate(self, points: Array) -> Array:
        """In pixels from the top left."""
        pixels: Array = (self.figure.view.to_shares(points) * [1, -1] + [0, 1]) * self.size
        return pixels

    def write(self, text: str, anchors: Array, clearance: float) -> None:
        """Put `text` beside one of `anchors`, `clearance` pixels off. Earlier anchors win a tie."""
        reach = _surround(np.zeros(2), text)[2:] + clearance
        offsets = _SIDES * reach * np.where(_SIDES.all(axis=1), 0.85, 1)[:, None]
        boxes = _surround((self.locate(anchors)[:, None] + offsets).reshape(-1, 2), text)
        best = int(self._measure_costs(boxes).argmin())
        anchor, side = divmod(best, len(offsets))
        self.boxes.append(boxes[best])
        self.figure.add_labels(anchors[anchor], [text], (offsets[side, 0], offsets[side, 1]), "center")

    def _measure_costs(self, boxes: Array) -> Array:
        outside = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) - _overlap(
            boxes, np.append([0, 0], self.size)[None]
        )
        left, top, right, bottom = (boxes + np.array([-2, -2, 2, 2])).T[:, :, None]
        x, y = self.ink.T
        x, y = self.ink[(x > left.min()) & (x < right.max()) & (y > top.min()) & (y < bottom.max())].T
        crossed = ((x > left) & (x < right) & (y > top) & (y < bottom)).sum(axis=1)
        costs: Array = (4 * (_overlap(boxes, np.array(self.boxes)) + outside) + _CROSSING * crossed).round()
        return costs

    def _trace(self, line: Array) -> Array:
        """About a point for each pixel of `line`."""
        corners = self.locate(line)
        along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        stops = np.linspace(0, along[-1], int(min(along[-1], 3_000)) + 2)
        return np.column_stack([np.interp(stops, along, values) for values in corners.T])


def add_names(figure: Figure, points: Array, names: Sequence[str], size: tuple[float, float]) -> None:
    """Name those of `points` that are in view. Call it last, so that it knows what to avoid."""
    canvas = Canvas(figure, size)
    for point, name in zip(points, names, strict=True):
        if (abs(figure.view.to_shares(point) - 0.5) < 0.5).all():
            canvas.write(name, point[None], 12)


def add_weights(figure: Figure, links: Sequence[tuple[Array, str]], size: tuple[float, float]) -> None:
    """Write each (line, text) of a diagram somewhere along its line."""
    canvas = Canvas(figure, size)
    middles = np.array([line.mean(axis=0) for line, _ in links])
    for (line, text), middle in zip(links, middles, strict=True):
        # Where links cross, a label could belong to either.
        along = _OFF_MIDDLE if np.isclose(middles, middle).all(axis=1).sum() > 1 else _ALONG
        stops = np.linspace(0, 1, len(line))
        canvas.write(text, np.column_stack([np.interp(along, stops, values) for values in line.T]), 5)


def _surround(center: Array, text: str) -> Array:
    half = np.array([_LETTER * len(text), _LINE]) / 2
    return np.concatenate([center - half, center + half], axis=-1)


def _overlap(boxes: Array, others: Array) -> Array:
    """The area that each of `boxes` shares with all the `others`."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    areas: Array = sides.clip(0).prod(axis=-1).sum(axis=1)
    return areas
