"""The forward pass and backpropagation, with one matrix product for each layer."""

from typing import NamedTuple

import numpy as np

from ..shared_types import Array
from .activations import ACTIVATIONS, Activation
from .graph import Graph


class _Run(NamedTuple):
    """Neighboring `nodes` of a layer that share an activation."""

    activation: Activation
    nodes: slice
    sums: Array
    values: Array


class _Layer(NamedTuple):
    """sums = weights · inputs. `outgoing` holds the weights from this layer to each later one, by depth."""

    weights: Array
    inputs: Array
    sums: Array
    runs: list[_Run]
    outgoing: list[tuple[int, Array]]


class Backprop:
    """The `Evaluator` of a network. `values` is the matrix of node values that `graph.Layer` describes.

    The output layer's activation is left to the loss: its sums are the scores.
    """

    def __init__(self, graph: Graph, features: Array) -> None:
        self.graph, plan = graph, graph.plan
        self.values = values = np.empty((plan[-1].writes.stop, features.shape[1]), features.dtype)
        values[0] = 1.0
        self.load(features)
        self._weights = np.zeros(plan[-1].weights.stop, features.dtype)
        self._jacobian: Array | None = None
        # Slicing costs as much as the arithmetic on a small table, so every view is made once, here.
        self._layers: list[_Layer] = []
        sums, matrices = np.empty_like(values), [self._weights[p.weights].reshape(p.shape) for p in plan]
        for depth, layer in enumerate(plan):
            first = layer.writes.start
            values[first - 1] = 1.0
            runs = [
                _Run(ACTIVATIONS[name], slice(at.start - first, at.stop - first), sums[at], values[at])
                for name, at in (layer.runs if layer is not plan[-1] else ())
            ]
            outgoing = [
                (later, matrices[later][:, start : start + layer.shape[0]].T)
                for later in range(depth + 1, len(plan))
                if (start := first - plan[later].reads.start) > 0
            ]
            self._layers.append(
                _Layer(matrices[depth], values[layer.reads], sums[layer.writes], runs, outgoing)
            )

    def load(self, features: Array) -> None:
        self.values[1 : 1 + len(features)] = features

    def forward(self, parameters: Array) -> Array:
        steepness = self.graph.steepness
        self._weights[self.graph.slots] = parameters if steepness is None else parameters * steepness
        for layer in self._layers:
            layer.weights.dot(layer.inputs, layer.sums)
            for run in layer.runs:
                run.activation.value(run.sums, run.values)
        return layer.sums

    def backward(self, output_deltas: Array) -> list[Array]:
        """Each layer's deltas: the derivative of the loss by each node's sum, of shape (nodes, rows).

        By the chain rule, a node's delta is the weighted sum of the deltas of the nodes that it feeds, times
        the derivative of its own activation.
        """
        deltas = [output_deltas] * len(self._layers)
        for depth in reversed(range(len(deltas) - 1)):
            layer = self._layers[depth]
            terms = [weights.dot(deltas[later]) for later, weights in layer.outgoing]
            delta = sum(terms[1:], terms[0]) if terms else np.zeros_like(layer.sums)
            for run in layer.runs:
                if run.activation.degree != 1:
                    delta[run.nodes] *= run.activation.derivative(run.sums, run.values)
            deltas[depth] = delta
        return deltas

    def gradient(self, deltas: Array) -> Array:
        """The derivative by a weight is its target's delta times its source's value, summed over the rows."""
        pairs = zip(self.backward(deltas), self._layers, strict=True)
        by_layer = [delta.dot(layer.inputs.T).ravel() for delta, layer in pairs]
        gradient: Array = np.concatenate(by_layer)[self.graph.slots]
        return gradient if self.graph.steepness is None else gradient * self.graph.steepness

    def jacobian(self, deltas: Array) -> Array:
        """The same products, kept apart for each row."""
        if self._jacobian is None:
            self._jacobian = np.empty((len(self._weights), deltas.shape[1]), self.values.dtype)
            self._blocks = [self._jacobian[p.weights].reshape(*p.shape, -1) for p in self.graph.plan]
        for delta, layer, block in zip(self.backward(deltas), self._layers, self._blocks, strict=True):
            np.multiply(delta[:, None], layer.inputs, block)
        jacobian = self._jacobian[self.graph.slots]
        return jacobian if self.graph.steepness is None else jacobian * self.graph.steepness[:, None]

    def kronecker_factors(self, deltas: Array) -> list[tuple[Array, Array]]:
        """For each layer, the second moments of its deltas and of its inputs, as in K-FAC.

        Their Kronecker product is, to within a factor, near that layer's block of the Gauss-Newton matrix.
        """
        pairs = zip(self.backward(deltas), self._layers, strict=True)
        return [(delta.dot(delta.T), layer.inputs.dot(layer.inputs.T)) for delta, layer in pairs]
