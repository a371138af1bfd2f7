"""Complete rows as plain arrays: what fitting, scanning and formulas work on."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..errors import InputError
from ..shared_types import Array

_CROWD = 4  # rows for each distinct input, from which on they may have met by chance
_FEW_LEVELS = 5


@dataclass(frozen=True, eq=False)
class Samples:
    """`inputs` has shape (rows, inputs), in table units, with NaN for a blank.

    `targets` holds class indices when `classes` is 2 or more, and numbers when it is 0. `weights` says how
    much each row counts in training. `rows` is each sample's index in its table.
    """

    inputs: Array
    targets: Array
    classes: int
    weights: Array
    rows: Array

    @classmethod
    def of(cls, inputs: ArrayLike, targets: ArrayLike, classes: int = 0) -> "Samples":
        wanted = np.asarray(targets, int if classes else float)
        points = np.asarray(inputs, float)
        points = points[:, None] if points.ndim == 1 else points
        if len(points) != len(wanted) or np.isinf(points).any() or not np.isfinite(wanted).all():
            raise InputError("Inputs and targets must be finite, with one target for each row of inputs.")
        return cls(points, wanted, classes, np.ones(len(wanted)), np.arange(len(wanted)))

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, which: Array) -> "Samples":
        """The samples picked by an index array or a mask."""
        return Samples(
            self.inputs[which], self.targets[which], self.classes, self.weights[which], self.rows[which]
        )

    def split(self, share: float, seed: int) -> tuple["Samples", "Samples"]:
        """Training and held-out samples, with about `share` of each class held out. Copies stay together."""
        order, groups = self.deal_groups(seed)
        sizes = np.bincount(groups)
        # A group is held out once most of its rows are owed.
        is_held, owed = np.zeros(len(sizes), bool), 0.0
        for group, size in enumerate(sizes.tolist()):
            owed += share * size
            if owed > (size + 1) / 2 - 1e-9:
                is_held[group], owed = True, owed - size
        is_held[:1] &= not is_held.all()
        held = np.zeros(len(self), bool)
        held[order] = is_held[groups]
        return self.take(~held), self.take(held)

    def deal(self, seed: int) -> Array:
        """Indices shuffled within each class, so that every n-th of them is a fair sample."""
        return self.deal_groups(seed)[0]

    def deal_groups(self, seed: int, *, by_target: bool = False) -> tuple[Array, Array]:
        """`deal`, and along it a rising number for each group of rows that a split must keep together.

        Rows with equal inputs are a group: a model that had seen one would be tested on what it knows.
        With `by_target`, only those that also have the same target.
        Which rows land where depends on neither the table's row order, nor its units.
        """
        keys = np.nan_to_num(self.inputs, nan=np.inf)
        order = np.lexsort((self.targets, *keys.T))
        keys, targets = keys[order], self.targets[order]
        is_first = np.append(True, (keys[1:] != keys[:-1]).any(axis=1))[: len(self)]
        if by_target:
            is_first[1:] |= targets[1:] != targets[:-1]
        if _are_coincidences(keys, targets, is_first):
            is_first[:] = True
        ranks = np.random.default_rng(seed).permutation(int(is_first.sum())).argsort()
        if self.classes:
            ranks = np.lexsort((ranks, targets[is_first])).argsort()
        groups = ranks[is_first.cumsum() - 1]
        dealt = groups.argsort(kind="stable")
        return order[dealt], groups[dealt]

    def weigh_relatively(self) -> "Samples":
        """Weighted so that each error counts by its share of the target."""
        if not self.targets.all():
            raise InputError("Relative error needs a target that is never 0.")
        weights = self.weights * (np.abs(self.targets).min() / self.targets) ** 2
        return replace(self, weights=weights / weights.mean())

    @cached_property
    def digest(self) -> str:
        """Equal for samples that train alike."""
        parts = (self.inputs, self.targets, self.weights)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:32]

    def measure_relevance(self) -> Array:
        """For each input, the share of the target's variance that a few bins along it explain."""
        goals = np.eye(self.classes)[self.targets] if self.classes else self.targets[:, None]
        goals, bins = goals - goals.mean(axis=0), int(np.clip(len(self) // 15, 2, 8))
        shares = []
        for column in np.nan_to_num(self.inputs, nan=limits.LARGEST_NUMBER).T:
            places = np.quantile(column, np.arange(1, bins) / bins).searchsorted(column)
            sums = np.array([np.bincount(places, goal, bins) for goal in goals.T])
            shares.append((sums**2 / np.bincount(places, minlength=bins).clip(1)).sum())
        relevance: Array = np.array(shares) / (np.square(goals).sum() or 1.0)
        return relevance


def _are_coincidences(inputs: Array, targets: Array, is_first: Array) -> bool:
    """Whether sorted rows share inputs only because there are so few to have, as with sex and ticket class.

    New rows will then repeat them too, and keeping them together would test on cases that never arise.
    """
    if not len(targets) or len(targets) < _CROWD * is_first.sum():
        return False
    groups = is_first.cumsum() - 1
    is_mixed = np.bincount(groups, targets != targets[is_first][groups]) > 0
    levels = [len(np.unique(column)) for column in inputs[is_first].T]
    is_grid = max(levels) <= _FEW_LEVELS and _CROWD * math.prod(levels) <= len(targets)
    return is_grid or bool(is_mixed[groups].mean() > 0.5)
