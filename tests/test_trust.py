"""The errors that are reported: honest with copies and other units, set against guessing, and by class."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.cli import main
from boxscan.core.design_search import measure_afresh
from boxscan.core.errors import InputError
from boxscan.core.expressions.tree import evaluate
from boxscan.core.fitting.metrics import measure_auc
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize
from boxscan.core.reports import describe_fit
from boxscan.core.scanning.contours import scan
from boxscan.core.tables.samples import Samples
from boxscan.core.trust import describe_trust, is_outdated, measure_cross_validated

FAULTS = Path(__file__).parent / "fixtures" / "faults"


def fit_json(capsys, name, target, *options):
    assert main(["fit", str(FAULTS / f"{name}.csv"), "--target", target, "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture(scope="module")
def rare():
    """One row in twenty is sick, and more likely the higher `a` is."""
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 600))
    is_sick = random.random(600) < 1 / (1 + np.exp(4 - 1.5 * a))
    frame = pd.DataFrame({"a": a, "b": b, "t": np.where(is_sick, "sick", "well")})
    return boxscan.fit(frame, "t", design="line", positive="sick")


def test_coin_flips_that_are_there_three_times_are_still_coin_flips():
    errors = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        flips = pd.DataFrame({"a": random.random(60), "b": random.random(60), "t": np.arange(60) % 2 == 0})
        flips.loc[:5, "b"] = np.nan
        errors.append(boxscan.fit(pd.concat([flips] * 3), "t").project.choice.chosen.error)
    assert np.mean(errors) > 0.42


def test_a_held_out_share_keeps_copies_together_but_not_rows_that_meet_by_chance():
    random = np.random.default_rng(0)
    copies = Samples.of(np.tile(random.random(50), 3), np.tile(np.arange(50) % 5 == 0, 3), 2)
    training, held = copies.split(0.2, 0)
    assert (len(held), held.targets.sum()) == (30, 6) and not np.isin(held.inputs, training.inputs).any()
    survey = Samples.of(random.integers(0, 2, (200, 2)), random.random(200) < 0.5, 2)
    training, held = survey.split(0.2, 0)
    assert (
        len(held) == 40
        and len(np.unique(training.inputs, axis=0)) == len(np.unique(held.inputs, axis=0)) == 4
    )


def test_repeated_rows_get_a_line_and_its_real_error(capsys):
    result = fit_json(capsys, "repeated_rows", "t")
    assert result["design"] == "line" and 0.16 < result["cross_validated"]["error"] < 0.27


def test_other_units_get_the_same_design_and_answers():
    plain, shifted = (boxscan.fit(FAULTS / f"units_{name}.csv", "t") for name in ("plain", "shifted"))
    assert plain.project.choice.chosen == shifted.project.choice.chosen
    answers = [result.predict(result.table.drop(columns="t"))["prediction"] for result in (plain, shifted)]
    assert answers[0].equals(answers[1])


def test_a_model_that_is_no_better_than_guessing_says_so_first(capsys):
    assert fit_json(capsys, "rare_noise", "t")["warnings"][0].startswith("No better than guessing")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["x", "y"])
    assert describe_fit(boxscan.fit(noise, "y").project)[0].startswith("No better than guessing")
    assert "No better" not in " ".join(describe_fit(boxscan.fit(FAULTS / "noisy_line.csv", "score").project))


def test_the_error_is_measured_afresh_on_request_or_when_the_table_has_grown(rare):
    project = rare.project
    shorter = optimize(project.without_rows(range(10)))[0]
    assert is_outdated(shorter) and "before the last edit" in describe_trust(shorter)[-1]
    assert is_outdated(optimize(project.with_structure(project.model.trimmed([1])))[0])
    for measured, rows in ((measure_afresh(shorter), 590), (project.without_rows(range(300)), 300)):
        measured = optimize(measured)[0]
        assert measured.choice.rows == rows and not is_outdated(measured)


def test_auc_is_the_share_of_pairs_in_the_right_order():
    negatives, positives = np.random.default_rng(0).integers(0, 8, (2, 30))
    pairs = np.sign(positives[:, None] + 1 - negatives)
    assert measure_auc(negatives, positives + 1) == pytest.approx((pairs.mean() + 1) / 2)


def test_everything_follows_a_moved_threshold_and_probabilities_stay(rare):
    project, points = rare.project, rare.project.samples.inputs
    chances = project.model.outputs(points)[:, 0]
    moved = project.with_threshold(0.1)
    assert moved.is_fitted and not is_outdated(moved)
    refitted = optimize(moved.with_design("line"))[0]
    for each in (moved, refitted, read_project(write_project(moved))):
        np.testing.assert_allclose(each.model.outputs(points)[:, 0], chances, atol=2e-3)
        assert (each.model.predict(points) == (each.model.outputs(points)[:, 0] > 0.1)).all()
    (boundary,) = scan(moved.model, moved.view()).boundary
    np.testing.assert_allclose(moved.model.outputs(boundary), 0.1, atol=1e-4)
    rule = evaluate(moved.model.expressions()[0], dict(zip("ab", points.T, strict=True))) > 0
    assert (rule == (chances > 0.1)).all()
    before, after = map(measure_cross_validated, (project, moved))
    assert after.confusion[1, 1] > 3 * before.confusion[1, 1] and before.auc == after.auc > 0.75
    with pytest.raises(InputError, match="between 0 and 1"):
        project.with_threshold(1.0)


def test_a_typed_formula_takes_a_threshold(rare):
    usual, answers = (
        boxscan.fit(rare.table, "t", design="t = p*a + q", positive="sick", threshold=threshold).predict(
            rare.table
        )
        for threshold in (None, 0.2)
    )
    np.testing.assert_allclose(answers["p_sick"], usual["p_sick"], atol=1e-3)
    assert ((answers["prediction"] == "sick") == (answers["p_sick"] > 0.2)).all()


@pytest.mark.parametrize(
    ("name", "target", "law", "tolerance"),
    [
        ("noisy_line", "score", lambda hours: 50 + 3 * hours, 0.04),
        ("replicates", "rate", lambda dose: 210 * dose / (0.065 + dose), 0.12),
        ("cooling", "celsius", lambda minutes: 21 + 64 * np.exp(-minutes / 6), 0.04),
        ("noisy_power_law", "y", lambda d, n: 1.6 * d**0.27 * n**-0.52, 0.08),
    ],
)
def test_a_few_measured_numbers_get_their_trend(name, target, law, tolerance):
    result = boxscan.fit(FAULTS / f"{name}.csv", target)
    project, points = result.project, result.project.samples.inputs
    assert (project.chosen_aim, project.outcome.stop) == ("general", "converged")
    assert project.chosen_design == ("line" if name == "noisy_line" else "formula")
    points = np.vstack([points, (points[1:] + points[:-1]) / 2, 1.5 * points.max(axis=0)])
    np.testing.assert_allclose(project.model.predict(points), law(*points.T), rtol=tolerance)


def test_repeated_measurements_of_categories_are_tested_on_each_other():
    project = boxscan.fit({"g": list("abcabc"), "y": [1, 5, 2, 1.2, 5.1, 2.2]}, "y").project
    assert project.choice.chosen.error == pytest.approx(np.sqrt((0.04 + 0.01 + 0.04) / 3), rel=0.05)
    assert project.outcome.stop == "converged" and "No better" not in " ".join(describe_trust(project))
    random = np.random.default_rng(0)
    group = random.choice(list("abcdefgh"), 160)
    is_high = np.isin(group, list("aceg")) ^ (random.random(160) < 0.1)
    assert boxscan.fit({"g": group, "t": is_high}, "t", design="line").project.choice.chosen.error < 0.2
