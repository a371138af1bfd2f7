"""A network: a graph with its weights. What the diagram shows is the whole model, in table units."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..errors import InputError
from ..expressions.intervals import Enclosure, enclose
from ..expressions.tree import Expression, Number, Variable, add, evaluate, find_variables, scale, substitute
from ..shared_types import Array
from ..tables.encoding import Encoder
from .activations import ACTIVATIONS
from .backprop import Backprop
from .graph import BIAS, Graph, Node, name_node
from .interval_bounds import propagate_bounds
from .model import Model

_NODES_PER_DERIVED_INPUT = 8  # what bounding a typical formula costs


@dataclass(frozen=True, eq=False)
class Network(Model):
    """The first input nodes are the encoder's, and the rest hold the `derived` formulas.

    A column of plain numbers has one node, which holds that column minus its `center`.
    """

    graph: Graph
    center: tuple[float, ...]
    derived: tuple[Expression, ...] = ()

    def __post_init__(self) -> None:
        first, last = self.graph.layers[0], self.graph.layers[-1]
        if len(self.center) != len(self.inputs) or len(first) != len(self.owners) + len(self.derived):
            raise InputError("The network's input nodes don't match its input columns.")
        if not len(self.parameters) == len(self.locked) == len(self.graph.ends[0]):
            raise InputError("The network's weights don't match its links.")
        allowed = self.output_activations
        if len(last) != self.output_count or any(
            self.graph.nodes[index].activation not in allowed for index in last
        ):
            raise InputError(f"This target needs its own number of outputs, each {' or '.join(allowed)}.")

    @property
    def owners(self) -> Sequence[int]:
        """For each input node but the derived ones, the position of its column in `inputs`."""
        count = len(self.inputs)
        return range(count) if self.encoder.is_plain else self.encoder.list_owners(count)

    @property
    def output_activations(self) -> tuple[str, ...]:
        """Many classes pass their sums on to a softmax."""
        return ("sigmoid", "step") if self.classes == 2 else ("pass",)

    @property
    def has_step_output(self) -> bool:
        return self.graph.nodes[-1].activation == "step"

    def features(self, points: Array) -> Array:
        features = np.empty((len(self.graph.layers[0]), len(points)))
        plain = len(self.inputs) if self.encoder.is_plain else 0
        np.subtract(points.T[:plain], np.array(self.center)[:plain, None], features[:plain])
        for index, (formula, read) in enumerate(self._list_formulas(plain), start=plain):
            values = evaluate(formula, {self.inputs[at]: points[:, at] for at in read})
            features[index] = np.where(np.isfinite(values), values, np.nan)
        return features

    def _list_formulas(self, plain: int) -> list[tuple[Expression, Sequence[int]]]:
        """The input nodes after the first `plain` ones, each with the positions of its columns."""
        return self._derived if plain else [*self._encoded, *self._derived]

    @cached_property
    def _derived(self) -> list[tuple[Expression, Sequence[int]]]:
        return [(formula, [*map(self.inputs.index, find_variables(formula))]) for formula in self._filled]

    @cached_property
    def _filled(self) -> Sequence[Expression]:
        """The derived formulas, with a value for the rows that have blanks."""
        if self.encoder.is_plain:
            return self.derived
        return [self.encoder.fill_formula(formula, self.inputs) for formula in self.derived]

    @cached_property
    def _encoded(self) -> list[tuple[Expression, Sequence[int]]]:
        nodes = self.encoder.expressions(self.inputs, self.center)
        return [(node, [owner]) for node, owner in zip(nodes, self.owners, strict=True)]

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
        return [*self.encoder.expressions(self.inputs, self.center), *self._filled]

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

    def with_encoder(self, encoder: Encoder) -> Self:
        """A new input node gets the links of its column's first, with weights of 0, so no answer changes."""
        if encoder == self.encoder:
            return self
        origins: list[tuple[int, bool]] = []  # for each node: the old one that it copies, and if it is new
        for at in range(len(self.inputs)):
            first, matches = self.owners.index(at), encoder[at].match_nodes(self.encoder[at])
            origins += [(first + (match or 0), match is None) for match in matches]
        origins += [(index, False) for index in range(len(self.owners), len(self.graph.nodes))]
        copied = [self.graph.nodes[old] for old, _ in origins]
        nodes = (
            replace(node, sources=tuple(i for i, (old, _) in enumerate(origins) if old in node.sources))
            for node in copied
        )
        graph = Graph(tuple(nodes))
        origins.append((BIAS, False))  # last, where the index BIAS finds it
        kept = [
            self.graph.positions[origins[source][0], origins[target][0]] for source, target in graph.positions
        ]
        is_new = [origins[source][1] for source, _ in graph.positions]
        parameters = np.where(is_new, 0.0, self.parameters[kept])
        return replace(self, encoder=encoder, graph=graph, parameters=parameters, locked=self.locked[kept])

    def recentered(self, center: Sequence[float]) -> Self:
        """The same function, measured from another center. The biases make up for the move."""
        moves = np.zeros(len(self.graph.nodes) + 1)  # the last is for BIAS
        for at, (old, new) in enumerate(zip(self.center, center, strict=True)):
            moves[self.owners.index(at)] = 0.0 if self.encoder[at].is_category else new - old
        (sources, targets), parameters = self.graph.ends, self.parameters.copy()
        parameters[sources == BIAS] += np.bincount(targets, parameters * moves[sources])[targets[0] :]
        return replace(self, parameters=parameters, center=tuple(center))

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
