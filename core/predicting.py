"""A project's answers for new rows."""

from dataclasses import replace

import numpy as np

from .errors import InputError
from .project import Project
from .tables.guessing import find_column
from .tables.table import Column, Table


def predict_table(project: Project, table: Table) -> Table:
    """`table` plus `prediction`, a `p_<class>` for each class, and a `reason` if any row has no answer."""
    roles, model = project.roles, project.model
    try:
        names = [find_column(table, name).name for name in roles.inputs]
    except InputError as error:
        raise InputError(f"The model needs the inputs {', '.join(roles.inputs)}. {error}") from None
    points = model.encoder.encode(table, names)
    is_blank = np.isnan(points[:, [not model.encoder[at].takes_blanks for at in range(len(names))]]).any(
        axis=1
    )
    predicted = np.where(is_blank, -1 if model.classes else np.nan, model.predict(points))
    is_open = predicted < 0 if model.classes else np.isnan(predicted)
    added = {"prediction": predicted}
    if model.classes:
        labels = (*roles.classes, "", "")[: model.classes]
        added["prediction"] = np.array([*labels, ""], object)[predicted]
        probabilities = np.where(is_open[:, None], np.nan, model.outputs(points))
        probabilities = (
            probabilities if model.classes > 2 else np.column_stack([1 - probabilities, probabilities])
        )
        added |= {f"p_{label}": column for label, column in zip(roles.classes, probabilities.T, strict=False)}
    if is_open.any():
        added["reason"] = reasons = np.full(len(table), "", object)
        for row in np.flatnonzero(is_open):
            blank = [name for name, value in zip(names, points[row], strict=True) if np.isnan(value)]
            reasons[row] = f"no value for {', '.join(blank)}" if blank else model.explain_gap(points[row])
    return append_columns(table, added)


def append_columns(table: Table, added: dict[str, np.ndarray]) -> Table:
    """The new columns keep their names. One that is in the way gets "(given)" after its own."""
    kept, taken = [], {*added, *table.names}
    for column in table.columns:
        name = column.name
        while column.name in added and name in taken:
            name += " (given)"
        kept.append(replace(column, name=name))
    return replace(table, columns=(*kept, *(Column(name, values) for name, values in added.items())))
