"""Meeting rows that a model misses, and nothing else: a bell-shaped bump is added to its score at each.

A bump is a Gaussian radial basis function. It starts wide, and narrows until it spares the rows around it.
"""

import numpy as np

from ..expressions.tree import BLANK, Expression, Number, add, call, evaluate, multiply, power, scale
from ..models.model import Model
from ..models.terms import Term
from ..shared_types import Array
from ..tables.samples import Samples

# Widths are shares of the rows' bounding box.
WIDEST = 0.12
_NARROWEST_IN_NOISE = 0.03  # Noisy rows needn't all be spared, and a narrower bump couldn't be seen.
_NARROWEST = 1e-7
_NARROWING = 0.8
_HEIGHT = 2.0  # times what the row lacks, so that it lies well inside its region and not on the edge
_KEPT_MARGIN = 0.25  # the share of its margin that a spared row keeps
_NUMERIC_SLACK = 0.02  # how much a spared row's error may grow, as a share of the target's range


class Box:
    """Distances among a model's points, as shares of the rows' bounding box. Categories lie far apart."""

    def __init__(self, model: Model, samples: Samples) -> None:
        self._model, self._encodings = model, [model.encoder[at] for at in range(len(model.inputs))]
        self._blanks = np.array([BLANK if e.is_category else e.fill or 0.0 for e in self._encodings])
        self._is_category = np.array([encoding.is_category for encoding in self._encodings])
        self._span = np.ptp(self._fill(samples.inputs), axis=0)

    def _fill(self, points: Array) -> Array:
        return np.where(np.isnan(points), self._blanks, points)

    def measure_distances(self, points: Array, centers: Array) -> Array:
        """Squared, from each of `points` (down) to each of `centers` (across)."""
        points, units = self._fill(points), np.where(self._is_category | (self._span == 0), 1.0, self._span)
        return np.column_stack(
            [np.square((points - center) / units).sum(axis=1) for center in self._fill(centers)]
        )

    def write_bump(self, center: Array, width: float) -> Expression:
        """exp(-Σ((x - center)/width)²) with short numbers, within the categories of `center`."""
        squares, tests = [], []
        parts = (self._model.inputs, self._encodings, self._fill(center).tolist(), self._span.tolist())
        for name, encoding, value, span in zip(*parts, strict=True):
            if span and encoding.is_category:
                tests.append(encoding.is_one_of(name, [int(value)]))
            elif span:
                offset = add([encoding.filled(name), Number(-value)])
                squares.append(power(call("divide", offset, Number(float(f"{width * span:.2g}"))), 2))
        return multiply([*tests, call("exp", scale(-1, add(squares))) if squares else Number(1.0)])


def measure_margins(scores: Array, targets: Array) -> Array:
    """How far each row's own class leads the best other one. `scores` has shape (rows, outputs)."""
    if scores.shape[1] == 1:
        return np.where(targets == 1, scores[:, 0], -scores[:, 0])
    is_own = np.arange(scores.shape[1]) == targets[:, None]
    margins: Array = scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1)
    return margins


def place_bumps(
    model: Model, samples: Samples, missed: Array, placed: Array, *, is_noisy: bool
) -> list[Term]:
    """Terms that make `model` meet the rows in the mask `missed`. `placed` rows are always spared."""
    box, rows, scores = Box(model, samples), np.flatnonzero(missed), model.scores(samples.inputs)
    rows = rows[np.lexsort(samples.inputs[rows].T)]  # The order of the clicks doesn't matter.
    centers, widths = samples.inputs[rows], np.full(len(rows), WIDEST)
    columns = dict(zip(model.inputs, samples.inputs.T, strict=True))
    # A row with the very same inputs can't be told apart, and gives way.
    has_twin = (box.measure_distances(samples.inputs, centers) == 0).any(axis=1) & ~missed
    weigh = _weigh_for_classes if samples.classes else _weigh_for_numbers
    while True:
        bumps = [box.write_bump(center, width) for center, width in zip(centers, widths, strict=True)]
        values = np.column_stack([evaluate(bump, columns) for bump in bumps])
        heights, harm = weigh(values, scores, samples.targets, rows)
        harm[has_twin] = 0
        if is_noisy:
            harm[np.ix_(~placed, widths < _NARROWEST_IN_NOISE / _NARROWING)] = 0
        harm[:, widths < _NARROWEST] = 0
        if not (is_harmed := (harm > 0).any(axis=1)).any():
            break
        widths[np.unique(harm[is_harmed].argmax(axis=1))] *= _NARROWING
    outputs = samples.targets[rows] if samples.classes > 2 else np.zeros(len(rows), int)
    return [Term(*term) for term in zip(heights.tolist(), bumps, outputs.tolist(), strict=True) if term[0]]


def _weigh_for_classes(bumps: Array, scores: Array, targets: Array, rows: Array) -> tuple[Array, Array]:
    """Each bump's height, and how much it pushes against each row that ends up harmed."""
    before, scores = measure_margins(scores, targets), scores.copy()
    usual = float(np.quantile(np.abs(before[np.isfinite(before)]), 0.1)) or 1.0
    lacking, heights = usual / 2 - before[rows], np.zeros(len(rows))
    signs = np.where(targets[rows] == 0, -1.0, 1.0) if scores.shape[1] == 1 else np.ones(len(rows))
    for index in np.argsort(-lacking, kind="stable"):
        row = rows[index]
        # A row that a higher bump has already carried over needs none of its own.
        if not measure_margins(scores[[row]], targets[[row]])[0] >= usual:
            heights[index] = _HEIGHT * lacking[index]
            scores[:, targets[row] if scores.shape[1] > 1 else 0] += (
                signs[index] * heights[index] * bumps[:, index]
            )
    needed = np.where(before > 0, _KEPT_MARGIN * np.minimum(before, usual), -np.inf)
    needed[rows] = _KEPT_MARGIN * usual
    is_harmed = measure_margins(scores, targets) < needed
    return signs * heights, heights * bumps * (is_harmed[:, None] & (targets[:, None] != targets[rows]))


def _weigh_for_numbers(bumps: Array, scores: Array, targets: Array, rows: Array) -> tuple[Array, Array]:
    """The heights at which the curve passes through `rows`, and each bump's part in a harmed row."""
    residuals = np.nan_to_num(targets - scores[:, 0])
    heights = np.linalg.lstsq(bumps[rows], residuals[rows])[0]
    is_harmed = np.abs(residuals - bumps @ heights) > np.abs(residuals) + _NUMERIC_SLACK * np.ptp(targets)
    # Wide bumps on neighboring rows meet them by cancelling, and swing far out on either side.
    is_harmed[rows] |= np.abs(heights) > _HEIGHT * np.abs(residuals[rows]).max()
    return heights, np.abs(heights * bumps) * is_harmed[:, None]
