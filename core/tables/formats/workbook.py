"""Workbooks: from xlsx bytes to a grid of cells."""

import io
import zipfile
from dataclasses import dataclass, field
from functools import lru_cache
from xml.parsers import expat

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ... import limits
from ...errors import InputError
from ...shared_types import Progress
from ..table import spell_number
from .grid import MOST_CELLS, MOST_ROWS, Grid, Uncomputed, list_lines, quote, require_room
from .numerals import StoredNumber, is_number

_MOST_PARTS = 2_000
_AFTER_CELLS = ("conditionalFormatting", "dataValidations", "headerFooter", "extLst")  # They hold text too.
_CHUNK_BYTES = 2**19
_REPORTED_ROWS = 2_000
_MEASURING = 0.7  # the share of the time that passes before the cells are read


@dataclass
class _Marks:
    """What the workbook reader doesn't tell of a sheet. Rows and columns count from 1.

    `formulas` holds the stored value of each formula that has none, or 0.
    """

    hidden_rows: list[int] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)


def read_workbook(data: bytes, sheet: str | None, progress: Progress) -> Grid:
    """The sheet called `sheet`, or else the first that holds a table of numbers."""
    try:
        packed, gauge = _repack(data, progress)
        return _choose_sheet(CalamineWorkbook.from_filelike(packed), sheet, gauge, progress)
    except BaseException as error:
        # A panic in the Rust reader is not an Exception, and neither is what `progress` raises to stop.
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not is_damage:
            raise
        raise InputError(f"The workbook is damaged ({error}). Save it again as xlsx or CSV.") from None


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, gauge: "_Gauge", progress: Progress) -> Grid:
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
        rows: list[list[str]] = []
        for row in cells:
            if len(rows) % _REPORTED_ROWS == 0:
                progress(_MEASURING + (1 - _MEASURING) * len(rows) / len(cells), "Reading the rows")
            rows.append(list(map(spell, row)))
        notes = (
            [f"The sheet {quote(name)} was read, of {len(names)} in the workbook."] if len(names) > 1 else []
        )
        notes += _apply_marks(rows, gauge.get_marks(name), are_zeros_stale=gauge.are_zeros_stale)
        filled = {line: row for line, row in enumerate(rows, 1) if any(row)}
        grid = Grid(list(filled.values()), list(filled), notes, sheets=names)
        if sum(sum(map(is_number, row)) for row in grid.rows[:200]) > 3:
            return grid
        first = first or (grid if filled else None)
    return first or Grid([], [], [], sheets=names)


def _apply_marks(rows: list[list[str]], marks: _Marks, *, are_zeros_stale: bool) -> list[str]:
    """Mark formulas that were never computed, and repeat merged cells down their rows. Gives notes."""
    uncomputed = [place for place, value in marks.formulas.items() if are_zeros_stale or not value]
    width = max([0, *map(len, rows), *(column for _, column in uncomputed)])
    for line, column in uncomputed:
        if line <= len(rows):
            if len(rows[line - 1]) < width:
                for row in rows:
                    row += [""] * (width - len(row))
            rows[line - 1][column - 1] = Uncomputed("=")
    repeated = 0
    for (top, column), (bottom, _) in (map(_locate, span.split(":")) for span in marks.merged if ":" in span):
        for row in rows[top:bottom] if column <= width else ():
            row[column - 1] = rows[top - 1][column - 1]
            require_room(0, repeated := repeated + 1)
    notes = ["A cell that is merged over several rows counts in each of them."] if repeated else []
    if hidden := [line for line in marks.hidden_rows if line <= len(rows) and any(rows[line - 1])]:
        notes.append(f"Hidden or filtered rows are read like the others: {list_lines(hidden, 'row')}.")
    return notes


