"""Anything that turns points into scores. The scan, the plots and the formula search need no more."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..expressions.intervals import Enclosure
from ..shared_types import Array
from ..tables.encoding import Encoder
from .activations import sigmoid, softmax

_UNKNOWN_COST = 5_000  # that of a large network


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """A function from the columns `inputs` to scores, all in table units.

    For a numeric target (`classes` is 0) the one score is the prediction. With two classes the one score
    is the logit of class 1. With more, each class has a logit and the highest wins.
    With a `threshold` other than a half, its logit is taken off that score, which so stays positive exactly
    for the predicted class. The `encoder` says how categories, dates and blanks appear in a point.
    """

    inputs: tuple[str, ...]
    classes: int
    encoder: Encoder = field(default_factory=Encoder, kw_only=True)
    threshold: float = field(default=0.5, kw_only=True)

    @abstractmethod
    def scores(self, points: Array) -> Array:
        """Shape (rows, outputs), for `points` of shape (rows, inputs). NaN outside the domain."""

    @property
    @abstractmethod
    def digest(self) -> bytes:
        """Equal only for predictors that give the same scores. Results are cached under it."""

    @property
    def output_count(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def cutoff(self) -> float:
        """The logit of the threshold."""
        return math.log(self.threshold / (1 - self.threshold))

    @property
    def cost(self) -> int:
        """About how many multiplications one point takes. Work that can be thinned is budgeted by it."""
        return _UNKNOWN_COST

    @property
    def has_step_output(self) -> bool:
        """Whether it gives a class outright, with no probability."""
        return False

    def explain_gap(self, point: Array) -> str:
        """Why there is no answer at `point`."""
        return "the result is too large"

    def as_points(self, rows: Any) -> Array:
        """`rows` as an array of points. A DataFrame's columns are matched by name, whatever their order."""
        if not hasattr(rows, "columns"):
            return np.asarray(rows, float)
        from ..tables.frames import from_frame  # Only a caller that has a DataFrame pays for pandas.

        return self.encoder.encode(from_frame(rows), self.inputs)

    def outputs(self, points: Array) -> Array:
        """The prediction, the probability of class 1, or that of each class: shape (rows, outputs)."""
        scores = self.scores(self.as_points(points))
        if self.classes > 2:
            return softmax(scores.T).T
        if self.classes == 2:
            return np.heaviside(scores, 0.0) if self.has_step_output else sigmoid(scores + self.cutoff)
        return scores

    def predict(self, points: Array) -> Array:
        """A number for each point, or a class index. Outside the domain: NaN, or -1."""
        scores = self.scores(self.as_points(points))
        if not self.classes:
            return np.where(np.isfinite(scores[:, 0]), scores[:, 0], np.nan)
        chosen = scores.argmax(axis=1) if self.classes > 2 else (scores[:, 0] > 0).astype(int)
        return np.where(np.isnan(scores).any(axis=1), -1, chosen)


@runtime_checkable
class Boundable(Protocol):
    """A predictor that can bound its scores over whole cells, which is what a proof takes."""

    @property
    def bounding_cost(self) -> int:
        """The work for one cell, counted in nodes."""

    def enclose_scores(self, inputs: Mapping[str, Enclosure]) -> Enclosure:
        """Arrays of shape (outputs, cells), from an enclosure of each input column over those cells."""
