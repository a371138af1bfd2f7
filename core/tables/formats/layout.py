"""Finding the table in a grid: its header, its rows, and the titles and totals around them."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise
from statistics import median_low

from ... import limits
from ...errors import InputError
from ..cells import tidy_text
from .grid import AmbiguousTable, Grid, ReadOptions, SkippedLine, fold, list_lines, quote, require_room
from .numerals import is_number, is_word

_SAMPLE_ROWS = 200
_MOST_GAPS = 0.9  # of the rows
_SUMMARY = re.compile(r"((grand|sub)?totals?|summe|sum|gesamt|mean|average):?")


@dataclass(frozen=True)
class Layout:
    """`columns` holds each column's cells by name, one for each of `lines`, and `places` its index.

    With `keep_unreadable` the `skipped` lines are among them, all blank, and `malformed` has their cells.
    """

    columns: dict[str, list[str]]
    lines: list[int]
    skipped: list[SkippedLine]
    notes: list[str]
    malformed: dict[int, dict[str, str]]
    places: list[int]


@dataclass(frozen=True)
class _Shape:
    """What most rows look like: how many cells, how many of them filled, and which hold numbers."""

    width: int
    filled: int
    numeric: list[int]

    @classmethod
    def of(cls, rows: list[list[str]]) -> "_Shape":
        # Titles come first, so the later rows are the better witnesses.
        sample = rows[:_SAMPLE_ROWS]
        widths = Counter(len(row) for row in reversed(sample) if any(map(is_number, row[: limits.COLUMNS])))
        widths = widths or Counter(map(len, sample))
        width = max(widths, key=lambda width: (widths[width], width))
        usual = [row for row in sample if len(row) == width][-20:]
        filled = median_low(sum(map(bool, row)) for row in usual[len(usual) // 2 :])
        limits.require_at_most(filled, limits.COLUMNS, "columns")
        numeric = [
            place
            for place, cells in enumerate(zip(*usual, strict=True))
            if any(cells) and 0 < sum(map(is_number, cells)) >= sum(map(is_word, cells[len(cells) // 2 :]))
        ]
        return cls(width, filled, numeric)

    def count_cells(self, row: list[str]) -> tuple[int, int]:
        """How many numbers and how many words `row` has in the numeric columns."""
        cells = [row[place] for place in self.numeric if place < len(row)]
        return sum(map(is_number, cells)), sum(map(is_word, cells))

    def is_data(self, row: list[str]) -> bool:
        numbers, words = self.count_cells(row)
        return numbers > words and 2 * sum(map(bool, row)) > self.filled and not row[0].endswith(":")

    def may_be_header(self, row: list[str]) -> bool:
        """False for a row of data that merely lacks its numbers."""
        named = len(row) != self.width or any(
            row[place] and not is_number(row[place]) for place in self.numeric
        )
        return named and any(map(is_word, row))

    def is_title(self, row: list[str]) -> bool:
        return self.filled > 1 and not any(row[1:]) and is_word(row[0])

    def is_prose(self, row: list[str]) -> bool:
        """True for a row with words where the numbers belong, such as units or a footnote."""
        if len(self.numeric) < 2 or (self.numeric[0] < len(row) and is_number(row[self.numeric[0]])):
            return False
        numbers, words = self.count_cells(row)
        return not numbers and (words > 1 or (words == 1 and self.is_title(row)))


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    shape = _Shape.of(grid.rows)
    start, has_header = _find_start(grid, shape, options.header)
    notes = [f"Text above the table was passed over: {list_lines(grid.lines[:start])}."] if start else []
    if has_header:
        header = _align_header(grid, start, shape)
    else:
        header = [""] * shape.width
        notes.append("There is no header, so the columns are numbered.")
    body = dict(zip(grid.lines[start + has_header :], grid.rows[start + has_header :], strict=True))
    if has_header and (repeats := _find_repeated_headers(body, header, shape)):
        notes.append(f"A repeated header or title was passed over: {list_lines(repeats)}.")
        for line in repeats:
            del body[line]
    if not body:
        raise InputError("There is a header, but no rows below it.")

    last_named = _count_to_last_filled(header) or shape.width
    shortest, width = sorted((last_named, shape.width))
    require_room(len(body), len(body) * width)
    summaries = _find_summaries(body)
    if options.keep_unreadable:
        body = dict(sorted((body | {line: [] for line in _find_blank_lines(grid, start)}).items()))
        require_room(len(body), len(body) * width)
    lines: list[int] = []
    rows, skipped, misfits = [], [], {}
    for line, row in body.items():
        reason = None
        if not row:
            reason = "is blank"
        elif len(row) < shortest or (len(row) > width and any(row[last_named:])):
            reason = f"has {len(row)} cell{'s' if len(row) > 1 else ''} where {shape.width} are expected"
        elif not options.keep_unreadable and line in summaries:
            reason = "is a total or an average of other rows"
        elif not options.keep_unreadable and (shape.is_prose(row) or (not lines and _is_units(row))):
            reason = "has words where the other rows have numbers"
        if reason:
            skipped.append(SkippedLine(line, reason))
            if not options.keep_unreadable:
                continue
            misfits[line], row = row, []  # There is no telling which cell belongs to which column.
        rows.append(row if len(row) == width else (row + [""] * width)[:width])
        lines.append(line)
    header += [""] * (width - len(header))
    columns = [[row[place] for row in rows] for place in range(width)]
    used = [place for place in range(width) if header[place] or any(columns[place])]
    limits.require_at_most(len(used), limits.COLUMNS, "columns")
    names = _name_columns([header[place] for place in used], "Unnamed" if has_header else "Column", notes)
    named = {name: columns[place] for name, place in zip(names, used, strict=True)}
    malformed = {}
    for line, row in misfits.items():
        # Cells beyond the last column stay in it.
        cells = [*(row + [""] * width)[: used[-1]], (grid.delimiter or ",").join(row[used[-1] :])]
        malformed[line] = {name: cells[place] for name, place in zip(names, used, strict=True)}
    return Layout(named, lines, skipped, notes, malformed, used)


def _find_blank_lines(grid: Grid, start: int) -> list[int]:
    """Those within the table, unless they are its style: a rule under the header, or double spacing."""
    first = start + 1 if grid.delimiter in (" ", "  ", "|") else start
    gaps = [
        range(line + 1 + (sum(cell.count("\n") for cell in row) if grid.delimiter else 0), following)
        for row, (line, following) in zip(grid.rows[first:], pairwise(grid.lines[first:]), strict=False)
        if following > line + 1
    ]
    is_spaced = len(gaps) > 1 and len(gaps) >= _MOST_GAPS * (len(grid.lines) - first - 1)
    return [] if is_spaced else [line for gap in gaps for line in gap]


def _is_units(row: list[str]) -> bool:
    return all(cell == "-" or (cell[0] + cell[-1] in ("()", "[]")) for cell in row if cell)


def _count_to_last_filled(row: list[str]) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def _find_start(grid: Grid, shape: _Shape, header: bool | None) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    rows = grid.rows[:_SAMPLE_ROWS]
    begin = _pass_details(grid, shape)
    first = next((index for index in range(begin, len(rows)) if shape.is_data(rows[index])), None)
    above = [index for index, row in enumerate(rows[:first]) if index >= begin and not shape.is_title(row)]
    if first is None:
        return (above[0] if above else 0), header is not False
    if header is False:
        return next((index for index in above if len(rows[index]) == shape.width), first), False
    if named := [index for index in above if shape.may_be_header(rows[index])]:

        def rank(index: int) -> tuple[bool, int, bool, int]:
            # Group names above a header repeat or leave gaps; units below it lose by coming later.
            fits = _count_to_last_filled(rows[index]) <= shape.width + (rows[index][0] == "#")
            touches_data = grid.lines[first] - grid.lines[index] == first - index
            return fits, len({cell for cell in rows[index] if is_word(cell)}), touches_data, -index

        return max(named, key=rank), True
    start = above[0] if above else first
    if header or shape.count_cells(rows[start])[1]:
        return start, True
    if _counts_columns(rows[start]) and not any(map(_counts_columns, rows[start + 1 :])):
        raise AmbiguousTable(
            f"Line {grid.lines[start]}, {quote(', '.join(rows[start]))}, could be column names or a row of "
            "data. Choose whether there is a header.",
            "header",
        )
    return start, False


def _pass_details(grid: Grid, shape: _Shape) -> int:
    """The index of a header that a blank line parts from details such as "Version, 2", or else 0.

    With one numeric column, such details look just like data.
    """
    if len(shape.numeric) == 1:
        for index, row in enumerate(grid.rows[: min(20, len(grid.rows) - 1)]):
            parted = index and grid.lines[index] - grid.lines[index - 1] > 1
            leads = grid.lines[index + 1] - grid.lines[index] == 1 and shape.is_data(grid.rows[index + 1])
            if parted and leads and len(row) == shape.width and all(map(is_word, row)):
                return grid.rows.index(row)
    return 0


def _counts_columns(row: list[str]) -> bool:
    """True for 0, 1, 2 or a run of years, which programs and people use as column names."""
    numbers = [cell for cell in row if is_number(cell)]
    if len(numbers) < 2 or not re.fullmatch(r"0|19\d\d|20\d\d", numbers[0]):
        return False
    counts_up = numbers == [str(int(numbers[0]) + step) for step in range(len(numbers))]
    return counts_up and (len(numbers) > 2 or numbers[0] != "0" or not row[0])


def _align_header(grid: Grid, start: int, shape: _Shape) -> list[str]:
    """The header's cells, each above its column."""
    header = list(grid.rows[start])
    if header[0] == "#" and len(header) == shape.width + 1:
        del header[0]
    below = [row for row in grid.rows[start + 1 : start + _SAMPLE_ROWS] if len(row) == shape.width]
    needed = median_low(map(_count_to_last_filled, below)) if below else 0
    spaced = grid.delimiter in (" ", "  ")
    if needed == len(header) + 1 and grid.delimiter != "," and len({row[0] for row in below}) == len(below):
        return ["", *header]  # R and pandas leave out the name above their row names.
    if needed > len(header) or (spaced and len(header) > shape.width):
        raise AmbiguousTable(
            f"Line {grid.lines[start]} has {len(header)} names, but most rows have {needed} cells. If it is "
            "a title, choose no header. Otherwise quote any names or numbers that contain the delimiter.",
            "header",
        )
    return header


