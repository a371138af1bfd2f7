"""Telling a table that has no noise, and is to be fitted row for row, from one that was measured."""

import math

import numpy as np

from ...tables.samples import Samples

_MOST_FREEDOM = 6  # a boundary with no more coefficients than a conic can't bend around single rows
_CHANCE = 0.1


def count_coefficients(design: str, width: int) -> int:
    """Those of the polynomial that `line`, `quadratic` or `cubic` draws on so many inputs."""
    return {"line": width + 1, "quadratic": math.comb(width + 2, 2), "cubic": width + 3}[design]


def is_telling(coefficients: int, samples: Samples, width: int) -> bool:
    """Whether a model with so many `coefficients` that fits every row has thereby shown there is no noise.

    A line on one or two inputs always counts: with rows too few to show anything, it is the plainest guess.
    """
    rows = len(np.unique(np.nan_to_num(samples.inputs), axis=0)) if len(samples) < 1_000 else len(samples)
    is_plainest = coefficients == width + 1 <= 3
    if not samples.classes:
        return is_plainest or rows > coefficients
    if coefficients > _MOST_FREEDOM:
        return False
    # Cover's count of the labelings that such a boundary can separate, as a share of them all. A rare class
    # is easy to fence off, so rows count by the bits that their labels hold.
    shares = np.unique(samples.targets, return_counts=True)[1] / len(samples)
    rows = max(1, round(rows * min(1.0, -shares.dot(np.log2(shares)))))
    chance = sum(math.comb(rows - 1, k) for k in range(coefficients)) / 2 ** (rows - 1)
    return is_plainest or chance < _CHANCE


def is_truth_table(samples: Samples) -> bool:
    """Whether the rows give one class for every combination of two-valued inputs, so no row can be new."""
    width = samples.inputs.shape[1]
    if not samples.classes or len(samples) < 2**width or np.isnan(samples.inputs).any():
        return False
    if any(len(np.unique(column)) != 2 for column in samples.inputs.T):
        return False
    with_targets = np.column_stack([samples.inputs, samples.targets])
    return bool(len(np.unique(samples.inputs, axis=0)) == len(np.unique(with_targets, axis=0)) == 2**width)
