"""A network's shape: its nodes, who feeds whom, and where each weight sits in the parameter vector."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .activations import ACTIVATIONS

BIAS = -1
"""Stands for the source of a bias: think of it as a link from a node whose value is always 1."""


@dataclass(frozen=True)
class Node:
    """Its value is activation(steepness × (bias + Σ weight × source)). Layer 0 holds the inputs.

    The penalty on the weights that leave an input is divided by its `relevance`. An input `is_automatic`
    if the design search derived it.
    """

    layer: int
    activation: str = "pass"
    sources: tuple[int, ...] = ()
    steepness: float = 1.0
    relevance: float = 1.0
    is_automatic: bool = False


class Layer(NamedTuple):
    """One layer as a matrix product, within the matrix of all node values, of shape (nodes, rows).

    In that matrix each layer follows a constant node of ones, whose weights are the next layer's biases.
    `reads` runs from the ones of the earliest layer that feeds this one, so links that skip layers need no
    special case. `runs` groups neighboring nodes that have the same activation.
    """

    reads: slice
    writes: slice
    weights: slice
    shape: tuple[int, int]
    runs: tuple[tuple[str, slice], ...]


@dataclass(frozen=True)
class Graph:
    """Nodes in layer order; the last layer holds the outputs.

    The parameter vector goes node by node: the bias, then a weight for each source.
    """

    nodes: tuple[Node, ...]

    def __post_init__(self) -> None:
        layers = [node.layer for node in self.nodes]
        if len(set(layers)) < 2 or layers != sorted(layers) or set(layers) != set(range(layers[-1] + 1)):
            raise InputError("A network needs inputs and outputs, with its nodes in layer order.")
        limits.require_at_most(layers[-1] - 1, limits.HIDDEN_LAYERS, "hidden layers")
        limits.require_at_most(max(map(len, self.layers[1:])), limits.LAYER_WIDTH, "nodes in a layer")
        limits.require_at_most(len(self.ends[0]), limits.PARAMETERS, "parameters")
        for index, node in enumerate(self.nodes):
            if node.activation not in ACTIVATIONS:
                raise InputError(f"{node.activation!r} is no activation. Use: {', '.join(ACTIVATIONS)}.")
            earlier = self.layers[node.layer].start
            if list(node.sources) != sorted({source for source in node.sources if 0 <= source < earlier}):
                raise InputError(f"Links into {name_node(index)} must come from earlier layers, once each.")
            if not 0 < node.steepness <= 1e6:
                raise InputError(f"The steepness of {name_node(index)} must be above 0 and at most 1e6.")
            if not 1e-6 <= node.relevance <= 1e6:
                raise InputError(f"The relevance of {name_node(index)} must lie between 1e-6 and 1e6.")

    @cached_property
    def layers(self) -> tuple[range, ...]:
        """The node indices of each layer."""
        groups = [list(g) for _, g in groupby(range(len(self.nodes)), lambda i: self.nodes[i].layer)]
        return tuple(range(group[0], group[-1] + 1) for group in groups)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """For each parameter, the node that it comes from (or `BIAS`) and the node that it goes to."""
        pairs = [(s, i) for i, node in enumerate(self.nodes) if node.layer for s in (BIAS, *node.sources)]
        sources, targets = np.array(pairs).T.copy()
        return sources, targets

    @cached_property
    def positions(self) -> dict[tuple[int, int], int]:
        """The parameter index of each (source, target)."""
        return {pair: index for index, pair in enumerate(zip(*(e.tolist() for e in self.ends), strict=True))}

    @cached_property
    def indices(self) -> Array:
        """Each node's index in the matrix of values that `Layer` describes."""
        return np.array([index + node.layer + 1 for index, node in enumerate(self.nodes)])

    @cached_property
    def plan(self) -> tuple[Layer, ...]:
        plan, used = [], 0
        for depth, members in enumerate(self.layers[1:], start=1):
            feeding = [self.nodes[self.nodes[i].sources[0]].layer for i in members if self.nodes[i].sources]
            earliest = min(feeding, default=depth - 1)
            first = int(self.indices[members.start])
            reads = slice(int(self.indices[self.layers[earliest].start]) - 1, first - 1)
            shape = (len(members), reads.stop - reads.start)
            runs, end = [], first
            for activation, alike in groupby(self.nodes[i].activation for i in members):
                runs.append((activation, slice(end, end := end + len(list(alike)))))
            weights = slice(used, used := used + shape[0] * shape[1])
            plan.append(Layer(reads, slice(first, end), weights, shape, tuple(runs)))
        return tuple(plan)

    @cached_property
    def slots(self) -> Array | slice:
        """Each parameter's place among the layers' matrices, laid end to end. Missing links stay zero."""
        slots = []
        for source, target in self.positions:
            layer = self.plan[self.nodes[target].layer - 1]
            column = 0 if source == BIAS else self.indices[source] - layer.reads.start
            slots.append(
                layer.weights.start + (self.indices[target] - layer.writes.start) * layer.shape[1] + column
            )
        return slice(None) if len(slots) == self.plan[-1].weights.stop else np.array(slots)

    @cached_property
    def steepness(self) -> Array | None:
        """The steepness that multiplies each parameter, or None if it is 1 throughout."""
        gains = np.array([node.steepness for node in self.nodes])[self.ends[1]]
        return None if (gains == 1).all() else gains


def name_node(index: int) -> str:
    return f"B{index + 1}"
