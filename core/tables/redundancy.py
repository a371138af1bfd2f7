"""Columns of categories that were worked out from earlier columns, and so add nothing.

As inputs they would take importance from their sources, and a slice or a typed row could contradict them.
"""

import numpy as np

from ..shared_types import Array
from .leaks import number_levels
from .table import Column

_FEWEST_ROWS, _ROWS_PER_LEVEL = 12, 4  # below these, two columns often agree by chance
_FEWEST_ROWS_FOR_A_CUT = 100
_MOST_CODES = 3  # more labels can say more than the one straight line that their codes would get
_MOST_LEVELS_TO_CUT = 6


def find_redundant(columns: list[Column]) -> dict[str, str]:
    """By name, why a column adds nothing. The reason follows the word "it"."""
    if all(column.is_numeric for column in columns):
        return {}
    reasons: dict[str, str] = {}
    partitions: dict[bytes, str] = {}
    categories: dict[str, Array] = {}
    numbers: list[Column] = []
    for column in columns:
        _, starts, levels = np.unique(number_levels(column), return_index=True, return_inverse=True)
        first = column.name
        is_comparable = not column.is_numeric or len(starts) <= _MOST_CODES
        if is_comparable and len(levels) >= max(_FEWEST_ROWS, _ROWS_PER_LEVEL * len(starts)):
            first = partitions.setdefault(starts[levels].tobytes(), column.name)
        if column.is_numeric:
            numbers.append(column)
        elif first != column.name:
            reasons[column.name] = f"repeats {first}"
        elif len(starts) <= _MOST_LEVELS_TO_CUT and len(levels) >= _FEWEST_ROWS_FOR_A_CUT:
            if sources := _find_sources(levels, categories, numbers):
                reasons[column.name] = f"follows from {sources}"
            else:
                categories[column.name] = levels
    return reasons


def _find_sources(levels: Array, categories: dict[str, Array], numbers: list[Column]) -> str | None:
    """A category and a number that give `levels` together, as sex and age give man, woman or child."""
    for name, groups in categories.items():
        seen = np.zeros((groups.max() + 1, levels.max() + 1), bool)
        seen[groups, levels] = True
        if seen.sum(axis=1).max() == 2 and not seen.all():
            for number in numbers:
                if _is_cut(levels, groups, number):
                    return f"{name} and {number.name}"
    return None


def _is_cut(levels: Array, groups: Array, number: Column) -> bool:
    """Whether one threshold on `number` gives the level within each group, with many rows on either side."""
    rows = np.flatnonzero(~number.blank)
    rows = rows[np.lexsort((number.values[rows], groups[rows]))]
    values, cuts = (
        number.values[rows],
        np.flatnonzero((np.diff(levels[rows]) != 0) & (np.diff(groups[rows]) == 0)),
    )
    if not len(cuts) or values[cuts].max() >= values[cuts + 1].min():
        return False
    is_low = values[np.isin(groups[rows], groups[rows][cuts])] <= values[cuts].max()
    return bool(min(is_low.sum(), (~is_low).sum()) >= _FEWEST_ROWS)
