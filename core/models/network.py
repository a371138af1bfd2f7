"""A network: a graph with its weights. What the diagram shows is the whole model, in table units."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..errors import InputError
from ..expressions.intervals import Enclosure, enclose
from ..expressions.tree import Expression, Number, Variable, add, evaluate, scale, shifted, substitute
from ..shared_types import Array
from .activations import ACTIVATIONS
from .backprop import Backprop
from .graph import BIAS, Graph, Node, name_node
from .interval_bounds import propagate_bounds
from .model import Model

_NODES_PER_DERIVED_INPUT = 8  # what bounding a typical formula costs


@dataclass(frozen=True, eq=False)
class Network(Model):
    """The first input nodes each hold a column minus its `center`; the rest hold the `derived` formulas."""

    graph: Graph
    center: tuple[float, ...]
    derived: tuple[Expression, ...] = ()

    def __post_init__(self) -> None:
        first, last = self.graph.layers[0], self.graph.layers[-1]
        if len(self.center) != len(self.inputs) or len(first) != len(self.inputs) + len(self.derived):
            raise InputError("The network's input nodes don't match its input columns.")
        if not len(self.parameters) == len(self.locked) == len(self.graph.ends[0]):
            raise InputError("The network's weights don't match its links.")
        allowed = self.output_activations
        if len(last) != self.output_count or any(
            self.graph.nodes[index].activation not in allowed for index in last
        ):
            raise InputError(f"This target needs its own number of outputs, each {' or '.join(allowed)}.")

    @property
    def output_activations(self) -> tuple[str, ...]:
        """Many classes pass their sums on to a softmax."""
        return ("sigmoid", "step") if self.classes == 2 else ("pass",)

    @property
    def has_step_output(self) -> bool:
        return self.graph.nodes[-1].activation == "step"

    def features(self, points: Array) -> Array:
        features = np.empty((len(self.inputs) + len(self.derived), len(points)))
        np.subtract(points.T, np.array(self.center)[:, None], features[: len(self.inputs)])
        for index, formula in enumerate(self.derived, start=len(self.inputs)):
            values = evaluate(formula, dict(zip(self.inputs, points.T, strict=True)))
            features[index] = np.where(np.isfinite(values), values, np.nan)
        return features

    def evaluator(self, features: Array) -> Backprop:
        return Backprop(self.graph, features)

    @property
    def bounding_cost(self) -> int:
        return len(self.graph.nodes) + _NODES_PER_DERIVED_INPUT * len(self.derived)

    def enclose_scores(self, inputs: Mapping[str, Enclosure]) -> Enclosure:
        features = [enclose(formula, inputs).rounded_outward() for formula in self.input_expressions()]
        return propagate_bounds(self.graph, self.parameters, features)

    def node_values(self, points: Array) -> Array:
        """What every node computes: shape (nodes, rows)."""
        with np.errstate(all="ignore"):
            backprop = self.evaluator(self.features(points))
            backprop.forward(self.parameters)
        values: Array = backprop.values[self.graph.indices]
        values[self.graph.layers[-1].start :] = self.outputs(points).T
        return values

    def input_expressions(self) -> list[Expression]:
        return [*map(shifted, self.inputs, self.center), *self.derived]

    def sum_expression(self, index: int, nodes: Sequence[Expression]) -> Expression:
        """The sum that reaches node `index`, given a formula or a name for each earlier node."""
        node = self.graph.nodes[index]
        start = self.graph.positions[BIAS, index]
        bias, *weights = self.parameters[start : start + 1 + len(node.sources)].tolist()
        terms = [scale(weight, nodes[source]) for weight, source in zip(weights, node.sources, strict=True)]
        return scale(node.steepness, add([*terms, Number(bias)]))

    def node_expression(self, index: int, nodes: Sequence[Expression]) -> Expression:
        return ACTIVATIONS[self.graph.nodes[index].activation].symbolic(self.sum_expression(index, nodes))

    def expressions(self) -> list[Expression]:
        nodes, outputs = self.input_expressions(), self.graph.layers[-1]
        for index in range(len(nodes), outputs.start):
            nodes.append(self.node_expression(index, nodes))
        return [self.sum_expression(index, nodes) for index in outputs]

    def parameter_names(self) -> list[str]:
        return [
            f"{name_node(target)} bias" if source == BIAS else f"{name_node(source)}→{name_node(target)}"
            for source, target in self.graph.positions
        ]

    def renamed(self, old: str, new: str) -> Self:
        inputs = tuple(new if name == old else name for name in self.inputs)
        derived = tuple(substitute(formula, {old: Variable(new)}) for formula in self.derived)
        return replace(self, inputs=inputs, derived=derived)

    def with_weights(self, weights: dict[str, float], *, others: float | None = None) -> Self:
        """Set parameters by name ("B1→B3", "B9 bias"), and all the `others` if given."""
        parameters = self.parameters.copy() if others is None else np.full_like(self.parameters, others)
        names = self.parameter_names()
        parameters[[names.index(name) for name in weights]] = list(weights.values())
        return self.with_parameters(parameters)

    def with_node(self, index: int, activation: str, steepness: float = 1.0) -> Self:
        nodes = list(self.graph.nodes)
        nodes[index] = replace(nodes[index], activation=activation, steepness=steepness)
        return self._with_nodes(nodes)

    def with_link(self, source: int, target: int) -> Self:
        """Add a link of weight 0. It may skip layers."""
        nodes = list(self.graph.nodes)
        nodes[target] = replace(nodes[target], sources=tuple(sorted({*nodes[target].sources, source})))
        return self._with_nodes(nodes)

    def trimmed(self, parameters: Iterable[int]) -> Self:
        """Remove links, by parameter index. A bias can't be removed, so it is locked at 0."""
        network, nodes = self, list(self.graph.nodes)
        for index in parameters:
            source, target = (int(ends[index]) for ends in self.graph.ends)
            if source == BIAS:
                network = network.with_parameter(index, 0.0, locked=True)
            kept = tuple(other for other in nodes[target].sources if other != source)
            nodes[target] = replace(nodes[target], sources=kept)
        return network._with_nodes(nodes)

    def _with_nodes(self, nodes: Sequence[Node]) -> Self:
        graph = Graph(tuple(nodes))
        old = np.array([self.graph.positions.get(pair, -1) for pair in graph.positions])
        parameters = np.where(old < 0, 0.0, self.parameters[old])
        return replace(self, graph=graph, parameters=parameters, locked=(old >= 0) & self.locked[old])
