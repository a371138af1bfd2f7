"""Trimming removes what a fit doesn't need, and nothing else."""

import re

import numpy as np
import pytest

import boxscan
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.findings.formulas import trim_project
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.settings import GOAL, Settings
from boxscan.core.formulas.readout import read_formula
from boxscan.core.formulas.trimming import trim
from boxscan.core.models.designs import HAND_SET_CUBIC, build_model
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.models.typed_formula import parse_formula
from boxscan.core.tables.samples import Samples


@pytest.mark.parametrize("seed", range(5))
def test_the_sixteen_rows_trim_to_k_y_equals_x_cubed(seed):
    project, settings = load_example("cubic"), Settings(seed=seed)
    trimming = trim(fit(project.model, project.samples, settings).model, project.samples, settings)
    formula = read_formula(trimming.model, project.samples, project.roles, project.origin).rules[0].formula
    found = re.fullmatch(r"([0-9]+)y = x³", formula.whole_number_text)
    assert 81 <= int(found[1]) <= 144
    errors = project.samples.targets - trimming.model.outputs(project.samples.inputs)[:, 0]
    assert trimming.mse_after == pytest.approx(np.mean(errors**2)) and trimming.mse_after < GOAL
    assert (trimming.count_before, trimming.count_after) == (11, 6)


def test_weights_set_by_hand_stay_while_the_zero_links_go():
    project = load_example("cubic")
    model = project.model.with_weights(HAND_SET_CUBIC, others=0.0)
    trimmed = trim(model, project.samples, Settings()).model
    weights = dict(zip(trimmed.parameter_names(), trimmed.parameters.tolist(), strict=True))
    assert {name: weight for name, weight in weights.items() if "→" in name} == HAND_SET_CUBIC


def test_an_input_that_does_not_matter_loses_its_link_and_stays_unlinked():
    points = np.random.default_rng(0).normal(size=(40, 3))
    samples = Samples.of(points, 2 * points[:, 0] - 0.001 * points[:, 2] + 1)
    trimming = trim(fit(build_model("line", "abc", 0), samples).model, samples, Settings())
    assert trimming.removed == ("B2→B4",)
    assert fit(trimming.model, samples).model.parameters == pytest.approx([1, 2, -0.001])


def test_under_a_penalty_an_input_that_only_fits_the_luck_of_the_sample_goes():
    points = np.random.default_rng(0).normal(size=(300, 4))
    samples, settings = Samples.of(points, points[:, 0] + points[:, 1] > 2, 2), Settings(penalty=0.01)
    model = fit(build_model("line", "abcd", 2), samples, settings).model
    trimming = trim(model, samples, settings)
    assert set(trimming.removed) == {"B3→B5", "B4→B5"}
    assert (trimming.model.predict(points) == samples.targets).all()


def test_a_locked_weight_stays():
    points = np.random.default_rng(0).normal(size=(40, 2))
    samples = Samples.of(points, 2 * points[:, 0])
    model = build_model("line", "ab", 0).with_parameter(2, 1e-12, locked=True)
    trimming = trim(fit(model, samples).model, samples, Settings())
    assert trimming.removed == ("B3 bias",) and trimming.model.parameters[2] == 1e-12


def test_a_power_sum_loses_its_idle_term():
    points = np.random.default_rng(0).uniform(1, 5, (30, 2))
    samples = Samples.of(points, (points**2).sum(axis=1))
    parameters = np.array([1, 2, 0, 1e-13, 1, 1, 1, 0, 2, 0.0])
    trimming = trim(PowerSum(("x", "y"), 0, parameters, np.arange(10) == 9), samples, Settings())
    assert trimming.model.terms == pytest.approx(np.array([[1, 2, 0], [1, 0, 2]]))
    assert trimming.count_after == 4


@pytest.mark.parametrize("design", ["8:tanh", "6,4:relu", "5:step"])
def test_a_wide_network_shrinks_without_losing_a_row(design):
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (60, 2))
    samples = Samples.of(points, points[:, 1] > 0.5 * points[:, 0], 2)
    model = fit(build_model(design, "xy", 2), samples).model
    trimming = trim(model, samples, Settings())
    assert trimming.count_after < trimming.count_before
    assert (trimming.model.predict(points) == samples.targets).all()


def test_xor_keeps_what_it_needs():
    project = load_example("xor")
    trimming = trim(fit(project.model, project.samples).model, project.samples, Settings())
    assert trimming.model.predict(project.samples.inputs).tolist() == project.samples.targets.tolist()


def test_a_trimmed_circle_is_still_round():
    project = boxscan.example("circle").project
    trimmed, trimming = trim_project(project)
    assert trimming.count_after < 0.7 * trimming.count_before
    points = np.random.default_rng(1).uniform(-5, 5, (4_000, 2))
    assert np.mean(trimmed.model.predict(points) == project.model.predict(points)) > 0.97


def test_a_typed_formula_loses_its_idle_term():
    x = np.linspace(1, 5, 30)
    samples = Samples.of(x, 2 * x + 1 / x)
    model = fit(parse_formula("y = a*x^2 + b*x + c/x", ["x"], "y", 0), samples).model
    assert trim(model, samples, Settings()).removed == ("a",)


def test_trimming_needs_rows():
    with pytest.raises(InputError, match="no complete rows"):
        trim(build_model("line", "ab", 0), Samples.of(np.zeros((0, 2)), []), Settings())
