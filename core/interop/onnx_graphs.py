"""Reading a feed-forward ONNX graph as weighted sums. No operator is ever run on rows."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .extras import needing
from .sums import SOFTMAX, Sums

with needing("onnx", "Reading an ONNX model"):
    import onnx

MOST_OPERATORS = 200  # about four times what the deepest network allowed takes
_MOST_NAMED = 10_000  # operators that are looked at, to name those that aren't supported
_MOST_AXES = 64  # that NumPy allows
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_ROWS = -1  # stands for the number of rows in a shape


@dataclass(frozen=True)
class Winner:
    """The index of the highest of `scores`, or the label at that index."""

    scores: Sums


Value: TypeAlias = Any
"""A constant array, `Sums` or a `Winner`."""
Attributes: TypeAlias = Mapping[str, Any]


@contextmanager
def expecting_damage(message: str = "The file is damaged.") -> Iterator[None]:
    """Any field of a file can hold anything. What fails on it is bad input."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(message) from error


def read_attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}


def require_supported(graph: onnx.GraphProto) -> None:
    """Refuse, before any weight is unpacked, a graph that is too large or has other operators."""
    names = {
        n.op_type if n.domain in _DOMAINS else f"{n.domain}.{n.op_type}" for n in graph.node[:_MOST_NAMED]
    }
    if unknown := sorted(names - _OPERATORS.keys()):
        raise InputError(f"It uses operators that aren't supported: {', '.join(unknown[:12])}.")
    limits.require_at_most(len(graph.node), MOST_OPERATORS, "operators")
    limits.require_at_most(len(graph.initializer) + len(graph.input), 5 * MOST_OPERATORS, "tensors")
    size = sum(abs(math.prod(tensor.dims[:_MOST_AXES])) for tensor in graph.initializer)
    # Scalers and batch normalization fold away, so the exact count comes later.
    if size > 2 * limits.PARAMETERS:
        limits.require_at_most(size, limits.PARAMETERS, "parameters")


