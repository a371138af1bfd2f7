"""The cost that an optimizer sees: a function of one flat vector, with its gradient and curvature."""

import math
from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np

from ..models.backprop import Backprop
from ..models.graph import BIAS
from ..models.model import Evaluator, Model
from ..models.network import Network
from ..shared_types import Array
from ..tables.samples import Samples
from .losses import Loss, choose_loss, encode_targets
from .settings import LossName
from .standardization import Standardizer

_CHUNK = 4096
_SMALL_PRODUCT = 3e6  # multiplications; below this, drawing a sample takes longer than it saves


class Objective:
    """The summed loss of `model` on `samples`, in the inner units of `standardizer`.

    Vectors hold the free parameters only, and `restore` turns one into a model.
    After `measure`, `mse` is the MSE there in table units, and
    `gradient` and `linearize` refer to that point. `precision` is the type of the row-by-row arithmetic.
    `pulse` is called between the stages of setting up, and before each few thousand rows are measured.
    """

    def __init__(
        self,
        model: Model,
        samples: Samples,
        loss: LossName,
        *,
        standardize: bool = True,
        precision: type = np.float64,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        pulse()
        features = model.require_domain(samples)
        pulse()
        numbers = None if samples.classes else samples.targets
        self.model, self.classes, self._pulse = model, samples.classes, pulse
        self.standardizer = standardizer = Standardizer(model, features if standardize else None, numbers)
        pulse()
        self.free, self.restore = standardizer.free, standardizer.to_model
        is_weight = model.graph.ends[0] != BIAS if isinstance(model, Network) else np.zeros_like(model.locked)
        self.penalized = is_weight[self.free].astype(float)
        self._loss = choose_loss(loss, samples.classes)
        targets = encode_targets(samples.targets, samples.classes)
        if numbers is not None:
            targets = (targets - standardizer.target_shift) / standardizer.target_spread
        parts = (standardizer.scale_features(features), targets, samples.weights)
        self._hold(*(part.astype(precision, copy=False) for part in parts))

    @property
    def start(self) -> Array:
        """The model's present weights."""
        return self.standardizer.inner[self.free]

    def _hold(self, features: Array, targets: Array, weights: Array) -> None:
        self.features, self.targets, self.weights = features, targets, weights
        self.rows = len(weights)
        self._mse_unit = self.standardizer.target_spread**2 / targets.size
        size = math.ceil(self.rows / math.ceil(self.rows / _CHUNK))
        self._chunks: list[tuple[Array, Evaluator, Loss]] = []
        evaluators: dict[int, Evaluator] = {}
        for start in range(0, self.rows, size):
            part = features[:, start : start + size]
            if part.shape[1] not in evaluators:
                evaluators[part.shape[1]] = self.model.evaluator(part)
            loss = self._loss(targets[:, start : start + size], weights[start : start + size], self.classes)
            self._chunks.append((part, evaluators[part.shape[1]], loss))

    def subset(self, rows: Array, weights: Array | None = None) -> Self:
        """The same cost on the rows with these indices."""
        part = copy(self)
        weights = self.weights[rows] if weights is None else weights.astype(self.weights.dtype)
        part._hold(self.features.take(rows, axis=1), self.targets.take(rows, axis=1), weights)
        return part

    def thin(self, stride: int) -> Self:
        """About 1/`stride` of the cost, from every `stride`-th row and those that weigh too much to skip."""
        is_heavy = self.weights > stride
        rows = np.flatnonzero(is_heavy | (np.arange(self.rows) % stride == 0))
        return self.subset(rows, self.weights[rows] / np.where(is_heavy[rows], stride, 1))

    def measure(self, vector: Array) -> float:
        self._vector, parameters = vector, self.standardizer.expand(vector)
        cost = squares = 0.0
        # Chunks share one evaluator, so with several the gradient has to be taken on the way.
        self._gradient = np.zeros(len(parameters)) if len(self._chunks) > 1 else None
        for features, evaluator, loss in self._chunks:
            self._pulse()
            if self._gradient is not None:
                evaluator.load(features)
            cost += loss.measure(self._forward(evaluator, parameters))
            errors = loss.errors.ravel()
            squares += float(errors.dot(errors))
            if self._gradient is not None:
                self._gradient += evaluator.gradient(loss.deltas)
        self.mse = squares * self._mse_unit
        return cost

    def _forward(self, evaluator: Evaluator, parameters: Array) -> Array:
        """What the loss reads: the scores, and so the logits unless a threshold was moved."""
        scores = evaluator.forward(parameters)
        return scores if self.model.threshold == 0.5 else scores + self.model.cutoff

    @property
    def errors(self) -> Array:
        """Output minus target, shape (outputs, rows), in inner units."""
        errors = [loss.errors for _, _, loss in self._chunks]
        return errors[0] if len(errors) == 1 else np.concatenate(errors, axis=1)

    def gradient(self) -> Array:
        if self._gradient is None:
            _, evaluator, loss = self._chunks[0]
            self._gradient = evaluator.gradient(loss.deltas).astype(float, copy=False)
        return self._gradient[self.free]

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        """The gradient, and a matrix J for which J·Jᵀ is the Gauss-Newton curvature.

        J has a column for each row and output. On a large problem it is estimated from at most `most` of
        them, drawn by how much each adds to the Hessian, so rows that are safely on their side drop out.
        The gradient is always exact.
        """
        columns, outputs = self.targets.size, len(self.targets)
        is_small = columns * len(self._vector) ** 2 < _SMALL_PRODUCT or columns < 64
        is_whole = len(self._chunks) == 1 and (is_small or (not self.classes and columns < 1.5 * most))
        if is_whole and outputs == 1:
            _, evaluator, loss = self._chunks[0]
            roots = loss.hessian_root() + 1e-18
            jacobian = evaluator.jacobian(roots)[self.free]
            return jacobian.dot((loss.deltas / roots)[0]), jacobian
        if is_whole and columns <= _CHUNK:
            picked, probabilities = np.arange(columns), np.ones(columns)
        else:
            sizes = np.concatenate([loss.hessian_weights() for _, _, loss in self._chunks], axis=1)
            picked, probabilities = _draw(sizes.ravel(), min(most, _CHUNK - 1), random)
        directions, rows = np.divmod(picked, self.rows)
        sample = self.subset(rows, self.weights[rows] / probabilities)
        _, evaluator, loss = sample._chunks[0]
        loss.measure(self._forward(evaluator, self.standardizer.expand(self._vector)))
        return self.gradient(), evaluator.jacobian(loss.hessian_root(directions))[self.free]

    def kronecker_factors(self) -> list[tuple[Array, Array]]:
        """A network's curvature factors, layer by layer, on the last of the rows."""
        _, evaluator, loss = self._chunks[-1]
        assert isinstance(evaluator, Backprop)
        return evaluator.kronecker_factors(loss.hessian_root())


def _draw(sizes: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """The indices under `count` evenly spaced marks along `sizes` laid end to end, and their chances."""
    sizes = np.fmax(sizes, 1e-30, dtype=float)
    reach = sizes.cumsum()
    spacing = reach[-1] / count
    marked = np.minimum(reach.searchsorted((np.arange(count) + random.random()) * spacing), len(sizes) - 1)
    picked = marked[np.concatenate([[True], marked[1:] != marked[:-1]])]
    return picked, np.minimum(sizes[picked] / spacing, 1.0)
