"""Where the target changes most along each input, as a few boosted trees see it.

Trees shrug off idle inputs and find thresholds, and a network does neither well. So they scout for it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...shared_types import Array
from ..losses import encode_targets

_BINS = 32
_TREES, _DEPTH, _RATE = 24, 4, 0.35
_LEAST_ROWS = 10  # on each side of a split
_SHRINKAGE = 5.0  # rows of residual 0 that every leaf is given
_MOST_CELLS = 60_000  # rows times inputs for one tree; on a larger table each takes another sample
_LEAST_SAMPLE = 1_000


class Splits(NamedTuple):
    """`gains[input, k]` is the squared error saved, beyond luck, by a split above `edges[input][k]`."""

    edges: list[Array]
    gains: Array


def find_splits(features: Array, targets: Array, classes: int, pulse: Callable[[], None]) -> Splits:
    """`features` has shape (inputs, rows), with the rows in random order within each class."""
    width, rows = features.shape
    quantiles = np.sort(features)[:, np.arange(1, _BINS) * (rows - 1) // _BINS]
    edges = [np.unique(line) for line in quantiles]
    bins = np.array([edge.searchsorted(line) for edge, line in zip(edges, features, strict=True)]).T
    cells = bins + _BINS * np.arange(width)
    residuals = encode_targets(targets, classes)
    residuals = residuals - residuals.mean(axis=1, keepdims=True)
    residuals /= residuals.std() or 1.0
    gains = np.zeros(width * _BINS)
    stride = max(1, rows // max(_LEAST_SAMPLE, _MOST_CELLS // width))
    for tree in range(max(_TREES, len(residuals))):
        pulse()
        residual, leaves = residuals[tree % len(residuals)], np.zeros(rows, int)
        sample = slice(tree // len(residuals) % stride, None, stride)
        # The best of so many splits gains about this much on pure noise.
        luck = math.log(len(gains)) * residual.var()
        repeated = residual[sample].repeat(width)
        for depth in range(_DEPTH):
            places = (cells[sample] + len(gains) * leaves[sample, None]).ravel()
            best, gain = _find_best_splits(places, repeated, (2**depth, width, _BINS))
            np.add.at(gains, best, np.maximum(gain - luck, 0.0))
            leaves = 2 * leaves + (cells[np.arange(rows), best[leaves] // _BINS] > best[leaves])
        residual -= _RATE * (np.bincount(leaves, residual) / (np.bincount(leaves) + _SHRINKAGE))[leaves]
    return Splits(edges, gains.reshape(width, _BINS))


def _find_best_splits(places: Array, residuals: Array, shape: tuple[int, int, int]) -> tuple[Array, Array]:
    """For each leaf, the best cell to split after and its gain, from histograms of `shape`."""
    sums, counts = (
        np.bincount(places, weights, math.prod(shape)).reshape(shape).cumsum(axis=2)
        for weights in (residuals, None)
    )
    total, count = sums[:, :1, -1:], counts[:, :1, -1:]
    above = count - counts
    gains = sums**2 / (counts + _SHRINKAGE) + (total - sums) ** 2 / (above + _SHRINKAGE)
    gains -= total**2 / (count + _SHRINKAGE)
    gains *= np.minimum(counts, above) >= _LEAST_ROWS
    gains = gains.reshape(shape[0], -1)
    # Ties are common, and rounding mustn't be what breaks them.
    return gains.astype(np.float32).argmax(axis=1), gains.max(axis=1)
