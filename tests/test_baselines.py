"""The baselines and the smallest certificate, against brute force."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import linprog

from boxscan.core.analysis.baselines import rule_out
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.tables.samples import Samples


def is_separable(terms, labels):
    signed = np.column_stack([terms, np.ones(len(terms))]) * (2 * labels[:, None] - 1)
    return linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(signed)), bounds=(None, None)).success


def has_polynomial(points, labels, degree):
    return any(
        is_separable(np.column_stack([points, *(x**power for power in range(2, degree + 1))]), labels)
        for x in points.T
    )


def list_cuts(column):
    return [side for value in np.unique(column) for side in (column <= value, column >= value)]


def is_among(masks, labels):
    return any((mask == labels).all() or (mask != labels).all() for mask in masks)


def draw_table(seed, inputs=2):
    """Small whole numbers, so that rows often coincide or fall in line."""
    random = np.random.default_rng(seed)
    rows = random.integers(4, 9)
    labels = random.permutation(np.arange(rows) < random.integers(1, rows)).astype(int)
    return random.integers(0, random.choice([3, 5, 30]), (rows, inputs)).astype(float), labels


@pytest.mark.parametrize("batch", range(4))
def test_every_verdict_matches_brute_force(batch):
    for seed in range(25 * batch, 25 * batch + 25):
        points, labels = draw_table(seed)
        across, up = map(list_cuts, points.T)
        baselines = rule_out(Samples.of(points, labels, 2), "xy")
        assert [baseline.separates for baseline in baselines] == [
            is_among(across + up, labels),
            is_among([a & b for a, b in product(across, up)], labels),
            *(has_polynomial(points, labels, degree) for degree in (1, 2, 3)),
        ], seed
        for baseline in baselines:
            if baseline.curve:
                sides = baseline.curve.evaluate(dict(zip("xy", points.T, strict=True)))
                assert sides.all() and is_among([sides > 0], labels), seed


@pytest.mark.parametrize("inputs", [1, 2, 3])
def test_the_certificate_is_impossible_and_no_smaller_set_is(inputs):
    sizes = set()
    for seed in range(40):
        points, labels = draw_table(seed, inputs)
        line = rule_out(Samples.of(points, labels, 2), "xyz")[2]
        if line.separates:
            continue
        certificate = list(line.certificate)
        assert line.is_smallest and not is_separable(points[certificate], labels[certificate]), seed
        for rows in map(list, combinations(range(len(labels)), len(certificate) - 1)):
            assert len(set(labels[rows])) == 1 or is_separable(points[rows], labels[rows]), seed
        sizes.add(len(certificate))
    assert sizes == set(range(2, inputs + 3))


def test_the_articles_stages_rule_out_one_baseline_after_another():
    tables = [load_example(name).samples for name in ("start", "line", "cubic")]
    start, line, cubic = (rule_out(samples, ["Pounds", "Inches"]) for samples in tables)
    assert all(baseline.separates for baseline in start)
    assert [baseline.separates for baseline in line] == [False, False, True, True, True]
    assert [baseline.separates for baseline in cubic] == [False, False, False, False, True]
    certificate = list(cubic[2].certificate)
    assert not is_separable(tables[2].inputs[certificate], tables[2].targets[certificate])


@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0.0), (1e9, 0.0), (1.0, 1e6)])
def test_units_change_no_verdict(unit, shift):
    samples = load_example("cubic").samples
    moved = Samples.of(samples.inputs * [unit, 1] + [shift, 0], samples.targets, 2)
    assert [baseline.separates for baseline in rule_out(moved, "xy")] == [False, False, False, False, True]


def test_a_certificate_names_table_rows():
    samples = Samples.of([[9, 9], [0, 0], [1, 1], [2, 2], [0, 5]], [0, 0, 1, 0, 0], 2).take(np.arange(1, 5))
    assert rule_out(samples, "xy")[2].certificate == (1, 2, 3)


def test_one_stray_row_in_a_long_table_is_found():
    points = np.random.default_rng(0).uniform(-5, 5, (6_000, 2))
    points[4_001] = [0.1, 2.2]
    labels, shares = points[:, 1] > points[:, 0], []
    labels[4_001] = False
    baselines = rule_out(Samples.of(points, labels, 2), "xy", lambda share, doing: shares.append(share))
    assert not any(baseline.separates for baseline in baselines) and 4_001 in baselines[2].certificate
    assert shares == sorted(shares) and shares[-1] <= 1


@pytest.mark.parametrize("samples", [Samples.of([1, 2], [1, 1], 2), Samples.of([1, 2, 3], [0, 1, 2], 3)])
def test_baselines_need_two_classes(samples):
    with pytest.raises(InputError, match="class"):
        rule_out(samples, "x")
