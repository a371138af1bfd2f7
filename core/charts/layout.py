"""Where a network's nodes and links go, for the still diagram and the live one alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..expressions.printing import write
from ..expressions.tree import find_variables
from ..models.activations import ACTIVATIONS
from ..models.network import Network
from ..shared_types import Array

_MOST_SHOWN = 24
_MOST_LINKS = 500
_ARCH = 0.15  # of the diagram's height


class Link(NamedTuple):
    """`parameter` is the index of its weight. A link that skips layers has an `arch`, to pass their nodes."""

    source: int
    target: int
    parameter: int
    arch: float


@dataclass(frozen=True)
class Layout:
    """`places` gives each drawn node's layer, and its height from 0 to 1. `notes` say what is left out.

    A column is drawn as one node, however many come from it. Those share the place of the first.
    """

    layers: list[list[int]]
    places: dict[int, tuple[float, float]]
    links: list[Link]
    notes: list[str]

    def trace(self, link: Link) -> Array:
        """A link's line, from the middle of one node to the middle of the other."""
        start, end = np.array(self.places[link.source]), np.array(self.places[link.target])
        along = np.linspace(0, 1, 15 if link.arch else 2)[:, None]
        line: Array = start + along * (end - start) + along * (1 - along) * [0, 4 * link.arch]
        return line


def lay_out(network: Network, *, is_steady: bool = False) -> Layout:
    """Where not every link can be drawn, the strongest are. A layout that `is_steady` ignores the weights."""
    graph, notes = network.graph, []
    owners = dict(enumerate(network.owners))
    for node, formula in enumerate(network.derived, start=len(owners)):
        if graph.nodes[node].is_automatic:
            owners[node] = network.inputs.index(min(find_variables(formula)))
    firsts = {node: network.owners.index(owner) for node, owner in owners.items()}
    layers = [[node for node in members if firsts.get(node, node) == node] for members in graph.layers]
    # A derived input that feeds only the outputs, such as a bump, is drawn next to them.
    read = {source for node in graph.nodes[: graph.layers[-1].start] for source in node.sources}
    direct = [node for node in layers[0] if node not in firsts and node not in read]
    layers[0] = [node for node in layers[0] if node not in direct]
    layers = [members[:_MOST_SHOWN] for members in layers]
    layers[-2] += direct[:_MOST_SHOWN]
    places = {
        node: (float(depth), 1 - (rank + 0.5) / len(members))
        for depth, members in enumerate(layers)
        for rank, node in enumerate(members)
    }
    places |= {node: places[first] for node, first in firsts.items() if first in places}
    if len(places) < len(graph.nodes):
        notes.append(f"Drawing the first {_MOST_SHOWN} nodes of each layer.")
    links = []
    for (source, target), index in graph.positions.items():
        if source in places and target in places:
            (start, height), (end, _) = places[source], places[target]
            arch = 0.0 if end - start == 1 else _ARCH if height >= 0.5 else -_ARCH
            links.append(Link(source, target, index, arch))
    # Golden-ratio steps pick evenly, whatever the layers' widths.
    ranks = np.arange(len(network.parameters)) * 0.6180339887 % 1 if is_steady else np.abs(network.parameters)
    links.sort(key=lambda link: ranks[link.parameter])
    distinct = {(places[link.source], link.target): link for link in links}
    if len(distinct) > _MOST_LINKS:
        notes.append(f"Drawing only {_MOST_LINKS} links.")
    links = sorted(sorted(distinct.values(), key=lambda link: ranks[link.parameter])[-_MOST_LINKS:])
    return Layout(layers, places, links, notes)


def describe_nodes(network: Network) -> list[str]:
    """What each node does: an input's formula, or an activation."""
    inputs, outputs = network.graph.layers[0], network.graph.layers[-1]
    labels = [ACTIVATIONS[node.activation].label for node in network.graph.nodes]
    labels[: len(inputs)] = map(write, network.input_expressions())
    for node, owner in enumerate(network.owners):
        if network.encoder[owner].is_category or network.encoder[owner].fill is not None:
            labels[node] = network.inputs[owner]
    if network.classes > 2:
        labels[outputs.start :] = ["softmax"] * len(outputs)
    return labels


def measure_strengths(network: Network, links: list[Link], sizes: Array | None = None) -> Array:
    """Each link's weight, from -1 to 1 against the strongest into its layer, as units differ between layers.

    With the `sizes` of the nodes' values, a weight counts by what it adds to its node's sum.
    """
    sources, targets, indices = np.array([link[:3] for link in links], int).reshape(-1, 3).T
    pulls = np.nan_to_num(network.parameters[indices] * (1.0 if sizes is None else sizes[sources]))
    layers = np.array([node.layer for node in network.graph.nodes])[targets]
    strongest = np.zeros(len(network.graph.layers))
    np.maximum.at(strongest, layers, np.abs(pulls))
    strengths: Array = pulls / np.where(strongest > 0, strongest, 1.0)[layers]
    return strengths
