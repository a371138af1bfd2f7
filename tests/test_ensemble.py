"""The ensemble of models that the table permits, and the point it suggests labeling next."""

import numpy as np
import pytest

from boxscan.core.analysis.ensemble import fit_ensemble
from boxscan.core.examples import load_example
from boxscan.core.fitting.settings import Settings
from boxscan.core.models.designs import build_model
from boxscan.core.scanning.view import View
from boxscan.core.tables.samples import Samples
from tests.benchmarks.suggestions import TARGETS, compare

VIEW = View((-5.0, 5.0), (-5.0, 5.0))


def ensemble_of(design, samples, view=VIEW, **settings):
    model = build_model(design, "xy"[: samples.inputs.shape[1]], samples.classes)
    return fit_ensemble(model, samples, Settings(**settings), view)


def draw_sides(rows, noise, seed=0):
    """Rows on either side of y = x/2, with labels blurred by `noise`."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(-5, 5, (2, rows))
    return Samples.of(np.c_[x, y], y - x / 2 + random.normal(0, noise, rows) > 0, 2)


def test_suggested_points_teach_more_than_random_ones():
    """`tests/benchmarks/suggestions.py` holds other designs to their targets too, on many more trials."""
    suggested, blind = compare("line", range(3))
    assert suggested <= TARGETS["line"] * blind


@pytest.mark.parametrize("design", ["cubic", "8:tanh"])
def test_every_member_fits_every_row_and_they_part_elsewhere(design):
    project = load_example("cubic").with_design(design)
    samples, view = project.samples, project.view()
    ensemble = fit_ensemble(project.model, samples, Settings(), view)
    assert (
        len(ensemble.models) >= 6
        and len(ensemble.boundaries) >= len(ensemble.models)
        and 0 < ensemble.share < 1
    )
    assert all((model.predict(samples.inputs) == samples.targets).all() for model in ensemble.models)
    assert {model.predict(ensemble.suggestion[None])[0] for model in ensemble.models} == {0, 1}


def test_the_shading_covers_the_gap_between_the_classes_and_no_more():
    points = [[x, y] for x in (-5, 0, 5) for y in (1, 3)]
    ensemble = ensemble_of("line", Samples.of(points, [0, 1] * 3, 2))
    heights = np.linspace(-5, 5, len(ensemble.disagreement))[ensemble.disagreement.any(axis=1)]
    assert 1 <= heights.min() < 1.7 and 2.3 < heights.max() <= 3
    assert ensemble.disagreement.max() == pytest.approx(1, abs=0.1) and 1 < ensemble.suggestion[1] < 3


def test_the_same_seed_gives_the_same_ensemble():
    first, second, other = (ensemble_of("line", draw_sides(10, 0), seed=seed) for seed in (1, 1, 2))
    assert (first.disagreement == second.disagreement).all()
    assert (first.disagreement != other.disagreement).any()


@pytest.mark.parametrize("penalty", [0.0, 0.1])
def test_a_noisy_table_is_resampled_and_more_rows_narrow_its_ensemble(penalty):
    few, many = (ensemble_of("line", draw_sides(rows, 1.5), penalty=penalty) for rows in (60, 1500))
    assert "resampled" in few.method and "resampled" in many.method
    assert 0 < many.share < few.share / 2
    # The true line runs inside the ensemble: along it, members fall on both sides.
    x = np.linspace(-4, 4, 9)
    votes = np.mean([model.predict(np.c_[x, x / 2]) for model in few.models], axis=0)
    assert ((votes > 0) & (votes < 1)).mean() > 0.7


def test_hidden_steps_spread_out_on_a_noisy_table():
    assert ensemble_of("2:step", draw_sides(40, 2.0), penalty=0.1).share > 0.02


def test_a_numeric_band_holds_the_truth_and_is_widest_away_from_the_rows():
    random = np.random.default_rng(0)
    x = random.uniform(-5, -1, 40)
    ensemble = ensemble_of("line", Samples.of(x, 2 * x + 1 + random.normal(0, 0.5, 40)))
    places = np.array([[-3.0], [5.0]])
    answers = np.array([model.predict(places) for model in ensemble.models])
    truth, (near, far) = 2 * places[:, 0] + 1, np.ptp(answers, axis=0)
    assert (answers.min(axis=0) < truth).all() and (truth < answers.max(axis=0)).all()
    assert far > 3 * near and ensemble.suggestion[0] > 0 and not ensemble.boundaries


def test_exact_numbers_that_fix_the_model_leave_nothing_to_ask():
    ensemble = ensemble_of("line", Samples.of([1, 2, 3], [3, 6, 9]))
    assert ensemble.suggestion is None and ensemble.share < 0.005


def test_a_power_sum_gets_a_band_despite_gaps_in_its_domain():
    x = np.linspace(1, 4, 30)
    ensemble = ensemble_of("power:1", Samples.of(x, x**1.5 + np.random.default_rng(0).normal(0, 0.1, 30)))
    assert np.isfinite(ensemble.disagreement).all() and ensemble.share > 0 and ensemble.suggestion[0] > 0


def test_many_classes_get_an_ensemble_in_their_slice():
    project = load_example("iris").with_design("line")
    ensemble = fit_ensemble(project.model, project.samples, Settings(penalty=0.1), project.view())
    assert ensemble.share > 0 and ensemble.suggestion[2:].tolist() == list(project.view().anchor[2:4])


def test_the_ensemble_reports_progress_for_every_member():
    shares = []
    model = build_model("8:tanh", "xy", 2)
    ensemble = fit_ensemble(
        model, draw_sides(10, 0), Settings(), VIEW, lambda share, doing: shares.append(share)
    )
    assert shares == sorted(shares) and shares[-1] <= 1 and len(set(shares)) >= len(ensemble.models)
