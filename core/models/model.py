"""A trainable predictor: a flat vector of parameters, their derivatives, and a formula."""

import hashlib
from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from ..errors import InputError
from ..expressions.tree import Expression
from ..shared_types import Array
from ..tables.encoding import Encoder
from ..tables.samples import Samples
from .predictor import Predictor

_CHUNK = 4096  # rows at a time: small enough to stay in the processor's cache


class Evaluator(Protocol):
    """A model's arithmetic on one batch of rows, with its working memory.

    `deltas` has the shape of the scores, (outputs, rows): the derivative of some loss by each score.
    Both derivatives are taken at the parameters last given to `forward`.
    """

    def load(self, features: Array) -> None:
        """Switch to another batch of the same shape."""

    def forward(self, parameters: Array) -> Array:
        """The scores. The next call may overwrite them."""

    def gradient(self, deltas: Array) -> Array:
        """The loss's derivative by each parameter, summed over the rows."""

    def jacobian(self, deltas: Array) -> Array:
        """The same, row by row: shape (parameters, rows). The next call may overwrite it."""


@dataclass(frozen=True, eq=False)
class Model(Predictor):
    """Training moves the `parameters` that aren't `locked`."""

    parameters: Array
    locked: Array

    @abstractmethod
    def features(self, points: Array) -> Array:
        """What the evaluator reads, shape (features, rows), for `points` of shape (rows, inputs)."""

    @abstractmethod
    def evaluator(self, features: Array) -> Evaluator: ...

    @abstractmethod
    def expressions(self) -> list[Expression]:
        """Each score as a formula over the input columns. It can be huge for a deep network."""

    @abstractmethod
    def parameter_names(self) -> list[str]: ...

    @abstractmethod
    def renamed(self, old: str, new: str) -> Self:
        """The same model, with an input column renamed."""

    @property
    def cost(self) -> int:
        return len(self.parameters)

    @cached_property
    def digest(self) -> bytes:
        """Equal for models that are the same in every way."""
        values = (getattr(self, field.name) for field in fields(self))
        parts = (v.tobytes() if isinstance(v, np.ndarray) else repr(v).encode() for v in values)
        return hashlib.sha256(b"".join(parts)).digest()

    def with_encoder(self, encoder: Encoder) -> Self:
        """The same model, for a table that has gained or lost categories or blanks.

        Unless a model says otherwise it has no answer for a blank number, and such rows are left out.
        """
        return replace(self, encoder=encoder.without_fills())

    def with_parameters(self, parameters: Array) -> Self:
        return replace(self, parameters=parameters)

    def with_parameter(self, index: int, value: float, *, locked: bool | None = None) -> Self:
        parameters, locks = self.parameters.copy(), self.locked.copy()
        parameters[index] = value
        locks[index] = locks[index] if locked is None else locked
        return replace(self, parameters=parameters, locked=locks)

    def require_domain(self, samples: Samples) -> Array:
        """The features of `samples`, or an error naming a row for which a derived input has no value."""
        features = self.features(samples.inputs)
        if not np.isfinite(features).all():
            row = samples.rows[~np.isfinite(features).all(axis=0)].min() + 1
            raise InputError(f"A derived input has no value for row {row}. Change that formula or that row.")
        return features

    def explain_gap(self, point: Array) -> str:
        is_defined = np.isfinite(self.features(point[None])).all()
        return super().explain_gap(point) if is_defined else "a derived input has no value here"

    def scores(self, points: Array) -> Array:
        points = self.as_points(points)
        scores = np.empty((len(points), self.output_count))
        evaluator = None
        with np.errstate(all="ignore"):
            for start in range(0, len(points), _CHUNK):
                features = self.features(points[start : start + _CHUNK])
                if evaluator is None or features.shape[1] < _CHUNK:
                    evaluator = self.evaluator(features)
                else:
                    evaluator.load(features)
                scores[start : start + _CHUNK] = evaluator.forward(self.parameters).T
        return scores
