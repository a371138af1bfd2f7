"""The driver and the `auto` optimizer: units, row order, locks, stopping, and sizes of problem."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.fitting import driver
from boxscan.core.fitting.driver import OPTIMIZERS, fit
from boxscan.core.fitting.metrics import find_wrong, measure_mse
from boxscan.core.fitting.objective import Objective
from boxscan.core.fitting.settings import GOAL, Settings
from boxscan.core.fitting.stopping import TITLES, explain
from boxscan.core.models.designs import build_network
from boxscan.core.optimizing import optimize
from boxscan.core.tables.samples import Samples
from tests.benchmarks.fit_tasks import TASKS

CUBIC, XOR = load_example("cubic"), load_example("xor")
X = np.linspace(-3, 3, 60)
WAVE = Samples.of(X, np.sin(X) + np.random.default_rng(0).normal(0, 0.05, len(X)))
UNITS = [(1e-6, 0), (1e9, 0), (0.1, 2020)]


def draw_rows(classes, rows=40):
    random = np.random.default_rng(classes)
    targets = random.integers(classes, size=rows) if classes else random.normal(5, 3, rows)
    return replace(Samples.of(random.normal(3, 2, (rows, 2)), targets, classes), weights=random.random(rows))


@pytest.mark.parametrize("rows", [40, 9_000])
@pytest.mark.parametrize(
    ("loss", "classes"), [("mse", 0), ("mse", 2), ("mse", 3), ("cross-entropy", 2), ("cross-entropy", 3)]
)
def test_the_gradient_of_each_loss_matches_finite_differences(loss, classes, rows):
    samples = draw_rows(classes, rows)
    objective = Objective(
        build_network("2", "xy", classes).with_parameter(1, 0.3, locked=True), samples, loss
    )
    vector = np.random.default_rng(0).normal(size=len(objective.start))
    nudges = 1e-6 * np.eye(len(vector))
    expected = [(objective.measure(vector + n) - objective.measure(vector - n)) / 2e-6 for n in nudges]
    objective.measure(vector)
    np.testing.assert_allclose(objective.gradient(), expected, rtol=1e-5, atol=1e-5)
    assert objective.mse == pytest.approx(measure_mse(objective.restore(vector), samples))


@pytest.mark.parametrize(
    ("classes", "rows", "tolerance"), [(0, 40, 1e-6), (2, 40, 1e-6), (3, 20, 1e-6), (3, 9_000, 0.1)]
)
def test_the_curvature_of_one_layer_is_its_second_derivative(classes, rows, tolerance):
    loss = "cross-entropy" if classes else "mse"
    objective = Objective(build_network("line", "xy", classes), draw_rows(classes, rows), loss)
    vector = np.random.default_rng(0).normal(size=len(objective.start))

    def measure_slope(at):
        objective.measure(at)
        return objective.gradient()

    nudges = 1e-5 * np.eye(len(vector))
    expected = np.array([measure_slope(vector + n) - measure_slope(vector - n) for n in nudges]) / 2e-5
    slope = measure_slope(vector)
    gradient, jacobian = objective.linearize(2_000, np.random.default_rng(0))
    np.testing.assert_allclose(gradient, slope, atol=1e-9)
    assert np.abs(jacobian @ jacobian.T - expected).max() < tolerance * np.abs(expected).max()


@pytest.mark.parametrize(("unit", "shift"), UNITS)
@pytest.mark.parametrize("design", ["sigmoid", "cubic", "8:relu"])
def test_the_units_of_the_inputs_do_not_matter(design, unit, shift):
    def draw_regions(unit, shift):
        units, shifts = np.array([unit, 1]), np.array([shift, 0])
        samples = replace(CUBIC.samples, inputs=CUBIC.samples.inputs * units + shifts)
        run = fit(build_network(design, "xy", 2, np.array([144, 66]) * units + shifts), samples)
        assert measure_mse(run.model, samples) < GOAL
        return run.model.predict(
            np.random.default_rng(0).uniform((130, 55), (160, 78), (999, 2)) * units + shifts
        )

    assert (draw_regions(unit, shift) == draw_regions(1, 0)).mean() > 0.99


@pytest.mark.parametrize(("unit", "shift"), UNITS)
def test_the_units_of_a_numeric_table_do_not_matter_even_with_no_center(unit, shift):
    scaled = Samples.of(WAVE.inputs * unit + shift, WAVE.targets * unit + shift)
    plain, run = (fit(build_network("3", "x", 0), s, Settings(penalty=0.01)) for s in (WAVE, scaled))
    np.testing.assert_allclose(
        (run.model.predict(scaled.inputs) - shift) / unit, plain.model.predict(WAVE.inputs), atol=0.01
    )
    assert run.mse == pytest.approx(measure_mse(run.model, scaled), rel=1e-6)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_row_order_never_matters(optimizer):
    repeated = CUBIC.samples.take(np.arange(20) % 16)
    samples = replace(repeated, targets=repeated.targets ^ (np.arange(20) == 19))
    model = build_network("line" if optimizer == "perceptron" else "3", "xy", 2, (144, 66))
    settings = Settings(optimizer, budget=40, batch=4)
    orders = (np.random.default_rng(seed).permutation(20) for seed in range(3))
    assert len({fit(model, samples.take(order), settings).model.digest for order in orders}) == 1


def test_the_seed_alone_decides_a_fresh_fit():
    first = fit(XOR.model, XOR.samples).model
    assert fit(first, XOR.samples).model.digest == first.digest
    assert fit(first, XOR.samples, Settings(seed=1)).model.digest != first.digest


@pytest.mark.parametrize("optimizer", ["auto", "steps", "descent", "adam"])
def test_locks_hold(optimizer):
    model = (
        CUBIC.with_design("4:tanh")
        .model.with_parameter(0, 0.7, locked=True)
        .with_parameter(4, -0.1, locked=True)
    )
    run = fit(model, CUBIC.samples, Settings(optimizer, budget=60))
    assert run.model.parameters[[0, 4]].tolist() == [0.7, -0.1]
    assert run.mse == pytest.approx(measure_mse(run.model, CUBIC.samples), rel=1e-6)


def test_continuing_starts_at_the_present_weights_and_never_draws_others():
    start = fit(XOR.model, XOR.samples, Settings(seed=2, settle=False)).model
    for model in (start, start.with_node(2, "step"), XOR.model.with_node(2, "step")):
        runs = [fit(model, XOR.samples, Settings(seed=seed), fresh=False) for seed in range(4)]
        np.testing.assert_allclose(runs[0].frames[0].step.model().parameters, model.parameters, atol=1e-9)
        assert len({run.model.digest for run in runs}) == 1
        assert runs[0].mse <= max(GOAL, measure_mse(model, XOR.samples))


def test_a_run_ends_at_the_goal_stalled_converged_or_out_of_budget():
    line = build_network("line", "xy", 2)
    assert fit(XOR.model, XOR.samples).stop == "goal"
    assert fit(line, XOR.samples).stop == "stalled"
    assert fit(build_network("line", "x", 0), WAVE).stop == "converged"
    run = fit(XOR.model, XOR.samples, Settings(budget=1))
    assert (run.stop, run.steps) == ("budget", 1)


def test_the_clock_is_a_backstop(monkeypatch):
    monkeypatch.setattr(driver, "BACKSTOP_SECONDS", -1.0)
    monkeypatch.setattr(driver, "_PULSE_SECONDS", -1.0)
    assert fit(XOR.model, XOR.samples).stop == "timeout"


def test_a_stopped_run_keeps_its_best_weights():
    settings = Settings("descent", rate=30)
    run = fit(CUBIC.model, CUBIC.samples, settings, watch=lambda frames, *_: len(frames) > 20)
    assert (run.stop, run.steps) == ("stopped", 20)
    assert measure_mse(run.model, CUBIC.samples) == pytest.approx(min(frame.step.mse for frame in run.frames))


@pytest.mark.parametrize(
    ("optimizer", "design"), [("auto", "8"), ("auto", "8:step"), ("descent", "8"), ("steps", "8")]
)
def test_a_run_can_be_stopped_in_the_middle_of_a_step(optimizer, design, monkeypatch):
    monkeypatch.setattr(driver, "_PULSE_SECONDS", -1.0)
    model, samples = build_network(design, "xy", 2), draw_rows(2, 9_000)
    calls = iter(range(99))
    run = fit(model, samples, Settings(optimizer, batch=1), watch=lambda *_: next(calls) == 10)
    assert (run.stop, run.steps) == ("stopped", 0)
    assert run.mse == pytest.approx(measure_mse(run.model, samples))


def test_conflicting_rows_are_named_with_the_best_mse_possible():
    project = CUBIC.with_design("8:tanh").with_rows(
        [{"Name": "Twin", "Pounds": 133, "Inches": 65, "Sex": "M"}]
    )
    project, run = optimize(project)
    assert run.stop == "conflict" and run.mse == pytest.approx(0.5 / 17, abs=GOAL)
    assert "Alice and Twin" in project.outcome.explanation and "0.029412" in project.outcome.explanation


def test_every_stop_has_advice_of_its_own():
    conflicts = fit(XOR.model, XOR.samples).conflicts
    assert len({explain(stop, Settings(), conflicts, str) for stop in TITLES}) == len(TITLES) == 8


@pytest.mark.parametrize(
    "samples",
    [
        Samples.of([[1, 2]], [1], 2),
        Samples.of([[1, 2], [3, 4]], [0, 0], 2),
        Samples.of([[7, 1], [7, 2], [7, 3]], [0, 0, 1], 2),
        Samples.of([[1, 2]], [5.0]),
        Samples.of([[1, 2], [3, 5], [4, 4]], [0.0, 0.0, 0.0]),
        Samples.of([[1e100, 1e-100], [-1e100, 2e-100], [0, 0]], [1e100, 0, -1e99]),
    ],
)
def test_odd_tables_are_fitted(samples):
    assert fit(build_network("3", "xy", samples.classes), samples).stop == "goal"


def test_a_model_with_every_weight_locked_is_left_alone():
    model = replace(XOR.model, locked=np.ones_like(XOR.model.locked))
    run = fit(model, XOR.samples)
    assert (run.model, run.stop, run.mse) == (model, "stalled", measure_mse(model, XOR.samples))


def test_bad_input_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="Add some rows"):
        fit(XOR.model, XOR.samples.take(np.arange(0)))
    with pytest.raises(InputError, match="never 0"):
        fit(build_network("line", "x", 0), Samples.of([1, 2], [0, 1]), Settings(relative=True))
    with pytest.raises(InputError, match="momentum must lie between"):
        Settings(momentum=float("nan"))


def test_a_numeric_fit_is_polished_past_the_goal():
    project = load_example("three_x")
    np.testing.assert_allclose(fit(project.model, project.samples).model.parameters, [0, 3], atol=1e-10)


def test_relative_error_serves_the_small_rows_too():
    x = np.geomspace(1, 1_000, 30)
    samples = Samples.of(x, 2 * x * np.random.default_rng(0).normal(1, 0.05, 30))
    runs = (fit(build_network("line", "x", 0), samples, Settings(relative=r)) for r in (False, True))
    plain, relative = (np.abs(run.model.predict(samples.inputs) / samples.targets - 1).max() for run in runs)
    assert relative < 0.2 < plain


@pytest.mark.parametrize("design", ["4:tanh", "8:tanh"])
def test_a_small_network_fits_a_rational_curve_as_well_as_the_curve_itself(design):
    x = np.linspace(15, 850, 120)
    curve = (1.08 - 0.123 * x + 4.09e-3 * x**2 - 1.43e-6 * x**3) / (
        1 - 5.76e-3 * x + 2.41e-4 * x**2 - 1.23e-7 * x**3
    )
    noise = np.random.default_rng(0).normal(0, 0.08, len(x))
    for seed in range(3):
        run = fit(build_network(design, "x", 0), Samples.of(x, curve + noise), Settings(seed=seed))
        assert run.stop == "converged" and run.mse < np.square(noise).mean()


@pytest.mark.parametrize("task", TASKS)
def test_auto_reaches_the_goal_at_every_size_of_problem(task):
    model, samples = TASKS[task].prepare()
    run = fit(model, samples, Settings(goal=TASKS[task].goal))
    assert run.stop == "goal" and measure_mse(run.model, samples) < TASKS[task].goal


def test_a_network_too_large_to_solve_for_still_sorts_its_classes():
    points = np.random.default_rng(0).normal(size=(600, 12))
    samples = Samples.of(points, points[:, 0] * points[:, 1] > 0, 2)
    assert not find_wrong(fit(build_network("24,24", "abcdefghijkl", 2), samples).model, samples).any()


def test_a_long_run_keeps_an_even_sample_of_its_steps():
    run = fit(XOR.model, XOR.samples, Settings("descent", budget=1_000))
    numbers = [frame.number for frame in run.frames]
    assert (
        (numbers[0], numbers[-1]) == (0, 1_000)
        and len(set(np.diff(numbers[:-1]))) == 1
        and len(numbers) < 200
    )


def test_time_spent_paused_does_not_change_the_result(monkeypatch):
    steady, ticks = fit(XOR.model, XOR.samples), iter(range(0, 10**9, 200))
    monkeypatch.setattr(driver.time, "perf_counter", lambda: float(next(ticks)))
    paused = fit(XOR.model, XOR.samples)
    assert paused.seconds > driver.BACKSTOP_SECONDS
    assert (paused.stop, paused.model.digest) == ("goal", steady.model.digest)
