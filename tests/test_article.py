"""The figures of the five teaching articles."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.metrics import find_wrong, measure_differences, measure_errors, measure_mse
from boxscan.core.fitting.settings import GOAL, Settings
from boxscan.core.models.designs import HAND_SET_CUBIC, build_network
from boxscan.core.models.power_sum import PowerSum
from tests.benchmarks.fit_tasks import make_two_spirals

CENTER = (144, 66)
LINE, CUBIC = load_example("line"), load_example("cubic")
SIGMOID = CUBIC.with_design("sigmoid")
HAND_SET = CUBIC.model.with_weights(HAND_SET_CUBIC, others=0.0)
ACROSS = np.linspace(-10, 10, 41)


def fit_seeds(project, seeds=20, **settings):
    return [fit(project.model, project.samples, Settings(seed=seed, **settings)) for seed in range(seeds)]


def find_boundary(model):
    """The centered height, for each x in `ACROSS`, at which M below turns into F above."""
    low, high = np.full(len(ACROSS), -20.0), np.full(len(ACROSS), 20.0)
    for _ in range(30):
        middle = (low + high) / 2
        is_above = model.predict(np.column_stack([ACROSS, middle]) + CENTER) == 1
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return low


def is_separated_by(heights, samples=CUBIC.samples):
    x, y = (samples.inputs - CENTER).T
    return (np.sign(y - heights(x)) == 2 * samples.targets - 1).all()


def test_the_hand_set_cubic_has_the_articles_errors():
    names = CUBIC.name_rows(CUBIC.samples.rows)
    errors = dict(zip(names, measure_errors(HAND_SET, CUBIC.samples), strict=True))
    printed = [f"{errors[name]:.6f}" for name in ("Alice", "Mike", "Bob", "Diana", "Emily")]
    assert printed == ["0.000065", "0.268941", "0.000000", "0.000000", "0.000000"]
    assert f"{measure_mse(HAND_SET, CUBIC.samples):.6f}" == "0.007246"
    assert max(errors, key=errors.get) == "Mike"


def test_sixteen_rows_leave_a_range_of_cubics_and_no_line():
    assert is_separated_by(lambda x: 0.008 * x**3)
    assert [k for k in range(1, 300) if is_separated_by(lambda x, k=k: x**3 / k)] == list(range(82, 144))
    run = fit(CUBIC.with_design("line").model, CUBIC.samples)
    assert run.stop == "stalled" and find_wrong(run.model, CUBIC.samples).any()


def test_ten_rows_settle_on_the_line_from_every_seed():
    for run in fit_seeds(LINE):
        assert run.stop == "goal" and measure_mse(run.model, LINE.samples) < GOAL
        assert np.abs(find_boundary(run.model) - (ACROSS + 1)).max() < 0.3


def test_sixteen_rows_settle_on_one_cubic_from_every_seed():
    runs = fit_seeds(CUBIC)
    assert all(measure_mse(run.model, CUBIC.samples) < GOAL for run in runs)
    assert np.ptp([find_boundary(run.model) for run in runs], axis=0).max() < 0.3


def test_without_settling_the_cubic_comes_from_the_seed():
    assert np.ptp([find_boundary(run.model) for run in fit_seeds(CUBIC, settle=False)], axis=0).max() > 1


def test_sigmoids_fit_the_sixteen_rows_but_do_not_continue_the_cubic():
    x = np.array([-40.0, -30, 30, 40] * 2)
    y = 0.008 * x**3 * np.repeat([0.5, 2], 4)
    for run in fit_seeds(SIGMOID):
        assert measure_mse(run.model, SIGMOID.samples) < GOAL
        assert (run.model.predict(np.column_stack([x, y]) + CENTER) != (y > 0.008 * x**3)).any()


def test_step_search_solves_the_cubic_only_with_the_fine_step():
    def search(project, step):
        return fit(project.model, project.samples, Settings("steps", step=step))

    assert search(CUBIC, 0.2).stop == "goal"
    assert search(CUBIC, 1).mse > 0.01
    assert search(SIGMOID, 1).mse > 0.01


def test_step_search_tightens_the_hand_set_cubic():
    assert fit(HAND_SET, CUBIC.samples, Settings("steps"), fresh=False).stop == "goal"


def test_two_hidden_layers_get_both_spirals_right_from_every_seed():
    spirals = make_two_spirals()
    for seed in range(10):
        run = fit(build_network("16,16:tanh", "xy", 2), spirals, Settings(seed=seed))
        assert not find_wrong(run.model, spirals).any()


@pytest.mark.parametrize(("weight", "signed", "mse"), [(1, 30, 44), (3, 0, 0), (5, -30, 44)])
def test_the_mse_of_one_neuron_is_a_bowl_and_the_signed_cost_is_not(weight, signed, mse):
    project = load_example("three_x")
    neuron = project.model.with_weights({"B1→B2": weight}, others=0.0)
    assert measure_differences(neuron, project.samples).sum() == signed
    assert measure_mse(neuron, project.samples) == mse


def test_descent_takes_smaller_steps_near_the_bottom():
    project = load_example("three_x")
    neuron = project.model.with_parameter(0, 0.0, locked=True)
    run = fit(neuron, project.samples, Settings("descent", rate=0.01, standardize=False), fresh=False)
    weights = np.array([frame.step.model().parameters[1] for frame in run.frames])
    assert weights[1] == pytest.approx(1 + 0.01 * 44) and weights[-1] == pytest.approx(3, abs=0.01)
    assert (np.diff(weights, 2) < 0).all()


def build_gate(design, weights):
    network = build_network(design, "ab", 2)
    for index in range(2, len(network.graph.nodes)):
        network = network.with_node(index, "step")
    return network.with_parameters(np.array(weights, float))


@pytest.mark.parametrize(
    ("gate", "design", "weights"),
    [
        ("and", "line", [-0.6, 0.5, 0.5]),
        ("or", "line", [0, 0.5, 0.5]),
        ("xor", "2", [1.5, -1, -1, -0.5, 1, 1, -1.5, 1, 1]),
    ],
)
def test_the_gates_work_as_set_by_hand(gate, design, weights):
    assert measure_mse(build_gate(design, weights), load_example(gate).samples) == 0


def test_a_hidden_and_can_veto_an_or():
    network = build_gate("1", [-0.6, 0.5, 0.5, 0, -2]).with_link(0, 3).with_link(1, 3)
    assert measure_mse(network.with_weights({"B1→B4": 0.5, "B2→B4": 0.5}), load_example("xor").samples) == 0


def test_and_needs_a_bias():
    neuron = build_gate("line", [0, 1, 1]).with_parameter(0, 0.0, locked=True)
    assert fit(neuron, load_example("and").samples).stop == "stalled"


@pytest.mark.parametrize("optimizer", ["auto", "steps", "descent", "adam", "perceptron"])
def test_one_neuron_never_reports_success_on_xor(optimizer):
    for run in fit_seeds(load_example("xor").with_design("line"), 5, optimizer=optimizer, budget=300):
        assert run.stop in ("stalled", "budget") and run.mse > 0.1


def test_two_hidden_nodes_solve_xor_from_every_seed():
    xor = load_example("xor")
    assert all(measure_mse(run.model, xor.samples) < GOAL for run in fit_seeds(xor))


def test_the_power_sum_creeps_under_the_articles_descent_and_auto_is_exact():
    samples = load_example("squares").samples
    model = PowerSum.of("xy", ["x", "y"])
    crept = fit(model, samples, Settings("descent", budget=2_000))
    assert crept.stop == "budget" and 0.5 < crept.mse < measure_mse(model, samples)
    solved = fit(model, samples).model
    assert solved.terms.tolist() == [[1, 2, 0], [1, 0, 2]] and solved.predict(np.array([[4.0, 5.0]])) == 41


def test_terms_that_start_identical_stay_identical_under_descent():
    project = load_example("squares")
    terms = fit(project.model, project.samples, replace(Settings("descent"), budget=50)).model.terms
    assert terms[0].tolist() == terms[1].tolist() != [1, 1, 1]
