"""Whether a column holds dates, and whether its day or its month comes first."""

import re
from collections.abc import Mapping

import numpy as np

from ..shared_types import Array
from .dates import ORDERS, DateOrder, depends_on_order, read_date, spell_date
from .formats.grid import AmbiguousTable, quote
from .formats.numerals import is_missing

_SAMPLE_CELLS = 30
_MOST_COMPARED = 3_000  # distinct days, when orders are compared
_TIGHTER = 10  # 24-03-05 to 24-03-31 is a month if the year is first, and 26 years if it is last
_DAY = re.compile(r"(?m)^(?:[^\W\d]+\.?,? +)?(\d+[-/.] ?\d+[-/.] ?\d+)")  # after any weekday
_COMPACT = re.compile(r"(19|20)\d{6}")


def may_be_dates(cells: list[str]) -> bool:
    """A quick look at a sample. Eight digits, as in 20240305, are dates only if every cell is one."""
    filled = list(filter(None, cells))
    sample = [cell for cell in filled[:: max(1, len(filled) // _SAMPLE_CELLS)] if not is_missing(cell)]
    dated = [
        cell for cell in sample if any(read_date(cell, order) is not None for order in ("dmy", "mdy", "ymd"))
    ]
    if any(map(str.isdecimal, dated)):
        return all(
            is_missing(cell) or (_COMPACT.fullmatch(cell) and read_date(cell) is not None)
            for cell in set(filled)
        )
    return 2 * len(dated) > len(sample)


def read_dates(cells: list[str], order: DateOrder) -> Array:
    """NaN for a cell that is no date."""
    values = {cell: read_date(cell, order) for cell in set(cells)}
    return np.array([values[cell] for cell in cells], float)


def _list_days(cells: list[str]) -> list[str]:
    """The distinct days, without their times, that can't be read until the order is known."""
    distinct = depends_on_order(dict.fromkeys(_DAY.findall("\n".join(cells))))
    return distinct[:: 1 + len(distinct) // _MOST_COMPARED]


def find_possible_orders(cells: list[str]) -> tuple[DateOrder, ...]:
    """The orders that the column itself allows. None at all means that it mixes them."""
    if not (days := _list_days(cells)):
        return ("ymd",)
    values = {order: read_dates(days, order) for order in ORDERS}
    is_date = ~np.isnan(list(values.values())).all(axis=0)
    fitting = [order for order in ORDERS if not np.isnan(values[order][is_date]).any()]
    orders: list[DateOrder] = [order for order in fitting if order != "ymd"]
    if "ymd" in fitting and is_date.any() and not any(re.search(r"\d{4}", day) for day in days):
        spans = {order: np.ptp(values[order][is_date]) for order in fitting}
        if all(_TIGHTER * spans["ymd"] < spans[order] for order in orders):
            orders.append("ymd")
    return tuple(orders)


def settle_order(
    name: str, cells: list[str], possible: Mapping[str, tuple[DateOrder, ...]], known: DateOrder | None
) -> DateOrder:
    """By the column itself, by the order `known` from training, by the other columns, or by asking."""
    orders, days = possible[name], _list_days(cells)
    if known and known != "ymd" and (known in orders or not orders or not days):
        return known
    if len(orders) == 1:
        return orders[0]
    if not orders:
        is_day_first, is_month_first = (np.isfinite(read_dates(days, order)) for order in ("dmy", "mdy"))
        first, second = (
            days[(is_day_first > is_month_first).argmax()],
            days[(is_month_first > is_day_first).argmax()],
        )
        message = f"{name} mixes orders, as in {quote(first)} and {quote(second)}. Correct it, or choose one."
        raise AmbiguousTable(message, "date_order", ("dmy", "mdy"))
    proven = {found[0] for found in possible.values() if len(found) == 1} & {*orders} - {"ymd"}
    if len(proven) == 1:
        return proven.pop()
    if "ymd" not in orders and all("." in day for day in days):
        return "dmy"  # Wherever dates are written with points, the day comes first.
    for day in days:
        readings = sorted({value for order in orders if (value := read_date(day, order)) is not None})
        if len(readings) > 1:
            choices = " or ".join(map(spell_date, readings))
            raise AmbiguousTable(
                f"In {name}, {quote(day)} could be {choices}. Choose the date order.", "date_order", orders
            )
    # All are like 1/1/2020, and leave the order of later dates open.
    return "ymd" if all(re.search(r"\d{4}", day) for day in days) else orders[0]
