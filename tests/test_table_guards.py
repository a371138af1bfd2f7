"""Wild values and columns that give the answer away are named. Heavy tails and true laws are left alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.project import Project
from boxscan.core.table_warnings import list_table_warnings
from boxscan.core.tables.guessing import change_target, guess_roles
from boxscan.core.tables.outliers import find_wild_values
from boxscan.core.tables.reading import read_table
from boxscan.core.tables.table import Column, Table

FAULTS = Path(__file__).parent / "fixtures" / "faults"
A, B, NOISE = np.random.default_rng(0).uniform(1, 10, (3, 100))
PLACES = pd.DataFrame(np.random.default_rng(1).uniform(0, 10, (300, 2)), columns=["a", "b"])


def use(columns, target):
    """The inputs, and all that is said about them."""
    table = Table.of(columns)
    roles, notes = guess_roles(table, target=target)
    return roles.inputs, " ".join([*notes, *list_table_warnings(Project.start(table, roles))])


def test_one_wild_input_leaves_the_rule_whole():
    result = boxscan.fit(FAULTS / "outlier_input.csv", "t")
    assert (result.predict(PLACES)["prediction"].eq("yes") == (PLACES.a + PLACES.b > 10)).mean() > 0.97
    assert "a is 999999 in row 1 (line 2)" in list_table_warnings(result.project)[0]


def test_one_wild_target_leaves_the_law_whole_and_can_be_put_back():
    result = boxscan.fit(FAULTS / "outlier_target.csv", "t")
    np.testing.assert_allclose(result.predict(PLACES)["prediction"], 2 * PLACES.a + PLACES.b, atol=0.02)
    assert "t is 99999 in row 6 (line 7)" in list_table_warnings(result.project)[0]
    table = read_table((FAULTS / "outlier_target.csv").read_bytes()).table
    whole = Project.start(table, guess_roles(table, keep_outliers=True)[0])
    assert (len(result.project.samples), len(whole.samples)) == (199, 200)
    assert "It is kept" in list_table_warnings(whole)[0]
    assert len(result.project.with_column_renamed("t", "u").samples) == 199


def test_a_code_among_classes_does_not_make_them_a_number():
    roles = guess_roles(Table.of({"a": A, "b": B, "t": np.where(NOISE < 1.3, 999, A + B > 11)}))[0]
    assert roles.classes == ("0", "1", "999")


def test_a_common_code_in_an_input_is_a_blank():
    table = Table.of({"a": np.where(NOISE < 3, -999, A), "b": B, "y": A + B})
    inputs = Project.start(table, guess_roles(table)[0]).samples.inputs
    assert np.isnan(inputs[:, 0]).tolist() == (NOISE < 3).tolist()


@pytest.mark.parametrize("wild", [[999], [-99], [9998, 9999], [-9999, 99999.9], [123456], [1e30]])
def test_wild_values_are_found(wild):
    assert find_wild_values(Column("a", np.append(A, wild))) == tuple(wild)


def test_heavy_tails_keep_their_rows():
    random = np.random.default_rng(0)
    draws = (
        random.standard_cauchy,
        lambda n: random.lognormal(0, 3, n),
        lambda n: random.pareto(1, n).round(),
    )
    tails = [draw(rows) for draw in draws for rows in (30, 100, 1000) for _ in range(30)]
    assert sum(bool(find_wild_values(Column("a", values))) for values in tails) <= 1
    for values in (10.0 ** np.arange(9) - 1, np.append(np.zeros(90), [5e3, 7e4]), np.arange(90.0, 100)):
        assert not find_wild_values(Column("a", values))


@pytest.mark.parametrize(
    ("name", "values", "target", "wanted"),
    [
        ("alive", np.where(A + NOISE > 11, "yes", "no"), "survived", 1.0 * (A + NOISE > 11)),
        ("code", 7.0 * (A + NOISE > 11), "sort", np.where(A + NOISE > 11, "p", "q")),
        ("log_price", np.log(A + NOISE), "price", A + NOISE),
        ("price band", np.where(A + NOISE > 9, "high", "low"), "price", A + NOISE),
        ("temp_f", 1.8 * (A + NOISE) + 32, "temp_c", A + NOISE),
        ("Y1", A - B, "Y2", A + NOISE),
    ],
)
def test_the_target_under_another_name_is_left_out(name, values, target, wanted):
    inputs, said = use({"a": A, "b": B, name: values, target: wanted}, target)
    assert inputs == ("a", "b")
    assert f"{name} is not an input" in said


def test_a_perfect_input_may_be_the_law_so_it_stays():
    assert use({"distance": A, "b": B, "period": A**1.5}, "period") == (("distance", "b"), "")
    assert use({"V1": A, "V2": B, "V3": A + B}, "V3") == (("V1", "V2"), "")
    assert use({"p": [0, 0, 1, 1], "q": [0, 1, 0, 1], "out": [1, 1, 0, 0]}, "out") == (("p", "q"), "")
    inputs, said = use({"score": A, "b": B, "grade": np.where(A > 5, "pass", "fail")}, "grade")
    assert inputs == ("score", "b")
    assert "score tells grade all by itself" in said


def test_a_former_target_does_not_become_an_input():
    table = Table.of({"a": A, "b": B, "cost": A + NOISE, "profit": B - NOISE})
    assert change_target(table, guess_roles(table, target="profit")[0], "cost").inputs == ("a", "b")


def test_repeated_and_rare_categories_are_named():
    port = np.array(["S"] * 60 + ["C"] * 39 + ["Q"])
    inputs, said = use({"port": port, "town": np.char.add(port, "ville"), "a": A, "y": NOISE}, "y")
    assert inputs == ("port", "a")
    assert "town is not an input: it repeats port" in said
    assert 'Rare in port, with one or two rows to learn from: "Q"' in said


def test_a_category_that_was_worked_out_from_others_is_left_out():
    sex = np.where(B > 5, "f", "m")
    who, nearly = (np.where(age < 4, "child", sex) for age in (A, A + 0.4 * NOISE - 2))
    inputs, said = use({"sex": sex, "age": A, "who": who, "looks": nearly, "y": NOISE}, "y")
    assert inputs == ("sex", "age", "looks")
    assert "who is not an input: it follows from sex and age" in said
