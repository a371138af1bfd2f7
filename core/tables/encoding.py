"""Between a person's columns and a model: categories, dates and blanks in, numbers out.

A point has one number for each input column: a number as it is, a date as days since 1970-01-01, a category
as its index in that column's categories (`UNSEEN` if it has none), and a blank as NaN. The input nodes of a
network are formulas over those columns, so no dummy column exists anywhere.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import InputError
from ..expressions.printing import write
from ..expressions.tree import BLANK, Call, Category, Expression, Number, Variable, add, call
from ..shared_types import Array
from .dates import DateOrder, snap_date, spell_date
from .formats.grid import fold, fold_label
from .formats.numerals import MARKERS, is_missing, parse_typed_number, read_number
from .table import Cell, Column, Table, spell_number

UNSEEN = -1
_ENOUGH_ROWS = 5  # a category with fewer says more about those rows than about itself,
_ENOUGH_SHARE = 0.02  # unless the table is so small that they are this share of it
_MOST_GROUPS = 30  # input nodes for one column; its rarer categories share one
_MOST_NODES, _MOST_NODE_VALUES = 1_000, 20_000_000  # for all categories together; the values take 160 MB


@dataclass(frozen=True)
class Encoding:
    """How one column enters a model. The default is a plain number.

    Numbers and dates: a blank counts as `fill`. Without one, the model has no answer for a blank.
    With `flags_blanks` a second node says whether the cell was blank.
    Dates given as text have the `date_order`.

    Categories: each of `groups` is a node, which is 1 for the category indices in it (`BLANK` is one).
    The `usual` category has no node, so it also stands for any category that is in no group.
    """

    kind: Literal["number", "date", "category"] = "number"
    fill: float | None = None
    flags_blanks: bool = False
    categories: tuple[str, ...] = ()
    groups: tuple[tuple[int, ...], ...] = ()
    usual: int = 0
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        indices = [self.usual, *(index for group in self.groups for index in group)]
        is_sound = all(index == BLANK or 0 <= index < len(self.categories) for index in indices)
        if self.is_category and not (is_sound and self.groups and all(self.groups)):
            raise InputError("The input nodes of a column don't match its categories.")

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def takes_blanks(self) -> bool:
        return self.is_category or self.fill is not None

    @property
    def width(self) -> int:
        """Its number of input nodes."""
        return len(self.groups) if self.is_category else 2 if self.flags_blanks else 1

    def encode(self, column: Column) -> Array:
        """The column's part of each point."""
        if column.is_numeric and not self.is_category:
            return column.values
        labels, which = column.levels
        if self.is_category:
            values = self._find_indices(labels)
        else:
            empty = Column(column.name, np.empty(0), date_order=self.date_order)
            values = empty.convert(None if is_missing(label) else label for label in labels)
        encoded: Array = values[which]
        return encoded

    def _find_indices(self, labels: list[str]) -> Array:
        """A label may be a category in other capitals, or the same number in other digits."""
        indices: dict[str | float, float] = {label: index for index, label in enumerate(self.categories)}
        if any(label and label not in indices for label in labels):
            indices = {_loosen(label): index for index, label in enumerate(self.categories)} | indices
        return np.array(
            [
                indices[label]
                if label in indices
                else indices.get(_loosen(label), np.nan if fold(label) in ("", *MARKERS) else UNSEEN)
                for label in labels
            ],
            float,
        )

    def decode(self, value: float) -> Cell:
        """The table cell for a point's `value`. Between two categories, it is the nearer one."""
        if math.isnan(value):
            return None
        if not self.is_category:
            return value
        return (
            self.categories[min(max(round(value), 0), len(self.categories) - 1)] if self.categories else None
        )

    def spell(self, value: float) -> str:
        """A point's `value` as the person would write it."""
        if self.is_category:
            return str(self.decode(value) or "")
        return spell_date(value) if self.kind == "date" else spell_number(value)

    def spell_briefly(self, value: float) -> str:
        return f"{value:.6g}" if self.kind == "number" else self.spell(value) or "blank"

    def read(self, text: str) -> float:
        """A typed value as its part of a point. It can't be blank, or a category that is unknown."""
        if self.kind == "number":
            value = parse_typed_number(text)
        else:
            value = float(self.encode(Column("of this axis", np.array([text.strip()], object)))[0])
        if self.is_category and not value >= 0:
            raise InputError(f"Type one of: {', '.join(self.categories[:_MOST_GROUPS])}.")
        if math.isnan(value):
            raise InputError(f"Type a {self.kind}.")
        return value

    def list_stops(self, low: float, high: float, count: int) -> list[float]:
        """Values for a slider: every category, or about `count` round ones from `low` to `high`."""
        if self.is_category:
            return list(map(float, range(max(1, len(self.categories)))))
        stops = np.linspace(low, high, count).tolist()
        if self.kind == "number":
            return sorted({float(f"{stop:.6g}") for stop in stops})
        return sorted({snap_date(stop, high - low) for stop in stops})

    def find_typical(self, values: Array) -> float:
        """The median of `values`, or their commonest category. It is never NaN."""
        values = values[values >= 0 if self.is_category else ~np.isnan(values)]
        if not len(values):
            return 0.0
        return float(np.bincount(values.astype(int)).argmax() if self.is_category else np.median(values))

    def is_one_of(self, name: str, indices: Sequence[int]) -> Expression:
        """The formula that is 1 where the column `name` holds one of these categories, and otherwise 0."""
        categories = (Category(index, "" if index == BLANK else self.categories[index]) for index in indices)
        return call("is", Variable(name), *categories)

    def require_numbers(self, name: str) -> None:
        """Refuse arithmetic on categories."""
        if self.is_category:
            test = write(self.is_one_of(name, [self.usual]))
            raise InputError(f"{name} holds categories, not numbers. Test for one, as in 2*({test}).")

    def filled(self, name: str) -> Expression:
        """A column of numbers or dates, with its blanks filled in."""
        return Variable(name) if self.fill is None else call("fill", Variable(name), Number(self.fill))

    def expressions(self, name: str, center: float = 0.0) -> list[Expression]:
        """Its input nodes."""
        if self.is_category:
            return [self.is_one_of(name, group) for group in self.groups]
        value = add([self.filled(name), Number(-float(center))])
        return [value, call("isnan", Variable(name))] if self.flags_blanks else [value]

    def match_nodes(self, old: "Encoding") -> list[int | None]:
        """For each of its nodes, the node of the `old` encoding that did the same job, if any."""
        if not self.is_category:
            return [node if node < old.width else None for node in range(self.width)]
        holders = {index: node for node, group in enumerate(old.groups) for index in group}
        return [holders.get(group[0]) for group in self.groups]


