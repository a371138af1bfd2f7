"""Changing a model's shape without losing hand work.

Every node and link that remains keeps its weight, lock, activation and steepness, and a cut link stays cut.
A new link into an old node starts at 0, so that adding a node or an input changes no answer.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..expressions.tree import Expression
from ..shared_types import Array
from .activations import ACTIVATIONS
from .graph import BIAS, Graph, Node
from .network import Network
from .power_sum import PowerSum

_FIRST_WIDTH = 4  # of the first hidden layer: enough to enclose a region
_USUAL_ACTIVATION = "tanh"
_MOST_MEASURED_ROWS = 500


def list_hidden(network: Network) -> range:
    return range(network.graph.layers[0].stop, network.graph.layers[-1].start)


def name_shape(network: Network) -> str:
    """The design with the same hidden sizes and the commonest activation, such as 3,4:relu."""
    sizes = ",".join(str(len(members)) for members in network.graph.layers[1:-1])
    return f"{sizes}:{_choose_activation(network, list_hidden(network))}" if sizes else "line"


def with_activation(network: Network, activation: str) -> Network:
    """Give every hidden node the same activation."""
    nodes = dict(enumerate(network.graph.nodes))
    nodes |= {index: replace(nodes[index], activation=activation) for index in list_hidden(network)}
    return _rebuild(network, nodes)


def with_width(network: Network, layer: int, width: int, points: Array) -> Network:
    """Add or remove nodes at the end of a hidden `layer`. A new one bends across the rows `points`."""
    layers, nodes = network.graph.layers, dict(enumerate(network.graph.nodes))
    if width <= len(layers[layer]):
        return without_nodes(network, layers[layer][width:])
    added = range(len(nodes), len(nodes) + width - len(layers[layer]))
    node = Node(layer, _choose_activation(network, layers[layer]), tuple(layers[layer - 1]))
    nodes |= dict.fromkeys(added, node) | _feed(nodes, layers[layer + 1], added)
    return _start_nodes(_rebuild(network, nodes), layer, len(added), points)


def without_nodes(network: Network, removed: Sequence[int]) -> Network:
    """Remove hidden nodes of one layer. If that empties it, the layers on either side are linked."""
    layers, nodes = network.graph.layers, dict(enumerate(network.graph.nodes))
    if not set(removed) <= set(list_hidden(network)):
        raise InputError("Only a hidden node can be removed.")
    if removed and len(removed) == len(layers[layer := nodes[removed[0]].layer]):
        nodes |= _feed(nodes, layers[layer + 1], layers[layer - 1])
        nodes |= {i: replace(node, layer=node.layer - 1) for i, node in nodes.items() if node.layer > layer}
    return _rebuild(network, {index: node for index, node in nodes.items() if index not in removed})


def with_depth(network: Network, depth: int, points: Array) -> Network:
    """Add or remove hidden layers, next to the outputs."""
    while len(network.graph.layers) - 2 > depth:
        network = without_nodes(network, network.graph.layers[-2])
    while len(network.graph.layers) - 2 < depth:
        network = _add_layer(network, points)
    return network


def _add_layer(network: Network, points: Array) -> Network:
    """The new layer takes over the last one's links to the outputs. A locked link stays, and skips it."""
    graph, nodes = network.graph, dict(enumerate(network.graph.nodes))
    last, layer = graph.layers[-2], len(graph.layers) - 1
    added = range(len(nodes), len(nodes) + (len(last) if layer > 1 else _FIRST_WIDTH))
    for index in graph.layers[-1]:
        sources = nodes[index].sources
        kept = [s for s in sources if s not in last or network.locked[graph.positions[s, index]]]
        nodes[index] = replace(nodes[index], layer=layer + 1, sources=(*kept, *added))
    activation = _choose_activation(network, list_hidden(network))
    nodes |= dict.fromkeys(added, Node(layer, activation, tuple(last)))
    return _start_nodes(_rebuild(network, nodes), layer, len(added), points)


def with_derived(network: Network, derived: Sequence[Expression]) -> Network:
    """The same network with these `derived` inputs. Those that it has already keep their links.

    Inputs that the design search derived stay as well.
    """
    layers, nodes = network.graph.layers, dict(enumerate(network.graph.nodes))
    present = dict(zip(layers[0][len(layers[0]) - len(network.derived) :], network.derived, strict=True))
    new = dict(enumerate((formula for formula in derived if formula not in network.derived), len(nodes)))
    # A node that raises chosen inputs to a power, as in the cubic design, is one term of a polynomial.
    fed = [
        index
        for index in layers[1]
        if ACTIVATIONS[nodes[index].activation].degree is None or len(nodes[index].sources) == len(layers[0])
    ]
    nodes |= dict.fromkeys(new, Node(0)) | _feed(nodes, fed or layers[-1], new)
    dropped = [index for index in present if present[index] not in derived and not nodes[index].is_automatic]
    kept = {index: node for index, node in nodes.items() if index not in dropped}
    formulas = tuple(formula for index, formula in (present | new).items() if index in kept)
    return _rebuild(network, kept, derived=formulas)


