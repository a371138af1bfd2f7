"""One row's answer: what each input added to it, and the smallest change that would flip it."""

import math
from typing import NamedTuple

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array
from ..tables.samples import Samples
from .importance import answer_in_bulk, average, draw_rows, list_stops

_WALKS, _LEAST_WALKS = 400, 50
_WALKED_CELLS = 4_000_000
_STOPS, _FINE_STOPS = 64, 32
_NEIGHBORS = 2_000
_SWITCH = 2.0  # what another category counts as, in standard deviations: that of an even yes or no


class Attribution(NamedTuple):
    """The row's `answer` is the table's `usual` one plus a part for each input.

    For classes, both are probabilities of the class `predicted`.
    """

    usual: float
    parts: Array
    answer: float
    predicted: int


class Flip(NamedTuple):
    """A `point` that gets the class `predicted`, and its `distance` from the row in standard deviations."""

    point: Array
    predicted: int
    distance: float


def attribute(model: Predictor, samples: Samples, point: Array) -> Attribution:
    """Shapley values, from walks that turn another row into `point` one input at a time."""
    width = len(point)
    count = int(np.clip(_WALKED_CELLS // width**2, _LEAST_WALKS, _WALKS))
    starts = draw_rows(samples, count // 2)
    starts = np.tile(starts, (count // 2 // len(starts), 1))
    turns = np.random.default_rng(0).random(starts.shape).argsort(axis=1)
    # Each order is also walked backward, which cancels most of the sampling error.
    starts, turns = np.tile(starts, (2, 1)), np.vstack([turns, width - 1 - turns])
    stages = (np.where(turns < done, point, starts) for done in range(width + 1))
    outputs = np.array(list(answer_in_bulk(model, stages)))
    predicted = int(model.predict(point[None])[0]) if model.classes else 0
    if model.classes == 2:
        outputs = np.concatenate([1 - outputs, outputs], axis=2)
    walks = outputs[:, :, predicted].T
    walks = np.where(np.isnan(walks).any(axis=1, keepdims=True), np.nan, walks)
    parts = average(np.take_along_axis(np.diff(walks), turns, axis=1), 0)
    return Attribution(float(average(walks[:, 0], 0)), parts, float(outputs[-1, 0, predicted]), predicted)


def find_changes(point: Array, other: Array) -> Array:
    """A mask of the inputs in which `other`, one point or many, differs from `point`."""
    changes: Array = (point != other) & ~(np.isnan(point) & np.isnan(other))
    return changes


def find_flips(model: Predictor, samples: Samples, point: Array) -> list[Flip]:
    """For each input that can do it alone, its least change that gives another class. Smallest first.

    If none can, one flip that changes few inputs. All stay within the range of the rows.
    """
    search = _FlipSearch(model, samples, point)
    found = search.change_one() or search.change_several()
    if not found:
        return []
    flips = map(
        Flip, found, model.predict(np.array(found)).tolist(), search.measure(np.array(found)).tolist()
    )
    return sorted(flips, key=lambda flip: flip.distance)


class _FlipSearch:
    def __init__(self, model: Predictor, samples: Samples, point: Array) -> None:
        self.model, self.samples, self.point = model, samples, point
        filled = model.encoder.fill(np.vstack([point, samples.inputs]))
        self.filled, self.spreads = filled[0], filled.std(axis=0) + 1e-300
        self.is_whole: Array = np.asarray(~(filled % 1).any(axis=0))
        self.is_category = np.array([model.encoder[at].is_category for at in range(len(point))])
        self.own = model.predict(point[None])[0]

    def measure(self, points: Array) -> Array:
        gaps = np.nan_to_num(np.abs(points - self.filled) / self.spreads, nan=_SWITCH)
        distances: Array = (np.where(self.is_category, _SWITCH, gaps) * find_changes(self.point, points)).sum(
            axis=1
        )
        return distances

    def change_one(self) -> list[Array]:
        columns = enumerate(self.samples.inputs.T)
        coarse = self._try({at: list_stops(self.model.encoder[at], values, _STOPS) for at, values in columns})
        fine = self._try({at: self._list_between(at, value) for at, value in coarse.items()})
        return [self._set(at, np.array([value]))[0] for at, value in (coarse | fine).items()]

    def change_several(self) -> list[Array]:
        """From the nearest row with another answer, take back every change that isn't needed."""
        rows = draw_rows(self.samples, _NEIGHBORS)
        rows = rows[self._flips(rows)]
        if not len(rows):
            return []
        found = rows[self.measure(rows).argmin()]
        while True:
            trials = np.where(np.eye(len(found), dtype=bool), self.point, found)[
                find_changes(self.point, found)
            ]
            trials = trials[self._flips(trials)]
            if not len(trials):
                return [found]
            found = trials[self.measure(trials).argmin()]

    def _flips(self, points: Array) -> Array:
        predicted = self.model.predict(points)
        flips: Array = (predicted >= 0) & (predicted != self.own)
        return flips

    def _set(self, at: int, values: Array) -> Array:
        points = np.tile(self.point, (len(values), 1))
        points[:, at] = values
        return points

    def _try(self, stops: dict[int, Array]) -> dict[int, float]:
        """For each input, the nearest of its `stops` that flips the row, if any does."""
        blocks = {at: self._set(at, values) for at, values in stops.items() if len(values)}
        if not blocks:
            return {}
        ends = np.cumsum([len(block) for block in blocks.values()])[:-1]
        flips = np.split(self._flips(np.concatenate(list(blocks.values()))), ends)
        return {
            at: float(block[own][self.measure(block[own]).argmin(), at])
            for (at, block), own in zip(blocks.items(), flips, strict=True)
            if own.any()
        }

    def _list_between(self, at: int, value: float) -> Array:
        """Round numbers from the row's own value to `value`."""
        gap = abs(value - self.filled[at])
        if self.is_category[at] or not gap or len(np.unique(self.samples.inputs[:, at])) <= 2:
            return np.empty(0)
        digits = -math.floor(math.log10(gap / _FINE_STOPS))
        digits = min(digits, 0) if self.is_whole[at] else digits
        return np.unique(np.linspace(self.filled[at], value, 10 * _FINE_STOPS).round(digits))
