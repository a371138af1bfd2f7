"""Putting rows in an order of their own, and finding the ones that contradict each other."""

from dataclasses import dataclass

import numpy as np

from .. import limits
from ..shared_types import Array
from ..tables.samples import Samples
from .losses import encode_targets

_MIXERS = np.random.default_rng(0).integers(2**64, size=limits.INPUTS, dtype=np.uint64) | np.uint64(1)


@dataclass(frozen=True)
class Conflicts:
    """Rows with equal inputs and different targets.

    `groups` holds their table indices. `floor` is the lowest MSE that any model can have.
    """

    groups: tuple[tuple[int, ...], ...] = ()
    floor: float = 0.0


def _read_bits(inputs: Array) -> Array:
    """A copy as whole numbers, in which all blanks are equal, and so are 0 and -0."""
    bits: Array = (np.fmin(inputs, np.inf, order="C") + 0.0).view(np.uint64)
    return bits


def sort_rows(samples: Samples) -> tuple[Samples, Conflicts]:
    """Sort by a hash of the inputs. Row order then can't matter, and equal inputs are neighbors."""
    bits = _read_bits(samples.inputs)
    bits ^= bits >> 31
    bits *= _MIXERS[: bits.shape[1]]
    bits ^= bits >> 29
    keys = bits.dot(_MIXERS[: bits.shape[1]])
    order = keys.argsort()
    ordered = keys[order]
    if not (ordered[1:] == ordered[:-1]).any():
        return samples.take(order), Conflicts()
    samples = samples.take(np.lexsort((samples.weights, samples.targets, keys)))
    bits = _read_bits(samples.inputs)
    group = np.concatenate([[0], np.cumsum((bits[1:] != bits[:-1]).any(axis=1))])
    clashing = np.unique(group[1:][(np.diff(group) == 0) & (np.diff(samples.targets) != 0)])
    if not len(clashing):
        return samples, Conflicts()
    wanted = encode_targets(samples.targets, samples.classes)
    means = np.array([np.bincount(group, line) for line in wanted]) / np.bincount(group)
    floor = float(np.square(wanted - means[:, group]).mean())
    involved = np.isin(group, clashing)
    members = np.split(samples.rows[involved], np.flatnonzero(np.diff(group[involved])) + 1)
    return samples, Conflicts(tuple(sorted(tuple(sorted(rows.tolist())) for rows in members)), floor)
