"""Typing in cells, and adding, deleting and renaming, as in a spreadsheet."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.edits import (
    add_column,
    add_row,
    delete_column,
    rename_class,
    start_table,
    start_table_like,
    type_cells,
)
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize


def type_rows(project, *lines, start=None):
    """One cell at a time, as a person does."""
    for row, line in enumerate(lines, len(project.table) if start is None else start):
        for name, text in zip(project.table.names, line.split("|"), strict=False):
            project, refused = type_cells(project, {(row, name): text})
            assert not refused
    return project


def reopen(project):
    return read_project(write_project(project))


def set_by_hand(name):
    project = load_example(name).with_design("cubic" if name == "cubic" else "3:tanh")
    weights = np.random.default_rng(0).normal(size=len(project.model.parameters))
    return project.with_hand_set(project.model.with_parameters(weights))


@pytest.mark.parametrize(
    ("example", "row"), [("cubic", 0), ("cubic", 1), ("iris", 60), ("and", 3), ("or", 0)]
)
def test_a_mistyped_class_that_is_corrected_leaves_all_as_before(example, row):
    before = set_by_hand(example)
    place = row, before.roles.target
    label = before.table[place[1]].labels[row]
    slipped = reopen(type_cells(before, {place: f"{label}7"})[0])
    assert slipped.roles.classes != before.roles.classes
    assert write_project(type_cells(slipped, {place: label})[0]) == write_project(before)


def test_a_class_too_many_for_a_typed_formula_is_refused_and_the_formula_stays():
    with pytest.raises(InputError, match="M, F, FF"):
        type_cells(load_example("cubic").with_design("y = a*x + b"), {(0, "Sex"): "FF"})


def test_only_the_bad_cells_of_a_block_are_refused():
    block = [["Tom", "17o", "70", "m"], ["Ann", "1,234", "61", "F"], ["Bo", "1,200.5", "n/a", "M"]]
    project = load_example("cubic")
    texts = {
        (16 + r, n): t for r, line in enumerate(block) for n, t in zip(project.table.names, line, strict=True)
    }
    typed, refused = type_cells(project, texts)
    assert list(refused) == [(16, "Pounds")]
    assert [typed.table[name].labels[16:].tolist() for name in ("Pounds", "Inches", "Sex")] == [
        ["", "1234", "1200.5"],
        ["70", "61", ""],
        ["M", "F", "M"],
    ]
    assert "could mean" in type_cells(project, {(0, "Pounds"): "1,234"})[1][0, "Pounds"]


def test_a_class_is_renamed_without_touching_the_model_or_merged_with_another():
    project = optimize(load_example("cubic"))[0]
    for renamed, name in (
        (rename_class(project, "F", "Female"), "Female"),
        (type_cells(project, {(0, "Sex"): "f"})[0], "f"),
    ):
        assert reopen(renamed).roles.classes == ("M", name) and "F" not in renamed.table["Sex"].labels
        assert renamed.model is project.model and not renamed.is_due
    assert reopen(rename_class(load_example("xor"), "1", "on")).roles.classes == ("0", "on")
    assert reopen(rename_class(load_example("xor"), "1", "2,5")).roles.classes == ("0", "2.5")
    merged = rename_class(load_example("iris"), "virginica", "versicolor")
    assert np.bincount(merged.samples.targets).tolist() == [50, 100]


def test_a_table_typed_from_nothing_takes_numbers_words_and_dates():
    project = start_table(["size", " color", "day", "sold"], "classes")
    assert not len(reopen(project).table)
    assert type_cells(project, {(0, "size"): "17o"})[1]
    project = type_rows(
        project,
        "1|red|2024-03-01|no",
        "2|Blue|2024-04-01|yes",
        "3|RED|1 May 2024|no",
        "4|blue|2024-06-01|yes",
    )
    assert [project.model.encoder[at].kind for at in range(3)] == ["number", "category", "date"]
    assert project.table["color"].labels.tolist() == ["red", "Blue", "red", "Blue"]
    assert reopen(project).roles.classes == ("no", "yes")
    project = replace(optimize(project)[0], axes=("color", "day"))
    clicked = add_row(project, project.view(), (0.9, 19800.3), "no").table
    assert clicked["day"].labels[-1] == "2024-03-18" and clicked["color"].labels[-1] in ("red", "Blue")


def test_the_design_of_a_new_table_keeps_up_with_its_rows():
    project = optimize(type_rows(start_table(["x", "y"], "number"), "0|0", "1|1"))[0]
    project = optimize(type_rows(project, *(f"{x}|{x * x}" for x in range(2, 9))))[0]
    assert project.model.predict(np.array([[4.5]])) == pytest.approx([20.25], rel=0.01)


def test_starting_with_the_same_columns_keeps_nothing_else():
    old = load_example("cubic")
    new = start_table_like(old)
    assert (new.table.names, new.roles, len(new.table), new.curves) == (old.table.names, old.roles, 0, ())
    assert new.title != old.title and not any(new.center.values())


def test_columns_come_and_go():
    project = set_by_hand("cubic")
    noted = add_column(project, "Remark", is_input=False)
    assert noted.table.names[-2:] == ("Remark", "Sex") and noted.model is project.model
    assert write_project(delete_column(noted, "Remark")) == write_project(project)
    assert reopen(delete_column(project, "Name")).roles.name is None
    assert optimize(reopen(add_column(project, "Age", is_input=True)))[0].roles.inputs[-1] == "Age"
    narrow = reopen(delete_column(project, "Inches"))
    for name, reason in ("Sex", "is the target"), ("Pounds", "only input"):
        with pytest.raises(InputError, match=reason):
            delete_column(narrow, name)
    with pytest.raises(InputError, match="already a column"):
        add_column(project, " Pounds", is_input=True)
