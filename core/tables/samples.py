"""Complete rows as plain arrays: what fitting, scanning and formulas work on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..shared_types import Array


@dataclass(frozen=True, eq=False)
class Samples:
    """`inputs` has shape (rows, inputs), in table units.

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
        if len(points) != len(wanted) or not (np.isfinite(points).all() and np.isfinite(wanted).all()):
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
        """Training and held-out samples, with `share` of each class held out."""
        order = self.deal(seed)
        held = np.zeros(len(self), bool)
        held[order] = np.diff(np.floor(np.arange(len(self) + 1) * share + 1e-9)) > 0
        return self.take(~held), self.take(held)

    def deal(self, seed: int) -> Array:
        """Indices shuffled within each class, so that every n-th of them is a fair sample.

        Which rows land where doesn't depend on the table's row order.
        """
        order = np.lexsort((self.targets, *self.inputs.T))[np.random.default_rng(seed).permutation(len(self))]
        return order[np.argsort(self.targets[order], kind="stable")] if self.classes else order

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
        for column in self.inputs.T:
            places = np.quantile(column, np.arange(1, bins) / bins).searchsorted(column)
            sums = np.array([np.bincount(places, goal, bins) for goal in goals.T])
            shares.append((sums**2 / np.bincount(places, minlength=bins).clip(1)).sum())
        relevance: Array = np.array(shares) / (np.square(goals).sum() or 1.0)
        return relevance