_PLAIN = Encoding()


def _loosen(label: str) -> str | float:
    number = read_number(label, ".")
    return fold_label(label) if number is None else number


@dataclass(frozen=True)
class Encoder:
    """An `Encoding` for each input, by position. Any that isn't listed is a plain number."""

    encodings: tuple[Encoding, ...] = ()

    @classmethod
    def of(cls, encodings: Sequence[Encoding]) -> "Encoder":
        return cls(tuple(encodings) if any(encoding != _PLAIN for encoding in encodings) else ())

    @classmethod
    def fit(
        cls, table: Table, inputs: Sequence[str], rows: Array | None = None, old: "Encoder | None" = None
    ) -> "Encoder":
        """An encoder for the `rows` (a mask) of `table`, by default all.

        The `old` one's category indices and fill values are kept, so that points keep their meaning.
        """
        rows = np.ones(len(table), bool) if rows is None else rows
        encodings, flagged, most = [], set(), _allot_groups(table, inputs)
        for position, column in enumerate(map(table.__getitem__, inputs)):
            before = old[position] if old else _PLAIN
            if not column.is_numeric:
                encodings.append(_fit_categories(column, rows, before, most))
                continue
            encoding = Encoding("date", date_order=column.date_order) if column.date_order else _PLAIN
            blank = column.blank[rows]
            if blank.any():
                fill = _choose_fill(column, rows) if before.fill is None else before.fill
                # Columns that are blank in the very same rows need only one flag among them.
                encoding = replace(encoding, fill=fill, flags_blanks=blank.tobytes() not in flagged)
                flagged.add(blank.tobytes())
            encodings.append(encoding)
        return cls.of(encodings)

    def __getitem__(self, position: int) -> Encoding:
        return self.encodings[position] if position < len(self.encodings) else _PLAIN

    __iter__ = None  # indexing never runs out, so neither would a loop

    @property
    def is_plain(self) -> bool:
        """Whether every input is a number with no blanks, and so is its own input node."""
        return not self.encodings

    @property
    def has_categories(self) -> bool:
        return any(encoding.is_category for encoding in self.encodings)

    def without_fills(self) -> "Encoder":
        """For a model that has no answer for a blank number."""
        return self.of([replace(encoding, fill=None, flags_blanks=False) for encoding in self.encodings])

    def encode(self, table: Table, inputs: Sequence[str]) -> Array:
        """The table's rows as points: shape (rows, inputs)."""
        return np.column_stack([self[at].encode(table[name]) for at, name in enumerate(inputs)])

    def decode(self, point: Sequence[float], inputs: Sequence[str]) -> dict[str, Cell]:
        """A point as a table row."""
        return {name: self[at].decode(float(point[at])) for at, name in enumerate(inputs)}

    def find_typical(self, points: Array) -> Array:
        """The point of each column's median or commonest category."""
        return np.array([self[at].find_typical(values) for at, values in enumerate(points.T)])

    def fill(self, points: Array) -> Array:
        """`points` with no NaN, for work that needs a place for every row. A model takes them unfilled."""
        blank = np.isnan(points)
        if not blank.any():
            return points
        typical = self.find_typical(points).tolist()
        fills = [value if self[at].fill is None else self[at].fill for at, value in enumerate(typical)]
        return np.where(blank, np.array(fills), points)

    def fill_formula(self, formula: Expression, inputs: Sequence[str]) -> Expression:
        """`formula`, reading each column with its blanks filled in."""
        match formula:
            case Call("is" | "fill" | "isnan", (Variable(), *_)):
                return formula
            case Call(operation, arguments):
                return Call(operation, tuple(self.fill_formula(part, inputs) for part in arguments))
            case Variable(name) if name in inputs:
                return self[inputs.index(name)].filled(name)
        return formula

    def list_owners(self, count: int) -> list[int]:
        """For each input node, the position of its column among the `count` inputs."""
        return [at for at in range(count) for _ in range(self[at].width)]

    def expressions(self, inputs: Sequence[str], center: Sequence[float] | None = None) -> list[Expression]:
        """The input nodes, column by column. Numbers and dates are measured from their `center`."""
        return [
            node
            for at, name in enumerate(inputs)
            for node in self[at].expressions(name, 0.0 if center is None else center[at])
        ]


