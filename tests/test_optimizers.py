"""The teaching optimizers, and step nodes."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.charts.graphs import trace_loss
from boxscan.core.errors import InputError
from boxscan.core.examples import Recipe, load_example
from boxscan.core.fitting.driver import Trainer, fit
from boxscan.core.fitting.metrics import find_wrong, measure_loss, measure_mse
from boxscan.core.fitting.settings import Settings
from boxscan.core.models.designs import build_network
from boxscan.core.tables.samples import Samples

BLOBS, THREE_X, XOR = load_example("blobs", Recipe(40)), load_example("three_x"), load_example("xor")


def run_on(project, optimizer, **settings):
    return fit(project.model, project.samples, Settings(optimizer, **settings))


def with_steps(network):
    for index in range(len(network.inputs), len(network.graph.nodes)):
        network = network.with_node(index, "step")
    return network


@pytest.mark.parametrize("optimizer", ["descent", "adam"])
@pytest.mark.parametrize("loss", ["mse", "cross-entropy", "perceptron"])
@pytest.mark.parametrize("batch", [0, 8])
def test_descent_sorts_the_blobs_on_every_loss(optimizer, loss, batch):
    run = run_on(BLOBS, optimizer, loss=loss, batch=batch, budget=100)
    assert not find_wrong(run.model, BLOBS.samples).any()
    assert run.mse == pytest.approx(measure_mse(run.model, BLOBS.samples))


@pytest.mark.parametrize("loss", ["mse", "cross-entropy"])
def test_a_step_of_descent_is_the_rate_times_the_slope(loss):
    model = BLOBS.model.with_parameters(np.array([0.3, -0.2, 0.1]))

    def measure(nudge):
        return measure_loss(model.with_parameters(model.parameters + nudge), BLOBS.samples, loss)

    slope = np.array([(measure(nudge) - measure(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(3)])
    settings = Settings("descent", loss=loss, rate=0.1, budget=1, standardize=False)
    moved = fit(model, BLOBS.samples, settings, fresh=False).model
    np.testing.assert_allclose(moved.parameters, model.parameters - 0.1 * slope, atol=1e-8)


def test_adams_first_step_is_its_rate():
    settings = Settings("adam", rate=0.01, budget=1, standardize=False)
    moved = fit(THREE_X.model, THREE_X.samples, settings, fresh=False).model
    np.testing.assert_allclose(moved.parameters, [1.01, 1.01])


def test_momentum_gets_there_sooner():
    plain, rolling = (run_on(THREE_X, "descent", rate=0.01, momentum=m) for m in (0, 0.7))
    assert plain.stop == rolling.stop == "goal" and rolling.steps < plain.steps / 2


def test_l2_shrinks_every_weight_and_l1_silences_the_weak_one():
    points = np.random.default_rng(0).normal(size=(200, 2))
    samples, model = Samples.of(points, points @ [2, 0.1]), build_network("line", "xy", 0)

    def fit_weights(**penalty):
        return fit(model, samples, Settings("descent", rate=0.01, budget=800, **penalty)).model.parameters[1:]

    np.testing.assert_allclose(fit_weights(), [2, 0.1], atol=0.01)
    np.testing.assert_allclose(fit_weights(l2=1), [1, 0.05], atol=0.04)
    strong, weak = fit_weights(l1=0.2)
    assert strong > 1.7 and abs(weak) < 0.01


@pytest.mark.parametrize(("example", "rate"), [("three_x", 2), ("three_x", 1e6), ("squares", 0.1)])
def test_a_rate_that_is_too_high_diverges_and_keeps_the_last_good_weights(example, rate):
    project = load_example(example)
    run = run_on(project, "descent", rate=rate)
    assert run.stop == "diverged" and np.isfinite(run.model.parameters).all()
    assert measure_mse(run.model, project.samples) == pytest.approx(min(f.step.mse for f in run.frames))


@pytest.mark.parametrize("gate", ["and", "or"])
@pytest.mark.parametrize("output", ["step", "sigmoid"])
def test_the_perceptron_rule_learns_a_gate(gate, output):
    project = load_example(gate)
    for seed in range(5):
        run = fit(project.model.with_node(2, output), project.samples, Settings("perceptron", seed))
        assert run.stop == "goal"


def test_the_perceptron_rule_takes_many_classes():
    samples = Samples.of([[0, 0], [0, 1], [5, 0], [5, 1], [2, 6], [3, 6]], [0, 0, 1, 1, 2, 2], 3)
    assert not find_wrong(
        fit(build_network("line", "xy", 3), samples, Settings("perceptron")).model, samples
    ).any()


@pytest.mark.parametrize(
    ("project", "settings", "reason"),
    [
        (XOR, Settings("perceptron"), "one layer only"),
        (THREE_X, Settings("perceptron"), "sorts rows into classes"),
        (THREE_X, Settings("descent", loss="cross-entropy"), "is for classes"),
        (XOR.with_design("2:step"), Settings("descent"), "step node B3.*no slope"),
        (XOR.with_design("2:step"), Settings("adam"), "step node B3.*no slope"),
    ],
)
def test_an_optimizer_explains_what_it_cannot_train(project, settings, reason):
    with pytest.raises(InputError, match=reason):
        fit(project.model, project.samples, settings)


@pytest.mark.parametrize(
    ("example", "design"), [("and", "line"), ("xor", "2"), ("xor", "3,2"), ("line", "2"), ("circle", "8")]
)
def test_auto_solves_networks_of_steps(example, design):
    project = load_example(example).with_design(design)
    for seed in range(5):
        run = fit(with_steps(project.model), project.samples, Settings(seed=seed))
        assert run.stop == "goal" and measure_mse(run.model, project.samples) == 0
        assert run.model.graph == with_steps(project.model).graph


def test_step_search_stays_on_its_grid_and_ignores_the_seed():
    first, second = (run_on(load_example("and"), "steps", step=0.5, seed=seed).model for seed in (0, 1))
    assert first.digest == second.digest and not (first.parameters % 0.5).any()


@pytest.mark.parametrize("rate", [100, 1e6])
def test_a_rate_that_throws_a_classifier_off_ends_as_diverged(rate):
    project = load_example("cubic")
    assert fit(project.model, project.samples, Settings("descent", rate=rate)).stop == "diverged"


@pytest.mark.parametrize(
    "settings",
    [Settings("descent", momentum=0.9, batch=5), Settings("adam"), Settings("steps"), Settings(goal=0)],
    ids=lambda settings: settings.optimizer,
)
def test_single_steps_give_the_same_weights_as_one_run(settings):
    project, settings = load_example("cubic").with_design("3:tanh"), replace(settings, budget=1_000)
    whole, stepped = (
        fit(project.model, project.samples, settings),
        Trainer(project.model, project.samples, settings),
    )
    while not stepped.stop:
        before = max(stepped.number, 0)
        assert stepped.advance(1).stop or stepped.number == before + 1
    assert (stepped.result().steps, stepped.result().stop) == (whole.steps, whole.stop) and whole.steps > 50
    assert stepped.result().model.parameters.tolist() == whole.model.parameters.tolist()


@pytest.mark.parametrize("rate", [50, 100, 1000])
def test_a_rate_that_is_too_high_is_blamed_and_the_loss_shows_no_false_drop(rate):
    project = load_example("spirals").with_settings(optimizer="descent", rate=rate, budget=150)
    run = fit(project.model, project.samples, project.settings)
    assert run.stop == "diverged" and run.mse == pytest.approx(measure_mse(run.model, project.samples))
    assert trace_loss(run.frames)[-1, 1] > run.mse
    assert fit(project.model, project.samples, replace(project.settings, rate=2.0)).stop == "budget"


def test_restarts_and_phases_are_marked_where_the_loss_jumps():
    project = load_example("xor").with_design("1:tanh").with_settings(budget=150)
    run = fit(project.model, project.samples, project.settings)
    losses = dict(trace_loss(run.frames).tolist())
    jumps = [number for number in range(1, int(max(losses))) if losses[number] > 1.3 * losses[number - 1]]
    assert jumps and set(jumps) <= {mark.number for mark in run.marks if mark.label == "restart"}
    solved = load_example("xor")
    assert "settling" in [mark.label for mark in fit(solved.model, solved.samples).marks]
