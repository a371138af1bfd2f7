"""The cost that an optimizer sees: a function of one flat vector, with its slope and curvature."""

import math
from copy import copy
from typing import Self

import numpy as np

from ..models.model import Evaluator, Model
from ..models.network import Network
from ..models.wiring import BIAS
from ..shared_types import Array
from ..tables.samples import Samples
from .losses import Loss, choose_loss, encode_targets
from .scaling import Scaling
from .settings import LossName

_CHUNK = 4096


class Objective:
    """The summed loss of `model` on `samples`, in the inner units of `scaling`.

    Vectors hold the free parameters only, and `restore` turns one into a model.
    After `measure`, `mse` is the MSE there in table units, and
    `gradient` and `linearize` refer to that point. `precision` is the type of the row-by-row arithmetic.
    """

    def __init__(
        self,
        model: Model,
        samples: Samples,
        loss: LossName,
        *,
        standardize: bool = True,
        precision: type = np.float64,
    ) -> None:
        features = model.require_domain(samples)
        numbers = None if samples.classes else samples.targets
        self.model, self.classes = model, samples.classes
        self.scaling = scaling = Scaling(model, features if standardize else None, numbers)
        self.free, self.restore = scaling.free, scaling.to_model
        is_weight = (
            model.wiring.ends[0] != BIAS if isinstance(model, Network) else np.zeros_like(model.locked)
        )
        self.penalized = is_weight[self.free].astype(float)
        self._loss = choose_loss(loss, samples.classes)
        wanted = encode_targets(samples.targets, samples.classes)
        if numbers is not None:
            wanted = (wanted - scaling.target_shift) / scaling.target_spread
        parts = (scaling.scale_features(features), wanted, samples.weights)
        self._evaluators: dict[int, Evaluator] = {}
        self._hold(*(part.astype(precision, copy=False) for part in parts))

    @property
    def start(self) -> Array:
        """The model's present weights."""
        return self.scaling.inner[self.free]

    def _hold(self, features: Array, wanted: Array, weights: Array) -> None:
        self.features, self.wanted, self.weights = features, wanted, weights
        self.rows = len(weights)
        self._mse_unit = self.scaling.target_spread**2 / wanted.size
        size = math.ceil(self.rows / math.ceil(self.rows / _CHUNK))
        self._chunks: list[tuple[Array, Evaluator, Loss]] = []
        for start in range(0, self.rows, size):
            part = features[:, start : start + size]
            if part.shape[1] not in self._evaluators:
                self._evaluators[part.shape[1]] = self.model.evaluator(part)
            loss = self._loss(wanted[:, start : start + size], weights[start : start + size], self.classes)
            self._chunks.append((part, self._evaluators[part.shape[1]], loss))

    def subset(self, rows: Array | slice, weights: Array | None = None) -> Self:
        """The same cost on some of the rows. It shares working memory, so measure before each use."""
        part = copy(self)
        weights = self.weights[rows] if weights is None else weights.astype(self.weights.dtype)
        part._hold(self.features[:, rows], self.wanted[:, rows], weights)
        return part

    def measure(self, vector: Array) -> float:
        self._vector, parameters = vector, self.scaling.expand(vector)
        cost = squares = 0.0
        # Chunks share one evaluator, so with several the gradient has to be taken on the way.
        self._gradient = np.zeros(len(parameters)) if len(self._chunks) > 1 else None
        for features, evaluator, loss in self._chunks:
            evaluator.load(features)
            cost += loss.measure(evaluator.forward(parameters))
            squares += float(np.vdot(loss.errors, loss.errors))
            if self._gradient is not None:
                self._gradient += evaluator.gradient(loss.slopes)
        self.mse = squares * self._mse_unit
        return cost

    @property
    def errors(self) -> Array:
        """Output minus target, shape (outputs, rows), in inner units."""
        errors = [loss.errors for _, _, loss in self._chunks]
        return errors[0] if len(errors) == 1 else np.concatenate(errors, axis=1)

    def gradient(self) -> Array:
        if self._gradient is None:
            _, evaluator, loss = self._chunks[0]
            self._gradient = evaluator.gradient(loss.slopes).astype(float, copy=False)
        return self._gradient[self.free]

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        """The gradient, and a matrix J for which J·Jᵀ is the Gauss-Newton curvature.

        J has a column for each row and output. If that would be many more than `most`, it is estimated from
        `most` rows, drawn by how much each one bends the cost. The gradient is always exact.
        """
        _, evaluator, loss = self._chunks[0]
        if len(self._chunks) > 1 or self.wanted.size > 1.5 * most:
            gradient = self.gradient()
            sample = self._draw(min(most, _CHUNK), random) if self.rows > min(most, _CHUNK) else self
            sample.measure(self._vector)
            _, evaluator, loss = sample._chunks[0]
            bends = loss.bends()
            if len(bends) > 1:
                bends = (
                    bends * random.choice([-1, 1], (len(bends), 1, sample.rows)).astype(bends.dtype)
                ).sum(0)[None]
            return gradient, evaluator.jacobian(bends[0])[self.free]
        if self.classes > 2:
            columns = [evaluator.jacobian(bend)[self.free].copy() for bend in loss.bends()]
            return self.gradient(), np.concatenate(columns, axis=1)
        bend = loss.bends()[0] + 1e-18
        jacobian = evaluator.jacobian(bend)[self.free]
        return jacobian.dot((loss.slopes / bend)[0]), jacobian

    def _draw(self, count: int, random: np.random.Generator) -> Self:
        importance = self.weights.astype(float)
        if self.classes:
            misses = np.abs(self.errors)
            importance *= (misses * (1.0 - misses)).sum(axis=0) + 1e-9
        reach = importance.cumsum()
        rows = reach.searchsorted((np.arange(count) + random.random()) * (reach[-1] / count))
        rows = np.minimum(rows, self.rows - 1)
        return self.subset(rows, self.weights[rows] * (reach[-1] / count) / importance[rows])
