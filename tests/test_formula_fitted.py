"""Formulas that are fitted to a network's answers."""

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.tree import evaluate
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.settings import Settings
from boxscan.core.formulas.readout import ENOUGH, read_formula
from boxscan.core.models.designs import build_model
from boxscan.core.tables.samples import Samples

from .test_formula_exact import read, roles_for, run_printed

CURVES = {
    "line": lambda x, y: y - 0.7 * x + 0.8,
    "circle": lambda x, y: 10.9 - (x - 0.4) ** 2 - (y + 0.7) ** 2,
    "parabola": lambda x, y: y - 0.35 * x**2 + 0.4 * x + 2.2,
    "hyperbola": lambda x, y: x * y - 1.7,
    "cubic": lambda x, y: y - 0.11 * x**3 + 0.9 * x,
}
SQUARE = np.random.default_rng(1).uniform(-5, 5, (20_000, 2))


def train(points, targets, classes, design="8:tanh", seed=0, is_quick=True):
    samples = Samples.of(points, targets, classes)
    model = build_model(design, "xyzw"[: samples.inputs.shape[1]], classes, samples.inputs.mean(axis=0))
    model = fit(model, samples, Settings(seed=seed)).model
    return model, read_formula(model, samples, roles_for(model), is_quick=is_quick)


def read_example(name, seed=0):
    project = load_example(name)
    model = fit(project.model, project.samples, Settings(seed=seed)).model
    return read_formula(model, project.samples, project.roles, project.origin)


@pytest.mark.parametrize("seed", range(5))
def test_the_ten_rows_read_y_equals_x_plus_1(seed):
    readout = read_example("line", seed)
    formula = readout.rules[0].formula
    assert (formula.centered_text, formula.text) == ("y = x + 1", "F when Inches > Pounds - 77")
    assert not readout.exact and "Fitted" in readout.text


@pytest.mark.parametrize(("center", "units"), [((0, 0), (1, 1)), ((2020, 1e-3), (1, 1e-4))])
@pytest.mark.parametrize("form", CURVES)
def test_a_curve_comes_back_in_its_own_form(form, center, units):
    # In unequal units, a circle is an ellipse.
    expected = "ellipse" if form == "circle" and units[0] != units[1] else form
    forms, agreements = [], []
    for seed in range(5):
        points = np.random.default_rng([seed, center[0]]).uniform(-5, 5, (400, 2))
        formula = (
            train(center + units * points, CURVES[form](*points.T) > 0, 2, seed=seed)[1].rules[0].formula
        )
        said = evaluate(formula.expression, dict(zip("xy", (center + units * SQUARE).T, strict=True))) > 0
        forms.append(formula.form if formula.agreement >= ENOUGH else None)
        agreements.append(np.mean(said == (CURVES[form](*SQUARE.T) > 0)))
    assert forms.count(expected) >= 4
    assert np.median(agreements) >= 0.98


def test_a_spiral_gets_no_formula():
    readout = read_example("spirals")
    assert readout.rules[0].formula and not readout.is_good
    assert "No short formula" in readout.text
    assert len(readout.rules[0].choices) >= 3


def test_every_rung_reports_the_agreement_and_the_rows_that_a_second_count_finds():
    random = np.random.default_rng(2)
    points = random.uniform(-5, 5, (300, 2))
    model, readout = train(points, CURVES["cubic"](*points.T) > 0, 2, is_quick=False)
    near = points.repeat(20, axis=0) + random.normal(size=(6_000, 2)) * 0.1 * points.std(axis=0)
    assert len(readout.rules[0].choices) >= 3
    for formula in readout.rules[0].choices:
        both, weights = np.vstack([points, near]), np.repeat([20, 1], [300, 6_000])
        answers = model.predict(both)
        agrees = (run_printed(formula.expression, model, both) > 0) == answers
        worst = min(np.average(agrees[answers == k], weights=weights[answers == k]) for k in (0, 1))
        assert formula.agreement == pytest.approx(worst, abs=0.012)
        assert formula.differing == tuple(np.flatnonzero(~agrees[:300]))


def test_a_row_on_the_other_side_is_named():
    """A narrow spike in the network takes one row across a boundary that is otherwise x = 0."""
    model = build_model("3:step", "xy", 2).with_weights(
        {"B1→B3": 1, "B1→B4": 1, "B4 bias": 3.0001, "B1→B5": 1, "B5 bias": 2.9999}
        | {"B3→B6": 2, "B4→B6": 2, "B5→B6": -2, "B6 bias": -1},
        others=0.0,
    )
    points = np.random.default_rng(0).uniform(-5, 5, (400, 2))
    points[16] = -3, 0
    readout = read_formula(model, Samples.of(points, model.predict(points), 2), roles_for(model))
    assert readout.rules[0].formula.differing == (16,)
    assert "differs from the model on row 17." in readout.text


def test_ignoring_a_rare_class_scores_badly():
    points = np.random.default_rng(0).uniform(-5, 5, (600, 2))
    points[:8] /= 12
    is_rare = np.hypot(*points.T) < 0.65
    model, readout = train(points, is_rare, 2, is_quick=False)
    rule = readout.rules[0]
    assert is_rare.mean() < 0.03 and rule.choices[0].form == "constant" and rule.choices[0].agreement == 0
    assert (run_printed(rule.formula.expression, model, points[is_rare]) > 0).all()


