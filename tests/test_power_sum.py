"""The power sum, its `auto` search, and the choice of how many terms it needs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import curve_fit

from boxscan.core.errors import InputError
from boxscan.core.expressions.tree import evaluate
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.metrics import measure_mse
from boxscan.core.fitting.selection.power_terms import choose_terms
from boxscan.core.fitting.settings import Settings
from boxscan.core.fitting.solvers.power_sum import find_whole_number_columns
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.tables.samples import Samples
from tests.benchmarks.power_tasks import draw_task, is_recovered

GRID = np.array([(x, y) for x in range(1, 6) for y in range(1, 6)], float)
SQUARES = Samples.of(GRID, (GRID**2).sum(axis=1))


def search(inputs, targets, terms, **settings):
    samples = Samples.of(inputs, targets)
    names = [f"x{index}" for index in range(samples.inputs.shape[1])]
    return fit(PowerSum.of(names, terms), samples, Settings(**settings)).model


def used_terms(model):
    """Each coefficient other than 0, by its exponents."""
    return {tuple(exponents): coefficient for coefficient, *exponents in model.terms.tolist() if coefficient}


def draw_noisy(rows, inputs=2, seed=0):
    """2x²y - 3/x, plus noise with a standard deviation of 0.05."""
    random = np.random.default_rng(seed)
    points = random.uniform(0.5, 3, (rows, inputs))
    x, y = points.T[:2]
    return Samples.of(points, 2 * x**2 * y - 3 / x + random.normal(0, 0.05, rows))


def test_slopes_match_finite_differences():
    model = PowerSum.of("xy", 2).with_parameters(np.array([2.0, 1.5, 0.0, 0.0, -1.0, 2.0, 0.7]))
    evaluator = model.evaluator(model.features(GRID))
    nudges = 1e-6 * np.eye(7)
    slopes = [
        evaluator.forward(model.parameters + n) - evaluator.forward(model.parameters - n) for n in nudges
    ]
    evaluator.forward(model.parameters)
    assert evaluator.jacobian(np.ones((1, 25))) == pytest.approx(np.vstack(slopes) / 2e-6, abs=1e-6)


def test_formula_matches_the_model():
    model = PowerSum.of("xy", 2).with_parameters(np.array([2.0, 1.5, 0.0, -3.0, -1.0, 2.0, 0.7]))
    x, y = GRID.T
    assert model.predict(GRID) == pytest.approx(2 * x**1.5 - 3 * y**2 / x + 0.7)
    assert evaluate(model.expressions()[0], {"x": x, "y": y}) == pytest.approx(model.predict(GRID))


def test_a_gap_has_a_reason_and_an_unused_term_leaves_none():
    model = PowerSum.of("x", 2).with_parameters(np.array([1.0, 0.5, 0.0, -1.0, 0.0]))
    assert model.predict(np.array([[-4.0], [0.0]])) == pytest.approx([np.nan, 0.0], nan_ok=True)
    assert model.explain_gap(np.array([-4.0])) == "x is -4, which can't be raised to the power 0.5"


def test_auto_recovers_the_sum_of_squares_exactly():
    run = fit(PowerSum.of("xy", 2), SQUARES)
    assert run.model.terms.tolist() == [[1, 2, 0], [1, 0, 2]]
    assert (run.stop, run.mse) == ("goal", 0)


def test_the_articles_descent_creeps():
    model, settings = PowerSum.of("xy", ["x", "y"]), Settings("descent", budget=3_000)
    run = fit(model, SQUARES, settings)
    assert run.stop == "budget"
    assert 1 < run.mse < measure_mse(model, SQUARES)


def test_random_sums_are_recovered():
    tasks = [draw_task(seed) for seed in range(100)]
    assert sum(is_recovered(fit(PowerSum.of(t.names, 3), t.samples).model, t) for t in tasks) >= 99


def test_the_recovery_check_catches_a_wrong_sum():
    task = draw_task(0, terms=2, inputs=1)
    right = PowerSum.of("x", 2).with_parameters(np.append(np.c_[task.coefficients, task.exponents], 0))
    assert is_recovered(right, task)
    for index in (0, 1):
        assert not is_recovered(right.with_parameter(index, right.parameters[index] + 1e-4), task)


@pytest.mark.parametrize("seed", range(10))
def test_sums_of_negative_inputs_are_recovered(seed):
    task = draw_task(seed, terms=3, low=-2, high=2)
    assert is_recovered(fit(PowerSum.of(task.names, 3), task.samples).model, task)


@pytest.mark.parametrize(("x", "powers"), [(np.linspace(-1, 1, 21), (1, 2, 3)), (np.arange(21.0), range(6))])
def test_polynomials_through_zero_are_recovered(x, powers):
    model = search(x, sum(x**power for power in powers), len(powers))
    assert used_terms(model) == {(power,): 1 for power in powers}


def test_columns_that_are_not_positive_get_whole_exponents_and_no_nan():
    points = GRID - [1, 3]
    points = np.column_stack([points, GRID.sum(axis=1)])
    samples = Samples.of(points, np.sqrt(points[:, 0]) + np.abs(points[:, 1]) + points[:, 2] ** 0.3)
    model = fit(PowerSum.of("abc", 3), samples).model
    assert find_whole_number_columns("abc", samples) == ["a", "b"]
    assert not (model.terms[:, 1:3] % 1).any()
    assert np.isfinite(model.predict(points)).all()


@pytest.mark.parametrize(("across", "up"), [(1e-30, 1e40), (1e40, 1e-60), (1e6, 1e-6)])
def test_units_do_not_matter(across, up):
    x, y = GRID.T
    model = search(GRID * across, (x**2 + 3 * x / y**0.5) * up, 2)
    assert used_terms(model) == pytest.approx(
        {(2, 0): up / across**2, (1, -0.5): 3 * up / across**0.5}, abs=0, rel=1e-9
    )


def test_thirds_snap_and_other_exponents_stay():
    x, y = GRID.T
    (low, _), (_, high) = sorted(used_terms(search(GRID, x ** (1 / 3) + y**np.e, 2)), reverse=True)
    assert low == 1 / 3
    assert high == pytest.approx(np.e, rel=1e-10)


def test_an_exponent_that_the_rows_tell_from_a_round_one_is_the_least_squares_one():
    x = np.linspace(1.3, 1.7, 12)
    y = 0.77 * x**3.86 + np.random.default_rng(0).normal(0, 0.005, 12)
    wanted, _ = curve_fit(lambda x, a, b: a * x**b, x, y, xtol=1e-14, ftol=1e-14)
    assert search(x, y, 1).terms[0] == pytest.approx(wanted, rel=1e-7)


@pytest.mark.parametrize(("rows", "inputs"), [(80, 2), (200, 12), (20_000, 3)])
def test_noise_leaves_round_exponents_and_spare_terms_at_zero(rows, inputs):
    samples = draw_noisy(rows, inputs)
    run = fit(PowerSum.of([f"x{index}" for index in range(inputs)], 3), samples)
    rest = (0,) * (inputs - 2)
    assert used_terms(run.model) == pytest.approx({(2, 1, *rest): 2, (-1, 0, *rest): -3}, rel=0.02)
    assert run.stop == "converged"
    assert run.mse == pytest.approx(measure_mse(run.model, samples))


def test_locked_exponents_give_weighted_least_squares():
    random = np.random.default_rng(1)
    x, y, weights = random.uniform(-2, 2, (3, 30))
    model = (
        PowerSum.of("x", 2, constant=True).with_parameter(1, 2, locked=True).with_parameter(3, 1, locked=True)
    )
    run = fit(model, replace(Samples.of(x, y), weights=weights**2))
    assert run.model.parameters[::2] == pytest.approx(np.polyfit(x, y, 2, w=np.abs(weights)))


@pytest.mark.parametrize("seed", range(12))
def test_locks_hold_and_the_rest_is_found(seed):
    task = draw_task(seed, terms=3, inputs=2)
    truth = np.append(np.c_[task.coefficients, task.exponents], 0)
    locked = np.append(np.random.default_rng(seed).random(9) < 0.35, True)
    model = PowerSum(("x", "y"), 0, np.where(locked, truth, 1.0), locked)
    found = fit(model, task.samples).model
    assert (found.parameters[locked] == truth[locked]).all()
    assert is_recovered(found, task)


def test_a_locked_term_that_is_wrong_is_counted():
    run = fit(PowerSum.of("xy", 3).with_parameter(6, 5.0, locked=True), SQUARES)
    assert run.model.parameters[6] == 5
    assert run.mse == pytest.approx(measure_mse(run.model, SQUARES))
    assert run.mse < 0.01


def test_the_constant_is_off_unless_asked_for():
    samples = Samples.of(GRID[:, 0], 3 * GRID[:, 0] ** 1.5 + 7)
    assert fit(PowerSum.of("x", 1), samples).model.parameters[-1] == 0
    assert fit(PowerSum.of("x", 1, constant=True), samples).model.parameters.tolist() == [3, 1.5, 7]


def test_a_lock_with_no_value_on_some_row_is_explained():
    model = PowerSum.of("x", 1).with_parameter(1, 0.5, locked=True)
    with pytest.raises(InputError, match="where x is negative"):
        fit(model, Samples.of([-1, 1, 2], [1, 2, 3]))


def test_relative_error_fits_the_small_rows_too():
    x = np.geomspace(1e-3, 1e3, 50)
    y = (x**2 + 3 * x**0.5) * np.random.default_rng(0).normal(1, 0.01, 50)
    truth = pytest.approx(x**2 + 3 * x**0.5, rel=0.02)
    assert search(x, y, 2, relative=True).predict(x[:, None]) == truth
    assert search(x, y, 2).predict(x[:, None]) != truth


def test_rows_that_follow_no_power_law_are_still_fitted():
    points = np.random.default_rng(0).uniform(0.5, 3, (100, 3))
    targets = np.sin(2 * points.sum(axis=1))
    assert np.var(search(points, targets, 8).predict(points) - targets) < 0.4 * targets.var()


def test_a_fresh_fit_ignores_the_weights_and_the_row_order():
    samples, model = draw_noisy(50), PowerSum.of("xy", 3)
    first = fit(model, samples).model
    second = fit(model.with_parameter(1, 9.0), samples.take(np.arange(50)[::-1])).model
    assert first.parameters.tolist() == second.parameters.tolist()


def test_continuing_starts_from_the_present_weights():
    model = PowerSum.of("xy", 2)
    run = fit(model, SQUARES, fresh=False)
    assert run.frames[0].step.mse == pytest.approx(measure_mse(model, SQUARES))
    assert run.mse == 0


def test_a_stopped_search_keeps_a_model_and_its_true_error():
    samples = draw_noisy(5_000)
    run = fit(PowerSum.of("xy", 4), samples, watch=lambda frames, *_: len(frames) > 2)
    assert run.stop == "stopped"
    assert run.mse == pytest.approx(measure_mse(run.model, samples))


@pytest.mark.parametrize(
    ("inputs", "targets"),
    [([2], [5]), ([0, 0], [1, 1]), ([1, 2, 3], [0, 0, 0]), ([1, 2, 3], [7, 7, 7]), ([-1, 4], [2, 9])],
)
def test_tiny_and_flat_tables_are_fitted(inputs, targets):
    samples = Samples.of(inputs, targets)
    assert search(inputs, targets, 3).predict(samples.inputs) == pytest.approx(targets)
    assert 1 <= choose_terms(["x"], samples, Settings()) <= 2


@pytest.mark.parametrize("terms", [1, 2, 3, 4])
def test_the_number_of_terms_is_found(terms):
    task = draw_task(terms, terms=terms, inputs=2)
    assert choose_terms(task.names, task.samples, Settings()) == terms


def test_noise_earns_no_terms_and_progress_rises():
    shares = []
    assert choose_terms("xy", draw_noisy(100), Settings(), lambda share, doing: shares.append(share)) == 2
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1
