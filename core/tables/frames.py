"""Tables from and to pandas DataFrames."""

from collections.abc import Hashable
from dataclasses import replace
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import InputError
from ..shared_types import Array
from .columns import ColumnReader
from .reading import Reading, ReadOptions, without_faulty_rows
from .table import Column, Table, spell_number

_TRUTHS = {"True": True, "False": False, "": pd.NA}


def name_column(label: Hashable) -> str:
    """A column's label as a name. The levels of a MultiIndex are joined by spaces."""
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(str(part).strip() for part in parts).strip()


def from_frame(frame: pd.DataFrame) -> Table:
    """The index is left out. Booleans and categoricals become text, as they would be in a file."""
    names = [name_column(label) or f"Unnamed {i + 1}" for i, label in enumerate(frame.columns)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two columns are named {twice[0]!r}. Give each a name of its own.")
    columns = tuple(_from_series(name, frame.iloc[:, index]) for index, name in enumerate(names))
    return Table(columns, np.zeros(len(frame), int), np.zeros(len(frame), bool))


def read_frame(frame: pd.DataFrame, options: ReadOptions = ReadOptions()) -> Reading:  # noqa: B008
    """Columns of text are read as a file's are, so they may turn out to hold numbers or dates.

    A categorical column stays as it is. Notes and `skipped` count the rows from 1.
    """
    table = replace(from_frame(frame), lines=np.arange(1, len(frame) + 1))
    texts = {
        column.name: column.values.tolist()
        for column, dtype in zip(table.columns, frame.dtypes, strict=True)
        if not column.is_numeric and (options.keep_unreadable or not isinstance(dtype, pd.CategoricalDtype))
    }
    reader = ColumnReader(texts, table.lines.tolist(), options, unit="row")
    read = reader.read()
    table = replace(table, columns=tuple(read.get(column.name, column) for column in table.columns))
    reading = Reading(table, tuple(reader.notes))
    if options.keep_unreadable:
        reading = replace(reading, faults=tuple(reader.faults))
    else:
        reading = without_faulty_rows(reading, reader.faults, [])
    return replace(reading, table=replace(reading.table, lines=np.zeros(len(reading.table), int)))


def _from_series(name: str, series: pd.Series) -> Column:
    if types.is_timedelta64_dtype(series):
        series = series.dt.total_seconds()
    if types.is_datetime64_any_dtype(series):
        naive = series.dt.tz_convert(None) if series.dt.tz else series
        days = (naive.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        return Column(name, days, date_order="ymd")
    if _holds_numbers(series):
        numbers = series.to_numpy(object if series.dtype == object else float, na_value=np.nan)
        return Column(name, Column(name, np.empty(0)).convert(numbers.astype(float).tolist()))
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:
        raise InputError(f"The column {name} holds lists or the like. A cell holds one value.") from None
    labels: Array = Column(name, np.empty(0, object)).convert([*map(_spell, distinct), ""])
    return Column(name, labels[codes])


def _holds_numbers(series: pd.Series) -> bool:
    if series.dtype != object:
        return bool(types.is_any_real_numeric_dtype(series))
    return all(_is_number(cell) for cell in series.dropna())


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _spell(cell: object) -> str:
    return spell_number(cell) if isinstance(cell, float) else str(cell)


def to_frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({column.name: to_series(column) for column in table.columns})


def to_series(column: Column) -> pd.Series:
    """With the types that pandas gives to a file: integers and booleans where every cell is one."""
    values = column.values
    if column.date_order:
        return pd.Series(np.round(values * 86_400_000).astype("datetime64[ms]"))
    if column.is_numeric:
        is_whole = bool(((values == values.round()) & (np.abs(values) < 2**53)).all())
        return pd.Series(values.astype(int if is_whole else float))
    if not column.blank.all() and set(values) <= _TRUTHS.keys():
        return pd.Series([_TRUTHS[cell] for cell in values], dtype="boolean" if column.blank.any() else bool)
    return pd.Series(np.where(column.blank, np.array(None), values).tolist())
