"""The scan, against boundaries that are known in closed form."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from boxscan.core.cli import main
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import parse_curve
from boxscan.core.findings.curves import score_curve
from boxscan.core.fitting.driver import fit
from boxscan.core.keeping.files import read_project
from boxscan.core.models.designs import HAND_SET_CUBIC, build_model, build_network
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.scanning.contours import LEVELS, scan
from boxscan.core.scanning.references import check_formula, measure_distance, resample, trace_curve
from boxscan.core.scanning.sweep import choose_threshold, sweep_rows
from boxscan.core.scanning.view import View
from boxscan.core.tables.samples import Samples
from tests.benchmarks.scan_speed import compare_scans

VIEW = View((-5.0, 5.0), (-5.0, 5.0))
EDGE = np.log(99)  # the sum at which a sigmoid gives 0.99


def curve(text):
    return parse_curve(text, "xy", "xy")


def neuron(*parameters, inputs="xy", derived=()):
    """One output node: its bias, then a weight for each input."""
    model = build_model("line", inputs, 2, derived=[curve(f"{text} = 0").left for text in derived])
    return model.with_parameters(np.array(parameters, float))


def disk(radius, x=0.0, y=0.0, gain=1.0):
    return neuron(gain * radius**2, 0, 0, -gain, derived=[f"(x - {x})^2 + (y - {y})^2"])


def rotate(turn):
    return np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])


def with_middles(line):
    return np.vstack([line, (line[1:] + line[:-1]) / 2])


def assert_on_level(model, view, contour, between=True):
    """Within 1e-4 of the view of each point, the model's own output is both above and below the level."""
    shares = view.to_shares(with_middles(contour.points) if between else contour.points)
    nudges = 1e-4 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
    points = [view.to_points(shares + nudge)[:, : len(model.inputs)] for nudge in nudges]
    outputs = np.array([model.outputs(part)[:, contour.output] for part in points])
    assert (outputs.min(axis=0) <= contour.level).all() and (outputs.max(axis=0) >= contour.level).all()


@pytest.mark.parametrize("name", ["start", "line", "cubic", "circle", "quadrants", "xor", "iris"])
def test_points_lie_on_their_level(name):
    project = load_example(name)
    model, view = fit(project.model, project.samples).model, project.view()
    result = scan(model, view)
    assert {contour.level for contour in result.contours} == set(LEVELS)
    for contour in result.contours:
        assert_on_level(model, view, contour)


@pytest.mark.parametrize("gain", [1.0, 1e4, 1e9])
def test_a_razor_thin_band_gives_three_closed_circles(gain):
    contours = scan(disk(3, 0.3, 0.1, gain), VIEW).contours
    assert [contour.level for contour in contours] == list(LEVELS)
    for contour, total in zip(contours, (-EDGE, 0, EDGE), strict=True):
        radius = np.sqrt(9 - total / gain)
        assert np.hypot(*(contour.points - [0.3, 0.1]).T) == pytest.approx(radius, abs=1e-6)
        assert np.hypot(*(with_middles(contour.points) - [0.3, 0.1]).T) == pytest.approx(radius, abs=1e-3)
        assert contour.points[0] == pytest.approx(contour.points[-1])


def test_each_branch_is_a_line_of_its_own():
    branches = scan(neuron(-1, 0, 0, 1, derived=["x*y"]), VIEW).boundary
    assert sorted(np.sign(branch).mean() for branch in branches) == [-1, 1]
    assert np.concatenate(branches).prod(axis=1) == pytest.approx(1)


def test_a_corner_is_not_cut():
    (line,) = scan(neuron(0.123, 0, 1, -2, derived=["abs(x - 0.321)"]), VIEW).boundary
    x, y = with_middles(line).T
    assert y == pytest.approx(2 * np.abs(x - 0.321) - 0.123, abs=2e-3)


@pytest.mark.parametrize("turn", [0.0, 0.3, 0.8, 2.0])
def test_a_wedge_thinner_than_a_cell_is_followed_without_tangles(turn):
    along, over = (f"({a}*(x - 0.31) + {b}*(y - 0.17))" for a, b in rotate(turn))
    model = neuron(0, 0, 0, 1, derived=[f"0.08*{along} - abs({over})"])
    shares = resample(scan(model, VIEW).boundary, VIEW)
    length, width = rotate(turn) @ (VIEW.to_positions(shares) - [0.31, 0.17]).T
    # The grid alone would lose the wedge about 0.5 short of its tip.
    assert length.min() < 0.1
    assert np.abs(width) == pytest.approx(0.08 * length, abs=0.005)


