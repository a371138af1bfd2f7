"""Designs: short names, such as `cubic` or `8,8:tanh`, for models that are ready to be optimized."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from .. import limits
from ..errors import InputError
from ..expressions.tree import Expression
from ..tables.encoding import Encoder
from .activations import ACTIVATIONS
from .graph import BIAS, Graph, Node
from .model import Model
from .network import Network
from .power_sum import PowerSum

HAND_SET_CUBIC = {"B1→B3": 0.2, "B3→B7": 1.0, "B7→B9": -1.0, "B2→B6": 1.0, "B6→B8": 1.0, "B8→B9": 1.0}
"""The article's weights for the cubic design, all others 0. They draw y = 0.008x³."""

_ALIASES = {"identity": "pass", "linear": "pass", "pass-through": "pass", "sin": "sine"}
_CHOICES = "auto, line, quadratic, sigmoid, cubic, hidden sizes such as 8,8:tanh, power, or power:2"


def build_model(
    design: str,
    inputs: Sequence[str],
    classes: int,
    center: Sequence[float] | None = None,
    derived: Sequence[Expression] = (),
    encoder: Encoder = Encoder(),  # noqa: B008 (it is immutable)
) -> Model:
    """A model of `design` with every free parameter at 1. `classes` is 0 for a numeric target."""
    design = "".join(design.lower().split())
    if found := re.fullmatch(r"power:([0-9]{1,6})", design):
        limits.require_at_most(int(found[1]), limits.POWER_TERMS, "terms")
        if classes:
            raise InputError("A power sum predicts a number. For classes, choose a network design.")
        if encoder.has_categories:
            raise InputError("A power sum takes only numbers. For categories, choose a network design.")
        return PowerSum.of(inputs, int(found[1])).with_encoder(encoder)
    graph = _build_graph(design, len(encoder.list_owners(len(inputs))) + len(derived), classes)
    sources, targets = graph.ends
    # With no bias before the output, each power of x keeps a coefficient of its own.
    locked = (sources == BIAS) & (targets < graph.layers[-1].start) & (design in ("cubic", "quadratic"))
    center = (0.0,) * len(inputs) if center is None else tuple(center)
    return Network(
        tuple(inputs), classes, 1.0 - locked, locked, graph, center, tuple(derived), encoder=encoder
    )


def build_network(
    design: str, inputs: Sequence[str], classes: int, center: Sequence[float] | None = None
) -> Network:
    """`build_model`, for callers that go on to edit nodes and links."""
    model = build_model(design, inputs, classes, center)
    if not isinstance(model, Network):
        raise InputError(f"The design {design} is not a network.")
    return model


@lru_cache(maxsize=128)
def _build_graph(design: str, width: int, classes: int) -> Graph:
    nodes = [Node(0)] * width
    if design == "cubic":
        feeding = _add_cubic(nodes)
    elif design == "quadratic":
        # Squares of single inputs and of pairs span every product of two.
        groups = [*combinations(range(width), 1), *combinations(range(width), 2)]
        nodes += [Node(1, "square", group) for group in groups]
        feeding = tuple(range(len(nodes)))
    else:
        feeding = tuple(range(width))
        sizes, activation = _parse_sizes({"line": "", "sigmoid": "2,2:sigmoid"}.get(design, design or "?"))
        for layer, size in enumerate(sizes, start=1):
            nodes += [Node(layer, activation, feeding)] * size
            feeding = tuple(range(len(nodes) - size, len(nodes)))
    output = Node(nodes[-1].layer + 1, "sigmoid" if classes == 2 else "pass", feeding)
    return Graph((*nodes, *[output] * (classes if classes > 2 else 1)))


def _add_cubic(nodes: list[Node]) -> tuple[int, ...]:
    """A cubic in the first input, plus a straight line in each of the others."""
    width = len(nodes)
    nodes += [Node(1, activation, (0,)) for activation in ("cube", "square", "pass")]
    nodes += [Node(1, "pass", (other,)) for other in range(1, width)]
    groups = [tuple(range(width, width + 3)), tuple(range(width + 3, len(nodes)))]
    start = len(nodes)
    nodes += [Node(2, "pass", group) for group in groups if group]
    return tuple(range(start, len(nodes)))


def _parse_sizes(design: str) -> tuple[list[int], str]:
    if not design:
        return [], "pass"
    found = re.fullmatch(r"([1-9][0-9]{0,5}(?:,[1-9][0-9]{0,5})*)(?::(.+))?", design)
    if not found:
        raise InputError(f"{design!r} is not a design. Use {_CHOICES}.")
    activation = _ALIASES.get(found[2], found[2] or "tanh")
    if activation not in ACTIVATIONS:
        raise InputError(f"{activation!r} is not an activation. Use one of: {', '.join(ACTIVATIONS)}.")
    sizes = [int(size) for size in found[1].split(",")]
    limits.require_at_most(len(sizes), limits.HIDDEN_LAYERS, "hidden layers")
    limits.require_at_most(max(sizes), limits.LAYER_WIDTH, "nodes in a layer")
    return sizes, activation


def count_free_parameters(model: Model) -> int:
    return int(np.count_nonzero(~model.locked))
