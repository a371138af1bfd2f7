"""Deciding what each column of written cells holds: dates, numbers or labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .. import limits
from ..shared_types import Progress, ignore_progress
from .cells import (
    build_labels,
    build_numbers,
    describe_slip,
    is_clearly_numeric,
    may_be_numeric,
    read_values,
    require_no_doubt,
)
from .date_columns import find_possible_orders, may_be_dates, read_dates, settle_order
from .dates import ORDERS, depends_on_order, spell_date
from .formats.grid import AmbiguousTable, Fault, ReadOptions, fold, list_lines, quote
from .formats.numerals import is_missing, prove_decimal
from .table import Column


@dataclass
class ColumnReader:
    """`cells` holds each column by name, one cell for each of `lines`. Notes call a line a `unit`.

    A cell that doesn't suit its column is blank there, and is among the `faults`.
    """

    cells: Mapping[str, list[str]]
    lines: list[int]
    options: ReadOptions
    delimiter: str | None = None
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def read(self, progress: Progress = ignore_progress) -> dict[str, Column]:
        options = self.options
        self._numeric, self._text = set(map(fold, options.numeric)), set(map(fold, options.text))
        self._dated = {fold(name): order for name, order in options.dates}
        self._named = {*self._numeric, *self._text, *self._dated}
        self._orders = {
            name: find_possible_orders(cells)
            for name, cells in self.cells.items()
            if fold(name) in self._dated or (fold(name) not in self._named and may_be_dates(cells))
        }
        self._decimals = {
            name: options.decimal or prove_decimal(cells)
            for name, cells in self.cells.items()
            if fold(name) in self._numeric
            or (fold(name) not in self._named and name not in self._orders and may_be_numeric(cells))
        }
        self._marks = set(filter(None, self._decimals.values()))
        if "," in self._marks:
            where = "numbers" if len(self._marks) == 1 else "some columns"
            self.notes.append(f"Commas in {where} are decimal marks.")
        columns = {}
        for index, name in enumerate(self.cells):
            progress(index / len(self.cells), "Reading the columns")
            columns[name] = self._read_column(name)
        return columns

    def _read_column(self, name: str) -> Column:
        column = None
        try:
            if name in self._orders:
                column = self._read_dates(name)
            elif name in self._decimals:
                column = self._read_numbers(name)
        except AmbiguousTable:
            # Rows to predict may carry any other columns along, and those need no meaning.
            if fold(name) in self._named or not (self._named and self.options.keep_unreadable):
                raise
        if column is None:
            is_given = fold(name) in self._text
            merge = self.options.merge_labels and not is_given
            column, notes = build_labels(name, self.cells[name], merge=merge, keep_markers=is_given)
            self.notes += notes
        return column

    def _note_text(self, name: str, row: int) -> None:
        self.notes.append(
            f"{name} is text, because {self.unit} {self.lines[row]} has {quote(self.cells[name][row])}."
        )

    def _read_dates(self, name: str) -> Column | None:
        cells, known = self.cells[name], self._dated.get(fold(name))
        order = self.options.date_order or settle_order(name, cells, self._orders, known)
        values = read_dates(cells, order)
        unread = [row for row in np.flatnonzero(np.isnan(values)).tolist() if not is_missing(cells[row])]
        count = int(np.isfinite(values).sum())
        is_text = len(unread) >= count or len(unread) > max(2, count / 9)
        if is_text and not known and not (count and self.options.date_order):
            for row in unread[:1]:
                self._note_text(name, row)
            return None
        self.faults += [Fault(row, name, f"{quote(cells[row])} in {name} is not a date") for row in unread]
        if count:
            row = int(np.isfinite(values).argmax())
            how = f", {ORDERS[order]}" if order != "ymd" or depends_on_order([cells[row]]) else ""
            example = f": {quote(cells[row])} is {spell_date(values[row])}"
            is_plain = cells[row].startswith(spell_date(values[row]))
            self.notes.append(f"{name} holds dates{how}{'' if is_plain else example}.")
        return Column(name, values, date_order=order)

    def _read_numbers(self, name: str) -> Column | None:
        cells, lines, marks = self.cells[name], self.lines, self._marks
        decimal = self._decimals[name] or (min(marks) if len(marks) == 1 else None)
        if decimal is None:
            # 1.234 is taken at face value unless something hints at a place where it means 1234.
            require_no_doubt(cells, lines, ",." if marks or self.delimiter == ";" else ",", self.unit)
        values, words = read_values(cells, lines, decimal or ".", strict=bool(self.options.decimal))
        if fold(name) not in self._numeric and not is_clearly_numeric(cells, values, list(words.values())):
            for row in list(words)[:1]:
                self._note_text(name, row)
            return None
        if marked := [
            lines[row] for row in np.flatnonzero(np.isnan(values)) if cells[row] and row not in words
        ]:
            places = list_lines(marked, self.unit)
            self.notes.append(f"In {name}, a marker for a missing value counts as blank: {places}.")
        if "%" in "".join(cells):
            self.notes.append(f"In {name}, percentages are fractions: 50% is 0.5.")
        for row in (*words, *np.flatnonzero(np.abs(values) > limits.LARGEST_NUMBER).tolist()):
            self.faults.append(Fault(row, name, describe_slip(name, cells[row])))
            values[row] = np.nan
        return build_numbers(name, cells, values)
