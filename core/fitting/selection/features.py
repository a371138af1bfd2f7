"""Inputs that help a network on an ordinary table: logarithms, soft steps, and a relevance for each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...expressions.tree import Expression, Number, add, call, scale
from ...models.designs import build_model
from ...models.graph import Graph
from ...models.network import Network
from ...shared_types import Array
from ...tables.samples import Samples
from .splits import Splits, find_splits

_SKEWED = 1.5  # the skewness from which a column also enters by its logarithm
_LEAST_LEVELS = 9  # a column with fewer distinct values has no tail to tame
_FLOOR = 0.03  # the quantile below which the logarithm flattens out
_BESIDE_LOGARITHM = 0.01  # the share of its relevance that such a column keeps
_BESIDE_TAIL = 0.3  # the same if the target has a long tail too, which may well follow the column's
_MOST_STEPS = 24
_FINE = 20  # with more bins than this, neighboring splits are one step seen through noise
_STEP_CREDIT = 0.3  # of a step's gain, since its column could have earned most of that too
_CONTRAST = 0.75  # relevance is this power of an input's share of the gain
_LEAST_SHARE = 1e-4  # so that no input is shut out for good


class Features(NamedTuple):
    """Formulas to add to a network's inputs, and the relevance of all its input nodes, with these last."""

    added: tuple[Expression, ...]
    relevance: Array


def derive_features(line: Network, samples: Samples, pulse: Callable[[], None], *, steps: bool) -> Features:
    """For the inputs of the network `line`. With `steps`, trees choose thresholds and weigh the inputs."""
    nodes = [*line.encoder.expressions(line.inputs), *line.derived]
    values = replace(line, center=(0.0,) * len(line.inputs)).features(samples.inputs)
    logarithms = {at: log for at, node in enumerate(nodes) if (log := _take_logarithm(node, values[at]))}
    added, spans = list(logarithms.values()), np.ptp(values, axis=1)
    if steps:
        splits = find_splits(values, samples.targets, samples.classes, pulse)
        found = list(_list_steps(nodes, values, splits))
        added += [step for step, _ in found]
        gains = np.append(splits.gains.sum(axis=1), [_STEP_CREDIT * gain for _, gain in found])
        relevance = (gains / (gains.sum() or 1.0) + _LEAST_SHARE) ** _CONTRAST
        relevance *= relevance.sum() / np.square(relevance).sum()
    else:
        # Scaled to variance 1, a rare category would count for as much as a common one.
        is_flag = (spans > 0) & (
            (values == values.min(axis=1, keepdims=True)) | (values == values.max(axis=1, keepdims=True))
        ).all(axis=1)
        relevance = np.where(is_flag, 4 * values.var(axis=1) / np.where(is_flag, spans, 1.0) ** 2, 1.0)
    skewed = list(logarithms)
    relevance = np.insert(relevance, len(nodes), relevance[skewed])
    relevance[skewed] *= (
        _BESIDE_TAIL if not samples.classes and _has_long_tail(samples.targets) else _BESIDE_LOGARITHM
    )
    return Features(tuple(added), relevance.clip(1e-6))


def build_with(design: str, line: Network, features: Features) -> Network:
    """A network of `design` on the inputs of `line` and the added `features`."""
    derived = (*line.derived, *features.added)
    model = build_model(design, line.inputs, line.classes, line.center, derived, line.encoder)
    assert isinstance(model, Network)
    nodes, own = list(model.graph.nodes), len(line.graph.layers[0])
    for index, relevance in enumerate(features.relevance.tolist()):
        nodes[index] = replace(nodes[index], relevance=float(f"{relevance:.3g}"), is_automatic=index >= own)
    return replace(model, graph=Graph(tuple(nodes)))


def _has_long_tail(values: Array) -> bool:
    scaled = (values - values.mean()) / (values.std() or 1.0)
    return (scaled * scaled).dot(scaled) >= _SKEWED * len(values) and len(np.unique(values)) >= _LEAST_LEVELS


def _take_logarithm(node: Expression, values: Array) -> Expression | None:
    """For a column with a long upper tail. It is measured from the lowest value, so offsets don't matter."""
    if not _has_long_tail(values):
        return None
    lowest = float(values.min())
    floor = float(np.quantile(values[values > lowest] - lowest, _FLOOR))
    return call("log", add([call("max", node, Number(lowest)), Number(floor - lowest)]))


def _list_steps(nodes: list[Expression], values: Array, splits: Splits) -> Iterator[tuple[Expression, float]]:
    """A tanh across each of the best splits, as wide as the bins around it, with its gain."""
    gains = splits.gains * np.array([[len(edges) > 2] for edges in splits.edges])
    for _ in range(_MOST_STEPS):
        at, split = divmod(int(gains.astype(np.float32).argmax()), gains.shape[1])
        if gains[at, split] <= 0:
            return
        edges, reach = splits.edges[at], int(len(splits.edges[at]) > _FINE)
        near = slice(max(0, split - reach), split + reach + 1)
        low, high = edges[near][0], max(edges[near][-1], values[at][values[at] > edges[split]].min())
        width = float(high - low) * (0.7 if reach else 0.3)
        centered = add([nodes[at], Number(-float(low + high) / 2)])
        yield call("tanh", scale(1 / width, centered)), float(gains[at, near].sum())
        gains[at, near] = 0.0
