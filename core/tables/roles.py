"""Which columns are inputs, which is the target, and the rows that are complete enough to train on."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .encoding import Encoder
from .samples import Samples
from .table import Table, spell_number

Kind: TypeAlias = Literal["classes", "number"]

_MOST_SET_ASIDE = 0.02  # of the rows: losing more to one input would cost more than filling in its blanks


@dataclass(frozen=True)
class Roles:
    """`classes` is in output order. Of two classes, the first is 0 and the second, the positive one, is 1.

    `set_aside` pairs columns with wild values, such as 999999, that are not to be trained on.
    With `keeps_classes`, a class stays even if it has no row, as an imported model needs.
    """

    inputs: tuple[str, ...]
    target: str
    kind: Kind
    classes: tuple[str, ...] = ()
    name: str | None = None
    set_aside: tuple[tuple[str, float], ...] = ()
    keeps_classes: bool = False

    @property
    def measured(self) -> tuple[str, ...]:
        """The columns whose values count as they are: the inputs, and a target that is a number."""
        return (*self.inputs, self.target) if self.kind == "number" else self.inputs

    def renamed(self, old: str, new: str) -> "Roles":
        def rename(name: str) -> str:
            return new if name == old else name

        return replace(
            self,
            inputs=tuple(map(rename, self.inputs)),
            target=rename(self.target),
            name=self.name and rename(self.name),
            set_aside=tuple((rename(name), value) for name, value in self.set_aside),
        )

    def checked_against(self, table: Table) -> "Roles":
        """These roles with `classes` brought up to date, or an error if the table can't play them.

        Known classes keep their order. One that has lost its last row stays only to make up two.
        """
        if not self.inputs:
            raise InputError("Choose at least one column as an input.")
        limits.require_at_most(len(self.inputs), limits.INPUTS, "inputs")
        if len({*self.inputs, self.target}) <= len(self.inputs):
            raise InputError("A column can be named only once among the inputs and the target.")
        *_, target = (table[name] for name in (*self.inputs, self.target))
        name = self.name if self.name in table.names else None
        if self.kind == "number":
            if not target.is_numeric:
                raise InputError(f"The column {self.target} holds text, so it can only be fitted as classes.")
            return replace(self, classes=(), name=name)
        present = set(target.labels[~target.blank].tolist())
        absent = [label for label in self.classes if label not in present]
        spare = absent if self.keeps_classes else absent[: max(0, 2 - len(present))]
        limits.require_at_most(len(present) + len(spare), limits.CLASSES, f"classes in {self.target}")
        known = [label for label in dict.fromkeys(self.classes) if label in present or label in spare]
        new = sorted(present - set(known), key=lambda label: target.convert([label])[0])
        return replace(self, classes=(*known, *new), name=name)


def _list_set_aside(table: Table, roles: Roles) -> list[tuple[str, float]]:
    return [(name, v) for name, v in roles.set_aside if name in roles.measured and table[name].is_numeric]


def counts_as_blank(table: Table, roles: Roles, name: str, value: float) -> bool:
    """Whether a value that is set aside is so common in an input that its rows are still trained on."""
    return name != roles.target and int((table[name].values == value).sum()) > max(
        2, _MOST_SET_ASIDE * len(table)
    )


def mask_set_aside(table: Table, roles: Roles) -> Table:
    """`table` with blanks for the values that are set aside."""
    for name, value in _list_set_aside(table, roles):
        column = table[name]
        table = table.with_column(
            name, replace(column, values=np.where(column.values == value, np.nan, column.values))
        )
    return table


def _find_wild_rows(table: Table, roles: Roles) -> dict[int, str]:
    return {
        row: f"{name} is {spell_number(value)}, which is set aside"
        for name, value in _list_set_aside(table, roles)
        if not counts_as_blank(table, roles, name, value)
        for row in np.flatnonzero(table[name].values == value).tolist()
    }


def fit_encoder(table: Table, roles: Roles, old: Encoder | None = None) -> Encoder:
    """The encoder for the rows that can be trained on. See `Encoder.fit` for the `old` one."""
    return Encoder.fit(mask_set_aside(table, roles), roles.inputs, find_usable_rows(table, roles), old)


def _list_required(roles: Roles, encoder: Encoder | None) -> list[str]:
    """The columns in which a blank keeps a row from training."""
    inputs = [name for at, name in enumerate(roles.inputs) if encoder and not encoder[at].takes_blanks]
    return [*inputs, roles.target]


def find_usable_rows(table: Table, roles: Roles, encoder: Encoder | None = None) -> Array:
    """The rows (a mask) with a target, some input, no wild value, and no blank that `encoder` refuses."""
    masked = mask_set_aside(table, roles)
    is_empty = np.all([masked[name].blank for name in roles.inputs], axis=0)
    usable: Array = ~np.any(
        [is_empty, *(masked[name].blank for name in _list_required(roles, encoder))], axis=0
    )
    usable[list(_find_wild_rows(table, roles))] = False
    return usable


def find_incomplete_rows(table: Table, roles: Roles, encoder: Encoder | None = None) -> dict[int, str]:
    """The reason for leaving a row out of training, by row index."""
    masked, wild, reasons = mask_set_aside(table, roles), _find_wild_rows(table, roles), {}
    required = [masked[name] for name in _list_required(roles, encoder)]
    for row in np.flatnonzero(~find_usable_rows(table, roles, encoder)).tolist():
        names = [column.name for column in required if column.blank[row]]
        reasons[row] = wild.get(row) or f"no value for {', '.join(names or roles.inputs)}"
    return reasons


def select_samples(table: Table, roles: Roles, encoder: Encoder | None = None) -> Samples:
    """The rows that can be trained on, as arrays, each with weight 1. The default encoder is a new one."""
    encoder = encoder or fit_encoder(table, roles)
    inputs, target = encoder.encode(mask_set_aside(table, roles), roles.inputs), table[roles.target]
    rows = np.flatnonzero(find_usable_rows(table, roles, encoder))
    targets: Array = target.values[rows]
    if roles.kind == "classes":
        index = {label: position for position, label in enumerate(roles.classes)}
        targets = np.array([index[label] for label in target.labels[rows].tolist()], int)
    classes = max(2, len(roles.classes)) if roles.kind == "classes" else 0
    return Samples(inputs[rows], targets, classes, np.ones(len(rows)), rows)


def name_rows(table: Table, roles: Roles, rows: Array) -> list[str]:
    """What to call each of `rows` (indices): its name, or else "row 7"."""
    names = table[roles.name].labels[rows].tolist() if roles.name else [""] * len(rows)
    return [name or f"row {row + 1}" for name, row in zip(names, rows.tolist(), strict=True)]
