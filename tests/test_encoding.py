"""Categories, dates and blanks as inputs."""

import math
from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.expressions.intervals import Enclosure, enclose
from boxscan.core.expressions.printing import LATEX, PYTHON, write
from boxscan.core.expressions.tree import BLANK, evaluate
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.tables.encoding import Encoder
from boxscan.core.tables.roles import Roles, find_incomplete_rows
from boxscan.core.tables.table import Column, Table

BONUS = {"red": 0.0, "green": 5.0, "blue": -3.0, "": 1.0}


@pytest.fixture(scope="module")
def project():
    """y = 2·size + the color's bonus + a tenth for each day. A blank size acts as 20."""
    random = np.random.default_rng(0)
    color = random.choice(list(BONUS), 60, p=[0.4, 0.2, 0.2, 0.2])
    size, day = random.integers(10, size=60).astype(float), 19_000.0 + random.integers(99, size=60)
    size[:6] = np.nan
    y = 2 * np.nan_to_num(size, nan=20) + [BONUS[c] for c in color] + 0.1 * (day - 19_000)
    table = Table.of({"color": color.tolist(), "size": size, "day": day, "y": y})
    table = table.with_column("day", Column("day", day, date_order="dmy"))
    return optimize(
        Project.start(table, Roles(("color", "size", "day"), "y", "number"), "line", aim="exact")
    )[0]


def answer(project, table):
    return project.model.predict(project.model.encoder.encode(table, project.roles.inputs))


def test_every_row_is_trained_on_and_answered(project):
    assert len(project.samples) == 60
    np.testing.assert_allclose(answer(project, project.table), project.table["y"].values, atol=0.05)
    assert np.isfinite(project.view().anchor).all()
    assert project.model.encoder[0].spell(project.view().anchor[0]) == "red"


def test_nodes_speak_of_the_columns(project):
    nodes = project.with_center([0, 0, 0]).model.input_expressions()
    fill = np.sort(project.table["size"].values[6:])[27]
    expected = [
        "color is blank",
        "color is blue",
        "color is green",
        f"fill(size, {fill:g})",
        "isnan(size)",
        "day",
    ]
    assert list(map(write, nodes)) == expected
    assert write(nodes[1], LATEX) == r"\text{color}\;\text{is blue}"


def test_the_python_expression_takes_labels_and_blanks(project):
    code = compile(write(project.model.expressions()[0], PYTHON), "", "eval")
    functions = {"isnan": math.isnan, "fill": lambda value, other: other if math.isnan(value) else value}
    rows = [
        {column.name: column.values.tolist()[row] for column in project.table.columns} for row in range(60)
    ]
    np.testing.assert_allclose([eval(code, functions | row) for row in rows], answer(project, project.table))


def test_edits_keep_the_answers_and_a_new_category_can_be_learned(project):
    rows = [{"color": "amber", "size": 1.0, "day": "08/01/2022", "y": 52.0}] * 3
    edited = project.with_table(project.table.with_rows(rows))
    np.testing.assert_allclose(answer(edited, project.table), answer(project, project.table))
    assert edited.table["day"].labels[-1] == "2022-01-08"
    assert answer(optimize(edited)[0], edited.table)[-1] == pytest.approx(52, abs=0.1)
    fewer = project.without_rows(
        np.flatnonzero(project.table["size"].blank | (project.table["color"].values == "blue"))
    )
    assert len(fewer.model.input_expressions()) == 4
    np.testing.assert_allclose(answer(fewer, fewer.table), answer(project, fewer.table))


def test_the_file_keeps_it_all(project):
    encoding = project.model.encoder[0]
    derived = project.with_design("2:tanh", [encoding.is_one_of("color", [BLANK, 1])])
    for saved in (project, derived):
        opened = read_project(write_project(saved))
        assert (opened.model.digest, opened.table.digest) == (saved.model.digest, saved.table.digest)
    with pytest.raises(InputError, match="damaged"):
        read_project(write_project(project).replace(b'"groups":[[-2]', b'"groups":[[7]'))


def test_a_model_that_takes_no_blanks_leaves_those_rows_out(project):
    power = project.with_roles(replace(project.roles, inputs=("size", "day"))).with_design("power:1")
    assert len(power.samples) == 54
    assert find_incomplete_rows(power.table, power.roles, power.model.encoder)[0] == "no value for size"
    assert len(power.with_design("line").samples) == 60
    with pytest.raises(InputError, match="only numbers"):
        project.with_design("power")


def test_rare_categories_share_a_node():
    table = Table.of({"town": ["b"] * 200 + ["a"] * 90 + ["c10", "c9", "c9"]})
    assert list(map(write, Encoder.fit(table, ["town"]).expressions(["town"]))) == [
        "town is a",
        "town is c9 or c10",
    ]


def test_bounds_hold_along_a_category(project):
    random = np.random.default_rng(1)
    middle, half = random.uniform(-1, 4, 400), random.uniform(0, 1, 400)
    formula = project.model.encoder[0].is_one_of("color", [0, 2])
    bounds = enclose(formula, {"color": Enclosure(middle, half).rounded_outward()})
    values = evaluate(formula, {"color": middle + half * np.linspace(-1, 1, 21)[:, None]})
    assert (np.abs(values - bounds.middle) <= bounds.radius).all()
    assert (bounds.radius[np.ptp(values, axis=0) == 0] < 1e-9).all()


def test_many_columns_of_many_categories_stay_within_the_limits():
    labels = [f"k{row % 40}" for row in range(400)]
    table = Table.of({f"c{k}": labels for k in range(200)} | {"y": range(400)})
    project = Project.start(table, Roles(table.names[:-1], "y", "number"), "16,16:tanh")
    assert 800 <= len(project.model.input_expressions()) <= 1000


def test_a_derived_input_takes_blanks_and_refuses_a_category_as_a_number(project):
    assert np.isfinite(answer(project.with_derived("size*day"), project.table)).all()
    assert np.isfinite(answer(project.with_derived("day*(color is blue)"), project.table)).all()
    with pytest.raises(InputError, match="color holds categories"):
        project.with_derived("color*day")