def test_a_step_output_has_one_line():
    (contour,) = scan(neuron(-0.6, 0.5, 0.5).with_node(2, "step"), VIEW).contours
    assert contour.level == 0.5
    assert contour.points.sum(axis=1) == pytest.approx(1.2)


def test_hidden_steps_are_traced_at_their_jumps():
    model = build_network("2:step", "xy", 2).with_parameters(np.array([-0.5, 1, 1, 1.5, -1, -1, -15, 10, 10]))
    sums = sorted(line.sum(axis=1).tolist() for line in scan(model, VIEW).boundary)
    assert [pytest.approx(0.5, abs=1e-3)] * len(sums[0]) == sums[0]
    assert [pytest.approx(1.5, abs=1e-3)] * len(sums[1]) == sums[1]


def test_many_confident_classes_each_get_their_contours():
    turns = np.arange(5) * 2 * np.pi / 5 + 0.1
    weights = 3000 * np.column_stack([0.1 * turns, np.cos(turns), np.sin(turns)])
    model = build_model("line", "xy", 5).with_parameters(weights.ravel())
    contours = scan(model, VIEW).contours
    assert {(c.output, c.level) for c in contours} == {(k, level) for k in range(5) for level in LEVELS}
    for contour in contours:
        # Only a corner's own segment can be off, so the points alone are judged here.
        assert model.outputs(contour.points)[:, contour.output] == pytest.approx(contour.level, abs=1e-3)


def test_a_speck_is_found_if_a_row_lies_in_it():
    model = disk(0.004, 1.03, 2.07, 1e7)
    assert not scan(model, VIEW).boundary
    (line,) = scan(model, VIEW, through=np.array([[1.031, 2.07], [9.0, 9.0]])).boundary
    assert np.hypot(*(line - [1.03, 2.07]).T) == pytest.approx(0.004, abs=1e-4)


def test_a_numeric_target_gets_round_levels():
    model = PowerSum.of("xy", 2).with_parameters(np.array([1, 2, 0, 1, 0, 2, 0.0]))
    contours = scan(model, replace(VIEW, anchor=(0.0, 0.0, 7.0))).contours
    assert {contour.level for contour in contours} == {5, 10, 15, 20, 25, 30, 35, 40}
    for contour in contours:
        assert np.square(contour.points).sum(axis=1) == pytest.approx(contour.level)


@pytest.mark.parametrize("exponent", [0.5, -1.0])
def test_a_power_sum_has_no_lines_in_its_gaps(exponent):
    model = PowerSum.of("xy", 2).with_parameters(np.array([1, exponent, 0, 1, 0, 1, 0.0]))
    contours = scan(model, View((-4.3, 5.0), (-5.0, 5.0)), levels=[-1, 2]).contours
    assert contours
    for contour in contours:
        x, y = contour.points.T
        assert x**exponent + y == pytest.approx(contour.level, abs=1e-4)


def test_a_flat_model_has_no_lines():
    assert not scan(neuron(0, 0, 0), VIEW).contours
    assert not scan(build_model("line", "xy", 0).with_parameters(np.array([3.0, 0, 0])), VIEW).contours


def test_a_slice_holds_the_other_inputs_still():
    view = replace(VIEW, axes=(2, 0), anchor=(9.0, 0.5, 9.0))
    (line,) = scan(neuron(1, 2, 4, -1, inputs="abc"), view).boundary
    assert 1 + 2 * line[:, 1] + 4 * 0.5 - line[:, 0] == pytest.approx(0, abs=1e-9)


def test_a_lone_input_is_scanned_and_swept():
    model, samples = neuron(-20, 10, inputs="x"), Samples.of([0, 4], [0, 1], 2)
    assert scan(model, VIEW).boundary[0][:, 0] == pytest.approx(2)
    ends = sweep_rows(model, samples, VIEW).ends
    assert ends == pytest.approx(np.array([[2 - EDGE / 10, 0], [2 + EDGE / 10, 1]]))


@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0.0), (1e9, 0.0), (1.0, 2020.0), (1e-3, 1e5)])
def test_units_do_not_matter(unit, shift):
    project = load_example("line")
    samples = replace(project.samples, inputs=project.samples.inputs * [unit, 1] + [shift, 0])
    model, view = fit(build_model("4:tanh", "xy", 2), samples).model, View.around(samples.inputs, margin=0.1)
    for contour in scan(model, view).contours:
        assert_on_level(model, view, contour)
    sweep = sweep_rows(model, samples, view)
    assert len(sweep.moved) >= 8
    assert np.abs(model.outputs(sweep.ends)[:, 0] - sweep.moved.targets) == pytest.approx(0.01, abs=1e-4)