def _choose_fill(column: Column, rows: Array) -> float:
    """The median, as a value that the column really has, so that it prints as briefly."""
    values = np.sort(column.values[rows & ~column.blank])
    return float(values[len(values) // 2]) if len(values) else 0.0


def _allot_groups(table: Table, inputs: Sequence[str]) -> int:
    """How many categories of each column can have a node of their own."""
    wanted = np.array([len(table[name].levels[0]) - 1 for name in inputs if not table[name].is_numeric])
    room = min(_MOST_NODES, _MOST_NODE_VALUES / max(1, len(table)))
    return next(
        (most for most in range(_MOST_GROUPS, 1, -1) if np.minimum(wanted, most + 1).sum() <= room), 1
    )


def _fit_categories(column: Column, rows: Array, old: Encoding, most: int) -> Encoding:
    labels, which = column.levels
    tallies = np.bincount(which[rows], minlength=len(labels)).tolist()
    present = {label: count for label, count in zip(labels, tallies, strict=True) if count}
    categories = tuple(dict.fromkeys([*old.categories, *filter(None, present)]))
    indices = {"": BLANK} | {label: index for index, label in enumerate(categories)}
    counts = {indices[label]: count for label, count in present.items()}
    ranked = sorted(counts, key=lambda index: (index == BLANK, -counts[index]))
    usual = old.usual if old.is_category and old.usual in counts else next(iter(ranked), BLANK)
    others = sorted((index for index in ranked if index != usual), key=lambda index: -counts[index])
    enough = min(_ENOUGH_ROWS, _ENOUGH_SHARE * sum(tallies))
    common = [index for index in others if counts[index] >= enough][:most]
    rare = tuple(sorted(set(others) - set(common)))
    groups = [(index,) for index in sorted(common)] + ([rare] if rare else [])
    return Encoding("category", categories=categories, groups=tuple(groups) or ((usual,),), usual=usual)
