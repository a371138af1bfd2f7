"""Structural edits keep hand work."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.expressions.tree import Variable, call
from boxscan.core.models import editing
from boxscan.core.models.designs import build_network
from boxscan.core.models.graph import Graph
from boxscan.core.models.power_sum import PowerSum

POINTS = np.random.default_rng(0).normal([150, 0], [20, 0.01], (40, 2))
SINE, COSINE = call("sin", Variable("a")), call("cos", Variable("a"))


def work_by_hand(design="3,3:relu"):
    """Node 3 is a steep tanh, the link 0→2 is locked at 0.25, and the link 1→4 is cut."""
    network = build_network(design, ("a", "b"), 2, (150, 0))
    network = network.with_parameters(np.random.default_rng(1).uniform(0, 0.3, len(network.parameters)))
    network = network.with_node(3, "tanh", 2.0).with_parameter(
        network.graph.positions[0, 2], 0.25, locked=True
    )
    return network.trimmed([network.graph.positions[1, 4]])


def assert_hand_work(network):
    first, second, third = network.graph.layers[1][:3]
    nodes, lock = network.graph.nodes, network.graph.positions[0, first]
    assert [nodes[i].activation for i in (first, second, third)] == ["relu", "tanh", "relu"]
    assert nodes[second].steepness == 2 and 1 not in nodes[third].sources
    assert np.flatnonzero(network.locked).tolist() == [lock] and network.parameters[lock] == 0.25


@pytest.mark.parametrize(
    ("edit", "shape", "keeps_answers"),
    [
        (lambda n: editing.with_width(n, 2, 4, POINTS), "3,4:relu", True),
        (lambda n: editing.with_width(n, 1, 5, POINTS), "5,3:relu", True),
        (lambda n: editing.with_width(n, 2, 1, POINTS), "3,1:relu", False),
        (lambda n: editing.with_depth(n, 4, POINTS), "3,3,3,3:relu", False),
        (lambda n: editing.with_depth(n, 1, POINTS), "3:relu", False),
        (lambda n: editing.with_derived(n, [SINE, COSINE]), "3,3:relu", True),
        (lambda n: editing.with_derived(editing.with_derived(n, [SINE, COSINE]), [COSINE]), "3,3:relu", True),
        (lambda n: editing.with_classes(editing.with_classes(n, [0, 1, None]), [0, 1]), "3,3:relu", True),
    ],
)
def test_locks_cuts_and_activations_survive(edit, shape, keeps_answers):
    edited = edit(network := work_by_hand())
    assert_hand_work(edited)
    assert editing.name_shape(edited) == shape
    assert np.allclose(edited.scores(POINTS), network.scores(POINTS)) == keeps_answers


def test_a_new_node_bends_across_the_rows_whatever_their_units():
    network = editing.with_depth(build_network("line", ("a", "b"), 2), 1, POINTS)
    values = network.node_values(POINTS)[network.graph.layers[1]]
    assert len(values) == 4 and (values.std(axis=1) > 0.05).all() and (np.abs(values).min(axis=1) < 0.9).all()


def test_emptying_a_layer_links_its_neighbors_and_a_locked_link_skips_a_new_one():
    line = editing.without_nodes(build_network("1:tanh", ("a", "b"), 2), [2])
    assert line.graph == build_network("line", ("a", "b"), 2).graph
    deeper = editing.with_depth(line.with_parameter(1, 7.0, locked=True), 1, POINTS)
    assert deeper.graph.nodes[-1].sources == (0, 2, 3, 4, 5) and deeper.parameters[deeper.locked] == [7]
    with pytest.raises(InputError, match="hidden"):
        editing.without_nodes(line, [0])


def test_a_derived_input_joins_the_cubic_as_a_term_of_its_own():
    cubic = editing.with_derived(build_network("cubic", ("a", "b"), 2), [SINE])
    assert [index for index, node in enumerate(cubic.graph.nodes) if 2 in node.sources] == [9]


def test_other_terms_keep_a_locked_exponent_and_the_constant():
    model = PowerSum.of(("a", "b"), [["a"], ["a", "b"]], constant=True).with_parameter(1, 2.0, locked=True)
    changed = editing.with_terms(model.with_parameter(-1, 5.0), [["a", "b"], ["b"], ["a"]])
    assert changed.parameters.tolist() == [1, 2, 1, 1, 0, 1, 1, 1, 0, 5]
    assert np.flatnonzero(changed.locked).tolist() == [1, 4, 8]


def test_an_input_that_the_search_derived_outlasts_the_persons_own():
    network = editing.with_derived(build_network("2:tanh", ("a", "b"), 2), [SINE, COSINE])
    nodes = [replace(node, is_automatic=index == 2) for index, node in enumerate(network.graph.nodes)]
    assert editing.with_derived(replace(network, graph=Graph(tuple(nodes))), []).derived == (SINE,)
