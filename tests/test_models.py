"""The network as a graph: its arithmetic, its derivatives, its edits and its designs."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.expressions.tree import Variable, evaluate, multiply
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.designs import build_model, build_network, count_free_parameters
from boxscan.core.models.graph import BIAS, Graph, Node
from boxscan.core.models.network import Network

POINTS = np.random.default_rng(0).uniform(-1, 1, (12, 3))


def draw_graph(activation, seed, classes=0):
    """Up to three hidden layers of mixed nodes, with links missing and links that skip layers."""
    random = np.random.default_rng(seed)
    nodes = [Node(0)] * 3

    def draw_sources(count):
        return tuple(np.flatnonzero(random.random(count) < 0.6).tolist())

    for layer in range(1, random.integers(2, 5)):
        earlier = len(nodes)
        names = [*random.choice(list(ACTIVATIONS), random.integers(3)).tolist(), activation]
        nodes += [Node(layer, name, draw_sources(earlier), random.choice([0.5, 1, 2])) for name in names]
    last = len(nodes) - 1
    for _ in range(classes if classes > 2 else 1):
        output = "sigmoid" if classes == 2 else "pass"
        nodes.append(Node(nodes[last].layer + 1, output, (*draw_sources(last), last)))
    graph = Graph(tuple(nodes))
    count = len(graph.ends[0])
    return Network(
        tuple("abc"), classes, random.normal(0, 0.5, count), np.zeros(count, bool), graph, (0, 1, 0)
    )


def measure_slope_error(network):
    """The largest gap between the backpropagated derivatives and central differences."""
    evaluator = network.evaluator(network.features(POINTS))
    slopes = np.random.default_rng(1).normal(size=evaluator.forward(network.parameters).shape)

    def measure(parameters):
        return (evaluator.forward(parameters) * slopes).sum(axis=0)

    nudges = 1e-6 * np.eye(len(network.parameters))
    expected = np.array([measure(network.parameters + n) - measure(network.parameters - n) for n in nudges])
    expected /= 2e-6
    evaluator.forward(network.parameters)
    gaps = evaluator.jacobian(slopes) - expected, evaluator.gradient(slopes) - expected.sum(axis=1)
    return max(np.abs(gap).max() for gap in gaps) / np.abs(expected).max()


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_derivatives_match_finite_differences(activation, classes):
    assert max(measure_slope_error(draw_graph(activation, seed, classes)) for seed in range(8)) < 1e-6


@pytest.mark.parametrize("activation", [name for name in ACTIVATIONS if name != "pass"])
def test_the_check_catches_a_wrong_slope(activation, monkeypatch):
    right = ACTIVATIONS[activation]
    wrong = replace(right, derivative=lambda sums, values: right.derivative(sums, values) + 0.01)
    monkeypatch.setitem(ACTIVATIONS, activation, wrong)
    assert min(measure_slope_error(draw_graph(activation, seed)) for seed in range(8)) > 1e-5


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_formula_is_the_network(activation):
    for seed in range(5):
        network = draw_graph(activation, seed, classes=3)
        columns = dict(zip("abc", POINTS.T, strict=True))
        for formula, scores in zip(network.expressions(), network.scores(POINTS).T, strict=True):
            np.testing.assert_allclose(evaluate(formula, columns), scores, atol=1e-12)


def test_each_node_holds_its_activation_of_its_sum():
    network = draw_graph("tanh", 3)
    values = network.node_values(POINTS)
    np.testing.assert_allclose(values[:3].T, POINTS - network.center)
    for index, node in list(enumerate(network.graph.nodes))[3:]:
        weights = {s: network.parameters[network.graph.positions[s, index]] for s in (BIAS, *node.sources)}
        total = np.full(len(POINTS), weights.pop(BIAS)) + sum(w * values[s] for s, w in weights.items())
        expected = ACTIVATIONS[node.activation].value(node.steepness * total, np.empty(len(POINTS)))
        np.testing.assert_allclose(values[index], expected, atol=1e-12)


def test_a_long_table_scores_like_a_short_one():
    network = draw_graph("sine", 2)
    scores = network.scores(np.tile(POINTS, (800, 1)))
    np.testing.assert_allclose(scores, np.tile(network.scores(POINTS), (800, 1)), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 5])
def test_chances_stay_chances_at_huge_weights(classes):
    network = draw_graph("tanh", 0, classes)
    probabilities = network.with_parameters(1e4 * network.parameters).outputs(POINTS)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert classes == 2 or np.allclose(probabilities.sum(axis=1), 1)


def test_trimming_a_link_is_the_same_as_a_weight_of_zero():
    network = draw_graph("sigmoid", 4)
    for index in range(len(network.parameters)):
        trimmed = network.trimmed([index])
        assert count_free_parameters(trimmed) == len(network.parameters) - 1
        np.testing.assert_allclose(trimmed.scores(POINTS), network.with_parameter(index, 0).scores(POINTS))


def test_a_new_link_may_skip_layers_and_changes_nothing_until_it_has_weight():
    network = build_network("2,2:tanh", "abc", 0)
    linked = network.with_link(0, 7)
    np.testing.assert_allclose(linked.scores(POINTS), network.scores(POINTS))
    gained = linked.with_weights({"B1→B8": 2.0}).scores(POINTS) - network.scores(POINTS)
    np.testing.assert_allclose(gained[:, 0], 2 * POINTS[:, 0])


def test_a_link_cannot_run_backward():
    with pytest.raises(InputError, match="earlier layers"):
        build_network("2,2:tanh", "ab", 2).with_link(4, 2)


def test_a_derived_input_is_part_of_the_model():
    network = build_model("line", "abc", 0, derived=[multiply([Variable("a"), Variable("b")])])
    network = network.with_weights({"B4→B5": 1.0}, others=0.0)
    np.testing.assert_allclose(network.predict(POINTS), POINTS[:, 0] * POINTS[:, 1])


@pytest.mark.parametrize(
    ("design", "classes", "free"),
    [
        ("line", 2, 3),
        ("line", 4, 12),
        ("sigmoid", 2, 15),
        ("cubic", 2, 11),
        ("8,8:tanh", 2, 105),
        ("3", 0, 13),
    ],
)
def test_each_design_has_its_count_of_free_parameters(design, classes, free):
    assert count_free_parameters(build_model(design, "xy", classes)) == free


@pytest.mark.parametrize(
    ("design", "classes", "reason"),
    [
        ("", 2, "not a design"),
        ("0:tanh", 2, "not a design"),
        ("4:swish", 2, "not an activation"),
        ("999:tanh", 2, "limit"),
        ("250,250:tanh", 2, "limit"),
        ("power:2", 2, "predicts a number"),
    ],
)
def test_a_bad_design_is_refused_with_the_reason(design, classes, reason):
    with pytest.raises(InputError, match=reason):
        build_model(design, "xy", classes)
