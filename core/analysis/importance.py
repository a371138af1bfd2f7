"""Which inputs matter to a predictor, and what each does. Only its answers are used, in a few large calls."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array, Progress, ignore_progress
from ..tables.encoding import Encoding
from ..tables.samples import Samples

_CALL_CELLS = 2_000_000  # rows times inputs in one call
_SHUFFLED_ROWS, _LEAST_SHUFFLED_ROWS = 2_000, 250
_AVERAGED_ROWS = 100
_STOPS = 25
_TAIL = 0.01  # of the rows at each end, which an effect leaves out


class Effect(NamedTuple):
    """The mean `outputs`, of shape (stops, outputs), when every row has its input `at` set to each stop."""

    at: int
    stops: Array
    outputs: Array


def draw_rows(samples: Samples, count: int) -> Array:
    """Up to `count` rows that stand for them all, whatever the table's order."""
    order = samples.deal(0)
    rows: Array = samples.inputs[order[np.linspace(0, len(order) - 1, min(count, len(order))).astype(int)]]
    return rows


def answer_in_bulk(model: Predictor, blocks: Iterable[Array]) -> Iterator[Array]:
    """The outputs for each block of points. A model from elsewhere may charge by the call."""
    waiting: list[Array] = []

    def answer() -> list[Array]:
        ends = np.cumsum([len(block) for block in waiting])[:-1]
        outputs = model.outputs(np.concatenate(waiting))
        waiting.clear()
        return np.split(np.where(np.isfinite(outputs), outputs, np.nan), ends)

    for block in blocks:
        waiting.append(block)
        if sum(each.size for each in waiting) >= _CALL_CELLS:
            yield from answer()
    if waiting:
        yield from answer()


def average(values: Array, axis: int) -> Array:
    """The mean of those that aren't NaN, which stands for a point outside the model's domain."""
    with np.errstate(invalid="ignore"):
        means: Array = np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)
    return means


def measure_importance(model: Predictor, samples: Samples, progress: Progress = ignore_progress) -> Array:
    """For each input, the mean change in the answer when a row takes that input from another row.

    That is in the target's units, or for classes the probability that moves.
    """
    width = len(model.inputs)
    count = int(np.clip(5 * _CALL_CELLS // width**2, _LEAST_SHUFFLED_ROWS, _SHUFFLED_ROWS))
    rows = draw_rows(samples, count)
    # A small table is gone through several times, up to every pair of its rows.
    laps = min(len(rows), count // len(rows))
    order = np.random.default_rng(0).permutation(len(rows))
    points = np.tile(rows[order], (laps, 1))
    donors = np.concatenate([np.roll(rows[order], lap + 1, axis=0) for lap in range(laps)])

    def list_blocks() -> Iterator[Array]:
        yield points
        for at in range(width):
            progress(at / width, "Weighing the inputs")
            yield np.where(np.arange(width) == at, donors, points)

    answers = answer_in_bulk(model, list_blocks())
    before, share = next(answers), 0.5 if model.classes > 2 else 1.0
    return np.nan_to_num([share * average(np.abs(after - before).sum(axis=1), 0) for after in answers])


def trace_effects(
    model: Predictor, samples: Samples, inputs: Sequence[int], progress: Progress = ignore_progress
) -> list[Effect]:
    """The partial dependence on each of the `inputs`, which are positions."""
    rows = draw_rows(samples, _AVERAGED_ROWS)
    stops = [list_stops(model.encoder[at], samples.inputs[:, at], _STOPS, _TAIL) for at in inputs]

    def list_blocks() -> Iterator[Array]:
        for done, (at, own) in enumerate(zip(inputs, stops, strict=True)):
            progress(done / len(inputs), "Tracing the effects")
            block = np.tile(rows, (len(own), 1))
            block[:, at] = own.repeat(len(rows))
            yield block

    return [
        Effect(at, own, average(outputs.reshape(len(own), len(rows), model.output_count), 1))
        for at, own, outputs in zip(inputs, stops, answer_in_bulk(model, list_blocks()), strict=True)
    ]


def list_stops(encoding: Encoding, values: Array, most: int, tail: float = 0.0) -> Array:
    """Up to `most` values that a column can have, in order. Whole numbers stay whole."""
    values = values[values >= 0 if encoding.is_category else ~np.isnan(values)]
    levels, counts = np.unique(values, return_counts=True)
    if encoding.is_category or len(levels) <= most // 2:
        return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])
    # Some are spread evenly, and some go where the rows are.
    crowded = np.quantile(values, np.linspace(tail, 1 - tail, most // 2), method="nearest")
    stops = np.append(crowded, np.linspace(crowded[0], crowded[-1], most - most // 2))
    return np.unique(stops if (levels % 1).any() else stops.round())