def _find_repeated_headers(body: dict[int, list[str]], header: list[str], shape: _Shape) -> list[int]:
    """The lines where one file was pasted below another: its header, and any title just above that."""
    if not any(map(is_word, header)):
        return []
    found: list[int] = []
    titles: list[int] = []
    for line, row in body.items():
        if row == header:
            found += [*titles, line]
        if shape.is_title(row):
            titles.append(line)
        elif titles:
            titles = []
    return found


def _find_summaries(body: dict[int, list[str]]) -> set[int]:
    """The last lines, if labeled as totals. A label that other rows carry too is a class."""
    found: set[int] = set()
    for line in reversed(body):
        place, label = next((place, cell) for place, cell in enumerate(body[line]) if cell)
        if len(found) == 3 or not _SUMMARY.fullmatch(fold(label)):
            break
        if sum(row[place : place + 1] == [label] for row in body.values()) == 1 or "total" in fold(label):
            found.add(line)
        else:
            break
    return found


def _name_columns(header: list[str], unnamed: str, notes: list[str]) -> list[str]:
    written = [" ".join(tidy_text(cell).split()) for cell in header]
    names: list[str] = []
    for place, name in enumerate(written, 1):
        limits.require_at_most(len(name), limits.CELL_CHARACTERS, "characters in a column name")
        name = name or f"{unnamed} {place}"
        if name in names:
            taken = {*names, *written}
            new = next(new for copy in count(2) if (new := f"{name} ({copy})") not in taken)
            notes.append(f"The name {name} is repeated, so column {place} is called {new}.")
            name = new
        names.append(name)
    return names
