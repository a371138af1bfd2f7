"""Forward and backward propagation: the arithmetic of a network, one matrix product per layer."""

import numpy as np

from ..shared_types import Array
from .activations import ACTIVATIONS
from .wiring import Wiring


class Propagation:
    """The `Evaluator` of a network. `values` and `sums` are the sheets that `Layer` describes.

    The output layer's activation is left to the caller: its sums are the scores.
    """

    def __init__(self, wiring: Wiring, features: Array) -> None:
        self.wiring = wiring
        plan = wiring.plan
        self.values = np.empty((plan[-1].writes.stop, features.shape[1]), features.dtype)
        self.sums = np.empty_like(self.values)
        self.values[0] = 1.0
        self.load(features)
        self._weights = np.zeros(plan[-1].weights.stop, features.dtype)
        self._jacobian: Array | None = None
        # Slicing costs as much as the arithmetic on a small table, so every view is made once, here.
        self._layers = []
        for layer in plan:
            self.values[layer.writes.start - 1] = 1.0
            runs = [
                (ACTIVATIONS[name], self.sums[lines], self.values[lines], lines.start - layer.writes.start)
                for name, lines in (layer.runs if layer is not plan[-1] else ())
            ]
            matrix = self._weights[layer.weights].reshape(layer.shape)
            self._layers.append((matrix, self.values[layer.reads], self.sums[layer.writes], runs))
        self._readers = [
            [
                (depth, self._layers[depth][0][:, start : start + layer.shape[0]].T)
                for depth, later in enumerate(plan)
                if (start := layer.writes.start - later.reads.start) > 0 and depth > own_depth
            ]
            for own_depth, layer in enumerate(plan)
        ]

    def load(self, features: Array) -> None:
        self.values[1 : 1 + len(features)] = features

    def forward(self, parameters: Array) -> Array:
        steepness = self.wiring.steepness
        self._weights[self.wiring.slots] = parameters if steepness is None else parameters * steepness
        for matrix, sources, sums, runs in self._layers:
            matrix.dot(sources, sums)
            for activation, run_sums, run_values, _ in runs:
                activation.value(run_sums, run_values)
        return sums

    def _blame(self, slopes: Array) -> list[Array]:
        """Backpropagation: for each layer, how much the cost rises with each node's sum.

        A node inherits the blame of the nodes that read it, in proportion to the weights between them, and
        passes it through the slope of its own activation.
        """
        blame = [slopes] * len(self._layers)
        for depth in range(len(blame) - 2, -1, -1):
            _, _, sums, runs = self._layers[depth]
            inherited = None
            for reader, weights in self._readers[depth]:
                share = weights.dot(blame[reader])
                inherited = share if inherited is None else inherited + share
            blame[depth] = own = np.zeros_like(sums) if inherited is None else inherited
            for activation, run_sums, run_values, start in runs:
                if activation.degree != 1:
                    own[start : start + len(run_sums)] *= activation.slope(run_sums, run_values)
        return blame

    def gradient(self, slopes: Array) -> Array:
        """A weight's slope is its target's blame times its source's value."""
        blame = self._blame(slopes)
        parts = [own.dot(layer[1].T).ravel() for own, layer in zip(blame, self._layers, strict=True)]
        gradient: Array = np.concatenate(parts)[self.wiring.slots]
        return gradient if self.wiring.steepness is None else gradient * self.wiring.steepness

    def jacobian(self, slopes: Array) -> Array:
        if self._jacobian is None:
            self._jacobian = np.empty((len(self._weights), slopes.shape[1]), self.values.dtype)
            self._blocks = [
                self._jacobian[layer.weights].reshape(*layer.shape, -1) for layer in self.wiring.plan
            ]
        for own, layer, block in zip(self._blame(slopes), self._layers, self._blocks, strict=True):
            np.multiply(own[:, None], layer[1], block)
        jacobian = self._jacobian[self.wiring.slots]
        return jacobian if self.wiring.steepness is None else jacobian * self.wiring.steepness[:, None]

    def factor_curvature(self, slopes: Array) -> list[tuple[Array, Array]]:
        """For each layer, how its nodes' blames vary together over the rows, and how its sources do.

        The Kronecker product of the two is, to within a factor, near that layer's block of J·Jᵀ.
        """
        pairs = zip(self._blame(slopes), self._layers, strict=True)
        return [(own.dot(own.T), layer[1].dot(layer[1].T)) for own, layer in pairs]
