"""PyTorch modules. Those whose forward pass is a plain network are followed through `torch.fx`."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import torch
from torch import fx, nn

from ..errors import InputError
from ..shared_types import Array
from .foreign import Follow, Foreign, snapshot, take_numbers
from .sums import SOFTMAX, Sums


def describe_module(given: nn.Module) -> Foreign:
    module = snapshot(given)
    tensors = (tensor for tensor in module.parameters() if tensor.is_floating_point())
    like = next(tensors, torch.empty(0))

    def answer(frame: pd.DataFrame) -> Any:
        rows = torch.tensor(take_numbers(frame), dtype=like.dtype, device=like.device)
        with _evaluating(module), torch.no_grad():
            return _to_array(module(rows))

    layers = list(module) if isinstance(module, nn.Sequential) else [module]
    width = getattr(layers[0], "in_features", None) if layers else None
    return Foreign(type(module).__name__, answer, trace=partial(_trace, module), width=width)


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Switch dropout and batch statistics off, and then put every layer's mode back."""
    modes = {layer: layer.training for layer in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def _to_array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    value = value.detach().cpu()
    return (value.double() if value.is_floating_point() else value).numpy()


def _trace(module: nn.Module, follow: Follow) -> Sums:
    # The holder lets a bare layer be traced as a layer, too.
    holder = nn.Sequential(module)
    with _evaluating(module):
        try:
            graph = fx.Tracer().trace(holder)
        except Exception as error:
            raise InputError(f"Its forward pass can't be followed ({error})") from error
    values: dict[fx.Node, Any] = {}
    for node in graph.nodes:
        arguments, options = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
        if node.op == "placeholder":
            values[node] = follow(take_numbers)
        elif node.op == "get_attr":
            values[node] = _to_array(operator.attrgetter(node.target)(holder))
        elif node.op == "output":
            values[node] = arguments[0]
        else:
            values[node] = _apply(node, holder, arguments, options)
    if not isinstance(outputs := values[node], Sums):
        raise InputError("Its output isn't one tensor.")
    return outputs


def _apply(node: fx.Node, holder: nn.Module, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if node.op == "call_module":
        layer = holder.get_submodule(node.target)
        name, arguments = type(layer).__name__, (layer, *arguments)
        step = _LAYERS.get(name)
    else:
        name = getattr(node.target, "__name__", node.target)
        step = _FUNCTIONS.get(name)
    if step is None:
        raise InputError(f"It uses {name}, which isn't supported.")
    try:
        return step(*arguments, **options)
    except (TypeError, AttributeError, LookupError) as error:
        raise InputError(f"It uses {name} in a way that isn't supported.") from error


def _linear(sums: Sums, weight: Array, bias: Array | None = None) -> Sums:
    return sums @ weight.T + (0.0 if bias is None else bias)


def _normalize(layer: nn.BatchNorm1d, sums: Sums) -> Sums:
    mean, variance = _to_array(layer.running_mean), _to_array(layer.running_var)
    gain, shift = (_to_array(layer.weight), _to_array(layer.bias)) if layer.affine else (1.0, 0.0)
    return sums.normalize(mean, variance + layer.eps, gain, shift)


def _index(value: Any, key: Any) -> Any:
    return value.pick(key[1]) if isinstance(value, Sums) else value[key]


def _activation(name: str) -> Callable[..., Sums]:
    return lambda sums, *arguments, **options: sums.activate(name)


def _same(value: Any, *arguments: Any, **options: Any) -> Any:
    return value


# Reshaping and axes are taken on trust: the network is checked against the module's own answers afterwards.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(operator, name)
        for name in ("add", "sub", "mul", "truediv", "pow", "neg", "abs", "matmul")
    },
    **{name: _activation(name) for name in ("relu", "tanh", "sigmoid")},
    **dict.fromkeys(("softmax", "log_softmax"), _activation(SOFTMAX)),
    **dict.fromkeys(("dropout", "flatten", "view", "reshape", "squeeze", "unsqueeze", "float", "to"), _same),
    "sin": _activation("sine"),
    "square": _activation("square"),
    "leaky_relu": lambda sums, negative_slope=0.01, inplace=False: sums.leak(negative_slope),
    "linear": _linear,
    "cat": lambda parts, dim: Sums.join(parts),
    "getitem": _index,
    "size": lambda sums, dim=slice(None): (-1, sums.width)[dim],
    "getattr": lambda sums, name: {"shape": (-1, sums.width)}[name],
}
_LAYERS: dict[str, Callable[..., Sums]] = {
    "Linear": lambda layer, sums: _linear(sums, _to_array(layer.weight), _to_array(layer.bias)),
    "BatchNorm1d": _normalize,
    "ReLU": lambda layer, sums: sums.activate("relu"),
    "Tanh": lambda layer, sums: sums.activate("tanh"),
    "Sigmoid": lambda layer, sums: sums.activate("sigmoid"),
    "LeakyReLU": lambda layer, sums: sums.leak(layer.negative_slope),
    "PReLU": lambda layer, sums: sums.leak(_to_array(layer.weight)),
    **dict.fromkeys(("Hardtanh", "ReLU6"), lambda layer, sums: sums.clip(layer.min_val, layer.max_val)),
    **dict.fromkeys(("Softmax", "LogSoftmax"), lambda layer, sums: sums.activate(SOFTMAX)),
    **dict.fromkeys(("Dropout", "AlphaDropout", "Identity", "Flatten"), lambda layer, sums: sums),
}
