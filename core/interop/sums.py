"""Following another library's network symbolically, to rebuild it as one of ours.

Whatever flows between its layers is a set of weighted sums of earlier nodes. Scalers, batch normalization
and stacked linear layers only change those weights, so they fold away. An activation makes new nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..errors import InputError
from ..models.activations import ACTIVATIONS, softmax
from ..models.graph import Graph, Node
from ..shared_types import Array

SOFTMAX = "softmax"
"""Stands in for an activation, though it is no function of one node: it can only end a network."""


@dataclass(frozen=True, eq=False)
class Block:
    """Nodes that apply one `activation` to `sums`. The input nodes are the block without sums."""

    width: int
    activation: str = "pass"
    sums: "Sums | None" = None

    @cached_property
    def layer(self) -> int:
        return 0 if self.sums is None else 1 + max(block.layer for block in self.sums.weights)


@dataclass(frozen=True, eq=False)
class Sums:
    """bias + Σ (a block's values) @ (its weights), with one column for each sum."""

    weights: dict[Block, Array]
    bias: Array

    __array_ufunc__ = None  # so that `array + sums` comes here too

    @classmethod
    def of(cls, block: Block) -> "Sums":
        return cls({block: np.eye(block.width)}, np.zeros(block.width))

    @classmethod
    def join(cls, parts: Sequence["Sums"]) -> "Sums":
        """The parts side by side."""
        limits.require_at_most(sum(part.width for part in parts), limits.LAYER_WIDTH, "nodes in a layer")
        blocks = dict.fromkeys(block for part in parts for block in part.weights)
        weights = {block: np.hstack([part.weights_on(block) for part in parts]) for block in blocks}
        return cls(weights, np.concatenate([part.bias for part in parts]))

    @property
    def width(self) -> int:
        return len(self.bias)

    def weights_on(self, block: Block) -> Array:
        return self.weights.get(block, np.zeros((block.width, self.width)))

    def __matmul__(self, matrix: ArrayLike) -> "Sums":
        if isinstance(matrix, Sums):
            raise InputError("It multiplies two layers together, which a plain network doesn't do.")
        matrix = np.asarray(matrix, float)
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        if matrix.ndim != 2 or len(matrix) != self.width:
            raise InputError(f"A layer takes {len(matrix)} values, and is given {self.width}.")
        limits.require_at_most(matrix.shape[1], limits.LAYER_WIDTH, "nodes in a layer")
        return Sums({block: weights @ matrix for block, weights in self.weights.items()}, self.bias @ matrix)

    def __mul__(self, factor: "ArrayLike | Sums") -> "Sums":
        if factor is self:
            return self.activate("square")
        return self @ np.diag(self._spread(factor))

    def __add__(self, other: "ArrayLike | Sums") -> "Sums":
        if not isinstance(other, Sums):
            return Sums(self.weights, self.bias + self._spread(other))
        if other.width != self.width:
            raise InputError(f"It adds layers of {self.width} and {other.width} values.")
        blocks = {**self.weights, **other.weights}
        return Sums({b: self.weights_on(b) + other.weights_on(b) for b in blocks}, self.bias + other.bias)

    __rmul__, __radd__ = __mul__, __add__

    def __neg__(self) -> "Sums":
        return self * -1.0

    def __sub__(self, other: "ArrayLike | Sums") -> "Sums":
        return self + (-other if isinstance(other, Sums) else -self._spread(other))

    def __rsub__(self, other: ArrayLike) -> "Sums":
        return -self + other

    def __truediv__(self, divisor: ArrayLike) -> "Sums":
        return self * (1 / self._spread(divisor))

    def __pow__(self, exponent: ArrayLike) -> "Sums":
        exponents = set(self._spread(exponent).tolist())
        if exponents not in ({2}, {3}):
            raise InputError("It raises a layer to a power other than 2 or 3.")
        return self.activate("square" if exponents == {2} else "cube")

    def __abs__(self) -> "Sums":
        return self.leak(-1.0)

    def pick(self, columns: Array | slice) -> "Sums":
        return self @ np.eye(self.width)[:, columns].reshape(self.width, -1)

    def activate(self, activation: str) -> "Sums":
        if activation == "pass":
            return self
        block = Block(self.width, activation, self)
        # One more is allowed, since the last activation may turn out to be the output's.
        if block.layer > limits.HIDDEN_LAYERS + 1:
            raise InputError(f"It has more hidden layers than the limit of {limits.HIDDEN_LAYERS}.")
        return Sums.of(block)

    def leak(self, slope: ArrayLike) -> "Sums":
        """A leaky ReLU, which is a ReLU plus links that go around it."""
        slopes = self._spread(slope)
        return self.activate("relu") * (1 - slopes) + self * slopes

    def clip(self, low: float | None, high: float | None) -> "Sums":
        raised = self if low is None else (self - low).activate("relu") + low
        return raised if high is None else raised - (self - high).activate("relu")

    def normalize(self, mean: Array, variance: Array, gain: ArrayLike, shift: ArrayLike) -> "Sums":
        """Batch normalization, once training is over."""
        return (self - mean) / np.sqrt(variance) * gain + shift

    def find_logits(self) -> "Sums | None":
        """If these are probabilities out of a last sigmoid or softmax, the sums that went into it."""
        (block, weights), *others = self.weights.items()
        if others or block.sums is None or block.activation not in ("sigmoid", SOFTMAX):
            return None
        whole, sums = np.vstack([weights, self.bias]).tolist(), block.sums
        is_unchanged = whole == np.eye(block.width + 1, block.width).tolist()
        # Of two classes, some give only the second's probability, and some give both 1 - p and p.
        if block.activation == SOFTMAX:
            return sums if is_unchanged or whole == [[0], [1], [0]] else None
        if whole == [[-1, 1], [1, 0]] or (is_unchanged and block.width == 1):
            return sums
        is_mirrored = block.width == 2 and not any(
            part.sum(axis=-1).any() for part in (sums.bias, *sums.weights.values())
        )
        return sums.pick(slice(1, 2)) if is_unchanged and is_mirrored else None

    @property
    def is_linear(self) -> bool:
        """Whether these come out of a layer of weights, and not straight out of an activation."""
        return any(not np.isin(part, (-1, 0, 1)).all() for part in self.weights.values())

    def evaluate(self, features: Array) -> Array:
        """The sums for these values of the input nodes. Both have a row for each point."""
        last, values = Block(self.width, "pass", self), {}
        for block in _list_blocks(last):
            if block.sums is None:
                values[block] = features
                continue
            sums = block.sums.bias + sum(values[source] @ part for source, part in block.sums.weights.items())
            is_softmax = block.activation == SOFTMAX
            values[block] = (
                softmax(sums.T).T if is_softmax else ACTIVATIONS[block.activation].value(sums, sums)
            )
        return values[last]

    def _spread(self, constant: "ArrayLike | Sums") -> Array:
        """`constant` as one number for each sum."""
        if isinstance(constant, Sums):
            raise InputError("It multiplies or divides two layers, which a plain network doesn't do.")
        values = np.asarray(constant, float)
        if values.size != 1 and not values.size == values.shape[-1] == self.width:
            raise InputError(f"It combines a layer of {self.width} with numbers of shape {values.shape}.")
        return np.broadcast_to(values.ravel(), self.width)


def lay_out(scores: Sums, output_activation: str) -> tuple[Graph, Array]:
    """The graph whose output nodes have these sums, and its parameters.

    Neighboring layers are fully linked, so that a weight of 0 can be trained later. A link that skips a
    layer exists only where it has a weight.
    """
    blocks = _list_blocks(Block(scores.width, output_activation, scores))
    limits.require_at_most(
        sum(block.width for block in blocks[1:]), limits.LAYER_WIDTH * (limits.HIDDEN_LAYERS + 1), "nodes"
    )
    nodes: list[Node] = []
    parameters, first = [], {}
    for block in blocks:
        first[block] = len(nodes)
        if block.sums is None:
            nodes += [Node(0)] * block.width
            continue
        feeding = sorted(block.sums.weights, key=first.__getitem__)
        if any(source.activation == SOFTMAX for source in feeding):
            raise InputError("It has a softmax that doesn't simply end a classifier.")
        sources = np.concatenate([first[source] + np.arange(source.width) for source in feeding])
        is_next = np.concatenate([np.full(b.width, b.layer == block.layer - 1) for b in feeding])
        matrix = np.vstack([block.sums.weights[source] for source in feeding])
        for bias, weights in zip(block.sums.bias, matrix.T, strict=True):
            is_linked = is_next | (weights != 0)
            nodes.append(Node(block.layer, block.activation, tuple(sources[is_linked].tolist())))
            parameters.append(np.append(bias, weights[is_linked]))
    vector = np.concatenate(parameters)
    if not (np.abs(vector) <= limits.LARGEST_NUMBER).all():
        raise InputError("Some of its weights are NaN or infinite.")
    return Graph(tuple(nodes)), vector


def _list_blocks(last: Block) -> list[Block]:
    """`last` and all that it depends on, in layer order."""
    blocks = [last]
    for block in blocks:
        blocks += [source for source in block.sums.weights if source not in blocks] if block.sums else []
    return sorted(blocks, key=lambda block: block.layer)
