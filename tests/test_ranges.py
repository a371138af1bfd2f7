"""The exact range of each coefficient, against arithmetic by hand and against brute force."""

import math
from itertools import combinations

import numpy as np
import pytest

from boxscan.core.analysis.ranges import find_ranges, suggest_families
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import name_variables
from boxscan.core.tables.samples import Samples


def ranges_on(name, text):
    project = load_example(name)
    inputs = project.roles.inputs
    return find_ranges(text, name_variables(inputs, inputs, project.origin), inputs, project.samples)


def ranges_of(text, points, labels):
    return find_ranges(text, name_variables("xy", "xy"), "xy", Samples.of(points, labels, 2))


def test_k_runs_from_81_to_144_on_the_articles_rows():
    assert ranges_on("cubic", "k·y = x³") == {"k": (81, 144)}
    assert ranges_on("cubic", "y = a x³")["a"] == pytest.approx((1 / 144, 1 / 81))


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_ranges_match_the_extremes_over_curves_through_rows(degree, seed):
    random = np.random.default_rng(seed)
    x, y = random.uniform(-5, 5, (2, 24))
    labels = y > np.polyval([0.15, 0.4, -1][-degree - 1 :], x)
    # A bounded range ends at a corner of the feasible set, where the curve passes through degree + 1 rows.
    through = [
        np.polyfit(x[rows], y[rows], degree) for rows in map(list, combinations(range(24), degree + 1))
    ]
    fitting = np.array([c for c in through if ((y - np.polyval(c, x)) * (2 * labels - 1) > -1e-9).all()])
    found = ranges_of({1: "y = a x + b", 2: "y = a x² + b x + c"}[degree], np.c_[x, y], labels)
    assert np.array(list(found.values())) == pytest.approx(np.c_[fitting.min(axis=0), fitting.max(axis=0)])


@pytest.mark.parametrize(("unit", "shift"), [(1.0, 0.0), (1e-6, 0.0), (1e9, 0.0), (1.0, 2020.0)])
def test_a_slope_is_exact_in_any_units(unit, shift):
    points = np.array([[0, 0], [0, 1], [2, 2], [2, 4]]) * [unit, 1] + [shift, 0]
    assert ranges_of("y = a x + b", points, [0, 1, 0, 1])["a"] == pytest.approx((0.5 / unit, 2 / unit))


def test_a_coefficient_that_the_rows_leave_open_is_unbounded():
    assert ranges_of("y = a x", [[1, 2], [-1, -5]], [1, 0])["a"][0] == -math.inf
    assert ranges_of("y = a x + b x", [[1, 2], [1, 1]], [1, 0])["a"] == (-math.inf, math.inf)


def test_a_long_table_pins_a_circle_between_its_nearest_rows():
    points = np.random.default_rng(0).uniform(-5, 5, (20_000, 2))
    squares = np.square(points).sum(axis=1)
    ends = squares[squares < 9].max(), squares[squares > 9].min()
    assert ranges_of("x² + y² = r", points, squares < 9)["r"] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("y = a x + b", "No curve of the form"),
        ("y = sin(a x)", "a term of its own"),
        ("y = a b x", "a term of its own"),
        ("y = x", "Write a letter"),
        ("a y = b x", "without a letter"),
        ("a x + b", "equals sign"),
        ("y = a sqrt(x)", "no value for row 1"),
    ],
)
def test_a_family_without_exact_ranges_is_refused_with_its_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        ranges_on("cubic", text)


@pytest.mark.parametrize("design", ["line", "quadratic", "cubic", "8:tanh"])
def test_every_suggested_family_can_be_read(design):
    families = suggest_families(load_example("start").with_design(design).model)
    assert families and all(ranges_on("start", family) for family in families)