@pytest.mark.parametrize("along", [0, 1])
def test_both_classes_slide_to_their_own_edge_of_the_band(along):
    project = load_example("line")
    model, samples = (
        project.with_design("cubic").model.with_weights(HAND_SET_CUBIC, others=0.0),
        project.samples,
    )
    sweep = sweep_rows(model, samples, project.view().zoomed_out(40 if along else 1), along=along)
    x, y = (sweep.ends - [144, 66]).T
    assert set(sweep.moved.targets) == {0, 1} and not len(sweep.unmet)
    assert y - 0.008 * x**3 == pytest.approx(np.where(sweep.moved.targets, EDGE, -EDGE), abs=1e-5)
    assert (sweep.ends[:, 1 - along] == sweep.moved.inputs[:, 1 - along]).all()
    errors = np.abs(model.outputs(samples.inputs)[:, 0] - samples.targets)
    assert sweep.inside_band.tolist() == np.flatnonzero(errors > 0.01).tolist()


def test_a_row_takes_the_nearest_crossing_or_is_listed():
    samples = Samples.of([[-1, 0], [1, 0], [4, 0], [0, 4], [-9, 0]], [1, 1, 0, 0, 0], 2)
    sweep = sweep_rows(disk(2, gain=1e6), samples, VIEW)
    assert sweep.ends[:, 0] == pytest.approx([-2, 2, 2, -2], abs=1e-4)
    assert sweep.unmet.tolist() == [3]
    assert sweep_rows(disk(2, gain=1e6), samples, View((-1.5, 1.5), (-5, 5))).unmet.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_a_model_that_is_never_very_sure_is_swept_at_a_threshold_that_it_meets():
    samples, options = Samples.of([[-2, 0], [-3, 0], [4, 0], [5, 0]], [0, 0, 1, 1], 2), [0.01, 0.05, 0.1, 0.5]
    # At a slope of 1, the middle of class 0 is 92% sure.
    assert [choose_threshold(neuron(0, slope, 0), samples, VIEW, options) for slope in (9, 1, 0.1)] == [
        0.01,
        0.1,
        0.5,
    ]


def test_the_threshold_is_adjustable_and_checked():
    model, samples = neuron(0, 2, 0), Samples.of([[4, 0]], [1], 2)
    assert sweep_rows(model, samples, VIEW, threshold=0.2).ends[0, 0] == pytest.approx(np.log(4) / 2)
    assert sweep_rows(model.with_node(2, "step"), samples, VIEW).ends[0, 0] == pytest.approx(0, abs=1e-6)
    with pytest.raises(InputError, match="threshold"):
        sweep_rows(model, samples, VIEW, threshold=1)


def test_swept_rows_end_on_the_band_of_the_slice_that_is_shown():
    project = load_example("iris")
    model, view = fit(project.model, project.samples).model, project.view()
    sweep = sweep_rows(model, project.samples, view)
    points = np.tile(np.median(project.samples.inputs, axis=0), (len(sweep.ends), 1))
    points[:, :2] = sweep.ends
    assert set(sweep.moved.targets) == {0, 1, 2}
    assert model.outputs(points)[np.arange(len(points)), sweep.moved.targets] == pytest.approx(0.99, abs=1e-5)


