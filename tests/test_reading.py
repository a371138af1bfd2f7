"""Files as people save them read as the clean file does, or are refused with the cause."""

import io
import math
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscan.core import limits
from boxscan.core.errors import InputError
from boxscan.core.tables.guessing import guess_roles, require_trainable
from boxscan.core.tables.reading import AmbiguousTable, ReadOptions, parse_typed_number, read_table
from boxscan.core.tables.table import Table
from boxscan.core.tables.writing import write_csv

CLEAN = "Größe,load,result\n1.5,1200,pass\n-2.25,950.5,fail\n3,10400,pass\n4,7,fail\n"
EXPECTED = {"Größe": [1.5, -2.25, 3, 4], "load": [1200, 950.5, 10400, 7], "result": ["pass", "fail"] * 2}
ROWS = [list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def read(source, **options):
    return read_table(source.encode() if isinstance(source, str) else source, ReadOptions(**options))


def cells(source, **options):
    return {column.name: column.values.tolist() for column in read(source, **options).table.columns}


def make_workbook(**sheets):
    """Each sheet is a list of rows, or a dict of cells by address."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            if isinstance(content, dict):
                for address, cell in content.items():
                    sheet.write(address, cell)
            else:
                for number, row in enumerate(content):
                    sheet.write_row(number, 0, row)
    return output.getvalue()


FORMS = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "true minus": CLEAN.replace("-", "−"),
    "windows-1252 byte in utf-8": CLEAN.encode("utf-8-sig") + b"\nAll in \xb5m,,\n",
    "negatives in brackets": CLEAN.replace("-2.25", "(2.25)"),
    "trailing minus": CLEAN.replace("-2.25", "2.25-"),
    "label with a period": CLEAN.replace("10400,pass", "10400,\uff50ass."),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("10400", "10.400,0"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("10400", '"$10,400.00"'),
    "aligned": CLEAN.replace(",", "   "),
    "aligned with decimal commas": EUROPEAN.replace(";", " "),
    "markdown": "|" + CLEAN.replace(",", " | ").replace("\n", "|\n|").replace("\n", "\n|---|---|---|\n", 1),
    "title": "Bench tests, March\n\n" + CLEAN,
    "padded title": "Bench tests,,\nVersion,2,\n" + CLEAN,
    "group names": "in,in,out\n" + CLEAN,
    "units": CLEAN.replace("\n", "\nmm,kg,\n", 1),
    "total": CLEAN + "Total,12557.5,\n",
    "second header": CLEAN.replace("\n3,", "\nApril,,\nGröße,load,result\n3,"),
    "label case": CLEAN.replace("10400,pass", "10400, PASS "),
    "workbook": make_workbook(Empty=[], Notes=[["Read me"]], Data=[["Title"], [], *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form):
    assert cells(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4", {"Column 1": [1, 3], "Column 2": [2, 4]}),
        ("1,5;2\n3,5;4", {"Column 1": [1.5, 3.5], "Column 2": [2, 4]}),
        ("x\n1,5\n2,5", {"x": [1.5, 2.5]}),
        ("x,y\n1.309,2.138", {"x": [1.309], "y": [2.138]}),
        (",x,x\n1,2,3", {"Unnamed 1": [1], "x": [2], "x (2)": [3]}),
        ("x y\n0 5 6\n1 7 8", {"Unnamed 1": [0, 1], "x": [5, 7], "y": [6, 8]}),
        ("who   net weight\nMary Ann  5\nBob  6", {"who": ["Mary Ann", "Bob"], "net weight": [5, 6]}),
        ("By,Bob\nRows,2\n\nwho,x\nA,5\nB,6", {"who": ["A", "B"], "x": [5, 6]}),
        ("x,a,b\n1,p,Area 1\n2,q,Area 2", {"x": [1, 2], "a": ["p", "q"], "b": ["Area 1", "Area 2"]}),
        ("x,share\n1,5%\n2,12.5%", {"x": [1, 2], "share": [0.05, 0.125]}),
        ("x,c\n1,NA\n2,None", {"x": [1, 2], "c": ["", "None"]}),
        ("x,c\n1,NA\n2,EU\n3,AS", {"x": [1, 2, 3], "c": ["NA", "EU", "AS"]}),
        ("x,c,d\n1,+,M\n2,-,-", {"x": [1, 2], "c": ["+", "-"], "d": ["M", ""]}),
        ("'x','c'\n1,'-1'\n2,'1'", {"x": [1, 2], "c": [-1, 1]}),
        ("x,c\n5,1\n6,2\n7,3\n8,other", {"x": [5, 6, 7, 8], "c": ["1", "2", "3", "other"]}),
        ("x,name\n1,ab\n2,AB", {"x": [1, 2], "name": ["ab", "AB"]}),
        ("a,b\n007,12345678901234567891", {"a": ["007"], "b": ["12345678901234567891"]}),
    ],
)
def test_small_tables_read_as_they_are_meant(text, expected):
    assert cells(text) == expected


@pytest.mark.parametrize(
    ("text", "message", "settled", "first"),
    [
        ("x\ty\n1,234\t2\n", 'line 2, "1,234"', {"decimal": "."}, 1234),
        ("x\ty\n1,234\t2\n", "1234 or 1.234", {"decimal": ","}, 1.234),
        ("x;y\n1.234;2\n", 'line 2, "1.234"', {"decimal": ","}, 1234),
        ('x,y\n1.5,1\n1.250,1\n"2,5",1\n', 'line 3, "1.250"', {"decimal": "."}, 1.5),
        ("2019,2020\n5,6\n", "Line 1", {"header": True}, 5),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "2 names", {"header": False}, 1),
        ("x,y\n7,8\n9,6\n".encode("utf-16-le"), "encoding", {"encoding": "utf-16-le"}, 7),
    ],
)
def test_doubt_names_the_option_that_settles_it(text, message, settled, first):
    with pytest.raises(AmbiguousTable, match=message) as caught:
        read(text)
    assert caught.value.option in settled
    assert read(text, **settled).table.columns[0].values[0] == first


MESSY = 'who,x,y\n"A\nB",1.5,2\n\nC,NA,3\nD,14.6 9,4\nE,2,inf\nF,3\nG,1,5,6\nH,4,?\nI,5,6\n'


def test_malformed_rows_are_listed_by_editor_line_and_blank_ones_stay():
    reading = read(MESSY)
    assert reading.table.lines.tolist() == [2, 5, 10, 11]
    assert reading.table["x"].blank.tolist() == [False, True, False, False]
    assert [line for line, _ in reading.skipped] == [6, 7, 8, 9]
    assert "14.6 9" in reading.skipped[0].reason
    assert "infinite" in reading.skipped[1].reason


def test_rows_to_predict_are_all_kept():
    reading = read(MESSY, keep_unreadable=True)
    assert not reading.skipped
    np.testing.assert_equal(reading.table["x"].values, [1.5, *[np.nan] * 3, 2, np.nan, np.nan, 4, 5])
    assert reading.given["y"].values.tolist() == ["2", "", "3", "4", "inf", "", "5,6", "?", "6"]
    assert read("x,y\nabc,1", keep_unreadable=True, numeric=("X",)).table["x"].blank.all()


def test_an_extra_cell_cannot_hide_behind_a_trailing_separator():
    assert [line for line, _ in read("x,y,\n1,2,\n1,5,2,\n3,4,\n").skipped] == [3]


def test_a_first_row_without_its_number_is_no_header():
    assert cells("Bob,,M\nAl,5,M\nJo,6,F")["Column 1"] == ["Bob", "Al", "Jo"]


def test_merging_labels_is_noted_and_can_be_switched_off():
    text = "x,gene\n1,AA\n2,AA\n3,aa\n"
    assert any('"aa" became "AA"' in note for note in read(text).notes)
    assert cells(text, merge_labels=False)["gene"] == ["AA", "AA", "aa"]


def test_numeric_classes_keep_their_spelling():
    assert read("x,c\n1,-1.0\n2,+1\n3,02").table["c"].labels.tolist() == ["-1.0", "+1", "02"]


def test_a_workbook_offers_its_sheets_and_its_numbers_are_never_in_doubt():
    book = make_workbook(First=ROWS, Second=[[], ["x", "y"], [1.234, "2,5"]])
    assert read(book).sheets == ("First", "Second")
    assert cells(book, sheet="Second") == {"x": [1.234], "y": [2.5]}
    assert read(book, sheet="Second").table.lines.tolist() == [3]
    with pytest.raises(InputError, match="First, Second"):
        read(book, sheet="Third")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: "x,y\n", "no rows"),
        (lambda: 'who,x\n"Bob,1\nAl,2\n', "Line 2 has a quotation mark"),
        (lambda: bytes(range(256)) * 4, "not a text table"),
        (lambda: b"1" * (limits.FILE_BYTES + 1), "bytes"),
        (lambda: "1,2\n" * 5 * limits.ROWS, "rows"),
        (lambda: "7," * (limits.COLUMNS + 1), "columns"),
        (lambda: "x,y\n1," + "a" * 2000, "characters"),
        (lambda: "x,y\n1,2" + "," * 50_000 + "\n" + "a,b\n" * 5_000, "cells"),
        (lambda: make_workbook(Data=ROWS)[:900], "damaged"),
        (lambda: make_workbook(Data={"A1": 1, "XFD1048576": 1}), "stray cells"),
        (lambda: make_workbook(Data={"A1": 1, "XFD90000": 1}), "stray cells"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        read(make())


def save(book):
    book.save(output := io.BytesIO())
    return output.getvalue()


def test_merged_labels_reach_every_row_and_hidden_rows_are_announced():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    for row in [["site", "x", "y"], ["a", 1, 2], [None, 3, 4], [None, 5, 6], ["b", 7, 8]]:
        sheet.append(row)
    sheet.merge_cells("A2:A4")
    sheet.row_dimensions[3].hidden = True
    assert cells(save(book))["site"] == ["a", "a", "a", "b"]
    assert "Hidden or filtered rows are read like the others: row 3." in read(save(book)).notes


def test_a_formula_that_was_never_computed_is_no_zero_and_no_blank():
    rows, book = [["x", "z", "y"], [1, 2, "=A2*2"], [3, 4, "=A3*2"]], openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for data in (save(book), make_workbook(Data=rows)):
        with pytest.raises(InputError, match="y has a formula with no stored value, in rows 2, 3"):
            read(data)
    assert cells(make_workbook(Data=[*ROWS, ["Total", "=SUM(B2:B5)"]])) == EXPECTED
    with xlsxwriter.Workbook(output := io.BytesIO(), {"in_memory": True}) as computed:
        sheet = computed.add_worksheet()
        sheet.write_column("A1", ["x", 0, 3])
        sheet.write("B1", "y")
        sheet.write_formula("B2", "=A2*2", value=0)
        sheet.write_formula("B3", "=A3*2", value=6)
    assert cells(output.getvalue())["y"] == [0, 6]


@pytest.mark.parametrize("data", [b"x,y\n" + b"1,2\n" * 5000, FORMS["workbook"]], ids=["text", "workbook"])
def test_reading_tells_its_progress_and_can_be_stopped(data):
    class Stop(BaseException):
        pass

    def stop(share, doing):
        raise Stop

    shares = []
    read_table(data, progress=lambda share, doing: shares.append(share))
    assert 0 <= shares[0] < 0.3 and 0.6 < shares[-1] <= 1
    with pytest.raises(Stop):
        read_table(data, progress=stop)


def test_a_small_workbook_cannot_expand_without_bound(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="characters unpacked"):
        read(make_workbook(Data=[["a" * 900, 1]] * 200))
    book = io.BytesIO(make_workbook(Data=ROWS))
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", " " * 200_000)
    with pytest.raises(InputError, match="bytes unpacked"):
        read(book.getvalue())


def test_typed_numbers_take_either_decimal_mark():
    typed = ["150.5", " 23,4 ", "1.234", "0,125", "1,234.5", "−2e3"]
    assert list(map(parse_typed_number, typed)) == [150.5, 23.4, 1.234, 0.125, 1234.5, -2000]
    assert math.isnan(parse_typed_number(""))


@pytest.mark.parametrize("text", ["1,234", "12 kg", "1,2,3", "1_0", "inf", "1e999", "14.6 9"])
def test_a_typed_number_is_never_guessed(text):
    with pytest.raises(InputError):
        parse_typed_number(text)


def test_a_spreadsheet_download_holds_no_formula_and_reads_back():
    columns = {"=x": [-1.5, 2.0, 3.0, 4.0, 5.0], "c": ["=1+1", "@a", "-1", "'=b", "+"]}
    text = write_csv(Table.of(columns), for_spreadsheet=True)
    assert text == "'=x,c\n-1.5,'=1+1\n2,'@a\n3,-1\n4,''=b\n5,+\n"
    assert cells(text) == columns
    assert "'@" not in write_csv(Table.of(columns), for_spreadsheet=False)


@seeded
@given(st.lists(st.tuples(*[st.floats(-1e100, 1e100)] * 2), min_size=1, max_size=25))
def test_numbers_read_back_exactly(rows):
    columns = {"x": [x for x, _ in rows], "y": [y for _, y in rows]}
    assert cells(write_csv(Table.of(columns), for_spreadsheet=True)) == columns


PIECES = [
    *",,,;\t|  \n\n\n\r\"'.-#%:\0é",
    "1",
    "0",
    "2.5",
    "1,234",
    "007",
    "NA",
    "inf",
    "1e999",
    "x",
    "id",
    "Total",
]
CELLS = st.sampled_from(
    ["", "1", "0", "2", "-2.5", "1,5", "NA", "inf", "a", "A", "id", "Total", "#", "9" * 400]
)
SOURCES = st.one_of(
    st.binary(max_size=60),
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.lists(st.lists(CELLS, min_size=2, max_size=3).map(";".join), max_size=8).map("\n".join),
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "delimiter": st.sampled_from([",", ";", " ", "  ", '"']),
        "decimal": st.sampled_from(".,"),
        "header": st.booleans(),
        "keep_unreadable": st.booleans(),
        "numeric": st.just(("a", "Column 1")),
    },
)


@settings(seeded, max_examples=500)
@given(SOURCES, OPTIONS)
def test_any_text_gives_a_table_or_a_refusal(source, options):
    with suppress(InputError):
        table = read(source, **options).table
        assert not any(np.isinf(column.values).any() for column in table.columns if column.is_numeric)
        require_trainable(table, guess_roles(table)[0])


@seeded
@given(st.integers(0, 8), st.integers(0, 2000), st.sampled_from([b"", b"9", b"99999999", b"<", b'"', b"Z"]))
def test_any_damaged_workbook_gives_a_table_or_a_refusal(part, place, patch):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FORMS["workbook"])) as source, zipfile.ZipFile(output, "w") as copy:
        for number, name in enumerate(name for name in source.namelist() if name.startswith("xl/")):
            content = bytearray(source.read(name))
            if number == part:
                content[place % len(content) : place % len(content) + 1] = patch
            copy.writestr(name, content)
    with suppress(InputError):
        read(output.getvalue())
