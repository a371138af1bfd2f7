"""Every click is met, and the rest stays put."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.edits import add_row
from boxscan.core.examples import EXAMPLES, load_example
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize
from boxscan.core.reports import describe_growth
from boxscan.core.results import measure_fit

from .benchmarks.growth import click_wrong_side, judge


def fitted(project):
    return optimize(project)[0]


def click(project, position, target=None):
    return fitted(add_row(project, project.view(), position, target))


CUBIC, PLANETS = fitted(load_example("cubic")), fitted(load_example("planets"))


@pytest.mark.parametrize(("count", "most_moved"), [(1, 0.10), (3, 0.22), (8, 0.4)])
def test_random_clicks_are_met_and_little_else_moves(count, most_moved):
    ends = [fitted(click_wrong_side(CUBIC, count, seed)) for seed in range(8)]
    met, moved = zip(*(judge(CUBIC, end) for end in ends), strict=True)
    assert all(met) and np.median(moved) <= most_moved
    assert {(end.outcome.stop, measure_fit(end)[1]) for end in ends} == {("goal", 0)}


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "cubic"])
def test_every_example_meets_its_clicks(name):
    start = fitted(load_example(name))
    assert judge(start, fitted(click_wrong_side(start, 2, 7)))[0]


def test_the_network_grows_says_so_and_shrinks_again():
    grown = click(CUBIC, (165, 62), "F")
    assert len(grown.model.graph.nodes) == len(CUBIC.model.graph.nodes) + 1 and not grown.derived
    assert "A cubic can't reach this row" in describe_growth(grown)[0]
    assert fitted(grown.without_rows([16])).model.digest == CUBIC.model.digest


def test_a_click_that_the_design_can_meet_changes_its_own_weights():
    moved = click(CUBIC, (141, 66), "F")
    assert not moved.bumps and not describe_growth(moved) and judge(CUBIC, moved)[0]


def test_the_result_depends_on_the_rows_and_not_on_the_order_of_the_clicks():
    clicks, ends = [((165, 62), "F"), ((125, 72), "M"), ((141, 66), "F")], []
    for order in (clicks, clicks[::-1]):
        project = CUBIC
        for position, target in order:
            project = click(project, position, target)
        ends.append(project.model)
    assert ends[0].derived == ends[1].derived and np.allclose(ends[0].parameters, ends[1].parameters)


def test_a_pinned_design_misses_until_it_is_let_grow():
    pinned = click(CUBIC.with_pinned(True), (165, 62), "F")
    assert pinned.model.graph == CUBIC.model.graph and measure_fit(pinned)[1]
    assert pinned.with_pinned(False).is_due and not measure_fit(fitted(pinned.with_pinned(False)))[1]


def test_the_planets_keep_their_law_beside_a_click():
    grown, distances = click(PLANETS, (8.3, 60)), np.array([[0.4], [1], [5.2], [19], [30], [100]])
    assert grown.model.predict(np.array([[8.3]])) == pytest.approx(60)
    assert grown.model.predict(distances) == pytest.approx(PLANETS.model.predict(distances), rel=1e-2)
    assert grown.chosen_design == "power:1"


@pytest.mark.parametrize("grown", [click(CUBIC, (165, 62), "F"), click(PLANETS, (8.3, 60))])
def test_growth_can_be_undone_after_a_rename_and_a_save(grown):
    column, start = grown.roles.inputs[0], fitted(grown.without_rows([len(grown.table) - 1]))
    opened = read_project(write_project(grown.with_column_renamed(column, "other")))
    shrunk = fitted(opened.without_rows([len(grown.table) - 1]))
    assert not shrunk.bumps and shrunk.model.parameters.tolist() == start.model.parameters.tolist()


def test_pretrained_weights_are_kept_under_the_bump():
    start = replace(CUBIC, model=CUBIC.model.with_parameters(1.01 * CUBIC.model.parameters), pretrained=True)
    grown = click(start, (165, 62), "F")
    assert judge(start, grown)[0] and grown.ungrown.model.digest == start.model.digest


def test_a_bump_stays_within_the_categories_of_its_row():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.uniform(0, 10, 120), "kind": random.choice(list("abc"), 120)})
    frame["ok"] = frame["size"] + random.normal(0, 0.5, 120) > 5
    frame.loc[:4, "size"] = np.nan
    result = boxscan.fit(frame, "ok", inputs=["size", "kind"], design="line")
    added = result.add_rows({"size": 9.0, "kind": "b", "ok": False})
    asked = pd.DataFrame({"size": [9.0, 9.0, 6.5], "kind": ["b", "a", "b"]})
    assert added.predict(asked)["prediction"].tolist() == [False, True, True]


def test_a_table_made_only_of_clicks_is_met():
    empty = load_example("blobs")
    project = empty.without_rows(range(len(empty.table)))
    corners = [(0, 0, "A"), (1, 1, "A"), (0, 1, "B"), (1, 0, "B")]
    names = (*project.roles.inputs, project.roles.target)
    assert not measure_fit(
        fitted(project.with_rows([dict(zip(names, row, strict=True)) for row in corners]))
    )[1]