def _spell_cell(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return StoredNumber(spell_number(cell)) if isinstance(cell, int | float) else str(cell).strip()


def _repack(data: bytes, progress: Progress) -> tuple[io.BytesIO, "_Gauge"]:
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
        done, size = 0, sum(part.file_size for part in parts)
        limits.require_at_most(size, limits.UNPACKED_BYTES, "bytes unpacked")
        # Sheets refer to the shared strings, so those are measured first.
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("unusual compression")
            with source.open(part) as stream:
                content = stream.read(part.file_size)
            parser = gauge.begin(part.filename)
            for start in range(0, len(content), _CHUNK_BYTES):
                progress(_MEASURING * (done + start) / size, "Opening the workbook")
                parser.Parse(content[start : start + _CHUNK_BYTES])
            parser.Parse(b"", True)
            done += len(content)
            copy.writestr(part.filename, content)
    packed.seek(0)
    return packed, gauge


class _Gauge:
    """Refuses what would outgrow memory, before the workbook reader is asked to allocate it.

    That reader fills the whole rectangle around a sheet's cells, and copies a shared string for each use.
    On its way through, this also collects each sheet's `_Marks`.
    """

    def __init__(self) -> None:
        self.string_lengths: list[int] = []
        self.characters = self.elements = 0
        self.parts: dict[str, _Marks] = {}
        self.sheet_links: dict[str, str] = {}
        self.link_targets: dict[str, str] = {}
        self.asks_to_recalculate = self.has_results = False

    @property
    def are_zeros_stale(self) -> bool:
        """Programs that can't compute formulas store 0 for each, and ask for a recalculation."""
        return self.asks_to_recalculate and not self.has_results

    def get_marks(self, sheet: str) -> _Marks:
        target = self.link_targets.get(self.sheet_links.get(sheet, ""), "")
        return self.parts.get(target[1:] if target.startswith("/") else f"xl/{target}", _Marks())

    def begin(self, part: str) -> expat.XMLParserType:
        self.part, self.marks = part, self.parts.setdefault(part, _Marks())
        self.row = self.column = self.height = self.width = 0
        self.kind: str | None = None
        self.is_in_cells = False
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.StartDoctypeDeclHandler = self.refuse_entities
        return self.parser

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.elements += 1
        if self.elements > 2 * MOST_CELLS:
            require_room(0, self.elements)
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            self.column += 1
            if place := attributes.get("r"):
                self.row, self.column = _locate(place)
            self.kind = attributes.get("t")
            self.parser.CharacterDataHandler = self.use_string if self.kind == "s" else None
        elif tag in ("v", "is", "f"):
            if self.row > self.height or self.column > self.width:
                self.grow()
            # A formula that gives text may rightly have an empty value.
            if tag == "f" and self.kind in (None, "n") and self.column and self.is_in_cells:
                self.marks.formulas[self.row, self.column] = ""
            elif tag == "v" and (self.row, self.column) in self.marks.formulas:
                self.parser.CharacterDataHandler = self.take_result
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            self.is_in_cells = True
            if attributes.get("hidden") in ("1", "true"):
                self.marks.hidden_rows.append(self.row)
        elif tag == "si":
            self.string_lengths.append(0)
            self.parser.CharacterDataHandler = self.extend_string
        elif tag == "sst":
            require_room(0, int(attributes.get("uniqueCount", 0)))
        else:
            if tag in _AFTER_CELLS:
                self.is_in_cells, self.parser.CharacterDataHandler = False, None
            self.note_structure(tag, attributes)

    def note_structure(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "mergeCell":
            self.marks.merged.append(attributes["ref"])
        elif tag == "sheet" and self.part == "xl/workbook.xml":
            links = (value for key, value in attributes.items() if key.endswith(":id"))
            self.sheet_links[attributes["name"]] = next(links, "")
        elif tag == "Relationship" and self.part == "xl/_rels/workbook.xml.rels":
            self.link_targets[attributes["Id"]] = attributes["Target"]
        elif tag == "calcPr":
            self.asks_to_recalculate = attributes.get("fullCalcOnLoad") in ("1", "true")

    def take_result(self, text: str) -> None:
        place = (self.row, self.column)
        if self.marks.formulas.get(place) == "" and text.strip():
            self.marks.formulas[place] = text.strip()
            if text.strip() != "0":
                self.has_results = True
                del self.marks.formulas[place]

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


def _locate(address: str) -> tuple[int, int]:
    """The row and column of an address such as B7."""
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]), _number_column(letters)


@lru_cache(1024)
def _number_column(letters: str) -> int:
    """1 for A, 27 for AA."""
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise ValueError("a cell has no proper address")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
