"""ONNX models: parsed from bytes, then either read weight by weight or, for `inspect`, evaluated."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError
from .extras import needing
from .foreign import Follow, Foreign, Form, snapshot, take_numbers
from .onnx_graphs import expecting_damage, read_attributes, require_supported, trace_graph
from .sums import Block, Sums

with needing("onnx", "Reading an ONNX model"):
    import onnx
    from google.protobuf.message import DecodeError

_LABELS = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")
_PICKLE_STARTS = (b"\x80", b"PK")  # PyTorch's own files are zipped pickles


@dataclass(frozen=True)
class Port:
    """One of a graph's inputs. It takes `rows` of `width` columns. Each is 0 if the file leaves it open."""

    name: str
    rows: int
    width: int
    is_matrix: bool
    element: int


def parse_model(data: bytes) -> onnx.ModelProto:
    if data.startswith(_PICKLE_STARTS):
        raise InputError(
            "This is a pickle or an archive, not ONNX. Opening a pickle can run any code, so boxscan never "
            "does. Export the model to ONNX, or load it yourself and pass it to boxscan.inspect in Python."
        )
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.node and model.graph.input and model.graph.output):
        raise InputError("This isn't an ONNX model, or it is damaged.")
    return model


def load_weights(model: onnx.ModelProto, folder: Path | None) -> None:
    """Bring in weights that the model keeps in files of its `folder`. Without one, no file is ever opened."""
    tensors = [*model.graph.initializer, *(part.t for node in model.graph.node for part in node.attribute)]
    if not any(map(onnx.external_data_helper.uses_external_data, tensors)):
        return
    if folder is None:
        raise InputError(
            "This model keeps its weights in a second file. Export it as one file (in PyTorch, with "
            "external_data=False), or use the command boxscan import, which reads both."
        )
    try:
        onnx.load_external_data_for_model(model, str(folder))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"The model's second file, with its weights, can't be read. {error}") from None


@expecting_damage()
def describe_weights(model: onnx.ModelProto, folder: Path | None = None) -> Foreign:
    """A model that is never run: its answers are worked out from its weights, by our own arithmetic."""
    require_supported(model.graph)
    load_weights(model, folder)
    foreign, graph = _describe(model), model.graph

    @cache
    def read(width: int) -> Sums:
        return _trace(graph, lambda transform: Sums.of(Block(width)))

    if foreign.width:
        limits.require_at_most(foreign.width, limits.INPUTS, "inputs")
        read(foreign.width)
    return replace(
        foreign,
        answer=lambda frame: read(frame.shape[1]).evaluate(take_numbers(frame)),
        scorers=(),
        form="margins" if _gives_margins(graph) else None,
    )


@expecting_damage()
def describe_graph(model: onnx.ModelProto, folder: Path | None = None) -> Foreign:
    """Any ONNX model, evaluated by onnx's own reference implementation."""
    model = snapshot(model)
    load_weights(model, folder)
    return _describe(model)


def describe_session(session: Any) -> Foreign:
    """An ONNX Runtime session, which doesn't show its weights."""
    elements = {f"tensor({name.lower()})": number for name, number in onnx.TensorProto.DataType.items()}
    ports = [_make_port(part.name, part.shape, elements.get(part.type, 0)) for part in session.get_inputs()]
    return _describe_runner(session.run, ports, len(session.get_outputs()))


def _describe(model: onnx.ModelProto) -> Foreign:
    graph = model.graph

    @cache
    def build_evaluator() -> Any:
        from onnx.reference import ReferenceEvaluator  # It takes a while to load.

        runnable = snapshot(model)
        # A ZipMap only puts the classes' names on the probabilities, and the evaluator lacks it.
        for node in runnable.graph.node:
            if node.op_type == "ZipMap":
                node.CopyFrom(onnx.helper.make_node("Identity", list(node.input), list(node.output)))
        return ReferenceEvaluator(runnable)

    def run(*arguments: Any) -> Any:
        return build_evaluator().run(*arguments)

    ports = _list_ports(graph)
    # Exporters fix the number of rows by default, but the evaluator minds that only where it reshapes.
    if all(node.op_type != "Reshape" for node in graph.node):
        ports = [replace(port, rows=0) for port in ports]
    foreign = _describe_runner(run, ports, len(graph.output))
    return replace(foreign, trace=partial(_trace, graph), labels=_find_labels(graph))


