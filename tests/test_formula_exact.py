"""Formulas that are read from the weights."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.printing import PYTHON, with_names, write
from boxscan.core.expressions.tree import evaluate
from boxscan.core.formulas.readout import format_agreement, read_formula
from boxscan.core.models.designs import HAND_SET_CUBIC, build_model, build_network
from boxscan.core.models.graph import Graph, Node
from boxscan.core.models.network import Network
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.samples import Samples

ALLOWED = {"abs": abs, "max": max, "min": min} | {
    name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "tanh")
}


def roles_for(model, labels=None):
    labels = labels or tuple("ABCDEFGHIJKLMNOPQRST"[: model.classes])
    return Roles(model.inputs, "target", "classes" if model.classes else "number", labels)


def samples_for(model, points):
    """Rows whose targets are the model's own answers."""
    return Samples.of(
        points, np.nan_to_num(model.predict(points)).clip(0 if model.classes else None), model.classes
    )


def read(model, points):
    return read_formula(model, samples_for(model, points), roles_for(model), is_quick=True)


def run_printed(expression, model, points):
    """Print `expression` over x1, x2, ... and let Python work it out, with only the allowed functions."""
    names = {name: f"x{position}" for position, name in enumerate(model.inputs, start=1)}
    text = write(expression, with_names(PYTHON, names))
    assert not re.search("[<>=]", text)
    code, scope = compile(text, "formula", "eval"), {"__builtins__": {}, **ALLOWED}
    return np.array(
        [eval(code, scope, dict(zip(names.values(), row, strict=True))) for row in points.tolist()]
    )


def draw_graph(seed, classes, activations=("pass", "square", "cube")):
    """A random network with links that skip layers, and 40 rows in odd units."""
    random = np.random.default_rng([seed, classes])
    width = int(random.integers(1, 4))
    nodes = [Node(0)] * width

    def add_layer(kinds):
        layer, earlier = nodes[-1].layer + 1, len(nodes)
        for kind in kinds:
            sources = {earlier - 1, *np.flatnonzero(random.random(earlier) < 0.6).tolist()}
            nodes.append(Node(layer, str(kind), tuple(sorted(sources)), float(random.choice([1, 1, 0.5, 2]))))

    for _ in range(random.integers(0, 3)):
        add_layer(random.choice(activations, random.integers(1, 4)))
    add_layer(["sigmoid"] if classes == 2 else ["pass"] * max(1, classes))
    graph, units = Graph(tuple(nodes)), random.choice([1e-4, 1, 1, 30], width)
    center, sources = units * random.choice([0, 0.5, 2020], width), graph.ends[0]
    weights = random.normal(0, 0.6, len(sources))
    weights /= np.where((sources >= 0) & (sources < width), units[sources.clip(0, width - 1)], 1)
    names = ("Größe (cm)", "lambda", "E")[:width]
    model = Network(names, classes, weights, weights == 0, graph, tuple(center.tolist()))
    points = center + units * random.uniform(-1, 1, (40, width))
    if classes == 2:
        # Move the boundary in among the rows.
        bias = model.parameter_names().index(f"B{len(nodes)} bias")
        model = model.with_parameter(bias, weights[bias] - model.scores(points).mean() / nodes[-1].steepness)
    return model, points


def find_exact(rule):
    return next(formula for formula in rule.choices if formula.exact)


def read_article(weights):
    project = load_example("cubic")
    model = project.model.with_weights(weights, others=0.0)
    return read_formula(model, project.samples, project.roles, project.origin)


def test_the_hand_set_cubic_reads_as_in_the_article():
    readout = read_article(HAND_SET_CUBIC)
    formula = readout.rules[0].formula
    assert formula.centered_text == "y = 0.008x³"
    assert formula.whole_number_text == "125y = x³"
    assert formula.text == "F when Inches > 0.008(Pounds - 144)³ + 66"
    assert readout.exact and readout.agreement == 1 and "Exact" in readout.text


