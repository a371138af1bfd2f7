"""The exact range of each coefficient, against arithmetic by hand and against brute force."""

import math
import re
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from boxscan.core.analysis.ranges import find_ranges, suggest_families
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import name_variables
from boxscan.core.findings.separation import describe_ranges, find_coefficient_ranges
from boxscan.core.tables.samples import Samples


def to_numbers(found):
    """For letters with one range each."""
    return {letter: (low.value, high.value) for letter, ((low, high),) in found.items()}


def ranges_on(name, text):
    project = load_example(name)
    return find_coefficient_ranges(project, text)


def ranges_of(text, points, labels):
    return find_ranges(text, name_variables("xy", "xy"), "xy", Samples.of(points, labels, 2))


def test_k_runs_from_81_to_144_on_the_articles_rows():
    assert to_numbers(ranges_on("cubic", "k·y = x³")) == {"k": (81, 144)}
    assert to_numbers(ranges_on("cubic", "y = a x³"))["a"] == pytest.approx((1 / 144, 1 / 81))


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
    found = to_numbers(ranges_of({1: "y = a x + b", 2: "y = a x² + b x + c"}[degree], np.c_[x, y], labels))
    assert np.array(list(found.values())) == pytest.approx(np.c_[fitting.min(axis=0), fitting.max(axis=0)])


@pytest.mark.parametrize(("unit", "shift"), [(1.0, 0.0), (1e-6, 0.0), (1e9, 0.0), (1.0, 2020.0)])
def test_a_slope_is_exact_in_any_units(unit, shift):
    points = np.array([[0, 0], [0, 1], [2, 2], [2, 4]]) * [unit, 1] + [shift, 0]
    assert to_numbers(ranges_of("y = a x + b", points, [0, 1, 0, 1]))["a"] == pytest.approx(
        (0.5 / unit, 2 / unit)
    )


def test_a_coefficient_that_the_rows_leave_open_is_unbounded():
    assert ranges_of("y = a x", [[1, 2], [-1, -5]], [1, 0])["a"][0].low.value == -math.inf
    assert to_numbers(ranges_of("y = a x + b x", [[1, 2], [1, 1]], [1, 0]))["a"] == (-math.inf, math.inf)


def test_the_two_ways_round_are_not_merged_across_their_gap():
    told = describe_ranges("a", ranges_on("cubic", "y = a x³ + b x² + c x + d")["a"])
    assert re.fullmatch(r"a below -0\.0195\d*, or above 0\.0022[78]\d*", told)


def can_separate(terms, fixed, sides):
    """By a plain linear program for the widest margin, with either class above."""
    margins = (
        -linprog(
            [0] * terms.shape[1] + [-1],
            np.c_[-s[:, None] * terms, np.ones(len(s))],
            s * fixed,
            bounds=[(None, None)] * terms.shape[1] + [(None, 1)],
        ).fun
        for s in (sides, -sides)
    )
    return max(margins) > 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_values_inside_a_range_separate_the_rows_and_values_outside_do_not(seed):
    random, degree = np.random.default_rng(seed), seed % 3 + 1
    x, y = random.uniform(-2, 2, (2, random.integers(4, 9)))
    heights = y - np.polyval(random.normal(size=degree + 1), x)
    sides, powers = np.where(heights > np.median(heights), 1, -1), np.vander(x, degree + 1)
    text = "y = " + " + ".join(f"{letter} x^{degree - at}" for at, letter in enumerate("abcd"[: degree + 1]))
    for at, ranges in enumerate(ranges_of(text, np.c_[x, y], sides > 0).values()):
        ends = [end for own in ranges for end in own if end.curve]
        near = [end.value + nudge * (1 + abs(end.value)) for end in ends for nudge in (-1e-3, 1e-3)]
        for value in [*near, *random.normal(0, 5, 2)]:
            is_inside = any(low.value < value < high.value for low, high in ranges)
            assert can_separate(-np.delete(powers, at, 1), y - value * powers[:, at], sides) == is_inside
        for end in ends:
            gaps = end.curve.evaluate({"x": x, "y": y}) * sides
            assert min(abs(gaps.min()), abs(gaps.max())) < 1e-6


def test_a_long_table_pins_a_circle_between_its_nearest_rows():
    points = np.random.default_rng(0).uniform(-5, 5, (20_000, 2))
    squares = np.square(points).sum(axis=1)
    ends = squares[squares < 9].max(), squares[squares > 9].min()
    assert to_numbers(ranges_of("x² + y² = r", points, squares < 9))["r"] == pytest.approx(ends)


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