def trace_graph(graph: onnx.GraphProto, inputs: Mapping[str, Sums]) -> Sums:
    """The scores or probabilities of a supported graph, given the sums that each of its inputs holds."""
    values: dict[str, Value] = {"": None, **inputs}
    values |= {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        with expecting_damage(f"Its {node.op_type} operator is damaged, or used in an unsupported way."):
            made = _OPERATORS[node.op_type](read_attributes(node), *(values[name] for name in node.input))
        values |= zip(node.output, made if isinstance(made, tuple) else (made,), strict=False)
    outputs = [values[output.name] for output in graph.output]
    found = [value for value in outputs if isinstance(value, Sums)]
    found = found or [value.scores for value in outputs if isinstance(value, Winner)]
    if not found:
        raise InputError("None of its outputs depends on its inputs.")
    return found[0]


def _require_columns(axis: int) -> None:
    if axis not in (1, -1):
        raise InputError("It works across rows, so one row's answer would depend on the others.")


def _fold(operation: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Arithmetic on a layer, or on constants."""

    def apply(attributes: Attributes, left: Value, right: Value) -> Value:
        if not isinstance(left, Sums) and not isinstance(right, Sums):
            _require_small(math.prod(np.broadcast_shapes(left.shape, right.shape)))
        return operation(left, right)

    return apply


def _require_small(size: int) -> None:
    limits.require_at_most(size, limits.PARAMETERS, "numbers in one constant")


def _activation(name: str) -> Callable[..., Value]:
    return lambda attributes, layer: layer.activate(name)


def _softmax(attributes: Attributes, layer: Sums) -> Sums:
    _require_columns(attributes.get("axis", -1))
    return layer.activate(SOFTMAX)


def _multiply(attributes: Attributes, layer: Value, matrix: Array) -> Sums:
    if not isinstance(layer, Sums):
        raise InputError("It has a matrix product whose first factor isn't a layer.")
    product: Sums = layer @ matrix
    return product


def _gemm(attributes: Attributes, layer: Sums, matrix: Array, bias: Value = None) -> Sums:
    _require_columns(0 if attributes.get("transA") else 1)
    product = _multiply(attributes, layer, matrix.T if attributes.get("transB") else matrix)
    alpha, beta = (float(attributes.get(name, 1.0)) for name in ("alpha", "beta"))
    sums: Sums = product * alpha + (0.0 if bias is None else bias * beta)
    return sums


def _normalize_batch(
    attributes: Attributes, layer: Sums, gain: Array, shift: Array, mean: Array, variance: Array
) -> Sums:
    _require_finished(attributes.get("training_mode"))
    return layer.normalize(mean, variance.astype(float) + attributes.get("epsilon", 1e-5), gain, shift)


def _dropout(attributes: Attributes, layer: Sums, ratio: Value = None, training: Value = None) -> Sums:
    _require_finished(training)
    return layer


def _require_finished(training: object) -> None:
    if training:
        raise InputError("It was exported in training mode. Call eval() on the model, and export it again.")


def _clip(attributes: Attributes, layer: Sums, low: Value = None, high: Value = None) -> Sums:
    bounds = (attributes.get("min", low), attributes.get("max", high))
    return layer.clip(*(None if bound is None else float(np.asarray(bound).item()) for bound in bounds))


def _cast(attributes: Attributes, value: Value) -> Value:
    if isinstance(value, Sums) and attributes["to"] not in _FLOATS:
        raise InputError("It casts a layer to whole numbers or to half precision.")
    return value


def _reshape(attributes: Attributes, value: Value, shape: Array) -> Value:
    if isinstance(value, np.ndarray):
        return value.reshape(shape)
    if isinstance(value, Sums) and value.width > 1 and shape[1:].tolist() not in ([-1], [0], [value.width]):
        raise InputError("It reshapes a layer into something other than a row of values.")
    return value


def _same(attributes: Attributes, value: Value, *others: Value) -> Value:
    """Layers are kept as rows and columns, and shapes as lists, whatever axes of length 1 they have."""
    return value


def _concat(attributes: Attributes, *parts: Value) -> Value:
    if all(isinstance(part, Sums) for part in parts):
        _require_columns(attributes.get("axis", 1))
        return Sums.join(parts)
    _require_small(sum(part.size for part in parts))
    return np.concatenate([np.atleast_1d(part) for part in parts], attributes["axis"])


def _gather(attributes: Attributes, value: Value, indices: Value) -> Value:
    if isinstance(indices, Winner):
        return indices
    if isinstance(indices, Sums):
        raise InputError("It looks values up by an input, as an embedding does.")
    if isinstance(value, Sums):
        _require_columns(attributes.get("axis", 0))
        limits.require_at_most(indices.size, limits.LAYER_WIDTH, "nodes in a layer")
        return value.pick(indices.ravel())
    _require_small(value.size * indices.size)
    return np.take(value, indices, attributes.get("axis", 0))


def _slice(
    attributes: Attributes, layer: Sums, starts: Array, ends: Array, axes: Array, steps: Value = None
) -> Sums:
    _require_columns(axes.item())
    return layer.pick(slice(starts.item(), ends.item(), None if steps is None else steps.item()))


def _argmax(attributes: Attributes, layer: Sums) -> Winner:
    _require_columns(attributes.get("axis", 0))
    return Winner(layer)


def _constant(attributes: Attributes) -> Array:
    (value,) = attributes.values()
    return np.asarray(onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value)


def _linear(attributes: Attributes, layer: Sums) -> Sums:
    weights, bias = np.array(attributes["coefficients"]), np.array(attributes.get("intercepts", 0.0))
    sums: Sums = layer @ weights.reshape(-1, layer.width).T + bias
    transform = attributes.get("post_transform", b"NONE").decode()
    return sums.activate({"NONE": "pass", "LOGISTIC": "sigmoid", "SOFTMAX": SOFTMAX}[transform])


def _classify_linearly(attributes: Attributes, layer: Sums) -> tuple[Winner, Sums]:
    scores = _linear(attributes, layer)
    return Winner(scores), scores


def _normalize(attributes: Attributes, layer: Sums) -> Sums:
    if attributes.get("norm") != b"L1" or layer.width == 1 or layer.find_logits() is None:
        raise InputError("It has a Normalizer operator on something other than probabilities.")
    return layer


_OPERATORS: dict[str, Callable[..., Value]] = {
    "Gemm": _gemm,
    "MatMul": _multiply,
    "Add": _fold(operator.add),
    "Sub": _fold(operator.sub),
    "Mul": _fold(operator.mul),
    "Div": _fold(operator.truediv),
    "Pow": _fold(operator.pow),
    "Neg": lambda attributes, value: -value,
    "Abs": lambda attributes, value: abs(value),
    "Relu": _activation("relu"),
    "Tanh": _activation("tanh"),
    "Sigmoid": _activation("sigmoid"),
    "Sin": _activation("sine"),
    "LeakyRelu": lambda attributes, layer: layer.leak(attributes.get("alpha", 0.01)),
    "PRelu": lambda attributes, layer, slope: layer.leak(slope),
    "Clip": _clip,
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "BatchNormalization": _normalize_batch,
    "Dropout": _dropout,
    "Identity": _same,
    "Flatten": _same,
    "Squeeze": _same,
    "Unsqueeze": _same,
    "Cast": _cast,
    "Reshape": _reshape,
    "Shape": lambda a, layer: np.array([_ROWS, layer.width])[a.get("start") : a.get("end")],
    "Transpose": lambda attributes, constant: constant.transpose(attributes.get("perm")),
    "Constant": _constant,
    "Concat": _concat,
    "Gather": _gather,
    "Slice": _slice,
    "ArgMax": _argmax,
    # scikit-learn's exporter writes these.
    "Scaler": lambda a, layer: (layer - a.get("offset", 0.0)) * a.get("scale", 1.0),
    "LinearRegressor": _linear,
    "LinearClassifier": _classify_linearly,
    "Normalizer": _normalize,
    "FeatureVectorizer": lambda attributes, *parts: Sums.join(parts),
    "ArrayFeatureExtractor": lambda attributes, value, indices: _gather({"axis": 1}, value, indices),
    "ZipMap": _same,
}
