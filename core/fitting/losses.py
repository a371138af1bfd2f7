"""Losses: what a wrong score costs, and how that cost bends.

Scores and slopes have shape (outputs, rows). Every cost is a weighted sum over the rows.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..models.activations import sigmoid
from ..models.model import softmax
from ..shared_types import Array
from .settings import LossName


class Loss(ABC):
    """A loss on one batch of rows. `wanted` holds the numbers, or a 1 for each row's class.

    After `measure`, `errors` holds output minus wanted, and `slopes` the cost's slope for each score.
    """

    errors: Array
    slopes: Array

    def __init__(self, wanted: Array, weights: Array, classes: int) -> None:
        self.wanted, self.weights, self.classes = wanted, weights, classes

    @abstractmethod
    def measure(self, scores: Array) -> float: ...

    def bends(self, directions: Array | int = 0) -> Array:
        """One bend for each row, shape (outputs, rows).

        A row has a bend in as many directions as there are outputs, and their outer products add up to the
        second derivative of its cost. Only the losses that Gauss-Newton uses have them.
        """
        raise NotImplementedError

    def bend_sizes(self) -> Array:
        """The squared length of every bend, shape (directions, rows)."""
        return np.square(self.bends())


class SquaredError(Loss):
    """Half the squared error of the outputs."""

    def measure(self, scores: Array) -> float:
        outputs = softmax(scores) if self.classes > 2 else sigmoid(scores) if self.classes else scores
        self.errors = outputs - self.wanted
        self.slopes = weighted = self.errors * self.weights
        if self.classes > 2:
            self.slopes = outputs * (weighted - (weighted * outputs).sum(axis=0))
        elif self.classes:
            self.slopes = weighted * outputs * (1.0 - outputs)
        return 0.5 * float(np.vdot(weighted, self.errors))

    def bends(self, directions: Array | int = 0) -> Array:
        return np.sqrt(self.weights)[None]


class TwoClassEntropy(Loss):
    """Cross-entropy: minus the logarithm of the chance given to the right class."""

    def __init__(self, wanted: Array, weights: Array, classes: int) -> None:
        super().__init__(wanted, weights, classes)
        self._toward_wrong = 1.0 - 2.0 * wanted

    def measure(self, scores: Array) -> float:
        wrongness = scores * self._toward_wrong
        odds = np.exp(np.minimum(wrongness, 60.0))
        self._miss = odds / (odds + 1.0)
        self.errors = self._miss * self._toward_wrong
        self.slopes = self.errors * self.weights
        return float(np.maximum(np.log1p(odds), wrongness).dot(self.weights)[0])

    def bends(self, directions: Array | int = 0) -> Array:
        bends: Array = np.sqrt(self._miss * (1.0 - self._miss) * self.weights)
        return bends


class ManyClassEntropy(Loss):
    """The same, with the chances from a softmax."""

    def measure(self, scores: Array) -> float:
        behind = scores - scores.max(axis=0)
        self._chances = np.exp(np.maximum(behind, -40.0))
        total = self._chances.sum(axis=0)
        self._chances /= total
        self.errors = self._chances - self.wanted
        self.slopes = self.errors * self.weights
        return float(np.log(total).dot(self.weights) - np.vdot(behind, self._weighted))

    @cached_property
    def _weighted(self) -> Array:
        weighted: Array = self.wanted * self.weights
        return weighted

    def bends(self, directions: Array | int = 0) -> Array:
        own = directions, np.arange(len(self.weights))
        root = np.sqrt(self._chances[own] * self.weights)
        bends: Array = self._chances * -root
        bends[own] += root
        return bends

    def bend_sizes(self) -> Array:
        chances = self._chances
        lengths = np.square(chances).sum(axis=0) + 1.0 - 2.0 * chances
        sizes: Array = chances * np.maximum(lengths, 0.0) * self.weights
        return sizes


class PerceptronError(Loss):
    """How far the wrong rows' scores are from the right side. Its slope is the perceptron rule."""

    def measure(self, scores: Array) -> float:
        chosen = np.arange(len(scores))[:, None] == scores.argmax(axis=0) if self.classes > 2 else scores > 0
        self.errors = chosen - self.wanted
        self.slopes = self.errors * self.weights
        return float(np.vdot(self.slopes, scores))


def choose_loss(name: LossName, classes: int) -> type[Loss]:
    if name == "mse":
        return SquaredError
    if not classes:
        raise InputError(f"The {name} loss is for classes. A numeric target trains on MSE.")
    if name == "perceptron":
        return PerceptronError
    return ManyClassEntropy if classes > 2 else TwoClassEntropy


def encode_targets(targets: Array, classes: int) -> Array:
    """What the outputs should be, shape (outputs, rows)."""
    return (np.arange(classes)[:, None] == targets if classes > 2 else targets[None]).astype(float)
