"""Small ONNX graphs, written node by node."""

import numpy as np
import onnx
from onnx.helper import make_graph, make_model, make_tensor_value_info


def build(*nodes, **weights):
    """A graph from x, of two columns, to the last node's output."""
    ports = [
        [make_tensor_value_info(name, onnx.TensorProto.DOUBLE, [None, size])]
        for name, size in (("x", 2), ("y", 1))
    ]
    tensors = [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()]
    return make_model(make_graph(nodes, "graph", *ports, tensors))
