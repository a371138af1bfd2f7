"""What the commands share: files in, results to standard output, and notes to standard error."""

import json
import math
import re
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from .. import limits
from ..errors import InputError
from ..keeping.disk import read_bytes
from ..shared_types import Progress
from ..tables.reading import AmbiguousTable, Reading, ReadOptions, read_table
from ..tables.table import Table
from ..tables.writing import write_csv

_MOST_LISTED = 20
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SETTLED_BY = {
    "decimal": "--decimal . or --decimal ,",
    "header": "--header or --no-header",
    "date_order": "--date-order dmy, mdy or ymd",
}


def say(*lines: str) -> None:
    """Print for people. Control characters in their text could drive the terminal, so they are left out."""
    print(_CONTROLS.sub("", "\n".join(lines)))


def note(*lines: str) -> None:
    """The work goes on even if nobody is reading the notes any longer."""
    with suppress(OSError):
        for line in lines:
            print(_CONTROLS.sub("", line), file=sys.stderr)


def note_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"  and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
        note(heading, *(f"  {line}" for line in lines[:_MOST_LISTED]), *more)


def print_json(value: object) -> None:
    """JSON has no NaN or infinity, so they are written as null."""

    def clean(part: object) -> object:
        if isinstance(part, dict):
            return {key: clean(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return list(map(clean, part))
        return None if isinstance(part, float) and not math.isfinite(part) else part

    print(json.dumps(clean(value), ensure_ascii=False))


def print_table(table: Table, options: Namespace) -> None:
    """As CSV. Excel needs a byte order mark to read UTF-8, and other programs trip over one."""
    mark = "\ufeff" if options.for_spreadsheet else ""
    sys.stdout.write(mark + write_csv(table, for_spreadsheet=not options.raw))


def make_progress() -> Progress:
    """Says what is under way, at most once a second, and never the same twice. A log hears of quarters."""
    last, parts = time.monotonic(), 100 if sys.stderr.isatty() else 4
    said: set[tuple[str, int]] = set()

    def progress(share: float, doing: str) -> None:
        nonlocal last
        if time.monotonic() - last > 1 and (stage := (doing, int(share * parts))) not in said:
            last = time.monotonic()
            said.add(stage)
            note(f"{doing}: {math.floor(100 * share)}%")

    return progress


def choose_reading(options: Namespace, base: ReadOptions | None = None) -> ReadOptions:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter, options.delimiter)
    given = {
        name: getattr(options, name) for name in ("decimal", "header", "sheet", "encoding", "date_order")
    }
    return replace(base or ReadOptions(), delimiter=delimiter, **given)


def note_reading(reading: Reading) -> None:
    note(*reading.notes)
    skipped = [f"Line {line}: {reason}" for line, reason in reading.skipped]
    note_list(f"Lines that can't be read, and are left out: {len(skipped):,}", skipped)


def read_file(options: Namespace, base: ReadOptions | None = None) -> Reading:
    """Read the table `options.file`, noting how it was read and what was left out."""
    data = read_bytes(options.file, limits.FILE_BYTES)
    try:
        reading = read_table(data, choose_reading(options, base), make_progress())
    except AmbiguousTable as error:
        raise InputError(f"{error} Use {_SETTLED_BY.get(error.option, f'--{error.option}')}") from None
    note_reading(reading)
    return reading
