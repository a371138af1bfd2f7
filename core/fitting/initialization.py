"""Where a fresh run starts."""

import numpy as np

from ..models.graph import BIAS
from ..models.network import Network
from ..shared_types import Array
from .objective import Objective

TIMID = 0.25
"""The boldness that starts a large network close to a straight line."""


def initialize_weights(objective: Objective, random: np.random.Generator, boldness: float = 1.0) -> Array:
    """Random weights in inner units, sized so that the first layer's bends fall across the data.

    A power sum starts from all ones instead, as in its article.
    """
    model = objective.model
    if not isinstance(model, Network):
        return np.ones(len(objective.start))
    nodes = model.graph.nodes
    sizes = np.zeros((len(nodes), 2))
    for index, node in enumerate(nodes):
        if node.layer:
            fan = max(1, len(node.sources))
            is_first = node.layer == 1 < nodes[-1].layer
            weight, bias = (boldness * (2.0 if fan <= 2 else 1.4), boldness) if is_first else (0.8, 0.1)
            width = (
                _WIDTHS.get(node.activation, 1.0) / node.steepness if node.layer < nodes[-1].layer else 1.0
            )
            sizes[index] = width * weight / fan**0.5, width * bias
    sources, targets = model.graph.ends
    spread = sizes[targets, (sources == BIAS).view(np.int8)][objective.free]
    start: Array = random.standard_normal(len(spread)) * spread
    return start


# How wide each activation's interesting range is, next to that of tanh.
_WIDTHS = {"sigmoid": 2.0, "square": 0.5, "cube": 0.4}
