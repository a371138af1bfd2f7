"""Activations: what a node does to the weighted sum that reaches it.

Each is defined here once. Training, the scan, the formula and the proof all read this registry.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..expressions.tree import Expression, Number, call, power
from ..shared_types import Array


@dataclass(frozen=True)
class Activation:
    """`value(sums, out)` writes the node's value into `out`; `derivative(sums, values)` is its derivative.

    `symbolic` is the same function as a formula, from which the proof also takes its interval bounds.
    `degree` is set when the function is a whole power of the sum, which keeps a network polynomial.
    """

    label: str
    value: Callable[[Array, Array], Array]
    derivative: Callable[[Array, Array], Array]
    symbolic: Callable[[Expression], Expression]
    degree: int | None = None


def sigmoid(sums: Array, out: Array | None = None) -> Array:
    """1 / (1 + e^-sum), by way of tanh, which can't overflow."""
    values: Array = np.tanh(0.5 * sums, out)
    values *= 0.5
    values += 0.5
    return values


def softmax(scores: Array) -> Array:
    """Turn scores of shape (classes, rows) into probabilities that add up to 1 for each row."""
    with np.errstate(invalid="ignore"):
        raised: Array = np.exp(np.maximum(scores - scores.max(axis=0), -60.0))
    raised /= raised.sum(axis=0)
    return raised


ACTIVATIONS = {
    "pass": Activation(
        "pass-through",
        value=lambda sums, out: np.positive(sums, out),
        derivative=lambda sums, values: np.ones_like(sums),
        symbolic=lambda total: total,
        degree=1,
    ),
    "sigmoid": Activation(
        "sigmoid",
        value=sigmoid,
        derivative=lambda sums, values: values - values * values,
        symbolic=lambda total: call("sigmoid", total),
    ),
    "tanh": Activation(
        "tanh",
        value=lambda sums, out: np.tanh(sums, out),
        derivative=lambda sums, values: 1.0 - values * values,
        symbolic=lambda total: call("tanh", total),
    ),
    "relu": Activation(
        "ReLU",
        value=lambda sums, out: np.maximum(sums, 0.0, out=out),
        derivative=lambda sums, values: np.sign(values),
        symbolic=lambda total: call("max", total, Number(0.0)),
    ),
    "step": Activation(
        "step",
        value=lambda sums, out: np.heaviside(sums, 0.0, out),
        derivative=lambda sums, values: np.zeros_like(sums),
        symbolic=lambda total: call("step", total),
    ),
    "square": Activation(
        "square",
        value=lambda sums, out: np.square(sums, out),
        derivative=lambda sums, values: 2.0 * sums,
        symbolic=lambda total: power(total, 2),
        degree=2,
    ),
    "cube": Activation(
        "cube",
        value=lambda sums, out: np.multiply(sums * sums, sums, out),
        derivative=lambda sums, values: 3.0 * sums * sums,
        symbolic=lambda total: power(total, 3),
        degree=3,
    ),
    "sine": Activation(
        "sine",
        value=lambda sums, out: np.sin(sums, out),
        derivative=lambda sums, values: np.cos(sums),
        symbolic=lambda total: call("sin", total),
    ),
}
