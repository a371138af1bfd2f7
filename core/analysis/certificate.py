"""The fewest rows that no straight line can separate.

Two rows do it if they coincide, and three if one lies between two of the other class. Otherwise it takes up
to two more rows than there are inputs (Kirchberger's theorem).
"""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np

from ..shared_types import Array, Progress

_MOST_PAIRS = 12_000_000
_MOST_SETS = 60_000


def shrink_certificate(points: Array, sides: Array, known: Array, progress: Progress) -> tuple[Array, bool]:
    """Indices of a smallest impossible set, given a `known` one, and whether all smaller are ruled out."""
    order = np.lexsort((sides, *points.T))
    is_repeat = (points[order[1:]] == points[order[:-1]]).all(axis=1)
    if len(clashes := np.flatnonzero(is_repeat & (np.diff(sides[order]) != 0))):
        return order[clashes[0] : clashes[0] + 2], True
    if len(known) <= 3:
        return known, True
    distinct = order[np.append(True, ~is_repeat)]
    points, sides = points[distinct], sides[distinct]
    scaled = (points - points.mean(axis=0)) / np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    triple, is_certain = _find_triple(points, scaled, sides, progress)
    if triple is not None:
        return distinct[triple], True
    signed = np.column_stack([scaled, np.ones(len(sides))]) * sides[:, None]
    for size in range(4, len(known)):
        if math.comb(len(sides), size) > _MOST_SETS:
            return known, False
        sets = np.array(list(combinations(range(len(sides)), size)))
        mixtures, strengths, _ = np.linalg.svd(signed[sets], full_matrices=False)
        cancels = (strengths[:, -1] < 1e-12) & (np.abs(np.sign(mixtures[:, :, -1]).sum(axis=1)) == size)
        if cancels.any():
            return distinct[sets[cancels.argmax()]], is_certain
    return known, is_certain


def _find_triple(points: Array, scaled: Array, sides: Array, progress: Progress) -> tuple[Array | None, bool]:
    """A row and two of the other class on opposite sides of it, and whether the search was complete."""
    # In a rounded table, rows that differ in one input only are the likeliest, and sorting finds them.
    for column in range(points.shape[1] if points.shape[1] <= 4 else 0):
        others = np.delete(points, column, axis=1)
        order = np.lexsort((points[:, column], *others.T))
        run = np.append(0, (others[order[1:]] != others[order[:-1]]).any(axis=1).cumsum())
        changes = np.flatnonzero((np.diff(sides[order]) != 0) & (np.diff(run) == 0))
        if len(twice := np.flatnonzero(np.diff(run[changes]) == 0)):
            first, second = changes[twice[0] : twice[0] + 2]
            return order[[first, first + 1, second + 1]], True
    # Rows in line stay in line in any flat picture of them.
    x, y = np.random.default_rng(0).normal(size=(2, points.shape[1])) @ scaled.T
    spent = 0
    for side in (1, -1):
        others = np.flatnonzero(sides != side)
        other_x, other_y = x[others], y[others]
        is_within = (points >= points[others].min(axis=0)) & (points <= points[others].max(axis=0))
        for middle in np.flatnonzero((sides == side) & is_within.all(axis=1)).tolist():
            progress(min(1.0, spent / _MOST_PAIRS), "Looking for a smallest set of rows")
            if (spent := spent + len(others) + 500) > _MOST_PAIRS:
                return None, False
            angles = np.arctan2(other_y - y[middle], other_x - x[middle])
            folded = np.where(angles < 0, angles + np.pi, angles)
            if np.diff(np.sort(folded)).min(initial=1.0) > 1e-9:
                continue
            order = folded.argsort()
            is_opposite = (np.diff(folded[order]) <= 1e-9) & np.diff(angles[order] < 0)
            for place in np.flatnonzero(is_opposite).tolist():
                triple = np.array([others[order[place]], middle, others[order[place + 1]]])
                spent += 1_000
                if _is_between(points[triple]):
                    return triple, True
    return None, True


def _is_between(triple: Array) -> bool:
    """Whether the second point lies exactly between the others, taking numbers as they print."""
    start, middle, end = ([Fraction(repr(value)) for value in point] for point in triple.tolist())
    moves = [(m - s, e - s) for s, m, e in zip(start, middle, end, strict=True)]
    share = next(part / whole for part, whole in moves if whole)
    return 0 < share < 1 and all(part == share * whole for part, whole in moves)
