"""Whether some weighted sum of given terms puts every row on its own side."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..shared_types import Array
from ..tables.samples import Samples

_NEGLIGIBLE = 1e-13
_ROWS_AT_ONCE = 2_000


class Separation(NamedTuple):
    """`weights` is None if nothing separates. `support` holds the few rows that decide the answer."""

    weights: Array | None
    support: Array


def find_sides(samples: Samples) -> Array:
    """1 for each row of class 1, and -1 for the others."""
    if samples.classes != 2:
        raise InputError("This needs a target with exactly two classes.")
    if not 0 < samples.targets.sum() < len(samples):
        raise InputError("This needs at least one row of each class. Add some rows first.")
    return 2.0 * samples.targets - 1.0


def whiten(terms: Array) -> Array:
    """A matrix that mixes the columns of `terms` into orthonormal ones, leaving out the redundant."""
    sizes = np.abs(terms).max(axis=0)
    sizes[sizes == 0] = 1.0
    _, strengths, directions = np.linalg.svd(np.linalg.qr(terms / sizes, mode="r"), full_matrices=False)
    kept = strengths > _NEGLIGIBLE * strengths.max()
    mixing: Array = directions[kept].T / strengths[kept] / sizes[:, None]
    return mixing


def normalize(rows: Array) -> Array:
    sizes = np.abs(rows).max(axis=1, keepdims=True, initial=0.0)
    scaled: Array = rows / np.where(sizes > 0, sizes, 1.0)
    return scaled


def separate(terms: Array) -> Separation:
    """Find weights for which `terms @ weights` is positive throughout. Rows come multiplied by their side.

    A long table is settled on a sample, to which the rows that the answer gets wrong are added.
    """
    active = np.arange(0, len(terms), 1 + len(terms) // _ROWS_AT_ONCE)
    while True:
        weights, support = _separate_all(terms[active])
        if weights is None:
            return Separation(None, active[support])
        margins = terms @ weights - _NEGLIGIBLE * (np.abs(terms) @ np.abs(weights))
        margins[active] = np.inf
        if margins.min() > 0:
            return Separation(weights, active[support])
        active = np.union1d(active, np.argsort(margins)[: len(active) // 2])


def _separate_all(terms: Array) -> Separation:
    """Weights exist unless a mixture of the rows is zero.

    The mixture nearest to zero settles which it is, and points along the weights with the widest margin.
    """
    from scipy.optimize import nnls

    # Scaling a row or mixing the columns changes no answer, and takes the table's units out of the sums.
    mixing = whiten(terms)
    if not mixing.size:
        return Separation(None, np.arange(1))
    mixing = mixing @ whiten(normalize(terms @ mixing))
    rows = normalize(terms @ mixing)
    system = np.vstack([rows.T, np.ones(len(rows))])
    mixture = nnls(system, np.eye(len(system))[-1], maxiter=1000 * len(system))[0]
    support = np.flatnonzero(mixture > _NEGLIGIBLE)
    direction = np.linalg.lstsq(rows[support], np.ones(len(support)))[0]
    is_separating = (rows @ direction).min() > 1e-11 * np.abs(direction).max()
    return Separation(mixing @ direction if is_separating else None, support)
