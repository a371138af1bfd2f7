"""The proof: no sampled point contradicts it, and it finds what a grid misses."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import parse_curve
from boxscan.core.expressions.intervals import Enclosure, enclose
from boxscan.core.expressions.tree import OPERATIONS, Number, Variable, call, evaluate
from boxscan.core.fitting.driver import fit
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.designs import build_model, build_network
from boxscan.core.models.predictor import Predictor
from boxscan.core.scanning.contours import scan
from boxscan.core.scanning.proof import enclose_cells, prove
from boxscan.core.scanning.view import View

VIEW = View((-5.0, 5.0), (-5.0, 5.0))
RADIUS = 10 / 2000 / 2
X, Y = Variable("x"), Variable("y")
PAIRWISE = ("add", "multiply", "divide", "power", "max", "min", "fill")
FORMULAS = [
    *(call(name, X, Y) if name in PAIRWISE else call(name, X) for name in OPERATIONS if name != "is"),
    *(call("power", X, Number(exponent)) for exponent in (-2, -1, -0.5, 0, 0.5, 1.5, 2, 3, 4, 7)),
    parse_curve("sin(x*y) / (1 + x^2) - abs(sqrt(y) - exp(x)) = 0", "xy", "xy").left,
]


def random_network(activation, random, classes=2, derived=()):
    """Two hidden layers, one node of any other kind, and a skip link. The classes share the view."""
    model = build_model(f"4,3:{activation}", "xy", classes, random.normal(size=2), derived)
    first = 2 + len(derived)
    model = model.with_node(first, str(random.choice(list(ACTIVATIONS))), 1.7).with_link(0, first + 7)
    model = model.with_parameters(random.normal(0, 0.7, len(model.parameters)))
    middles = np.nanmedian(model.scores(random.uniform(-5, 5, (200, 2))), axis=0)
    for output, middle in zip(model.graph.layers[-1], middles, strict=True):
        bias = model.graph.positions[-1, output]
        # Steps make flat regions, where equal nudges would leave two classes in an exact tie.
        model = model.with_parameter(bias, model.parameters[bias] - middle + random.uniform(0.01, 0.05))
    return model


def assert_sound(model, view, random):
    proof = prove(model, view)
    # Corners and edges are where a cell's bounds are tightest.
    for shares in (*np.ndindex(2, 2), *random.random((6, 2, len(proof.cleared))).transpose(0, 2, 1)):
        points = proof.cleared[:, :2] + np.array(shares) * (proof.cleared[:, 2:] - proof.cleared[:, :2])
        classes = model.predict(points)
        assert ((classes == proof.winners) | (classes < 0)).all()
    # Wherever bisection finds a change of class, the proof must have left the place undecided.
    low, high = random.uniform(-5, 5, (2, 150, 2))
    for _ in range(45):
        middle = (low + high) / 2
        is_same = (model.predict(middle) == model.predict(low))[:, None]
        low, high = np.where(is_same, middle, low), np.where(is_same, high, middle)
    first, second = model.predict(low), model.predict(high)
    assert not proof.is_proven(low[(first != second) & (first >= 0) & (second >= 0)]).any()
    return proof


@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
def test_every_operation_stays_within_its_bounds(formula):
    random = np.random.default_rng(0)
    middles = random.normal(0, 3, (2, 2000)).round(1)
    across, up, error = random.normal(size=(3, 2, 2000)) * 10.0 ** random.uniform(-9, 0.5, 2000)
    parts = (middles, across, up, np.abs(error))
    bounds = enclose(
        formula, {name: Enclosure(*(p[k] for p in parts)).rounded_outward() for k, name in enumerate("xy")}
    )
    assert np.isfinite(bounds.error).mean() > 0.4
    for u, v, *slips in np.vstack([random.uniform(-1, 1, (20, 4)), random.choice([-1, 0, 1], (30, 4))]):
        values = evaluate(
            formula, dict(zip("xy", middles + across * u + up * v + error * np.c_[slips], strict=True))
        )
        with np.errstate(invalid="ignore"):
            is_outside = np.abs(values - (bounds.middle + bounds.across * u + bounds.up * v)) > bounds.error
        assert not ((is_outside | bounds.is_void) & np.isfinite(values)).any()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_networks_scores_stay_within_their_bounds(activation):
    random = np.random.default_rng(1)
    for half in (0.1, 1e-3, 1e-9):
        model, middles = random_network(activation, random, 3), random.random((300, 2))
        bounds = model.enclose_scores(enclose_cells(model, VIEW, middles, half))
        for u, v in ((1, 1), (-1, 1), (0, -1), *random.uniform(-1, 1, (5, 2))):
            scores = model.scores(VIEW.to_points(middles + half * np.array([u, v]))).T
            assert (
                np.abs(scores - (bounds.middle + bounds.across * u + bounds.up * v)) <= bounds.error
            ).all()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_no_sampled_point_contradicts_a_proven_cell(activation, classes):
    random = np.random.default_rng([classes, *activation.encode()])
    for _ in range(2):
        assert assert_sound(random_network(activation, random, classes), VIEW, random).proven > 0.9


@pytest.mark.parametrize("text", ["x*y", "sqrt(x)", "1/x", "log(y) + tan(x)"])
def test_derived_inputs_are_proven_too(text):
    random = np.random.default_rng(2)
    model = random_network("tanh", random, derived=[parse_curve(f"{text} = 0", "xy", "xy").left])
    assert assert_sound(model, VIEW, random).proven > 0.95


@pytest.mark.parametrize("name", ["start", "line", "cubic"])
@pytest.mark.parametrize("design", ["sigmoid", "cubic"])
def test_the_articles_examples_are_99_percent_proven(name, design):
    project = load_example(name).with_design(design)
    proof = prove(fit(project.model, project.samples).model, project.view())
    assert 0.99 <= proof.proven < 1 and not len(proof.unresolved)


def build_island(activation, x, y):
    """An island about 2 × RADIUS wide, around (x, y), from four nodes that each watch one side."""
    sides = np.array([[-x, 1, 0], [x, -1, 0], [-y, 0, 1], [y, 0, -1]]) / RADIUS
    inside = np.array([[1.0, 0, 0]]) - sides
    hidden, output = {
        "square": (sides, [2, -1, -1, -1, -1]),
        "relu": (sides, [1, -1, -1, -1, -1]),
        "step": (inside, [-3.5, 1, 1, 1, 1]),
        "sigmoid": (8 * inside, [-3.5, 1, 1, 1, 1]),
        "tanh": (4 * inside, [-3, 1, 1, 1, 1]),
    }[activation]
    return build_network(f"4:{activation}", "xy", 2).with_parameters(np.append(hidden, output))


@pytest.mark.parametrize("activation", ["square", "relu", "step", "sigmoid", "tanh"])
def test_an_island_a_two_thousandth_of_the_view_wide_is_marked(activation):
    # The middle of the view is a node of the scan's grid, and a corner of the proof's cells.
    for center in ((0, 0), *np.random.default_rng(3).uniform(-4.9, 4.9, (3, 2))):
        model = build_island(activation, *center)
        proof = prove(model, VIEW)
        (island,) = proof.islands
        outline = np.concatenate(island.lines)
        assert island.center == pytest.approx(tuple(center), abs=RADIUS / 10)
        assert np.ptp(outline, axis=0) == pytest.approx(2 * RADIUS, rel=0.1)
        assert proof.proven > 0.9999 and not proof.is_proven(outline).any()


def test_an_island_is_found_beside_an_ordinary_boundary():
    derived = [parse_curve("exp(-((x - 1.03)^2 + (y - 0.47)^2) / 0.0025^2) = 0", "xy", "xy").left]
    model = build_model("line", "xy", 2, derived=derived).with_parameters(np.array([0, 0, 1, -1.3]))
    assert len(scan(model, VIEW).boundary) == 1
    (island,) = prove(model, VIEW).islands
    assert island.center == pytest.approx((1.03, 0.47), abs=1e-3)


def test_a_long_thin_strip_is_found():
    model = build_network("1:square", "xy", 2).with_parameters(np.array([-1.03, 0, 1, RADIUS**2, -1]))
    assert not scan(model, VIEW).boundary
    (island,) = prove(model, VIEW).islands
    x, y = np.concatenate(island.lines).T
    assert np.abs(y - 1.03) == pytest.approx(RADIUS, rel=1e-3) and np.ptp(x) > 9.9


def test_a_slice_in_any_units_is_proven():
    model = build_model("line", "abc", 2, (2020, 0, 0)).with_parameters(np.array([0, 1, 3, -1e6]))
    view = View((-5e-6, 5e-6), (2015.0, 2025.0), (2, 0), (0.0, 1.0, 0.0))
    proof = prove(model, view)
    positions = np.array([[0, 2017], [0, 2022], [4e-6, 2016]])
    assert proof.is_proven(positions).tolist() == [False, True, True]
    assert proof.find_winners(positions).tolist() == [-1, 1, 0]


def test_what_cannot_be_proven_is_admitted():
    model = build_model("8:tanh", "xy", 2)
    proof = prove(replace(model, parameters=0 * model.parameters), VIEW)
    assert proof.proven == 0 and len(proof.unresolved) and not proof.islands


def test_classes_that_tie_over_a_region_are_left_undecided():
    # To the left of x = 1 the step is off, and the first two classes have the same score.
    weights = np.array([-1, 1, 0, 0.5, 1, 0.5, -1, 0, 0.0])
    model = build_network("1:step", "xy", 3).with_parameters(weights)
    proof = assert_sound(model, VIEW, np.random.default_rng(0))
    assert proof.is_proven(np.array([[-2.0, 1.0], [3.0, 1.0]])).tolist() == [False, True]


def test_the_largest_network_is_bounded_and_reports_progress():
    model, shares = build_model("64,64:tanh", "xy", 2), []
    model = model.with_parameters(np.random.default_rng(4).normal(0, 0.3, len(model.parameters)))
    proof = prove(model, VIEW, lambda share, doing: shares.append(share))
    assert proof.proven > 0.5 and len(shares) > 5 and shares == sorted(shares)


def test_a_model_that_offers_no_bounds_is_refused():
    class Disc(Predictor):
        digest = b"disc"

        def scores(self, points):
            return 9 - np.square(points).sum(axis=1, keepdims=True)

    with pytest.raises(InputError, match="nothing can be proven"):
        prove(Disc(("x", "y"), 2), VIEW)
