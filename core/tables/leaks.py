"""Columns that give the answer away.

A column that predicts the target perfectly may also be its law, which is what people come to find. So a
column is left out only when it is the same thing under another name. Otherwise it is kept, and flagged.
"""

import re
from typing import NamedTuple

import numpy as np

from ..shared_types import Array
from .formats.grid import split_words
from .table import Column, Table

_FEWEST_ROWS = 12  # with fewer, two columns often agree by chance
_FEWEST_ROWS_TO_SUSPECT = 30
_ROWS_PER_LEVEL = 4  # values that hardly recur match anything
_SAMPLE_ROWS = 5_000
_NEARLY_ALL = 0.99  # a copy that was made by hand has a few slips
_SAME_LINE, _SAME_ORDER, _CLOSE_KIN = 0.9999, 0.999, 0.95  # correlations
_OUTPUT_STEM = re.compile(r"y|target|label|class|out(put|come)?|response|result")


class Leak(NamedTuple):
    """`reason` follows the word "it". A leak that `is_certain` is no input by default."""

    reason: str
    is_certain: bool


def find_leaks(table: Table, names: list[str], target: str, *, has_classes: bool) -> dict[str, Leak]:
    """Those of the columns `names` that may give `target` away. A lone input is above suspicion."""
    if len(names) < 2:
        return {}
    sample = table.take(slice(None, None, 1 + len(table) // _SAMPLE_ROWS))
    stem = _find_stem(target)
    # Where all columns are numbered alike, such as V1 to V60, the names tell nothing.
    siblings = [name for name in names if stem and _find_stem(name) == stem]
    leaks = {}
    for name in names:
        is_sibling = name in siblings and 2 * len(siblings) <= len(names)
        if is_sibling and _OUTPUT_STEM.fullmatch(stem):
            leaks[name] = Leak(f"looks like another target, beside {target}", True)
        elif leak := _compare(sample[name], sample[target], has_classes, is_sibling):
            leaks[name] = leak
    return leaks


def _compare(column: Column, target: Column, has_classes: bool, is_sibling: bool) -> Leak | None:
    rows = ~(column.blank | target.blank)
    if rows.sum() < _FEWEST_ROWS or len(set(target.values[rows])) < 2:
        return None
    own, goal = set(split_words(column.name)), set(split_words(target.name))
    is_named_after = bool(goal) and bool(own) and (goal <= own or own <= goal)
    is_suspect = is_named_after or rows.sum() >= _FEWEST_ROWS_TO_SUSPECT
    copy = Leak(f"is {target.name} in another form, and would give the answer away", True)
    telling = copy if is_named_after else Leak(f"tells {target.name} all by itself", False)
    if has_classes:
        classes, levels = number_levels(target)[rows], number_levels(column)[rows]
        if _determines(levels, classes):
            return copy if _determines(classes, levels) else telling if is_suspect else None
        return (
            telling if is_suspect and column.is_numeric and _is_binned(column.values[rows], classes) else None
        )
    if not column.is_numeric:
        return (
            telling if is_suspect and _is_binned(target.values[rows], number_levels(column)[rows]) else None
        )
    values, wanted = column.values[rows], target.values[rows]
    if (values == wanted).mean() >= _NEARLY_ALL:
        return copy
    linear, ordinal = _correlate(values, wanted), _correlate(_rank(values), _rank(wanted))
    if is_named_after and ordinal > _SAME_ORDER:
        return copy
    if is_suspect and linear > _SAME_LINE:
        return copy if any(len(word) > 2 and word != "column" for word in own & goal) else telling
    if is_suspect and linear > _CLOSE_KIN and (is_sibling or _share_last_word(column.name, target.name)):
        return Leak(f"follows {target.name} closely, and may be another target", False)
    return None


def _find_stem(name: str) -> str:
    """The name without its closing number or letter, or "" if it has none."""
    found = re.fullmatch(r"(.+?)(?: ?\d+| [a-z])", " ".join(split_words(name)))
    return found[1] if found else ""


def _share_last_word(first: str, second: str) -> bool:
    return split_words(first)[-1:] == split_words(second)[-1:]


def number_levels(column: Column) -> Array:
    """Each row's index among the column's distinct values, of which a blank is one."""
    return np.unique(column.values, return_inverse=True)[1] if column.is_numeric else column.levels[1]


def _determines(levels: Array, others: Array) -> bool:
    """Whether nearly all rows have the commonest of `others` for their level, far beyond plain guessing."""
    width = int(others.max()) + 1
    pairs, counts = np.unique(levels.astype(np.int64) * width + others, return_counts=True)
    best = np.zeros(int(levels.max()) + 1, int)
    np.maximum.at(best, pairs // width, counts)
    misses, guessing = len(levels) - best.sum(), len(levels) - np.bincount(others).max()
    recurs = len(levels) >= _ROWS_PER_LEVEL * np.count_nonzero(best)
    return bool(recurs and guessing > 1 and misses <= 2 * (1 - _NEARLY_ALL) * guessing)


def _is_binned(values: Array, levels: Array) -> bool:
    """Whether each level has a stretch of `values` to itself."""
    order, count = np.argsort(values), len(np.unique(levels))
    changes = np.diff(levels[order]) != 0
    is_clean = changes.sum() == count - 1 and np.diff(values[order])[changes].all()
    return bool(is_clean and 1 < count <= len(levels) / _ROWS_PER_LEVEL)


def _rank(values: Array) -> Array:
    return np.sort(values).searchsorted(values).astype(float)


def _correlate(first: Array, second: Array) -> float:
    """The size of the correlation, or 0 if either is constant."""
    if not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return abs(float(np.corrcoef(first / np.ptp(first), second / np.ptp(second))[0, 1]))
