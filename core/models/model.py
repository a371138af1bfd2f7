"""What a network and a power sum have in common: a flat vector of parameters, scores, and a formula."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from ..errors import InputError
from ..expressions.tree import Expression
from ..shared_types import Array
from ..tables.samples import Samples
from .activations import sigmoid

_CHUNK = 4096  # rows at a time: small enough to stay in the processor's cache


class Evaluator(Protocol):
    """A model's arithmetic on one batch of rows, with its working memory.

    `slopes` has the shape of the scores, (outputs, rows): how much some cost rises with each score.
    Both derivatives are taken at the parameters last given to `forward`.
    """

    def load(self, features: Array) -> None:
        """Switch to another batch of the same shape."""

    def forward(self, parameters: Array) -> Array:
        """The scores. The next call may overwrite them."""

    def gradient(self, slopes: Array) -> Array:
        """The cost's slope for each parameter, summed over the rows."""

    def jacobian(self, slopes: Array) -> Array:
        """The same, row by row: shape (parameters, rows). The next call may overwrite it."""


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A function from the columns `inputs` to scores, all in table units.

    For a numeric target (`classes` is 0) the one score is the prediction. With two classes the one score
    is positive for class 1. With more, each class has a score and the highest wins.
    """

    inputs: tuple[str, ...]
    classes: int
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
    def has_step_output(self) -> bool:
        return False

    @cached_property
    def digest(self) -> bytes:
        """Equal for models that are the same in every way."""
        values = (getattr(self, field.name) for field in fields(self))
        parts = (v.tobytes() if isinstance(v, np.ndarray) else repr(v).encode() for v in values)
        return hashlib.sha256(b"".join(parts)).digest()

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
        """Why the model has no answer at `point`."""
        is_defined = np.isfinite(self.features(point[None])).all()
        return "the result is too large" if is_defined else "a derived input has no value here"

    def scores(self, points: Array) -> Array:
        """Shape (rows, outputs). NaN where a point lies outside the model's domain."""
        scores = np.empty((len(points), self.classes if self.classes > 2 else 1))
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

    def outputs(self, points: Array) -> Array:
        """The prediction, the chance of class 1, or the chance of each class: shape (rows, outputs)."""
        scores = self.scores(points)
        if self.classes > 2:
            return softmax(scores.T).T
        if self.classes == 2:
            return np.heaviside(scores, 0.0) if self.has_step_output else sigmoid(scores)
        return scores

    def predict(self, points: Array) -> Array:
        """A number for each point, or a class index. Outside the domain: NaN, or -1."""
        scores = self.scores(points)
        if not self.classes:
            return np.where(np.isfinite(scores[:, 0]), scores[:, 0], np.nan)
        chosen = scores.argmax(axis=1) if self.classes > 2 else (scores[:, 0] > 0).astype(int)
        return np.where(np.isnan(scores).any(axis=1), -1, chosen)


def softmax(scores: Array) -> Array:
    """Turn scores of shape (classes, rows) into chances that add up to 1 for each row."""
    with np.errstate(invalid="ignore"):
        raised: Array = np.exp(np.maximum(scores - scores.max(axis=0), -60.0))
    raised /= raised.sum(axis=0)
    return raised
