"""Learning, in a few batched calls, how a model must be asked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..shared_types import Array
from .answers import Meaning
from .columns import Decoder
from .foreign import Call, Foreign, ask

_MOST_CATEGORIES = 30  # a column with more is a name or an ID, if the model ignores it
_TRIAL_ROWS = 200
_ROUNDING = 1e-4  # of the answers' size: single precision rounds differently in batches of different sizes


def find_codes(call: Call, decoder: Decoder) -> Decoder:
    """Make categories of the whole-number columns that the model only looks up, such as 1st to 3rd class.

    Between two such numbers it either fails, or gives one and the same answer wherever it is asked.
    """
    points = decoder.points[:: 1 + len(decoder.points) // _TRIAL_ROWS]
    suspects = [
        at
        for at, (codec, values) in enumerate(zip(decoder.inputs, decoder.points.T, strict=True))
        if codec.encoding.kind == "number" and _could_be_codes(values[~np.isnan(values)])
    ]
    if not suspects:
        return decoder

    def try_out(columns: list[int]) -> list[int]:
        trials = np.tile(points, (1 + 2 * len(columns), 1, 1))
        for number, at in enumerate(columns):
            distinct = np.unique(decoder.points[:, at])
            distinct = distinct[~np.isnan(distinct)]
            following = distinct[(distinct.searchsorted(points[:, at]) + 1) % len(distinct)]
            # Toward the middle, so as to stay in the model's domain.
            middle = (distinct[0] + distinct[-1]) / 2
            for turn, values in enumerate([points[:, at], following]):
                moved = values + np.where(values > middle, -0.25, 0.25)
                trials[1 + 2 * number + turn, :, at] = np.where(np.isnan(points[:, at]), np.nan, moved)
        try:
            answers = ask(call, decoder.to_frame(np.concatenate(trials)))
        except InputError:
            return columns if len(columns) == 1 else [found for at in columns for found in try_out([at])]
        own, *others = (answers.iloc[at : at + len(points)] for at in range(0, len(answers), len(points)))
        pairs = zip(columns, others[::2], others[1::2], strict=True)
        return [at for at, near, far in pairs if are_same(near, far, 1e-12) and not are_same(own, near)]

    found = [decoder.inputs[at] for at in try_out(suspects)]
    return replace(decoder, codecs=tuple(c.as_categories() if c in found else c for c in decoder.codecs))


def _could_be_codes(values: Array) -> bool:
    return bool(len(values) and np.ptp(values) and (values % 1 == 0).all())


def hold_names(call: Call, decoder: Decoder, frame: pd.DataFrame, answers: pd.DataFrame) -> Decoder:
    """Take out of the inputs any names and IDs, if the `answers` for `frame` don't depend on them."""
    names = {
        at
        for at, codec in enumerate(decoder.codecs)
        if at not in decoder.held and len(codec.encoding.categories) > _MOST_CATEGORIES
    }
    for at in sorted(names):
        changed = frame.copy()
        changed.isetitem(at, frame.iloc[np.zeros(len(frame), int), at].set_axis(frame.index))
        if len(decoder.inputs) > 1 and are_same(ask(call, changed), answers, 1e-12):
            decoder = replace(decoder, held=decoder.held | {at})
    return decoder


def choose_scorer(
    foreign: Foreign, meaning: Meaning, frame: pd.DataFrame, answers: pd.DataFrame
) -> tuple[Call, Meaning]:
    """The most telling output that picks the same classes as the model's own `answers` for `frame`.

    A model with a tuned threshold has probabilities that don't, and its boundary must be its own.
    """
    if meaning.form == "labels":
        for form, call in foreign.scorers:
            scored = replace(meaning, form=form)
            try:
                scores = ask(call, frame)
            except InputError:
                continue  # It has the method, and wasn't trained to use it.
            if scored.fits(scores) and (scored.to_choices(scores) == meaning.to_choices(answers)).all():
                return call, scored
    return foreign.answer, meaning


def are_same(first: pd.DataFrame, second: pd.DataFrame, tolerance: float = _ROUNDING) -> bool:
    if first.shape != second.shape:
        return False
    if any(dtype.kind != "f" for dtype in [*first.dtypes, *second.dtypes]):
        a, b = (part.to_numpy(object, na_value=None) for part in (first, second))
        return bool((a == b).all())
    values: Array = first.to_numpy(float)
    size = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    return bool(np.allclose(values, second.to_numpy(float), rtol=0, atol=tolerance * size, equal_nan=True))
