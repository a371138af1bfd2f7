"""Losses: each with its derivative and its Hessian.

Scores and deltas have shape (outputs, rows). Every cost is a weighted sum over the rows.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..models.activations import sigmoid, softmax
from ..shared_types import Array
from .settings import LossName


class Loss(ABC):
    """A loss on one batch of rows. `targets` holds the numbers, or a 1 for each row's class.

    After `measure`, `errors` holds output minus targets, and `deltas` the loss's derivative by each score.
    """

    errors: Array
    deltas: Array

    def __init__(self, targets: Array, weights: Array, classes: int) -> None:
        self.targets, self.weights, self.classes = targets, weights, classes

    @abstractmethod
    def measure(self, scores: Array) -> float: ...

    def hessian_root(self, directions: Array | int = 0) -> Array:
        """One column of a square root of each row's Hessian by the scores, shape (outputs, rows).

        A row's root has a column for each output, which `directions` picks, and their outer products add up
        to its Hessian. Only the losses that Gauss-Newton uses have one.
        """
        raise NotImplementedError

    def hessian_weights(self) -> Array:
        """The squared length of every such column, shape (directions, rows)."""
        return np.square(self.hessian_root())


class SquaredError(Loss):
    """Half the squared error of the outputs."""

    def measure(self, scores: Array) -> float:
        outputs = softmax(scores) if self.classes > 2 else sigmoid(scores) if self.classes else scores
        self.errors = outputs - self.targets
        self.deltas = weighted = self.errors * self.weights
        if self.classes > 2:
            self.deltas = outputs * (weighted - (weighted * outputs).sum(axis=0))
        elif self.classes:
            self.deltas = weighted * outputs * (1.0 - outputs)
        return 0.5 * float(np.vdot(weighted, self.errors))

    def hessian_root(self, directions: Array | int = 0) -> Array:
        return np.sqrt(self.weights)[None]


class BinaryCrossEntropy(Loss):
    """Cross-entropy: minus the logarithm of the probability given to the right class."""

    def __init__(self, targets: Array, weights: Array, classes: int) -> None:
        super().__init__(targets, weights, classes)
        self._toward_wrong = 1.0 - 2.0 * targets

    def measure(self, scores: Array) -> float:
        negative_margins = scores * self._toward_wrong
        odds = np.exp(np.minimum(negative_margins, 60.0))
        self._miss = odds / (odds + 1.0)
        self.errors = self._miss * self._toward_wrong
        self.deltas = self.errors * self.weights
        return float(np.maximum(np.log1p(odds), negative_margins).dot(self.weights)[0])

    def hessian_root(self, directions: Array | int = 0) -> Array:
        columns: Array = np.sqrt(self._miss * (1.0 - self._miss) * self.weights)
        return columns


class SoftmaxCrossEntropy(Loss):
    """The same, with the probabilities from a softmax."""

    def measure(self, scores: Array) -> float:
        shifted = scores - scores.max(axis=0)
        self._probabilities = np.exp(np.maximum(shifted, -40.0))
        total = self._probabilities.sum(axis=0)
        self._probabilities /= total
        self.errors = self._probabilities - self.targets
        self.deltas = self.errors * self.weights
        return float(np.log(total).dot(self.weights) - np.vdot(shifted, self._weighted))

    @cached_property
    def _weighted(self) -> Array:
        weighted: Array = self.targets * self.weights
        return weighted

    def hessian_root(self, directions: Array | int = 0) -> Array:
        own = directions, np.arange(len(self.weights))
        root = np.sqrt(self._probabilities[own] * self.weights)
        columns: Array = self._probabilities * -root
        columns[own] += root
        return columns

    def hessian_weights(self) -> Array:
        probabilities = self._probabilities
        lengths = np.square(probabilities).sum(axis=0) + 1.0 - 2.0 * probabilities
        sizes: Array = probabilities * np.maximum(lengths, 0.0) * self.weights
        return sizes


class PerceptronError(Loss):
    """How far the wrong rows' scores are from the right side. Its gradient is the perceptron rule."""

    def measure(self, scores: Array) -> float:
        chosen = np.arange(len(scores))[:, None] == scores.argmax(axis=0) if self.classes > 2 else scores > 0
        self.errors = chosen - self.targets
        self.deltas = self.errors * self.weights
        return float(np.vdot(self.deltas, scores))


def choose_loss(name: LossName, classes: int) -> type[Loss]:
    if name == "mse":
        return SquaredError
    if not classes:
        raise InputError(f"The {name} loss is for classes. A numeric target trains on MSE.")
    if name == "perceptron":
        return PerceptronError
    return SoftmaxCrossEntropy if classes > 2 else BinaryCrossEntropy


def encode_targets(targets: Array, classes: int) -> Array:
    """What the outputs should be, shape (outputs, rows)."""
    return (np.arange(classes)[:, None] == targets if classes > 2 else targets[None]).astype(float)
