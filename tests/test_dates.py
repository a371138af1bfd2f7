"""Dates as people spell them, with the order settled by the column or asked about."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

import boxscan
from boxscan.core.charts.axes import list_ticks
from boxscan.core.tables.dates import read_date, spell_date
from boxscan.core.tables.encoding import Encoding
from boxscan.core.tables.reading import AmbiguousTable, ReadOptions, read_table

DAYS = [date(2023, 12, 28) + timedelta(9 * step) for step in range(12)]


def read(*columns, **options):
    rows = (";".join([*cells, "1"]) for cells in zip(*columns, strict=True))
    text = "\n".join([";".join([*"abc"[: len(columns)], "y"]), *rows])
    return read_table(text.encode(), ReadOptions(**options))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d.%m.%y",
        "%m/%d/%y",
        "%d-%m-%Y",
        "%d %B %Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%a, %d %b %Y",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00 AM",
        "%Y年%m月%d日",
    ],
)
def test_every_spelling_gives_the_same_days(form):
    column = read([day.strftime(form) for day in DAYS]).table["a"]
    assert column.values.tolist() == [(day - date(1970, 1, 1)).days for day in DAYS]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("3. März 2024", "2024-03-03"),
        ("1er février 2024", "2024-02-01"),
        ("March 2nd, 1969", "1969-03-02"),
        ("2024-03", "2024-03-01"),
        ("Q3 2024", "2024-07-01"),
        ("2024-03-05 1:30:15 pm", "2024-03-05 13:30:15"),
        ("2024-03-05T01:30-05:30", "2024-03-05 07:00"),
    ],
)
def test_months_and_times(text, meant):
    assert spell_date(read_date(text)) == meant


@pytest.mark.parametrize(
    "cells", [["May", "June"], ["1-5", "6-10"], ["20240305", "20249999"], ["2019", "2020"]]
)
def test_other_things_are_no_dates(cells):
    assert read(cells).table["a"].date_order is None


@pytest.mark.parametrize(
    ("cells", "message", "order", "first"),
    [
        (["01/02/2024", "03/04/2024"], "2024-01-02 or 2024-02-01", "mdy", "2024-01-02"),
        (["25/02/2024", "02/26/2024", "1/3/2024"], "25/02/2024.*02/26/2024", "dmy", "2024-02-25"),
        (["24-03-05", "24-03-17", "24-03-29"], "2005-03-24 or 2024-03-05", "ymd", "2024-03-05"),
    ],
)
def test_an_order_that_cannot_be_told_is_asked(cells, message, order, first):
    with pytest.raises(AmbiguousTable, match=message) as caught:
        read(cells)
    assert caught.value.option == "date_order"
    assert read(cells, date_order=order).table["a"].labels[0] == first


def test_another_column_settles_the_order_and_a_slip_is_named():
    reading = read(["01/02/2024", "03/04/2024", "5/6/2024"], ["01/25/2024", "02/31/2024", "3/3/2024"])
    assert reading.table["a"].labels.tolist() == ["2024-01-02", "2024-05-06"]
    assert reading.skipped == ((3, '"02/31/2024" in b is not a date'),)


def test_usage_rises_half_a_unit_a_day_and_the_order_is_kept_for_prediction():
    result = boxscan.fit(Path(__file__).parent / "fixtures" / "faults" / "dates.csv", "usage")
    typed = result.predict({"Date": ["10/05/2021", "01/06/2021"]})["prediction"]
    assert (typed[1] - typed[0]) / 22 == pytest.approx(0.5, abs=0.05)
    stamped = result.predict({"Date": pd.to_datetime(["2021-05-10", "2021-06-01"])})["prediction"]
    assert typed.tolist() == stamped.tolist()


def test_an_axis_of_dates_has_round_ticks():
    ticks = list_ticks(Encoding("date"), (read_date("2019-03-01"), read_date("2024-02-01")))
    assert ticks == {read_date(f"{year}-01-01"): str(year) for year in range(2020, 2025)}
