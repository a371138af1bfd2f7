"""Roles are guessed as a person would guess them, and hopeless tables are told why."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscan.core.errors import InputError
from boxscan.core.tables.guessing import guess_roles, require_trainable
from boxscan.core.tables.reading import read_table
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.table import Table

COUNT = [1, 2, 3, 4, 5, 6]
NOISE = [0.3, 1.9, 0.7, 2.2, 1.1, 0.2]
OTHER = [5.5, 3.1, 4.8, 9.0, 2.4, 7.7]
LABELS = ["a", "b"] * 3


def guess(columns, **given):
    return guess_roles(Table.of(columns), **given)[0]


def test_the_challenge_table_needs_no_choices():
    table = read_table((Path(__file__).parents[1] / "data" / "cubic_challenge.csv").read_bytes()).table
    assert guess_roles(table) == (Roles(("Pounds", "Inches"), "Sex", "classes", ("M", "F"), "Name"), ())


@pytest.mark.parametrize("name", ["x", "id"])
def test_the_only_input_is_never_dropped(name):
    assert guess({name: [1, 2, 3, 4, 5], "y": [3, 6, 9, 12, 15]}) == Roles((name,), "y", "number")


@pytest.mark.parametrize("name", ["x", "Year", "Column 1", "acid", "refractive index", "Reynolds number"])
def test_an_input_may_count_up(name):
    assert guess({name: COUNT, "load": NOISE, "out": OTHER}).inputs == (name, "load")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        *(
            (name, COUNT, "row number")
            for name in ("Unnamed 1", "PassengerId", "No.", "#", "sample", "index")
        ),
        ("patient_id", [907, 12, 12, 455, 31, 88], "ID"),
        ("batch", [7] * 6, "same value"),
        ("extra", [1.5, 2.5, None, None, None, None], "mostly blank"),
        ("site", ["n", "n", "s", "w", "e", "c"], "free text"),
        ("remarks", ["ok", "ok", "", "", "late", "late"], "free text"),
    ],
)
def test_useless_columns_are_left_out_with_a_note(name, values, reason):
    roles, (note,) = guess_roles(Table.of({"name": list("uvwxyz"), name: values, "x": NOISE, "kind": LABELS}))
    assert roles.inputs == ("x",)
    assert name in note and reason in note


@pytest.mark.parametrize(
    ("columns", "target", "kind"),
    [
        ({"x": NOISE, "y": OTHER, "z": COUNT}, "z", "number"),
        ({"y": OTHER, "x1": NOISE, "x2": COUNT}, "y", "number"),
        ({"x": NOISE, "y": OTHER, "ok": [0, 1] * 3}, "ok", "classes"),
        ({"Class": [1, 2, 3] * 2, "u": NOISE, "v": OTHER}, "Class", "classes"),
        ({"sort": LABELS, "u": NOISE, "v": OTHER}, "sort", "classes"),
        ({"u": NOISE, "shop": LABELS, "sales": OTHER}, "sales", "number"),
        ({"u": NOISE, "v": OTHER, "id": COUNT, "remarks": ["seen"] * 6}, "v", "number"),
        ({"x": [-2, -1, 0, 1, 2], "y": [4, 1, 0, 1, 4]}, "y", "number"),
    ],
)
def test_the_target_and_its_kind_are_guessed(columns, target, kind):
    roles = guess(columns)
    assert (roles.target, roles.kind) == (target, kind)


@pytest.mark.parametrize(
    "classes",
    [
        ("0", "1"),
        ("-1", "1"),
        ("no", "yes"),
        ("FALSE", "TRUE"),
        ("fail", "pass"),
        ("not worn", "worn"),
        ("M", "F"),
    ],
)
def test_the_positive_class_comes_last(classes):
    for labels in (classes, classes[::-1]):
        table = read_table("x,c\n1.5,{}\n2.5,{}\n".format(*labels).encode()).table
        assert guess_roles(table)[0].classes == classes


def test_given_names_may_differ_in_case_and_padding():
    columns = {"Load": NOISE, "Net weight": OTHER, "Grade": LABELS}
    roles = guess(columns, target=" grade", inputs=["NET WEIGHT "], positive="B")
    assert roles == Roles(("Net weight",), "Grade", "classes", ("a", "b"))
    assert guess({"x": NOISE, "c": [0, 1] * 3}, positive="0.0").classes == ("1", "0")


@pytest.mark.parametrize(
    ("columns", "choices", "cause"),
    [
        ({"x": NOISE}, {}, "two columns"),
        ({"x": NOISE, "c": LABELS}, {"target": "q"}, "no column named"),
        ({"x": NOISE, "c": LABELS}, {"positive": "q"}, "no class"),
        ({"x": NOISE, "c": LABELS}, {"kind": "number"}, "holds text"),
        ({"x": list("uvwxyz"), "c": LABELS}, {}, "No column is left"),
        ({"x": [1, None], "c": ["", "a"]}, {}, "no complete rows"),
        ({"x": [1], "y": [2], "c": ["a"]}, {}, "only one complete row"),
        ({"x": NOISE, "u": OTHER, "c": ["a"] * 6}, {}, "only one class"),
        ({"x": NOISE, "y": [2.5] * 6}, {}, "y is constant"),
        ({"x": [1] * 6, "u": [2] * 6, "c": LABELS}, {}, "Every input is constant"),
    ],
)
def test_a_hopeless_table_is_told_why(columns, choices, cause):
    table = Table.of(columns)
    with pytest.raises(InputError, match=cause):
        require_trainable(table, guess_roles(table, **choices)[0])


NAMES = st.sampled_from(["x", "y", "id", "class", "name", "No"])
CELLS = st.lists(st.sampled_from([None, 0, 1, 2, -1e100, 2.5, "a"]), min_size=4, max_size=4)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.dictionaries(NAMES, CELLS), st.integers(0, 4), st.none() | NAMES, st.none() | st.just("1"))
def test_any_table_gets_roles_or_a_refusal(columns, rows, target, positive):
    table = Table.of(columns).take(slice(rows))
    with suppress(InputError):
        roles, _ = guess_roles(table, target=target, positive=positive)
        assert roles.checked_against(table) == roles
        require_trainable(table, roles)
