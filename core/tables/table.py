"""An immutable table of named columns, each of numbers, of dates or of text."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .dates import DateOrder, read_date, spell_date

Cell: TypeAlias = float | str | None


def spell_number(value: float) -> str:
    """The shortest text that reads back as `value`; blank for NaN."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Column:
    """`values` is float64 with NaN for a blank, or an object array of `str` with "" for a blank.

    `spellings` holds how a file wrote the numbers of a column with few distinct values ("-1.0", "01"),
    so that they keep their look when they serve as classes. A column of dates has a `date_order`, in which
    typed dates are read, and its values are days since 1970-01-01.

    For formulas that go beside the person's own sheet: `place` is the column's index there, and `markers` are
    the labels, such as NA, that were read as blanks.
    """

    name: str
    values: Array
    spellings: Mapping[float, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    place: int | None = None
    markers: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype != object

    @cached_property
    def blank(self) -> Array:
        return np.isnan(self.values) if self.is_numeric else np.asarray(self.values == "", bool)

    @cached_property
    def labels(self) -> Array:
        """Every cell as text."""
        if not self.is_numeric:
            return self.values
        distinct, which = np.unique(self.values, return_inverse=True)
        spell = spell_date if self.date_order else spell_number
        spelled = [self.spellings.get(value) or spell(value) for value in distinct.tolist()]
        return np.array(spelled, object)[which]

    @cached_property
    def levels(self) -> tuple[list[str], Array]:
        """The distinct labels in natural order (2 before 10), and each row's index among them."""
        cells = self.labels.tolist()
        labels = sorted(set(cells), key=_order_naturally)
        indices = {label: index for index, label in enumerate(labels)}
        return labels, np.fromiter(map(indices.__getitem__, cells), np.int32, len(cells))

    @cached_property
    def digest(self) -> bytes:
        content = self.values.tobytes() if self.is_numeric else repr(self.values.tolist()).encode()
        heading = repr((self.name, dict(self.spellings), self.date_order))
        return hashlib.sha256(heading.encode() + content).digest()

    def convert(self, cells: Iterable[Cell]) -> Array:
        """`cells` as values of this column's type. A numeric column takes its own labels too."""
        if not self.is_numeric:
            texts = [spell_number(c) if isinstance(c, int | float) else (c or "").strip() for c in cells]
            limits.require_at_most(max(map(len, texts), default=0), limits.CELL_CHARACTERS, "characters")
            return np.array(texts, object)
        if self.date_order:
            cells = [self._read_date(c, self.date_order) if isinstance(c, str) and c else c for c in cells]
        spelled: dict[Cell, float] = {text: value for value, text in self.spellings.items()}
        try:
            numbers = np.array([np.nan if c in (None, "") else spelled.get(c, c) for c in cells], float)
        except ValueError as error:
            raise InputError(f"The column {self.name} holds numbers only ({error}).") from None
        if (np.abs(numbers) > limits.LARGEST_NUMBER).any():
            raise InputError(f"Numbers in {self.name} must lie within ±{limits.LARGEST_NUMBER:g}.")
        return numbers

    def _read_date(self, text: str, order: DateOrder) -> float:
        if (days := read_date(text, order)) is None:
            raise InputError(
                f"The column {self.name} holds dates, such as 2024-03-31, and not {text[:40]!r}."
            )
        return days


def _order_naturally(label: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], label


@dataclass(frozen=True, eq=False)
class Table:
    """Rows may be incomplete; they are kept here and left out of training.

    `lines` is each row's line in the file that it came from, or 0. `forcing` marks rows that were placed
    to force the boundary, which weigh more when the aim is `general`.
    """

    columns: tuple[Column, ...]
    lines: Array
    forcing: Array

    def __post_init__(self) -> None:
        limits.require_at_most(len(self), limits.ROWS, "rows")
        limits.require_at_most(len(self.columns), limits.COLUMNS, "columns")
        limits.require_at_most(len(self) * len(self.columns), limits.CELLS, "cells")
        if len(set(self.names)) < len(self.names) or not all(self.names):
            raise InputError("Every column needs a name of its own.")
        if any(len(column.values) != len(self) for column in self.columns) or len(self.forcing) != len(self):
            raise InputError("The columns differ in length.")

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Cell] | Array]) -> "Table":
        """A table from a dict or data frame of columns. A column with any text in it is text."""
        if hasattr(columns, "dtypes"):
            from .frames import from_frame  # Only a caller that has a DataFrame pays for pandas.

            return from_frame(columns)
        built = []
        for name, cells in columns.items():
            listed = np.asarray(cells, object).tolist()
            kind = object if any(isinstance(cell, str) for cell in listed) else float
            built.append(Column(str(name), Column(str(name), np.empty(0, kind)).convert(listed)))
        count = len(built[0].values) if built else 0
        return cls(tuple(built), np.zeros(count, int), np.zeros(count, bool))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise InputError(f"There is no column named {name!r}. The columns are: {', '.join(self.names)}.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def digest(self) -> bytes:
        """Equal for tables with equal content."""
        parts = [*(column.digest for column in self.columns), self.lines.tobytes(), self.forcing.tobytes()]
        return hashlib.sha256(b"".join(parts)).digest()

    def numbers(self, names: Sequence[str]) -> Array:
        """The named columns side by side, shape (rows, names)."""
        for name in names:
            if not self[name].is_numeric:
                raise InputError(f"The column {name} holds text, where numbers are needed.")
        return np.column_stack([self[name].values for name in names])

    def take(self, rows: Array | slice) -> "Table":
        """The rows picked by an index array, a mask or a slice."""
        columns = tuple(replace(column, values=column.values[rows]) for column in self.columns)
        return Table(columns, self.lines[rows], self.forcing[rows])

    def without_rows(self, rows: Iterable[int]) -> "Table":
        return self.take(np.delete(np.arange(len(self)), list(rows)))

    def with_rows(self, rows: Sequence[Mapping[str, Cell]], *, forcing: bool = False) -> "Table":
        """Append rows given by column name. Cells that aren't named stay blank."""
        columns = tuple(
            replace(c, values=np.concatenate([c.values, c.convert(row.get(c.name) for row in rows)]))
            for c in self.columns
        )
        lines = np.concatenate([self.lines, np.zeros(len(rows), int)])
        return Table(columns, lines, np.concatenate([self.forcing, np.full(len(rows), forcing)]))

    def with_cells(self, row: int, cells: Mapping[str, Cell], *, forcing: bool = False) -> "Table":
        table = replace(self, forcing=self.forcing | (np.arange(len(self)) == row)) if forcing else self
        for name, cell in cells.items():
            values = self[name].values.copy()
            values[row] = self[name].convert([cell])[0]
            table = table.with_column(name, replace(self[name], values=values))
        return table

    def with_column(self, name: str, column: Column) -> "Table":
        """Put `column` in the place of the one called `name`."""
        return replace(self, columns=tuple(column if old.name == name else old for old in self.columns))
