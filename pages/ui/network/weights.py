"""Every weight in a grid, to set, lock or trim."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import streamlit as st

from boxscan.core.errors import InputError
from boxscan.core.models.network import Network
from boxscan.core.project import Project
from boxscan.core.shared_types import Array
from boxscan.core.tables.table import spell_number

from ..shared.datagrid import TICK, Cells, GridColumn, show_grid
from ..shared.state import Session
from . import edits

_VALUE = 1  # the column's position


@dataclass
class _Weights:
    session: Session
    remove_label: str
    can_grow: bool = False

    def count(self) -> int:
        return len(self.session.project.model.parameters)

    def read(self, rows: Array) -> list[GridColumn]:
        model = self.session.project.model
        names, values = np.array(model.parameter_names(), object)[rows], model.parameters[rows]
        locks = np.where(model.locked[rows], TICK, "").astype(object)
        return [
            GridColumn("Weight", names, names.tolist),
            GridColumn("Value", values, lambda: [spell_number(float(f"{v:.8g}")) for v in values], True),
            GridColumn("Locked", locks, locks.tolist, is_editable=True, is_switch=True),
        ]

    def write(self, cells: Cells) -> Cells:
        refusals = {}

        def change(project: Project) -> Project:
            for (row, column), text in cells.items():
                try:
                    if column == _VALUE:
                        project = edits.set_weight(project, row, text)
                    else:
                        project = edits.set_lock(project, row, bool(text))
                except InputError as error:
                    refusals[row, column] = str(error)
            return project

        self.session.edit(change)
        return refusals

    def remove(self, rows: Sequence[int]) -> None:
        self.session.edit(lambda project: reduce(edits.cut_link, reversed(rows), project))


def show_weights(session: Session) -> None:
    st.caption("Type a value to set it by hand. A locked value stays as it is when the rest are optimized.")
    is_network = isinstance(session.project.model, Network)
    weights = _Weights(session, "Trim" if is_network else "")
    show_grid(session, "Weights", weights, "190px" if is_network else "330px")