@pytest.mark.parametrize(
    ("function", "low", "text"),
    [
        (lambda x: x**2, -3, "x²"),
        (lambda x: 2 * np.sin(1.5 * x), -3, "2·sin(1.5x)"),
        (np.cos, -3, "cos(x)"),
        (np.exp, -3, "exp(x)"),
        (np.log, 0.2, "log(x)"),
        (lambda x: abs(x - 1), -3, "|x - 1|"),
        (lambda x: 10 / (1 + np.exp(2 - 2 * x)), -3, "5·tanh(x - 1) + 5"),
        (lambda x: np.exp(-x * x / 2), -3, "exp(-0.5x²)"),
        (lambda x: 8 * x / (x + 1.5), 0, "8x/(x + 1.5)"),
    ],
)
def test_a_numeric_function_comes_back_with_its_r_squared(function, low, text):
    points = np.linspace(low, 3, 80)[:, None]
    model, readout = train(points, function(points[:, 0]), 0)
    formula, answers = readout.rules[0].formula, model.predict(points)
    assert formula.text == f"target = {text}" and "R²" in readout.text
    missed = np.mean((run_printed(formula.expression, model, points) - answers) ** 2)
    assert formula.agreement == pytest.approx(1 - missed / answers.var(), abs=1e-3)


def test_three_inputs_give_a_formula_in_all_three():
    points = np.random.default_rng(0).uniform(-3, 3, (200, 3))
    readout = train(points, points[:, 0] * points[:, 1] + points[:, 2], 0)[1]
    assert readout.rules[0].formula.text == "target = x·y + z"


def test_a_ring_reads_as_the_space_between_two_curves():
    points = np.random.default_rng(0).uniform(-5, 5, (800, 2))
    formula = train(points, abs(np.hypot(*points.T) - 3) < 1, 2, "12:tanh")[1].rules[0].formula
    said = evaluate(formula.expression, dict(zip("xy", SQUARE.T, strict=True))) > 0
    assert formula.form == "several curves" and np.mean(said == (abs(np.hypot(*SQUARE.T) - 3) < 1)) > 0.98


def test_two_limits_among_four_inputs_read_as_two_conditions():
    """It fails when x passes 226 or y falls below 3.6. The network leans slightly on z as well."""
    model = build_model("2:tanh", "xyzw", 2).with_weights(
        {"B1→B5": 1, "B3→B5": 0.002, "B5 bias": -226.1, "B2→B6": -20, "B6 bias": 72}
        | {"B5→B7": 5, "B6→B7": 5, "B7 bias": 5},
        others=0.0,
    )
    points = np.random.default_rng(0).normal([200, 5, 50, 1500], [15, 0.8, 15, 200], (300, 4))
    formula = read(model, points).rules[0].formula
    assert model.predict(points).mean() < 0.1
    conditions = sorted(formula.text.removeprefix("B when ").split(" or "))
    assert [condition[:4] for condition in conditions] == ["x > ", "y < "]
    assert [float(condition[4:]) for condition in conditions] == pytest.approx([226, 3.6], rel=0.01)


def test_a_rule_is_not_solved_for_an_input_that_hardly_matters():
    points = np.random.default_rng(0).uniform(-3, 3, (300, 3))
    model = build_model("line", "xyz", 2, derived=[parse_expression("x^2 + y^2", ("x", "y", "z"))])
    model = model.with_weights({"B3→B5": 0.05, "B4→B5": 1, "B5 bias": -4}, others=0.0)
    assert read(model, points).rules[0].formula.text == "B when x² + y² + 0.05z > 4"


def test_a_formula_for_a_model_that_missed_the_table_says_so():
    project = load_example("spirals")
    model = build_model("line", project.roles.inputs, 2).with_parameters(np.array([0.0, 1.0, 0.0]))
    readout = read_formula(model, project.samples, project.roles)
    wrong = (model.predict(project.samples.inputs) != project.samples.targets).sum()
    assert readout.agreement == 1 and f"gets {wrong} of 500 rows wrong" in readout.text
    assert "itself" not in read(model, project.samples.inputs).text


def test_each_of_three_classes_gets_its_own_rule():
    points = np.random.default_rng(0).uniform(-5, 5, (400, 2))
    targets = np.digitize(points[:, 0] + 0.5 * points[:, 1], [-2, 2])
    model, readout = train(points, targets, 3, "4:tanh")
    assert [rule.label for rule in readout.rules] == ["A", "B", "C"]
    for index, rule in enumerate(readout.rules):
        assert np.mean((run_printed(rule.formula.expression, model, points) > 0) == (targets == index)) > 0.98


def test_a_label_that_is_a_number_is_introduced_by_its_column():
    assert read_example("and").text.startswith("AND is 1 when ")


def test_row_order_does_not_change_the_formula():
    points = np.random.default_rng(3).uniform(-5, 5, (200, 2))
    model, readout = train(points, CURVES["parabola"](*points.T) > 0, 2)
    backward = Samples.of(points[::-1], model.predict(points[::-1]), 2)
    assert (
        read_formula(model, backward, roles_for(model)).rules[0].formula.text == readout.rules[0].formula.text
    )


def test_rows_in_a_line_get_the_tilt_of_the_drawn_boundary():
    points = np.array([[1.0, 2], [2, 3], [3, 4], [4, 5]])
    model, readout = train(points, np.array([0, 0, 1, 1]), 2)
    corners = np.array([[2.0, 4.9], [3.0, 2.1]])
    values = evaluate(readout.rules[0].formula.expression, dict(zip("xy", corners.T, strict=True)))
    assert (values > 0).tolist() == model.predict(corners).astype(bool).tolist() == [True, False]
