"""Interval bound propagation: a network's forward pass, on enclosures in place of numbers."""

from collections.abc import Sequence

import numpy as np

from ..expressions.intervals import Enclosure, enclose
from ..expressions.tree import Variable
from ..shared_types import Array
from .activations import ACTIVATIONS
from .graph import Graph


def propagate_bounds(graph: Graph, parameters: Array, features: Sequence[Enclosure]) -> Enclosure:
    """Bounds on the scores, of shape (outputs, cells), from bounds on the input nodes."""
    plan, cells = graph.plan, max(np.size(feature.middle) for feature in features)
    # One matrix of node values, as `Layer` describes, for each of an enclosure's four numbers.
    values = np.empty((4, plan[-1].writes.start, cells))

    def write(nodes: int | slice, value: Enclosure) -> None:
        for matrix, part in zip(values, value[:4], strict=True):
            matrix[nodes] = part

    for ones in (0, *(layer.writes.start - 1 for layer in plan)):
        write(ones, Enclosure(1.0).rounded_outward())
    is_void = np.zeros(cells, bool)
    for index, feature in enumerate(features, start=1):
        write(index, feature)
        is_void |= feature.is_void
    weights = np.zeros(plan[-1].weights.stop)
    weights[graph.slots] = parameters * (1.0 if graph.steepness is None else graph.steepness)
    for layer in plan:
        matrix = weights[layer.weights].reshape(layer.shape)
        sums = (*(matrix @ values[:3, layer.reads]), np.abs(matrix) @ values[3, layer.reads])
        for name, nodes in layer.runs if layer is not plan[-1] else ():
            own = slice(nodes.start - layer.writes.start, nodes.stop - layer.writes.start)
            formula = ACTIVATIONS[name].symbolic(Variable("sum"))
            value = enclose(formula, {"sum": Enclosure(*(part[own] for part in sums))})
            write(nodes, value.rounded_outward() if isinstance(formula, Variable) else value)
    return Enclosure(*sums)._replace(is_void=is_void)