def test_weights_1_4_4_and_6_read_96y_equals_x_cubed():
    readout = read_article({"B1→B3": 1, "B3→B7": 1, "B7→B9": -1, "B2→B6": 4, "B6→B8": 4, "B8→B9": 6})
    assert readout.rules[0].formula.whole_number_text == "96y = x³"
    assert "96y = x³" in readout.text


def test_the_cubic_design_can_spell_out_any_cubic():
    weights = {"B1→B3": 1, "B1→B4": 1, "B1→B5": 1, "B3→B7": 2, "B4→B7": 1, "B5→B7": 3, "B9 bias": 6}
    readout = read_article(HAND_SET_CUBIC | weights)
    assert readout.rules[0].formula.centered_text == "y = 2x³ + x² + 3x - 6"


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("seed", range(20))
def test_the_formula_of_a_random_polynomial_graph_matches_the_network(seed, classes):
    model, points = draw_graph(seed, classes)
    readout, scores, answers = read(model, points), model.scores(points), model.predict(points)
    for index, rule in enumerate(readout.rules):
        rule = replace(rule, formula=find_exact(rule))
        wanted = scores[:, index] - (np.delete(scores, index, axis=1).max(axis=1) if classes > 2 else 0)
        unrounded = run_printed(rule.formula.unrounded, model, points)
        assert np.abs(unrounded - wanted).max() <= 1e-9 * np.abs(scores).max()
        printed = run_printed(rule.formula.expression, model, points)
        if classes:
            is_wrong = (printed > 0) != (answers == (index if classes > 2 else 1))
            assert rule.formula.differing == tuple(np.flatnonzero(is_wrong))
            assert is_wrong.sum() <= 1
        else:
            assert np.mean((printed - answers) ** 2) <= 1e-6 * answers.var()


def test_the_text_that_people_read_is_the_rule_that_was_checked():
    for seed in range(20):
        model, points = draw_graph(seed, 2)
        formula = find_exact(read(model, points).rules[0])
        left, sign, right = re.split(" ([<>]) ", formula.text.removeprefix("B when "))
        columns = dict(zip(model.inputs, points.T, strict=True))
        left, right = (evaluate(parse_expression(side, model.inputs), columns) for side in (left, right))
        said = left > right if sign == ">" else left < right
        assert (said == (run_printed(formula.expression, model, points) > 0)).all()


def test_rounding_leaves_no_floating_point_dust():
    for seed in range(20):
        assert not re.search(r"0{9}[1-9]|9{9}", read(*draw_graph(seed, 2)).text)


def test_rounding_keeps_a_row_that_is_very_close_on_its_side():
    model = build_network("line", "xy", 2).with_weights({"B1→B3": -1.00003, "B2→B3": 1, "B3 bias": 0})
    points = np.vstack([np.random.default_rng(0).uniform(-5, 5, (30, 2)), [[4, 4.00001]]])
    formula = read(model, points).rules[0].formula
    assert formula.differing == ()
    assert run_printed(formula.expression, model, points)[-1] < 0


@pytest.mark.parametrize(
    ("terms", "text"),
    [
        ([[1, 2, 1e-17], [1, -1e-17, 2]], "target = a² + b²"),
        ([[2, 1 / 3, 0]], "target = 2·cbrt(a)"),
        ([[1, 1.5, -1], [2, 1.5, -1], [0, 3, 3]], "target = 3a^1.5/b"),
    ],
)
def test_a_power_sum_reads_as_its_terms(terms, text):
    parameters = np.append(np.array(terms, float), 0.0)
    model = PowerSum(("a", "b"), 0, parameters, parameters == 0)
    points = np.random.default_rng(0).uniform(0.01, 9, (30, 2))
    formula = read(model, points).rules[0].formula
    assert formula.text == text
    assert run_printed(formula.expression, model, points) == pytest.approx(model.predict(points))


