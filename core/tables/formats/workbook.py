"""Workbooks: from xlsx bytes to a grid of cells."""

import io
import zipfile
from functools import lru_cache
from xml.parsers import expat

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ... import limits
from ...errors import InputError
from ..table import spell_number
from .grid import MOST_CELLS, MOST_ROWS, Grid, quote, require_room
from .numerals import StoredNumber, is_number

_MOST_PARTS = 2_000


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    """The sheet called `sheet`, or else the first that holds a table of numbers."""
    try:
        return _choose_sheet(CalamineWorkbook.from_filelike(_repack(data)), sheet)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InputError(f"The workbook is damaged ({error}). Save it again as xlsx or CSV.") from None


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> Grid:
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in listed)
    if wanted is not None and wanted not in names:
        raise InputError(f"There is no sheet named {quote(wanted)}. The sheets are: {', '.join(names)}.")
    visible = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    spell = lru_cache(2**16, typed=True)(_spell_cell)
    first, area = None, 0
    for name in visible if wanted is None else [wanted]:
        cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        area += sum(map(len, cells))
        require_room(0, area)
        filled = {line: texts for line, row in enumerate(cells, 1) if any(texts := list(map(spell, row)))}
        notes = [f"The sheet {quote(name)} was read, of {len(names)} in the workbook."] * (len(names) > 1)
        grid = Grid(list(filled.values()), list(filled), notes, sheets=names)
        if sum(sum(map(is_number, row)) for row in grid.rows[:200]) > 3:
            return grid
        first = first or (grid if filled else None)
    return first or Grid([], [], [], sheets=names)


def _spell_cell(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return StoredNumber(spell_number(cell)) if isinstance(cell, int | float) else str(cell).strip()


def _repack(data: bytes) -> io.BytesIO:
    """A copy holding only parts that were measured, so that false sizes in the archive gain nothing."""
    packed, gauge = io.BytesIO(), _Gauge()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(packed, "w") as copy:
        if "xl/workbook.xml" not in source.namelist():
            raise InputError("This archive is not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        parts = [
            part
            for part in {part.filename: part for part in source.infolist()}.values()
            if part.filename.startswith(("xl/", "_rels/")) and part.filename.endswith((".xml", ".rels"))
        ]
        limits.require_at_most(len(parts), _MOST_PARTS, "parts in a workbook")
        limits.require_at_most(sum(part.file_size for part in parts), limits.UNPACKED_BYTES, "bytes unpacked")
        # Sheets refer to the shared strings, so those are measured first.
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("unusual compression")
            with source.open(part) as stream:
                content = stream.read(part.file_size)
            gauge.measure(content)
            copy.writestr(part.filename, content)
    packed.seek(0)
    return packed


class _Gauge:
    """Refuses what would outgrow memory, before the workbook reader is asked to allocate it.

    That reader fills the whole rectangle around a sheet's cells, and copies a shared string for each use.
    """

    def __init__(self) -> None:
        self.string_lengths: list[int] = []
        self.characters = self.elements = 0

    def measure(self, content: bytes) -> None:
        self.row = self.column = self.height = self.width = 0
        self.shared = False
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.StartDoctypeDeclHandler = self.refuse_entities
        self.parser.Parse(content, True)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.elements += 1
        if self.elements > 2 * MOST_CELLS:
            require_room(0, self.elements)
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            self.column += 1
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :]), _number_column(letters)
            self.shared = attributes.get("t") == "s"
            self.parser.CharacterDataHandler = self.use_string if self.shared else None
        elif tag in ("v", "is"):
            if self.row > self.height or self.column > self.width:
                self.grow()
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.string_lengths.append(0)
            self.parser.CharacterDataHandler = self.extend_string
        elif tag == "sst":
            require_room(0, int(attributes.get("uniqueCount", 0)))

    def grow(self) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        if self.height > MOST_ROWS or self.height * self.width > MOST_CELLS:
            raise InputError(
                f"A sheet reaches row {self.height:,} and column {self.width:,}, and the limits are "
                f"{limits.ROWS:,} rows and {limits.CELLS:,} cells. Delete any stray cells far from the table."
            )

    def extend_string(self, text: str) -> None:
        self.string_lengths[-1] += len(text)

    def use_string(self, index: str) -> None:
        self.characters += self.string_lengths[int(index)] if index.strip() else 0
        limits.require_at_most(self.characters, limits.UNPACKED_BYTES, "characters unpacked")

    def refuse_entities(self, *_: object) -> None:
        raise ValueError("it defines a document type")


@lru_cache(1024)
def _number_column(letters: str) -> int:
    """1 for A, 27 for AA."""
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise ValueError("a cell has no proper address")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