@pytest.mark.parametrize("period", [2, 3, 10, 200])
def test_a_sample_of_swept_rows_holds_each_class_whatever_their_order(period):
    labels = np.arange(1200) % period == 1
    points = np.column_stack([np.where(labels, 3.0, -3.0), np.linspace(-4, 4, 1200)])
    counts = np.bincount(
        sweep_rows(neuron(0, 9, 0), Samples.of(points, labels, 2), VIEW, most=300).moved.targets
    )
    assert counts[1] == max(300 // period, min(20, 1200 // period)) and counts.sum() < 320


def test_a_long_table_is_sampled_and_every_row_is_accounted_for():
    points = np.random.default_rng(0).uniform(-5, 5, (50_000, 2))
    sweep = sweep_rows(neuron(0, 9, 0), Samples.of(points, points[:, 0] > 0, 2), VIEW)
    parts = (sweep.moved.rows, sweep.inside_band, sweep.unmet, sweep.skipped)
    assert len(sweep.skipped) and sorted(np.concatenate(parts).tolist()) == list(range(50_000))


def test_a_typed_curve_is_not_joined_across_its_poles():
    branches = trace_curve(curve("y = tan(x)"), "xy", VIEW)
    x, y = np.concatenate(branches).T
    assert len(branches) >= 3 and y == pytest.approx(np.tan(x), abs=1e-4)


def test_distance_is_measured_both_ways_in_shares_of_the_view():
    view = View((-50.0, 50.0), (-5.0, 5.0))
    one, other, both = (trace_curve(curve(text), "xy", view) for text in ("y = 1", "y = 1.5", "y^2 = 1"))
    assert measure_distance(one, other, view) == pytest.approx(0.05, abs=1e-4)
    assert (
        measure_distance(one, both, view) == measure_distance(both, one, view) == pytest.approx(0.2, abs=1e-4)
    )
    assert measure_distance(one, [], view) == 1


def test_the_direct_formula_check_agrees_with_the_article():
    project = load_example("cubic")
    cubic, line = (
        check_formula(project.parse_curve(text), project.columns, project.samples)
        for text in ("y = 0.008x³", "y = x + 1")
    )
    assert cubic.above == (1,) and not cubic.wrong.any()
    assert np.flatnonzero(line.wrong).min() >= 10


def test_a_reference_curve_is_scored_by_its_distance_and_its_wrong_rows():
    project = load_example("cubic")
    project = replace(project, model=project.model.with_weights(HAND_SET_CUBIC, others=0.0))
    own, raised = (
        score_curve(project, project.parse_curve(text), project.view())
        for text in ("y = 0.008x³", "y = 0.008x³ + 1.5")
    )
    assert own.distance < 5e-4 and own.wrong == ()
    # The gap is widest where the cubic is flat.
    assert raised.distance == pytest.approx(1.5 / project.view().size[1], rel=0.02)
    x, y = (project.samples.inputs - [144, 66]).T
    assert list(raised.wrong) == np.flatnonzero((y > 0.008 * x**3 + 1.5) != project.samples.targets).tolist()


@pytest.mark.parametrize("activation", ["relu", "step", "sine", "cube"])
def test_points_lie_on_their_level_for_any_activation(activation):
    model = build_model(f"6,4:{activation}", "xy", 2)
    model = model.with_parameters(np.random.default_rng(5).normal(0, 0.7, len(model.parameters)))
    points = np.random.default_rng(6).uniform(-5, 5, (99, 2))
    bias = model.graph.positions[-1, len(model.graph.nodes) - 1]
    model = model.with_parameter(bias, model.parameters[bias] - np.median(model.scores(points)) + 0.01)
    contours = scan(model, VIEW).contours
    assert contours
    for contour in contours:
        assert_on_level(model, VIEW, contour, between=False)


def test_the_scan_is_at_least_as_accurate_as_a_dense_grid():
    dense, ours, matched, _ = compare_scans(disk(3, gain=2), VIEW, repeats=1)
    assert ours.at_points <= dense.at_points and ours.between < 1e-4
    assert matched.between <= dense.between


def test_the_command_gives_the_boundary_of_many_classes_and_copes_with_categories(tmp_path, capsys):
    x, y = np.random.default_rng(0).uniform(-5, 5, (2, 90)).round(2)
    kinds, sides = np.array(["p", "q", "q"] * 30), np.where(x < -1, "a", np.where(y < 0, "b", "c"))
    lines = [",".join(map(str, row)) for row in zip(kinds, x, y, sides, strict=True)]
    table, saved = tmp_path / "t.csv", str(tmp_path / "p.json")
    table.write_text("\n".join(["kind,u,v,side", *lines, "p,,1,c"]))

    def scan_inputs(*inputs):
        main(
            ["fit", str(table), "--target", "side", "--design", "line", "--save", saved, "--inputs", *inputs]
        )
        capsys.readouterr()
        assert main(["scan", saved, "--json"]) == 0
        return json.loads(capsys.readouterr().out), read_project(Path(saved).read_bytes()).model

    found, model = scan_inputs("u", "v", "kind")
    assert found["slice"] == {"kind": "q"} and found["sweep"] and found["proven"] > 0.99
    points, kind = np.concatenate(found["boundary"]), model.encoder[2].categories.index("q")
    around = [
        model.predict(np.c_[points + 1e-3 * rotate(turn)[0], [kind] * len(points)]) for turn in range(12)
    ]
    assert len(found["boundary"]) >= 2 and np.ptp(around, axis=0).all()
    found, _ = scan_inputs("kind", "u")
    assert found["boundary"] and not found["sweep"] and found["proven"] is None
    assert sorted(found["categories"]["kind"]) == ["p", "q"]
