"""What the stages of reading share: the options, and a file's cells before they have any meaning."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from ... import limits
from ...errors import InputError
from ..dates import DateOrder

# Titles and repeated headers are not rows of the table, so a file may hold a few more than the limit.
MOST_ROWS = limits.ROWS + 1_000
MOST_CELLS = limits.CELLS + 1_000 * limits.COLUMNS


@dataclass(frozen=True)
class ReadOptions:
    """None means "work it out". A `delimiter` of " " stands for any run of spaces and tabs.

    `numeric`, `text` and `dates` name columns to read as such, whatever else they hold. Each of `dates` comes
    with the order to assume unless the column shows another, and `date_order` overrules them all.
    `keep_unreadable` keeps malformed and blank lines as rows, instead of setting them aside.
    """

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep_unreadable: bool = False
    numeric: tuple[str, ...] = ()
    merge_labels: bool = True
    date_order: DateOrder | None = None
    text: tuple[str, ...] = ()
    dates: tuple[tuple[str, DateOrder], ...] = ()


class AmbiguousTable(InputError):
    """The file can be read in two ways. `option` is the field of `ReadOptions` that settles it.

    `choices` are the values of it that make sense, if not all do.
    """

    def __init__(self, message: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


class SkippedLine(NamedTuple):
    line: int
    reason: str


class Fault(NamedTuple):
    """What can't be read in a `row` (an index): one cell, or with no `column` the whole line."""

    row: int
    column: str | None
    reason: str


class Uncomputed(str):
    """A workbook's cell that holds a formula, but not its value."""

    __slots__ = ()


@dataclass(frozen=True)
class Grid:
    """The rows that aren't blank, with stripped cells. A workbook has no `delimiter`."""

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    delimiter: str | None = None
    sheets: tuple[str, ...] = ()


def quote(text: str) -> str:
    """People's text, short enough for a message."""
    return f'"{text}"' if len(text) <= 40 else f'"{text[:39]}…"'


def list_lines(lines: list[int], unit: str = "line") -> str:
    """Such as "line 3" or "lines 3, 8", naming no more than five."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"{unit}{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines[:5]))}{more}"


def fold(text: str) -> str:
    """Equal for texts that differ only in case or spacing."""
    return "".join(text.casefold().split())


def fold_label(text: str) -> str:
    """Equal for labels that differ only in case, spacing, the width of their letters, or a closing period."""
    return fold(unicodedata.normalize("NFKC", text)).removesuffix(".")


def split_words(name: str) -> list[str]:
    """The words of a column's name, in lowercase: `bodyMass_g` has three."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def require_room(rows: int, cells: int) -> None:
    """Refuse a file that is already too large, without reading on to learn by how much."""
    if rows > MOST_ROWS:
        raise InputError(f"The table passes the limit of {limits.ROWS:,} rows.")
    if cells > MOST_CELLS:
        raise InputError(f"The table passes the limit of {limits.CELLS:,} cells.")
