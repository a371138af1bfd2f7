"""Another library's plain network as one of ours, checked against the original."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..expressions.tree import BLANK, evaluate
from ..models.network import Network
from ..shared_types import Array
from ..tables.encoding import UNSEEN
from .black_box import BlackBox
from .columns import Decoder
from .foreign import Follow, Form, ask
from .sums import Block, Sums, lay_out

TOLERANCE = 1e-4
"""The largest gap that rounding in a single-precision original can explain. A wrong weight gives far more."""


def follow_network(trace: Callable[[Follow], Sums], decoder: Decoder) -> Sums:
    """The outputs as sums of the encoder's input nodes, or an `InputError` that says why they aren't."""
    with np.errstate(all="ignore"):
        return trace(partial(_follow, decoder))


def find_form(outputs: Sums) -> Form | None:
    """What the outputs of a classifier would be. Their values can't tell: logits can lie between 0 and 1."""
    return "probabilities" if outputs.find_logits() else "logits" if outputs.is_linear else None


def rebuild(scores: Sums, box: BlackBox) -> Network:
    """The network with the black box's classes, given its outputs. It is centered on 0."""
    if box.classes and box.meaning.form != "margins":
        scores = scores.find_logits() or scores
    if box.classes == scores.width == 2:
        scores = scores @ [-1.0, 1.0]
    if scores.width != box.output_count:
        raise InputError("Its outputs aren't one score for each class.")
    is_step = box.meaning.form == "margins"
    graph, parameters = lay_out(scores, "pass" if box.classes != 2 else "step" if is_step else "sigmoid")
    locked, center = np.zeros(len(parameters), bool), (0.0,) * len(box.inputs)
    return Network(box.inputs, box.classes, parameters, locked, graph, center, encoder=box.encoder)


def measure_gap(network: Network, box: BlackBox, points: Array) -> float:
    """The largest difference in a probability, or else in a score as a share of the largest score."""
    if box.meaning.form == "labels":
        return float((network.predict(points) != box.predict(points)).mean())
    if box.meaning.has_probabilities:
        return float(np.abs(network.outputs(points) - box.outputs(points)).max())
    scores = box.scores(points)
    return float(np.abs(network.scores(points) - scores).max() / (np.abs(scores).max() or 1.0))


def _follow(decoder: Decoder, transform: Callable[[pd.DataFrame], Array]) -> Sums:
    """See `Follow`. From one point, each input node is changed alone, which shows its weights."""
    base, changes = [], []
    for at, codec in enumerate(decoder.inputs):
        encoding = codec.encoding
        if encoding.is_category:
            base.append(UNSEEN if codec.takes_unseen else _to_value(encoding.usual))
            changes += [(at, _to_value(index)) for (index,) in encoding.groups]
        else:
            base.append(
                encoding.find_typical(codec.column.values) if encoding.fill is None else encoding.fill
            )
            spread = np.ptp(codec.column.values[~codec.column.blank]) if not codec.column.blank.all() else 0
            changes.append((at, base[-1] + (spread or abs(base[-1]) or 1.0)))
            changes += [(at, np.nan)] if encoding.flags_blanks else []
    points = np.tile(np.array(base, float), (len(changes) + 1, 1))
    for point, (at, value) in zip(points[1:], changes, strict=True):
        point[at] = value
    columns = dict(zip(decoder.names, points.T, strict=True))
    features = np.column_stack(
        [evaluate(node, columns) for node in decoder.encoder.expressions(decoder.names)]
    )
    values = ask(transform, decoder.to_frame(points)).to_numpy(float)
    steps = np.diag(features[1:] - features[0])
    # A column of one category has a node that never changes.
    weights = (values[1:] - values[0]) / np.where(steps == 0, 1.0, steps)[:, None]
    return Sums({Block(len(weights)): weights}, values[0] - features[0] @ weights)


def _to_value(index: int) -> float:
    return np.nan if index == BLANK else index
