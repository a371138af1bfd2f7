"""A reference curve's score belongs to the curve, and not to its spelling."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import draw_plot
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import parse_curve
from boxscan.core.findings.curves import describe_curve_score, score_curve
from boxscan.core.findings.table import tabulate_scan
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize
from boxscan.core.scanning.references import check_formula
from boxscan.core.scanning.sides import solve_curve
from boxscan.core.tables.samples import Samples


def score(project, text):
    return score_curve(project, project.parse_curve(text), project.view())


@pytest.mark.parametrize(
    "text",
    [
        "Period = Distance^1.5",
        "Period^2 = Distance^3",
        "1000 Distance^3 = 1000 Period^2",
        "Distance = Period^(2/3)",
        "log(Period) = 1.5 log(Distance)",
        "Distance^3 / Period^2 = 1",
        "1 / Period = Distance^-1.5",
    ],
)
def test_every_spelling_of_keplers_law_gets_its_gap_in_periods(text):
    project = load_example("planets")
    distance, period = project.coordinates.T
    found = score(project, text)
    assert found.gap_to_rows == pytest.approx(np.sqrt(np.mean((period - distance**1.5) ** 2)))
    answers = project.model.predict(project.samples.inputs)
    assert found.gap_to_model == pytest.approx(np.sqrt(np.mean((answers - distance**1.5) ** 2)))
    assert not found.unjudged


def test_solving_takes_the_nearest_branch_and_no_pole_or_jump():
    def solve(text):
        values = {"x": np.array([3.0, 3.0, 6.0, 0.0]), "y": np.array([90.0, -1.0, 1.0, 5.0])}
        return solve_curve(parse_curve(text, "xy", "xy"), values, "y")

    assert solve("x² + y² = 25") == pytest.approx([4, -4, np.nan, 5], nan_ok=True)
    assert solve("1/(y - 2) = x") == pytest.approx([7 / 3, 7 / 3, 13 / 6, np.nan], nan_ok=True)
    assert solve("sqrt(y - 7) = x/100") == pytest.approx([7.0009, 7.0009, 7.0036, 7])
    assert np.isnan(solve("step(y - 2) = 0.5")).all()


@pytest.mark.parametrize(
    "texts",
    [
        ("x*y = 2", "y = 2/x", "2/y = x", "y = 1/x + 1/x", "y = 2x^-1", "1/(x*y) = 0.5", "-2 = -x*y"),
        ("y = 2x", "y/x = 2", "x/y = 0.5", "(y - x)/x = 1", "y^3 = 8x^3"),
        ("y cos(x) = sin(x)", "y = tan(x)"),
        ("y (x + 1) = x", "y = 1/(1 + 1/x)"),
    ],
)
def test_every_spelling_puts_the_same_rows_on_the_wrong_side(texts):
    points = np.random.default_rng(0).uniform(-5, 5, (200, 2))
    curves = [parse_curve(text, "xy", "xy") for text in texts]
    labels = curves[0].evaluate(dict(zip("xy", points.T, strict=True))) > 0
    labels[:7] = ~labels[:7]
    for curve in curves:
        wrong = check_formula(curve, "xy", Samples.of(points, labels, 2)).wrong
        assert np.flatnonzero(wrong).tolist() == list(range(7)), curve.label


def test_with_many_classes_a_curve_parts_them_into_two_groups():
    project = optimize(load_example("iris").with_design("line"))[0]
    name, targets = project.roles.inputs[1], project.samples.targets
    found = score_curve(project, project.parse_curve(f"[{name}] = 1.65"), project.view())
    assert (
        list(found.wrong) == np.flatnonzero((project.samples.inputs[:, 1] > 1.65) != (targets == 2)).tolist()
    )
    assert project.roles.classes[2] in describe_curve_score(project, found)[0]
    # The model's own line between versicolor and virginica isn't faulted for the border of setosa.
    at_zero, *at_units = np.diff(project.model.scores(np.eye(5)[:, 1:]))[:, 1].tolist()
    terms = (f"{at - at_zero:.9f}*[{name}]" for at, name in zip(at_units, project.roles.inputs, strict=True))
    own = score(project, f"{' + '.join(terms)} = {-at_zero:.9f}")
    assert own.distance < 1e-3
    assert (
        list(own.wrong) == np.flatnonzero(project.model.predict(project.samples.inputs) != targets).tolist()
    )


def test_the_download_holds_what_is_shown():
    project = optimize(load_example("cubic"))[0]
    for text in ("y = x + 1", "y = 2", "y = 0.008x³"):
        project = project.with_curve(text)
    with_band, table = (tabulate_scan(project, project.view(), band=band) for band in (True, False))
    kinds, names = table["kind"].labels, table["name"].labels
    assert "contour" in with_band["kind"].labels and "contour" not in kinds and "boundary" in kinds
    assert set(names[kinds == "curve"]) == {curve.label for curve in project.curves}
    assert table["y: Inches"].values[(kinds == "curve") & (names == "y = 2")] == pytest.approx(68)
    y = project.samples.inputs[:, 1] - 66
    (wrong,) = table["score"].values[(kinds == "rows on the wrong side") & (names == "y = 2")]
    assert (
        wrong
        == ((y <= 2) == project.samples.targets).sum() + ((y == 2) & (project.samples.targets == 0)).sum()
    )


def test_a_curve_keeps_its_color_while_others_come_and_go():
    project = (
        replace(load_example("cubic"), curves=()).with_curve("y = 1").with_curve("y = 2").with_curve("y = 3")
    )
    project = replace(project, curves=project.curves[1:]).with_curve("y = 2").with_curve("y = 4")
    keys = draw_plot(read_project(write_project(project))).keys
    assert [keys[f"y = {number}"][0] for number in (4, 2, 3)] == list(map(line_color, range(3)))
