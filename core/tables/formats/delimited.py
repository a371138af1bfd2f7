"""Text files: from bytes to a grid of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import webencodings

from ... import limits
from ...errors import InputError
from ...shared_types import Progress
from .grid import AmbiguousTable, Grid, ReadOptions, require_room
from .numerals import is_number

if TYPE_CHECKING:
    from _csv import Reader

# In order of preference. Two spaces stand for aligned columns whose cells hold single spaces.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces", "  ": "wide gaps"}
_SAMPLE_LINES = 200
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_REPORTED_ROWS = 2_000
_GAP = re.compile(r"\s{2,}|\t")
_RULE = re.compile(r"(?=.*(?:---|===))[-=:+|\s]+|```\w*")


def read_delimited(data: bytes, options: ReadOptions, progress: Progress) -> Grid:
    text, notes = _decode(data, options.encoding)
    # Rewriting a Windows file carelessly leaves CR CR LF, which is still one line end.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Some files have blank lines between all their rows.
    require_room(text.count("\n") // 4, 0)
    source = text.split("\n")
    delimiter = options.delimiter or _choose_delimiter(source)
    if delimiter not in DELIMITERS and (len(delimiter) > 1 or delimiter in '"\r\n'):
        raise InputError("The delimiter must be one character, and no quotation mark or line end.")
    if delimiter != "," and delimiter[0] in text:
        notes.append(f"Columns are separated by {DELIMITERS.get(delimiter, delimiter)}.")
    if delimiter in (" ", "  ", "|") or "```" in text:
        source = ["" if _RULE.fullmatch(line) else line for line in source]
    rows, lines, cells = [], [], 0
    for line, row in _split(source, delimiter):
        rows.append(row)
        lines.append(line)
        cells += len(row)
        require_room(len(rows), cells)
        if len(rows) % _REPORTED_ROWS == 0:
            progress(line / len(source), "Reading the lines")
    if delimiter == " " and rows:
        _rejoin_words(rows, [source[line - 1] for line in lines])
    if "'" in text:
        rows = [list(map(_unquote, row)) for row in rows]
    return Grid(rows, lines, notes, delimiter)


def _unquote(cell: str) -> str:
    """Weka and SQL put labels in single quotes."""
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell


def _decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    try:
        if encoding:
            text = data.decode(encoding)
        else:
            # No guessing: statistical detectors misjudge files that are nearly all digits.
            text, found = webencodings.decode(data, "utf-8", errors="surrogateescape")
            encoding = found.name
    except (LookupError, ValueError) as error:
        raise AmbiguousTable(
            f"The file can't be read as {encoding or 'Unicode'} ({error}).", "encoding"
        ) from None
    notes = [] if encoding == "utf-8" else [f"The text was read as {encoding}."]
    if not text.isascii() and _STRAY_BYTE.search(text):
        text = text.translate(_WINDOWS_1252)
        notes.append("Bytes that aren't UTF-8 were read as Windows-1252.")
    start = text[:4000]
    if len(_CONTROL.findall(start)) > 2 + len(start) / 20 or start.startswith("%PDF-"):
        raise AmbiguousTable(
            "This is not a text table or an xlsx workbook. If it is text, choose its encoding.", "encoding"
        )
    return text.replace("\0", "").replace("\ufeff", "").rstrip("\x1a"), notes


def _split(source: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that isn't blank, with the line on which it starts."""
    if delimiter == "  ":
        source, delimiter = [_GAP.sub("\t", line.strip()) for line in source], "\t"
    elif delimiter == " ":
        source = [line.replace("\t", " ").strip() for line in source]

    def parse(lines: list[str], strict: bool) -> "Reader":
        ended = (line + "\n" for line in lines)
        return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)

    reader, done = parse(source, False), 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                # Only a properly quoted cell may span lines, or one stray mark would swallow many rows.
                next(parse(source[done : reader.line_num], True))
            if any(row) and any(cells := list(map(str.strip, row))):
                yield done + 1, cells
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {done + 1} has a quotation mark that is never closed, or a cell of more than "
            f"{limits.CELL_CHARACTERS:,} characters."
        ) from None


def _choose_delimiter(source: list[str]) -> str:
    """The delimiter that gives the most even rows and leaves the most of their text as whole numbers."""
    sample = [line[:20_000] for line in islice(filter(str.strip, source), _SAMPLE_LINES)]
    if len(sample) > 1 and _is_one_column(sample):
        return "\t"
    text = "\n".join(sample)
    present = [mark for mark in DELIMITERS if mark in text or (mark == " " and "\t" in text)]
    if len(present) < 2:
        return present[0] if present else ","
    scores = {}
    for delimiter in present:
        rows: list[list[str]] = []
        with suppress(InputError):
            rows.extend(row for _, row in _split(sample, delimiter))
        for width, count in Counter(len(row) for row in rows if len(row) > 1).most_common(1):
            even = [row for row in rows if len(row) == width]
            cells = [cell for row in even[-20:] for cell in row[: limits.COLUMNS] if cell]
            digits = sum(len(cell) for cell in cells if is_number(cell))
            scores[delimiter] = count / len(sample) + digits / max(1, sum(map(len, cells)))
            # Unlike commas and spaces, these are seldom part of a cell.
            if delimiter in "\t;|" and count >= 0.9 * len(sample) and any(map(is_number, cells)):
                return delimiter
    return max(scores, key=scores.__getitem__, default=",")


def _is_one_column(sample: list[str]) -> bool:
    """True for one name above single numbers, which must not be split at their decimal commas."""
    first, *rest = map(str.strip, sample)
    return not re.search(r"[,;|\t]", first) and all(len(n.split()) == 1 and is_number(n) for n in rest)


def _rejoin_words(rows: list[list[str]], texts: list[str]) -> None:
    """Split a row that has too many cells at its wide gaps only, if that gives the usual number."""
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    for index, row in enumerate(rows):
        if len(row) > usual and len(cells := _GAP.split(texts[index].strip())) == usual:
            rows[index] = cells