@pytest.mark.parametrize(
    ("derived", "text"),
    [
        ("x*y", "B when x·y + y > 2"),
        ("sin(x)", "B when y > -sin(x) + 2"),
        ("step(x)", "B when y > -step(x) + 2"),
        ("tan(x/4)", "B when y > -tan(x/4) + 2"),
    ],
)
def test_the_formula_sees_through_derived_inputs(derived, text):
    model = build_model("line", "xy", 2, derived=[parse_expression(derived, ("x", "y"))])
    model = model.with_weights({"B2→B4": 1, "B3→B4": 1, "B4 bias": -2}, others=0.0)
    points = np.random.default_rng(0).uniform(-4, 4, (60, 2))
    formula = read(model, points).rules[0].formula
    assert formula.text == text
    assert run_printed(formula.expression, model, points) == pytest.approx(model.scores(points)[:, 0])


def test_a_node_that_is_cut_off_leaves_the_network_exact():
    model = build_network("2:square", "xy", 2).with_node(3, "tanh")
    model = model.with_weights({"B1→B3": 1, "B1→B4": 1, "B3→B5": 1, "B5 bias": -4}, others=0.0)
    readout = read(model, np.random.default_rng(0).uniform(-4, 4, (60, 2)))
    assert readout.exact and readout.rules[0].formula.text == "B when x² > 4"


def test_twenty_classes_on_fifty_inputs_get_a_score_each():
    random = np.random.default_rng(0)
    model = build_model("line", [f"c{k}" for k in range(50)], 20)
    model, points = model.with_parameters(random.normal(size=20 * 51)), random.normal(size=(200, 50))
    readout, columns = read(model, points), dict(zip(model.inputs, points.T, strict=True))
    scores = [evaluate(rule.formula.score, columns) for rule in readout.rules]
    assert readout.exact and (np.argmax(scores, axis=0) == model.predict(points)).all()


@pytest.mark.parametrize(("inputs", "classes"), [(2, 2), (2, 0), (12, 3)])
@pytest.mark.parametrize("size", [0.25, 3.0])
def test_six_layers_of_cubes_get_an_answer_without_being_multiplied_out(inputs, classes, size):
    """Multiplied out, this would be of degree 729. The larger weights overflow."""
    random = np.random.default_rng(0)
    model = build_model("8,8,8,8,8,8:cube", [f"c{k}" for k in range(inputs)], classes)
    model = model.with_parameters(random.normal(0, size, len(model.parameters)))
    samples = Samples.of(random.normal(size=(100, inputs)), np.zeros(100), classes)
    readout = read_formula(model, samples, roles_for(model))
    assert not readout.exact and 0 < len(readout.text) < 3_000


def test_with_no_rows_the_readout_says_why_it_has_no_formula():
    readout = read(build_model("line", "xy", 2), np.zeros((0, 2)))
    assert readout.rules[0].formula is None and "no rows" in readout.text


@pytest.mark.parametrize("design", ["line", "cubic", "3:tanh", "3:step"])
@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("weight", [0.0, 1.0, 1e200])
@pytest.mark.parametrize("points", [[[1, 2]], [[1, 2], [1, 2]], [[0, 5], [1e-9, 5]], [[-1e90, 0], [1e90, 1]]])
def test_degenerate_tables_and_weights_get_an_answer(design, classes, weight, points):
    model = build_model(design, "xy", classes)
    model = model.with_parameters(model.parameters * weight)
    readout = read_formula(model, Samples.of(points, [0] * len(points), classes), roles_for(model))
    assert 0 <= readout.agreement <= 1 and not re.search(r"\b(nan|inf)\b", readout.text)


def test_agreement_is_rounded_down():
    assert format_agreement(0.97999) == "97.9%"
    assert format_agreement(0.98) == "98%"
    assert format_agreement(0.99996, is_number=True) == "R² 0.9999"
