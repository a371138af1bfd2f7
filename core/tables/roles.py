"""Which columns are inputs, which is the target, and the rows that are complete enough to train on."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .samples import Samples
from .table import Table

Kind: TypeAlias = Literal["classes", "number"]


@dataclass(frozen=True)
class Roles:
    """`classes` is in output order. Of two classes, the first is 0 and the second, the positive one, is 1."""

    inputs: tuple[str, ...]
    target: str
    kind: Kind
    classes: tuple[str, ...] = ()
    name: str | None = None

    def checked_against(self, table: Table) -> "Roles":
        """These roles with `classes` brought up to date, or an error if the table can't play them.

        Known classes keep their order. One that has lost its last row stays only to make up two.
        """
        if not self.inputs:
            raise InputError("Choose at least one numeric column as an input.")
        limits.require_at_most(len(self.inputs), limits.INPUTS, "inputs")
        if len({*self.inputs, self.target}) <= len(self.inputs):
            raise InputError("A column can be named only once among the inputs and the target.")
        table.take(slice(0)).numbers(self.inputs)
        target = table[self.target]
        name = self.name if self.name in table.names else None
        if self.kind == "number":
            if not target.is_numeric:
                raise InputError(f"The column {self.target} holds text, so it can only be fitted as classes.")
            return replace(self, classes=(), name=name)
        present = set(target.labels[~target.blank].tolist())
        limits.require_at_most(len(present), limits.CLASSES, f"classes in {self.target}")
        spare = [label for label in self.classes if label not in present][: max(0, 2 - len(present))]
        known = [label for label in dict.fromkeys(self.classes) if label in present or label in spare]
        new = sorted(present - set(known), key=lambda label: target.convert([label])[0])
        return replace(self, classes=(*known, *new), name=name)


def find_incomplete_rows(table: Table, roles: Roles) -> dict[int, str]:
    """The reason for leaving a row out of training, by row index."""
    reasons: dict[int, list[str]] = {}
    for name in (*roles.inputs, roles.target):
        for row in np.flatnonzero(table[name].blank).tolist():
            reasons.setdefault(row, []).append(name)
    return {row: f"no value for {', '.join(names)}" for row, names in sorted(reasons.items())}


def select_samples(table: Table, roles: Roles) -> Samples:
    """The complete rows, as arrays, each with weight 1."""
    inputs, target = table.numbers(roles.inputs), table[roles.target]
    rows = np.flatnonzero(~(np.isnan(inputs).any(axis=1) | target.blank))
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
