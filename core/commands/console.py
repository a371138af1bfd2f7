"""What the commands share: files in, results to standard output, and notes to standard error."""

import json
import math
import re
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..shared_types import Progress
from ..tables.reading import AmbiguousTable, Reading, ReadOptions, read_table

_MOST_LISTED = 20
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SETTLED_BY = {"decimal": "--decimal . or --decimal ,", "header": "--header or --no-header"}


def say(*lines: str) -> None:
    """Print for people. Control characters in their text could drive the terminal, so they are left out."""
    print(_CONTROLS.sub("", "\n".join(lines)))


def note(*lines: str) -> None:
    for line in lines:
        print(_CONTROLS.sub("", line), file=sys.stderr)


def note_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"  and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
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


def make_progress() -> Progress:
    """Says what is under way, at most once a second."""
    last = time.monotonic()

    def progress(share: float, doing: str) -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            note(f"{doing}: {share:.0%}")

    return progress


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn a failure to read or write `path` into bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_bytes(path: str, limit: int) -> bytes:
    with naming(path), Path(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return data


def read_file(options: Namespace, *, numeric: Iterable[str] = (), keep_unreadable: bool = False) -> Reading:
    """Read the table `options.file`, noting how it was read and what was left out."""
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter, options.delimiter)
    choices = ReadOptions(
        delimiter,
        options.decimal,
        options.header,
        options.sheet,
        options.encoding,
        keep_unreadable,
        tuple(numeric),
    )
    try:
        reading = read_table(read_bytes(options.file, limits.FILE_BYTES), choices)
    except AmbiguousTable as error:
        raise InputError(f"{error} Use {_SETTLED_BY.get(error.option, f'--{error.option}')}") from None
    note(*reading.notes)
    skipped = [f"Line {line}: {reason}" for line, reason in reading.skipped]
    note_list(f"Lines that can't be read, and are left out: {len(skipped):,}", skipped)
    return reading
