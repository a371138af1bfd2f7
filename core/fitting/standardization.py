"""Standard units for the optimizer, folded back into the weights so that no scaler is left in the model."""

from functools import cached_property

import numpy as np

from ..models.graph import BIAS
from ..models.model import Model
from ..models.network import Network
from ..shared_types import Array


class Standardizer:
    """A change of units: inner feature = (feature - shift) / spread, and likewise for a numeric target.

    A shift must be absorbed by a bias, so it is used only where those biases are free. Without `features`,
    or for a model that isn't a network, the units stay as they are.
    """

    def __init__(self, model: Model, features: Array | None = None, targets: Array | None = None) -> None:
        self.model = model
        self.free: Array | slice = np.flatnonzero(~model.locked) if model.locked.any() else slice(None)
        self.target_shift, self.target_spread = 0.0, 1.0
        self.is_active = isinstance(model, Network) and features is not None
        if not isinstance(model, Network) or features is None:
            return
        sources, self._targets = model.graph.ends
        self._is_bias = sources == BIAS
        self._first_node = len(features)
        bias_locked = model.locked[self._is_bias]
        reads_input = ~self._is_bias & (sources < len(features))
        can_shift = not bias_locked[self._targets[reads_input] - len(features)].any()
        self.shift, self.spread = _measure(features, can_shift)
        self.spread /= np.sqrt([[node.relevance] for node in model.graph.nodes[: len(features)]])
        # One entry per node, and a last one for BIAS.
        shifts, spreads = np.zeros(len(model.graph.nodes) + 1), np.ones(len(model.graph.nodes) + 1)
        shifts[: len(features)], spreads[: len(features)] = self.shift[:, 0], self.spread[:, 0]
        self._shifts, self._gains = shifts[sources], 1.0 / spreads[sources]
        self._offset = 0.0
        if targets is not None:
            shift, spread = _measure(targets[None], not bias_locked[-1])
            self.target_shift, self.target_spread = float(shift[0, 0]), float(spread[0, 0])
            self._gains[self._targets == self._targets[-1]] *= self.target_spread
            self._offset = self.target_shift / model.graph.nodes[-1].steepness

    def scale_features(self, features: Array) -> Array:
        return (features - self.shift) / self.spread if self.is_active else features

    def _bias_changes(self, parameters: Array) -> Array:
        changes = -np.bincount(self._targets, parameters * self._shifts)[self._first_node :]
        changes[-1] += self._offset
        return changes

    @cached_property
    def inner(self) -> Array:
        """The model's own parameters, in inner units."""
        inner = self.model.parameters.copy()
        if self.is_active:
            inner[self._is_bias] -= self._bias_changes(inner)
            inner /= self._gains
        return inner

    def expand(self, vector: Array) -> Array:
        """Every inner parameter, with `vector` in the free places."""
        if isinstance(self.free, slice):
            return vector
        inner = self.inner.copy()
        inner[self.free] = vector
        return inner

    def to_model(self, vector: Array) -> Model:
        inner = self.expand(vector)
        if not self.is_active:
            return self.model.with_parameters(inner)
        parameters = inner * self._gains
        parameters[self._is_bias] += self._bias_changes(parameters)
        return self.model.with_parameters(np.where(self.model.locked, self.model.parameters, parameters))


def _measure(lines: Array, can_shift: bool) -> tuple[Array, Array]:
    """Each line's mean (or 0) and its root mean square about that. A constant line gets a harmless spread."""
    count = lines.shape[1]
    shift = lines.sum(axis=1, keepdims=True) * (can_shift / count)
    spread = np.sqrt(np.square(lines - shift).sum(axis=1, keepdims=True) / count)
    return shift, np.where(spread > 1e-13 * np.abs(shift), spread, np.abs(shift) + (shift == 0))