def _describe_runner(run: Callable[..., Any], ports: Sequence[Port], output_count: int) -> Foreign:
    """A classifier's first output is its label, and its second holds its scores."""

    batch = max((port.rows for port in ports), default=0)

    def compute(output: int, frame: pd.DataFrame) -> Any:
        feeds = {}
        for port, columns in _deal_columns(ports, frame.shape[1]):
            part = frame.iloc[:, columns]
            is_text = port.element == onnx.TensorProto.STRING
            values = part.to_numpy(str).astype(object) if is_text else take_numbers(part)
            values = values.astype(onnx.helper.tensor_dtype_to_np_dtype(port.element))
            feeds[port.name] = values if port.is_matrix else values[:, 0]
        if not batch:
            return run(None, feeds)[output]
        # The last batch is filled up with the first rows.
        batches = np.resize(np.arange(len(frame)), (-(-len(frame) // batch), batch))
        parts = (run(None, {name: values[rows] for name, values in feeds.items()}) for rows in batches)
        return [row for part in parts for row in part[output]][: len(frame)]

    forms: tuple[Form, ...] = ("probabilities", "margins") if output_count > 1 else ()
    is_named = len(ports) > 1 and all(port.width == 1 for port in ports)
    return Foreign(
        "ONNX model",
        partial(compute, 0),
        scorers=[(form, partial(compute, 1)) for form in forms],
        columns=[port.name for port in ports] if is_named else None,
        width=sum(port.width for port in ports) or None,
    )


@expecting_damage()
def _trace(graph: onnx.GraphProto, follow: Follow) -> Sums:
    require_supported(graph)
    numbers = follow(take_numbers)
    dealt = _deal_columns(_list_ports(graph), numbers.width)
    return trace_graph(graph, {port.name: numbers.pick(columns) for port, columns in dealt})


def _list_ports(graph: onnx.GraphProto) -> list[Port]:
    constants = {tensor.name for tensor in graph.initializer}
    types = {given.name: given.type.tensor_type for given in graph.input if given.name not in constants}
    return [
        _make_port(name, [axis.dim_value for axis in tensor.shape.dim], tensor.elem_type)
        for name, tensor in types.items()
    ]


def _make_port(name: str, shape: Sequence[object], element: int) -> Port:
    if len(shape) > 2:
        raise InputError(f"Its input {name} has {len(shape)} axes, and a table has only rows and columns.")
    rows, width, *_ = (*(size if isinstance(size, int) else 0 for size in shape), len(shape), 0)
    return Port(name, rows, width, len(shape) != 1, element)


def _deal_columns(ports: Sequence[Port], count: int) -> Iterator[tuple[Port, slice]]:
    start = 0
    for port in ports:
        yield port, slice(start, start := start + (port.width or count))


def _find_labels(graph: onnx.GraphProto) -> list[Hashable] | None:
    """The classes' names, where an exporter wrote them down."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        labels = next((value for name, value in read_attributes(node).items() if name in _LABELS), None)
        if node.op_type == "ArrayFeatureExtractor" and node.input and node.input[0] in tensors:
            labels = onnx.numpy_helper.to_array(tensors[node.input[0]]).ravel().tolist()
        if labels:
            return [label.decode(errors="replace") if isinstance(label, bytes) else label for label in labels]
    return None


def _gives_margins(graph: onnx.GraphProto) -> bool:
    return any(
        node.op_type == "LinearClassifier" and read_attributes(node).get("post_transform", b"NONE") == b"NONE"
        for node in graph.node
    )
