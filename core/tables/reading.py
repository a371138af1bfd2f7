"""Reading a table from the bytes of a file, as people really save them."""

from dataclasses import dataclass

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .cells import (
    build_labels,
    build_numbers,
    describe_slip,
    is_clearly_numeric,
    may_be_numeric,
    read_values,
    require_no_doubt,
)
from .formats.delimited import read_delimited
from .formats.grid import AmbiguousTable, Grid, ReadOptions, SkippedLine, fold, list_lines, quote
from .formats.layout import Layout, find_layout
from .formats.numerals import parse_typed_number, prove_decimal
from .table import Table

__all__ = ["AmbiguousTable", "ReadOptions", "Reading", "SkippedLine", "parse_typed_number", "read_table"]


@dataclass(frozen=True)
class Reading:
    """`notes` say how the file was read. `sheets` names a workbook's sheets, and is empty for text."""

    table: Table
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedLine, ...] = ()
    sheets: tuple[str, ...] = ()


def read_table(data: bytes, options: ReadOptions = ReadOptions()) -> Reading:  # noqa: B008
    """The table in `data`, which is an xlsx workbook or text. Raises `InputError` if there is none."""
    grid = _read_grid(data, options)
    layout = find_layout(grid, options)
    _require_short_cells(layout)
    notes = [*grid.notes, *layout.notes]
    numbers, slips = _read_numeric_columns(layout, options, grid.delimiter, notes)

    skipped = sorted([*layout.skipped, *(SkippedLine(layout.lines[row], why) for row, why in slips.items())])
    kept = np.arange(len(layout.lines))
    if options.keep_unreadable:
        notes += [f"Line {line} was kept with blanks: {reason}." for line, reason in skipped[:10]]
        notes += [f"So were {len(skipped) - 10:,} more lines."] * (len(skipped) > 10)
        skipped = []
    else:
        kept = np.delete(kept, list(slips))
    if not len(kept):
        raise InputError(f"No row can be read. Line {skipped[0].line}: {skipped[0].reason}.")

    columns = []
    for name, written in layout.columns.items():
        cells = np.array(written, object)[kept]
        if name in numbers:
            columns.append(build_numbers(name, cells, numbers[name][kept]))
        else:
            column, merges = build_labels(name, cells.tolist(), merge=options.merge_labels)
            columns.append(column)
            notes += merges
    table = Table(tuple(columns), np.array(layout.lines)[kept], np.zeros(len(kept), bool))
    return Reading(table, tuple(notes), tuple(skipped), grid.sheets)


def _read_grid(data: bytes, options: ReadOptions) -> Grid:
    limits.require_at_most(len(data), limits.FILE_BYTES, "bytes")
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be a point or a comma.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected workbook. Save it as plain xlsx or CSV.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from .formats.workbook import read_workbook

        grid = read_workbook(data, options.sheet)
    else:
        grid = read_delimited(data, options)
    if not grid.rows:
        raise InputError(f"The {'sheet' if grid.sheets else 'file'} is empty.")
    return grid


def _require_short_cells(layout: Layout) -> None:
    for name, cells in layout.columns.items():
        if len(longest := max(cells, key=len, default="")) > limits.CELL_CHARACTERS:
            raise InputError(
                f"On line {layout.lines[cells.index(longest)]}, {name} has {len(longest):,} characters, "
                f"and the limit is {limits.CELL_CHARACTERS:,}."
            )


def _read_numeric_columns(
    layout: Layout, options: ReadOptions, delimiter: str | None, notes: list[str]
) -> tuple[dict[str, Array], dict[int, str]]:
    """The values of each numeric column, and what is wrong with any row, by row index."""
    forced = set(map(fold, options.numeric))
    likely = {
        name: cells for name, cells in layout.columns.items() if fold(name) in forced or may_be_numeric(cells)
    }
    proven = {name: options.decimal or prove_decimal(cells) for name, cells in likely.items()}
    marks = set(filter(None, proven.values()))
    if "," in marks:
        notes.append(f"Commas in {'numbers' if len(marks) == 1 else 'some columns'} are decimal marks.")
    numbers: dict[str, Array] = {}
    slips: dict[int, str] = {}
    for name, cells in likely.items():
        decimal = proven[name] or (min(marks) if len(marks) == 1 else None)
        if decimal is None:
            # 1.234 is taken at face value unless something hints at a place where it means 1234.
            require_no_doubt(cells, layout.lines, ",." if marks or delimiter == ";" else ",")
        values, words = read_values(cells, layout.lines, decimal or ".", strict=bool(options.decimal))
        if fold(name) not in forced and not is_clearly_numeric(cells, values, list(words.values())):
            for row in list(words)[:1]:
                notes.append(f"{name} is text, because line {layout.lines[row]} has {quote(words[row])}.")
            continue
        blank = [
            layout.lines[row] for row in np.flatnonzero(np.isnan(values)) if cells[row] and row not in words
        ]
        if blank:
            notes.append(f"In {name}, a marker for a missing value counts as blank: {list_lines(blank)}.")
        if "%" in "".join(cells):
            notes.append(f"In {name}, percentages are fractions: 50% is 0.5.")
        for row in (*words, *np.flatnonzero(np.abs(values) > limits.LARGEST_NUMBER).tolist()):
            slips.setdefault(row, describe_slip(name, cells[row]))
            values[row] = np.nan
        numbers[name] = values
    return numbers, slips
