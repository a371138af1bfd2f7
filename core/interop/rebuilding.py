"""Another library's plain network as one of ours, checked against the original."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..expressions.tree import BLANK
from ..models.designs import build_model
from ..models.network import Network
from ..shared_types import Array
from ..tables.encoding import UNSEEN
from .black_box import BlackBox
from .columns import Decoder
from .foreign import Follow, ask
from .sums import Block, Sums, lay_out

TOLERANCE = 1e-4
"""The largest gap that rounding in a single-precision original can explain. A wrong weight gives far more."""


def rebuild(trace: Callable[[Follow], Sums], box: BlackBox, center: Sequence[float]) -> Network:
    """The network that `trace` follows, or an `InputError` that says why there is none."""
    line = build_model("line", box.inputs, box.classes, center, encoder=box.encoder)
    assert isinstance(line, Network)
    with np.errstate(all="ignore"):
        scores = trace(partial(_follow, line, box.decoder))
    if box.classes and box.meaning.form != "margins":
        scores = scores.find_logits() or scores
    if box.classes == scores.width == 2:
        scores = scores @ [-1.0, 1.0]
    if scores.width != box.output_count:
        raise InputError("Its outputs aren't one score for each class.")
    is_step = box.meaning.form == "margins"
    graph, parameters = lay_out(scores, "pass" if box.classes != 2 else "step" if is_step else "sigmoid")
    return replace(line, graph=graph, parameters=parameters, locked=np.zeros(len(parameters), bool))


def measure_gap(network: Network, box: BlackBox, points: Array) -> float:
    """The largest difference in a probability, or else in a score as a share of the largest score."""
    if box.meaning.form == "labels":
        return float((network.predict(points) != box.predict(points)).mean())
    if box.meaning.has_probabilities:
        return float(np.abs(network.outputs(points) - box.outputs(points)).max())
    scores = box.scores(points)
    return float(np.abs(network.scores(points) - scores).max() / (np.abs(scores).max() or 1.0))


def _follow(line: Network, decoder: Decoder, transform: Callable[[pd.DataFrame], Array]) -> Sums:
    """See `Follow`. From one point, each input node is changed alone, which shows its weights."""
    base, changes = [], []
    for at, codec in enumerate(decoder.inputs):
        encoding = codec.encoding
        if encoding.is_category:
            base.append(UNSEEN if codec.takes_unseen else _to_value(encoding.usual))
            changes += [(at, _to_value(index)) for (index,) in encoding.groups]
        else:
            base.append(line.center[at] if encoding.fill is None else encoding.fill)
            spread = np.ptp(codec.column.values[~codec.column.blank]) if not codec.column.blank.all() else 0
            changes.append((at, base[-1] + (spread or abs(base[-1]) or 1.0)))
            changes += [(at, np.nan)] if encoding.flags_blanks else []
    points = np.tile(np.array(base, float), (len(changes) + 1, 1))
    for point, (at, value) in zip(points[1:], changes, strict=True):
        point[at] = value
    features, values = line.features(points).T, ask(transform, decoder.to_frame(points)).to_numpy(float)
    steps = np.diag(features[1:] - features[0])
    # A column of one category has a node that never changes.
    weights = (values[1:] - values[0]) / np.where(steps == 0, 1.0, steps)[:, None]
    return Sums({Block(len(weights)): weights}, values[0] - features[0] @ weights)


def _to_value(index: int) -> float:
    return np.nan if index == BLANK else index