def with_classes(network: Network, origins: Sequence[int | None]) -> Network:
    """The same hidden nodes, for other classes. `origins` has the old index of each, or None."""
    outputs, nodes = network.graph.layers[-1], dict(enumerate(network.graph.nodes))
    # The one output of two classes belongs to the second.
    owners = dict(enumerate(outputs)) if network.classes > 2 else {1: outputs[0]}
    classes = max(2, len(origins))
    wanted = origins if classes > 2 else [*origins, None, None][1:2]
    hidden = {index: node for index, node in nodes.items() if index not in outputs}
    added = dict(enumerate(wanted, len(nodes)))
    copies = {key: owners[old] for key, old in added.items() if old is not None and old in owners}
    for key in added:
        node = nodes[copies.get(key, outputs[-1])]
        is_alike = (classes > 2) == (network.classes > 2)
        hidden[key] = node if is_alike else replace(node, activation="pass" if classes > 2 else "sigmoid")
    return _rebuild(network, hidden, copies, classes=classes)


def with_terms(model: PowerSum, terms: Sequence[Sequence[str]]) -> PowerSum:
    """A power sum with these inputs in each term. What it shares with `model` keeps its value and lock."""
    changed = PowerSum.of(model.inputs, terms)
    parameters, locked = changed.parameters.copy(), changed.locked.copy()
    shared = min(len(parameters), len(model.parameters)) - 1
    kept = np.flatnonzero(~locked[:shared] & ~(model.locked & (model.parameters == 0))[:shared])
    for index in (*kept, -1):
        parameters[index], locked[index] = model.parameters[index], model.locked[index]
    return replace(model, parameters=parameters, locked=locked)


def _choose_activation(network: Network, among: Iterable[int]) -> str:
    """The one that these nodes share, or else the commonest that isn't a plain power."""
    counts = Counter(network.graph.nodes[index].activation for index in among)
    names = [name for name, _ in counts.most_common() if len(counts) == 1 or not ACTIVATIONS[name].degree]
    return names[0] if names else _USUAL_ACTIVATION


def _feed(nodes: Mapping[int, Node], targets: Iterable[int], sources: Iterable[int]) -> dict[int, Node]:
    return {index: replace(nodes[index], sources=(*nodes[index].sources, *sources)) for index in targets}


def _rebuild(
    network: Network, nodes: Mapping[int, Node], copies: Mapping[int, int] | None = None, **changes: Any
) -> Network:
    """`nodes` and their sources go by their old indices, and new ones by any higher numbers.

    A new node in `copies` takes the weights of that old one.
    """
    keys = sorted(nodes, key=lambda key: (nodes[key].layer, key))
    indices = {key: index for index, key in enumerate(keys)}
    graph = Graph(
        tuple(
            replace(nodes[key], sources=tuple(sorted({indices[s] for s in nodes[key].sources if s in nodes})))
            for key in keys
        )
    )
    origins = {BIAS: BIAS} | {index: (copies or {}).get(key, key) for key, index in indices.items()}
    old = np.array([network.graph.positions.get((origins[s], origins[t]), -1) for s, t in graph.positions])
    parameters, locked = np.where(old < 0, 0.0, network.parameters[old]), (old >= 0) & network.locked[old]
    return replace(network, graph=graph, parameters=parameters, locked=locked, **changes)


def _start_nodes(network: Network, layer: int, count: int, points: Array) -> Network:
    """Give the last `count` nodes of `layer` random weights, sized to the values that reach them."""
    graph, parameters = network.graph, network.parameters.copy()
    values = np.zeros((len(graph.nodes), 1))
    if len(points):
        values = network.node_values(points[:: 1 + len(points) // _MOST_MEASURED_ROWS])
        values = np.where(np.abs(values) < 1e100, values, 0.0)
    means, spreads = values.mean(axis=1), values.std(axis=1)
    spreads = np.where(spreads > 1e-9 * np.abs(means), spreads, np.abs(means) + 1)
    for index in graph.layers[layer][-count:]:
        sources, start = list(graph.nodes[index].sources), graph.positions[BIAS, index]
        bias, *draws = np.random.default_rng(index).standard_normal(1 + len(sources))
        weights = np.array(draws) / spreads[sources] / len(sources) ** 0.5
        parameters[start : start + 1 + len(sources)] = [0.5 * bias - weights @ means[sources], *weights]
    return network.with_parameters(parameters)
