"""The formula of a model that has grown bumps at clicked rows: its old formula, plus those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..expressions.tree import Expression, add, evaluate, scale
from ..models.predictor import Predictor
from ..shared_types import Array
from .bench import Bench
from .digits import to_digits
from .formatting import Formula, with_correction


def correct(
    formula: Formula,
    base: Predictor,
    grown: Bench,
    bumps: Sequence[Expression],
    chosen: int | None,
    label: str,
) -> Formula:
    """At the row under each bump, `formula` is moved as far as the model was. A rule has a scale of its
    own."""
    named = dict(zip(base.inputs, grown.rows.columns, strict=True))
    heights = np.nan_to_num([evaluate(bump, named) for bump in bumps])
    peaks = heights.argmax(axis=1)
    before, after = (
        _find_leads(scores, chosen) for scores in (base.scores(grown.rows.columns.T), grown.rows.scores)
    )
    values = evaluate(formula.expression, named)
    moves = (after - before)[peaks]
    if chosen is not None:
        usual = np.abs(values).mean() / np.abs(before).mean()
        ratios = (values / before)[peaks]
        moves = after[peaks] * np.where(ratios > 0, ratios, usual) - values[peaks]
    weights = np.linalg.lstsq(heights[:, peaks].T, np.nan_to_num(moves))[0]
    terms = [scale(to_digits(w, 3), bump) for w, bump in zip(weights.tolist(), bumps, strict=True)]
    corrected = with_correction(
        formula, add(terms), len(terms), grown.space, label, is_rule=chosen is not None
    )
    return replace(grown.check(corrected, chosen), logit=None)


def _find_leads(scores: Array, chosen: int | None) -> Array:
    if scores.shape[1] == 1:
        return scores[:, 0]
    leads: Array = scores[:, chosen] - np.delete(scores, chosen, axis=1).max(axis=1)  # type: ignore[arg-type]
    return leads
