"""Reading a table from the bytes of a file, as people really save them."""

from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Progress, ignore_progress
from .cells import tidy_text
from .columns import ColumnReader
from .formats.delimited import read_delimited
from .formats.grid import AmbiguousTable, Fault, Grid, ReadOptions, SkippedLine, Uncomputed, list_lines
from .formats.layout import Layout, find_layout
from .formats.numerals import parse_typed_number
from .table import Column, Table, spell_number
from .writing import PLAIN_NUMBER

__all__ = ["AmbiguousTable", "ReadOptions", "Reading", "SkippedLine", "parse_typed_number", "read_table"]

_SPLITTING = 0.4  # the share of the time that passes before the columns are read


@dataclass(frozen=True)
class Reading:
    """`notes` say how the file was read. `sheets` names a workbook's sheets, and is empty for text.

    With `keep_unreadable`, no row is `skipped`. The `faults` then say what couldn't be read, and `given`
    holds the same rows as they were written.
    """

    table: Table
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedLine, ...] = ()
    sheets: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()
    given: Table | None = None


def read_table(
    data: bytes,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is immutable)
    progress: Progress = ignore_progress,
) -> Reading:
    """The table in `data`, which is an xlsx workbook or text. Raises `InputError` if there is none."""
    grid = _read_grid(data, options, lambda share, doing: progress(_SPLITTING * share, doing))
    layout = find_layout(grid, options)
    _require_sound_cells(layout, is_workbook=bool(grid.sheets))
    reader = ColumnReader(layout.columns, layout.lines, options, grid.delimiter)
    columns = reader.read(lambda share, doing: progress(_SPLITTING + (1 - _SPLITTING) * share, doing))
    placed = (
        replace(column, place=place) for column, place in zip(columns.values(), layout.places, strict=True)
    )
    table = Table(tuple(placed), np.array(layout.lines, int), np.zeros(len(layout.lines), bool))
    reading = Reading(table, (*grid.notes, *layout.notes, *reader.notes), sheets=grid.sheets)
    if not options.keep_unreadable:
        return without_faulty_rows(reading, reader.faults, layout.skipped)
    rows = {line: row for row, line in enumerate(layout.lines)}
    faults = (*(Fault(rows[line], None, f"the line {why}") for line, why in layout.skipped), *reader.faults)
    given = tuple(_keep_as_given(column, layout, rows) for column in table.columns)
    return replace(reading, faults=faults, given=replace(table, columns=given))


def without_faulty_rows(reading: Reading, faults: list[Fault], skipped: list[SkippedLine]) -> Reading:
    """Those rows join the lines that are `skipped` already."""
    table, reasons = reading.table, {fault.row: fault.reason for fault in reversed(faults)}
    skipped = sorted([*skipped, *(SkippedLine(int(table.lines[row]), why) for row, why in reasons.items())])
    if skipped and len(reasons) == len(table):
        raise InputError(f"No row can be read. Line {skipped[0].line}: {skipped[0].reason}.")
    return replace(reading, table=table.without_rows(reasons) if reasons else table, skipped=tuple(skipped))


def _keep_as_given(column: Column, layout: Layout, rows: dict[int, int]) -> Column:
    """Text. Only a number with a decimal comma or the like is spelled anew, to suit plain CSV."""
    cells = list(map(tidy_text, layout.columns[column.name]))
    if column.is_numeric and not column.date_order:
        for row, value in enumerate(column.values.tolist()):
            if value == value and not (PLAIN_NUMBER.fullmatch(cells[row]) and float(cells[row]) == value):
                cells[row] = spell_number(value)
    for line, written in layout.malformed.items():
        cells[rows[line]] = written[column.name][: limits.CELL_CHARACTERS]
    return Column(column.name, np.array(cells, object))


def _read_grid(data: bytes, options: ReadOptions, progress: Progress) -> Grid:
    limits.require_at_most(len(data), limits.FILE_BYTES, "bytes")
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be a point or a comma.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected workbook. Save it as plain xlsx or CSV.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from .formats.workbook import read_workbook

        grid = read_workbook(data, options.sheet, progress)
    else:
        grid = read_delimited(data, options, progress)
    if not grid.rows:
        raise InputError(f"The {'sheet' if grid.sheets else 'file'} is empty.")
    return grid


def _require_sound_cells(layout: Layout, *, is_workbook: bool) -> None:
    for name, cells in layout.columns.items():
        if len(longest := max(cells, key=len, default="")) > limits.CELL_CHARACTERS:
            raise InputError(
                f"On line {layout.lines[cells.index(longest)]}, {name} has {len(longest):,} characters, "
                f"and the limit is {limits.CELL_CHARACTERS:,}."
            )
        pairs = zip(layout.lines, cells, strict=True) if is_workbook else ()
        if lines := [line for line, cell in pairs if type(cell) is Uncomputed]:
            raise InputError(
                f"{name} has a formula with no stored value, in {list_lines(lines, 'row')}. "
                "Open the workbook in a spreadsheet program, recalculate it and save it."
            )
