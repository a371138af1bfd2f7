"""A project's answers for new rows, and what to know before trusting each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .errors import InputError
from .expressions.tree import BLANK
from .models.model import Model
from .project import Project
from .shared_types import Array
from .tables.formats.grid import quote
from .tables.guessing import find_column
from .tables.reading import Reading, ReadOptions
from .tables.table import Column, Table, spell_number

_FAR = 0.25  # beyond the rows' range, as a share of it
_TOO_SMALL = 10  # times smaller than the least of a column that stays well clear of 0: a slip in the units


def expect_inputs(project: Project) -> ReadOptions:
    """How to read rows for `project`: every one is kept, and its inputs are read as they were in training."""
    columns = [project.table[name] for name in project.roles.inputs]
    return ReadOptions(
        keep_unreadable=True,
        numeric=tuple(column.name for column in columns if column.is_numeric and not column.date_order),
        text=tuple(column.name for column in columns if not column.is_numeric),
        dates=tuple((column.name, column.date_order) for column in columns if column.date_order),
    )


def predict_table(project: Project, rows: Table | Reading) -> Table:
    """The `rows` as given, then `prediction` and a `p_<class>` for each class.

    A `reason` follows if any row has no answer, and a `warning` if any answer needs one.
    """
    reading = rows if isinstance(rows, Reading) else Reading(rows)
    table, roles, model = reading.table, project.roles, project.model
    try:
        names = [find_column(table, name).name for name in roles.inputs]
    except InputError as error:
        raise InputError(f"The model needs the inputs {', '.join(roles.inputs)}. {error}") from None
    points = model.encoder.encode(table, names)
    reasons = dict.fromkeys(np.flatnonzero(np.isnan(points).all(axis=1)).tolist(), _name_blanks(names))
    reasons |= {fault.row: fault.reason for fault in reading.faults[::-1] if fault.column in (None, *names)}
    warnings: dict[int, list[str]] = defaultdict(list)
    for at, name in enumerate(names):
        check = _check_categories if model.encoder[at].is_category else _check_and_fill_numbers
        for row, warning in check(project, at, table[name], points[:, at]):
            warnings[row].append(warning)

    predicted = model.predict(points)
    for row in np.flatnonzero(predicted < 0 if model.classes else np.isnan(predicted)).tolist():
        reasons[row] = reasons.get(row) or model.explain_gap(points[row])
    added = _list_answers(project, points, predicted, np.isin(np.arange(len(table)), list(reasons)))
    remarks = {row: "; ".join(texts) for row, texts in warnings.items() if row not in reasons}
    for heading, texts in (("reason", reasons), ("warning", remarks)):
        if texts:
            added.append(Column(heading, np.array([texts.get(row, "") for row in range(len(table))], object)))
    return _append(table if reading.given is None else reading.given, added)


def _name_blanks(names: list[str]) -> str:
    return f"no value for {', '.join(names) if len(names) <= 3 else 'any input'}"


def _list_answers(project: Project, points: Array, predicted: Array, is_open: Array) -> list[Column]:
    roles, model = project.roles, project.model
    if not model.classes:
        order = project.table[roles.target].date_order
        return [Column("prediction", np.where(is_open, np.nan, predicted), date_order=order)]
    labels = np.array([*(*roles.classes, "", "")[: model.classes], ""], object)
    probabilities = np.where(is_open[:, None], np.nan, model.outputs(points))
    if model.classes == 2:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    return [
        Column("prediction", labels[np.where(is_open, -1, predicted)]),
        *(
            Column(f"p_{label}", values)
            for label, values in zip(roles.classes, probabilities.T, strict=False)
        ),
    ]


def _is_own(project: Project) -> bool:
    """What a model from elsewhere makes of a blank or an unseen category is its own affair."""
    return isinstance(project.model, Model) and not project.pretrained


def _check_categories(project: Project, at: int, column: Column, values: Array) -> Iterator[tuple[int, str]]:
    encoding = project.model.encoder[at]
    seen = [encoding.usual, *(index for group in encoding.groups for index in group)]
    has_stand_in = _is_own(project) and encoding.usual != BLANK and (encoding.usual,) not in encoding.groups
    fate = f", so it counts as {encoding.categories[encoding.usual]}" if has_stand_in else ""
    for row in np.flatnonzero(~np.isin(np.nan_to_num(values, nan=BLANK), seen)).tolist():
        what = "is blank" if np.isnan(values[row]) else f"has the unseen category {quote(column.labels[row])}"
        yield row, f"{column.name} {what}{fate}"


def _check_and_fill_numbers(
    project: Project, at: int, column: Column, values: Array
) -> Iterator[tuple[int, str]]:
    """A value that training set aside is a blank. A blank that the model can't take is filled in."""
    encoding, trained = project.model.encoder[at], project.samples.inputs[:, at]
    trained, typical = trained[~np.isnan(trained)], encoding.find_typical(trained)
    wild = [value for name, value in project.roles.set_aside if name == project.roles.inputs[at]]
    is_blank = np.isnan(values) | np.isin(values, wild)
    filler = encoding.spell(float(f"{typical:.12g}") if encoding.fill is None else encoding.fill)
    fate = f", and was filled in with {filler}" if encoding.fill is None or _is_own(project) else ""
    for row in np.flatnonzero(is_blank).tolist():
        yield row, f"{column.name} is {spell_number(values[row]) or 'blank'}{fate}"
    values[is_blank] = typical if encoding.fill is None else np.nan
    if not len(trained):
        return
    least, most = float(trained.min()), float(trained.max())
    low, high = least - _FAR * (most - least), most + _FAR * (most - least)
    if encoding.kind == "number" and 0 < typical < _TOO_SMALL * least:
        low = max(low, least / _TOO_SMALL)
    span = " to ".join(encoding.spell(float(f"{end:.10g}")) for end in dict.fromkeys((least, most)))
    for row in np.flatnonzero((values < low) | (values > high)).tolist():
        yield row, f"{column.name} is {encoding.spell(values[row])}, far outside the data ({span})"


def _append(table: Table, added: list[Column]) -> Table:
    """The new columns keep their names. One that is in the way gets "(given)" after its own."""
    new = {column.name for column in added}
    kept, taken = [], {*new, *table.names}
    for column in table.columns:
        name = column.name
        while column.name in new and name in taken:
            name += " (given)"
        kept.append(replace(column, name=name))
    return replace(table, columns=(*kept, *added))
