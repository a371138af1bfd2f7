"""Turning one column's cells into numbers or labels."""

import re
import unicodedata
from collections import Counter

import numpy as np

from .. import limits
from ..shared_types import Array
from .formats.grid import AmbiguousTable, fold, fold_label, quote
from .formats.numerals import (
    MARKERS,
    OTHER_MARK,
    describe_doubt,
    is_doubtful,
    is_missing,
    is_number,
    is_word,
    read_number,
)
from .table import Column, spell_number
from .writing import PLAIN_NUMBER, restore_text

_MOST_NOTES = 5
ROWS_PER_CATEGORY = 5  # on average, where there are many
_NAMING = re.compile(r"(?i:(^|[\W_])(name|id|code|key))$|[a-z](Name|Id|ID)$")


def may_be_numeric(cells: list[str]) -> bool:
    """A quick look that rules out plain text and identifiers."""
    filled = list(filter(None, cells))
    sample = filled[:: max(1, len(filled) // 50)]
    if 2 * sum(map(is_word, sample)) > len(sample):
        return False
    if not sample or not all(map(str.isdecimal, sample)):
        return True
    padded = any(cell[0] == "0" and len(cell) > 2 and cell.isdecimal() for cell in filled)
    # A float holds 15 digits for certain.
    return not padded and not (min(map(len, sample)) > 15 and any(_loses_digits(cell) for cell in sample))


def _loses_digits(digits: str) -> bool:
    return f"{float(digits):.0f}" != digits


def read_values(
    cells: list[str], lines: list[int], decimal: str, *, strict: bool
) -> tuple[Array, dict[int, str]]:
    """The numbers, with NaN for blanks, and the cells that are neither, by row index.

    Unless `strict`, a cell that makes sense only with the other decimal mark is read with that one.
    """
    values = _read_plain_numbers(cells) if decimal == "." else None
    if values is None:
        values = np.array([read_number(cell, decimal) if cell else None for cell in cells], float)
    words, mixed = {}, False
    for row in np.flatnonzero(np.isnan(values)).tolist():
        if cells[row] and not is_missing(cells[row]):
            value = None if strict else read_number(cells[row], OTHER_MARK[decimal])
            if value is None:
                words[row] = cells[row]
            else:
                values[row], mixed = value, True
    if mixed:
        require_no_doubt(cells, lines, ".,")
    return values + 0.0, words


def _read_plain_numbers(cells: list[str]) -> Array | None:
    """Several times faster, for the usual column that holds nothing else. Python alone reads 1_0 as 10."""
    try:
        return None if "_" in "".join(cells) else np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return None


def require_no_doubt(cells: list[str], lines: list[int], marks: str, unit: str = "line") -> None:
    """Ask about the first cell in which one of `marks` could be a decimal mark or a thousands separator."""
    for mark in marks:
        for cell, line in zip(cells, lines, strict=True):
            if mark in cell and is_doubtful(cell):
                message = f"On {unit} {line}, {describe_doubt(cell)}. Choose the decimal mark."
                raise AmbiguousTable(message, "decimal")


def is_clearly_numeric(cells: list[str], values: Array, words: list[str]) -> bool:
    """Whether `words` among `values` are slips in a numeric column, rather than a sign that it is text."""
    numbers = values[~np.isnan(values)]
    if not len(numbers):
        return not any(cells)
    if not words:
        return bool(np.isfinite(numbers).any())
    if len(words) >= len(numbers) or len(words) > max(2, len(numbers) / 9):
        return False
    distinct = np.unique(numbers)
    if len(distinct) > limits.CLASSES or (distinct != distinct.round()).any():
        return True
    if any(re.search(r"\d", word) and not re.fullmatch(r"\d+\+|[<>]=?\d+", word) for word in words):
        return True
    if len(numbers) >= 50 and len(set(words)) == len(words):
        return True
    # What is left may be class codes, such as 1, 2, 3 and "other".
    recurring = len(numbers) >= 2 * len(distinct)
    return not recurring and distinct.tolist() not in (
        [0, 1, 2, 3][: len(distinct)],
        [1, 2, 3][: len(distinct)],
    )


def describe_slip(name: str, cell: str) -> str:
    problem = f"beyond ±{limits.LARGEST_NUMBER:g}" if read_number(cell, ".") else "not a number"
    if is_number(cell) and cell[-1].isalpha():
        problem = "infinite"
    return f"{quote(cell)} in {name} is {problem}"


def build_numbers(name: str, cells: list[str], values: Array) -> Column:
    """A numeric column. Only plain spellings are kept, so that what is written out is never in doubt."""
    spellings = {}
    present = np.flatnonzero(~np.isnan(values))
    # The first rows usually show that there are too many values, which saves sorting them all.
    if len(set(values[present[:200]].tolist())) <= limits.CLASSES:
        distinct, first = np.unique(values[present], return_index=True)
        if len(distinct) <= limits.CLASSES:
            for value, cell in zip(distinct.tolist(), map(cells.__getitem__, present[first]), strict=True):
                if cell != spell_number(value) and PLAIN_NUMBER.fullmatch(cell) and float(cell) == value:
                    spellings[value] = str(cell)
    return Column(name, values, spellings)


def tidy_text(cell: str) -> str:
    """`cell` with its accents composed, and without the apostrophe that kept it from being a formula."""
    return unicodedata.normalize("NFC", str(restore_text(cell)))


def are_categories(distinct: int, cells: int) -> bool:
    """Whether so many `distinct` labels recur enough to be categories, rather than names or free text."""
    return distinct <= min(limits.CLASSES, max(2, 2 * cells / 3)) or ROWS_PER_CATEGORY * distinct <= cells


def _find_markers(labels: list[str]) -> list[str]:
    """Those that stand for a blank. Beside "+", "-" is a label, and so is "NA" beside "EU" and "AS"."""
    others = [label for label in labels if fold(label) not in MARKERS]
    has_signs = any(not any(map(str.isalnum, label)) for label in others)
    has_codes = len(others) > 1 and all(re.fullmatch("[A-Z]{2}", label) for label in others)
    return [
        label
        for label in labels
        if fold(label) in MARKERS
        and label not in ("Na", "Nan", "Nat")  # sodium, and two names
        and not (has_codes and label == "NA")
        and not (has_signs and not any(map(str.isalnum, label)))
    ]


def build_labels(name: str, cells: list[str], *, merge: bool, keep_markers: bool) -> tuple[Column, list[str]]:
    """A text column, and notes on labels that became blanks or were merged into their commonest spelling."""
    counts = Counter(filter(None, cells))
    notes = []
    if markers := [] if keep_markers else _find_markers(list(counts)):
        blanks = sum(map(counts.pop, markers))
        where = "1 row" if blanks == 1 else f"{blanks:,} rows"
        notes.append(f"In {name}, {' or '.join(map(quote, markers[:5]))} counts as blank, in {where}.")
    labels = {cell: tidy_text(cell) for cell in counts}
    groups: dict[str, list[str]] = {}
    for cell, _ in counts.most_common():
        groups.setdefault(fold_label(labels[cell]), []).append(cell)
    # Names and codes seldom recur, and for them a capital letter may be the whole difference.
    recurring = are_categories(len(groups), counts.total())
    if merge and recurring and not _NAMING.search(name):
        for usual, *others in groups.values():
            if others:
                labels |= dict.fromkeys(others, labels[usual])
                notes.append(f"In {name}, {', '.join(map(quote, others[:5]))} became {quote(usual)}.")
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"In {name}, more labels were merged likewise."]
    return Column(
        name, np.array([labels.get(cell, "") for cell in cells], object), markers=tuple(markers)
    ), notes
