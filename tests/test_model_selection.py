"""Design `auto` and the two aims, on made-up tables whose best possible error is known."""

from itertools import pairwise

import numpy as np
import pytest

from boxscan.core.errors import InputError
from boxscan.core.examples import Recipe, load_example
from boxscan.core.fitting.metrics import find_wrong, measure_errors, measure_mse
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.scanning.contours import scan
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.table import Table
from tests.benchmarks.fit_tasks import make_two_spirals
from tests.benchmarks.honesty import compare_on_curve


def start(points, targets, design="auto", aim=None):
    """Whole-number or true-or-false targets are classes, named a, b, c."""
    columns = {f"x{index}": column for index, column in enumerate(points.reshape(len(points), -1).T)}
    if targets.dtype == float:
        return Project.start(
            Table.of({**columns, "t": targets}), Roles(tuple(columns), "t", "number"), design, aim=aim
        )
    labels = np.array(list("abcdefghijk"))
    roles = Roles(tuple(columns), "t", "classes", tuple(labels[: targets.max() + 1].tolist()))
    return Project.start(Table.of({**columns, "t": labels[targets.astype(int)]}), roles, design, aim=aim)


def draw_clouds(centers, labels, spread, rows, seed):
    """Points, their classes, and the best possible guess at each."""
    random, centers, labels = np.random.default_rng(seed), np.array(centers), np.array(labels)
    cloud = np.arange(rows) % len(centers)
    points = centers[cloud] + random.normal(0, spread, (rows, centers.shape[1]))
    densities = np.exp(-np.square(points[:, None] - centers).sum(axis=2) / (2 * spread**2))
    return points, labels[cloud], (densities @ np.eye(labels.max() + 1)[labels]).argmax(axis=1)


def click(project, *rows):
    """The refitted project, and the designs that were tried for it."""
    tried = set()
    project = project.with_rows([dict(zip(project.table.names, row, strict=True)) for row in rows])
    project, _ = optimize(project, progress=lambda share, doing: tried.add(doing))
    return project, {doing for doing in tried if doing.startswith("Trying")}


OVERLAPPING = ([(-0.7, 0.3), (0.3, 0.3), (-0.3, 0.7), (0.4, 0.7)], [0, 0, 1, 1], 0.03**0.5)
TANGLED = ([(x, y) for x in range(3) for y in range(2)], [0, 1, 1, 0, 0, 1], 0.28)
SPECIES = ([(0, 0, 0, 0), (4, 0, 1, 0), (3, -3, 3, 3)], [0, 1, 2], 0.9)


@pytest.fixture(scope="module")
def blobs():
    project, _ = optimize(start(*draw_clouds([(-2, 0), (2, 0)], [0, 1], 1, 200, 1)[:2]))
    assert (project.chosen_aim, project.chosen_design) == ("general", "line")
    return project


@pytest.mark.parametrize(("clouds", "rows"), [(OVERLAPPING, 250), (TANGLED, 400), (SPECIES, 340)])
def test_the_defaults_predict_nearly_as_well_as_is_possible(clouds, rows):
    own_points, own_labels, own_best = draw_clouds(*clouds, rows, 0)
    project, _ = optimize(start(own_points, own_labels))
    points, labels, best = draw_clouds(*clouds, 6_000, 1)
    error = (project.model.predict(points) != labels).mean()
    assert error < (best != labels).mean() + 0.025
    assert project.choice.chosen.error == pytest.approx((own_best != own_labels).mean(), abs=0.04)


def test_a_noisy_oval_gets_a_closed_boundary_from_a_simple_design():
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (118, 2))
    x, y = points.T
    project, _ = optimize(start(points, x**2 + y**2 + 0.5 * x * y + random.normal(0, 0.15, 118) < 0.5))
    (boundary,) = scan(project.model, project.view()).boundary
    assert project.chosen_design == "quadratic" and np.allclose(boundary[0], boundary[-1])
    assert project.choice.chosen.error < project.choice.baseline.error / 2


def test_a_pattern_too_fine_to_predict_well_is_still_found():
    spirals = make_two_spirals()
    project, _ = optimize(start(spirals.inputs, spirals.targets))
    assert find_wrong(project.model, project.samples).mean() < 0.05


def test_the_search_for_a_penalty_goes_past_those_that_hold_a_network_straight():
    project, _ = optimize(load_example("moons").with_held_out(0.3))
    assert find_wrong(project.model, project.split[0]).mean() < 0.05


def test_pure_noise_gets_a_small_design_and_an_honest_error():
    random = np.random.default_rng(0)
    project, _ = optimize(start(random.normal(size=(100, 2)), random.random(100) < 0.5))
    assert project.choice.chosen.parameters < 15 and project.choice.chosen.error > 0.35


def test_one_rare_row_that_a_curve_can_fence_off_is_no_sign_of_a_table_without_noise():
    points = np.random.default_rng(0).normal(size=(45, 2))
    assert optimize(start(points, np.arange(45) == np.hypot(*points.T).argmin()))[0].chosen_aim == "general"


def test_a_rare_class_is_counted_on_its_own():
    points = np.random.default_rng(0).normal(size=(200, 2))
    choice = optimize(start(points, np.arange(200) < 6, "line"))[0].choice
    assert (choice.counts, choice.chosen.misses, choice.chosen.error) == ((194, 6), (0, 6), 0.03)


@pytest.mark.parametrize("rows", [20, 100])
@pytest.mark.parametrize(
    ("low", "law", "design"),
    [
        (-3, lambda x, y: 3 * x - y + 1, "line"),
        (-3, lambda x, y: x**2 + y**2, "quadratic"),
        (1, lambda x, y: x**2 + y**2, "quadratic"),
        (1, lambda x, y: 6.7 * x**1.5 / y**2, "formula"),
        (1, lambda x, y: x**3 + 4 * x / y - y**0.5, "formula"),
    ],
)
def test_a_noise_free_law_comes_out_exact(low, law, design, rows):
    points = np.random.default_rng(0).uniform(low, 4, (rows, 2))
    project, run = optimize(start(points, law(*points.T)))
    assert (project.chosen_design, run.stop) == (design, "goal")
    np.testing.assert_allclose(project.model.predict(10 * points), law(*(10 * points).T), rtol=1e-8)


def test_general_follows_the_curve_and_not_the_noise():
    x = np.linspace(-3, 3, 80)
    project, _ = optimize(start(x, np.tanh(3 * x) + np.random.default_rng(0).normal(0, 0.2, 80), "16:tanh"))
    assert np.std(project.model.predict(x[:, None]) - np.tanh(3 * x)) < 0.08


@pytest.mark.parametrize("aim", ["auto", "exact"])
def test_gates_and_the_scan_examples_get_the_simplest_design_that_fits_every_row(aim):
    for example, design in [("and", "line"), ("xor", "quadratic"), ("cubic", "cubic")]:
        project, run = optimize(load_example(example).with_design("auto").with_aim(aim))
        assert (project.chosen_aim, project.chosen_design, run.stop) == ("exact", design, "goal")


def test_the_choice_does_not_depend_on_row_order():
    points, labels, _ = draw_clouds(*OVERLAPPING, 60, 0)
    first, second = (optimize(start(points[::way], labels[::way]))[0] for way in (1, -1))
    assert first.choice.trials == second.choice.trials and first.model.digest == second.model.digest


def test_a_click_forces_the_boundary_without_a_search(blobs):
    assert blobs.model.predict(np.array([[0.8, 2.0]])) == 1
    project, tried = click(blobs, (0.8, 2.0, "a"))
    assert project.model.predict(np.array([[0.8, 2.0]])) == 0
    assert (tried, project.choice) == (set(), blobs.choice)


def test_clicks_that_contradict_each_other_start_no_search(blobs):
    assert click(blobs, (0, 0, "a"), (0, 0, "b"))[1] == set()


def test_a_design_that_the_person_chose_is_kept_with_its_locks():
    project = load_example("moons", Recipe(80, 0.4))
    project, _ = optimize(project.with_structure(project.model.with_parameter(1, 0.25, locked=True)))
    project, tried = click(project, (-1.5, 2.2, "B"))
    assert not find_wrong(project.model, project.samples)[-1] and not tried
    assert (project.chosen_design, project.model.parameters[1]) == ("8:tanh", 0.25)


def test_a_click_pulls_a_numeric_curve_even_off_an_exact_law():
    x = np.linspace(1, 5, 60)
    project, _ = click(optimize(start(x, x**1.5))[0], (3.01, 8.0))
    assert measure_errors(project.model, project.samples)[-1] < 0.3


def test_a_search_reports_at_every_step_and_can_be_abandoned():
    project, shares = start(*draw_clouds(*OVERLAPPING, 60, 0)[:2]), []
    optimize(project, progress=lambda share, doing: shares.append(share))
    assert len(shares) > 300 and all(0 <= a <= b <= 1 for a, b in pairwise(shares))

    def abandon(share, doing):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        optimize(project, progress=abandon)


def test_a_large_table_is_tested_on_a_sample_and_trained_in_full():
    points, labels, best = draw_clouds(*TANGLED, 10_000, 0)
    project, run = optimize(start(points, labels))
    assert project.choice.rows == 2_000
    assert run.mse == pytest.approx(measure_mse(project.model, project.samples), rel=1e-3)
    assert find_wrong(project.model, project.samples).mean() < (best != labels).mean() + 0.01


def test_thresholds_among_idle_inputs_are_found_and_are_not_taken_for_the_persons_own_inputs():
    def draw(rows, seed):
        points = np.random.default_rng(seed).normal(size=(rows, 20))
        return points, (points[:, 3] > 0.5) ^ ((points[:, 7] < 0.3) & (points[:, 11] > -0.8))

    project, _ = optimize(start(*draw(800, 0)))
    points, labels = draw(3_000, 1)
    assert (project.model.predict(points) != labels).mean() < 0.06
    assert project.model.derived and not project.derived and not project.with_design("8:tanh").model.derived
    assert read_project(write_project(project)).model.digest == project.model.digest


def test_a_long_tailed_input_does_not_hurt_the_fit():
    def draw(seed):
        logs = np.random.default_rng(seed).normal(size=(300, 4))
        return np.exp(2 * logs), logs[:, 0] * (logs[:, 1] + 0.5) > 0.2

    points, truth = draw(1)
    model = optimize(start(*draw(0)))[0].model
    assert (model.predict(points) != truth).mean() < 0.12


@pytest.mark.parametrize("aim", ["auto", "exact", "general"])
@pytest.mark.parametrize("targets", [[0, 1], [1.0, 2.0], [0, 1, 2], [5.0, 5.0, 5.0], [0, 0, 0, 1], [7.0]])
def test_a_tiny_table_gets_a_design(targets, aim):
    project, run = optimize(start(np.arange(len(targets), dtype=float), np.array(targets), aim=aim))
    assert np.isfinite(run.mse) and project.outcome


def test_a_table_with_no_rows_is_refused():
    project = load_example("xor")
    with pytest.raises(InputError, match="no complete rows"):
        optimize(project.with_table(project.table.take(slice(0))))


def test_a_measured_law_holds_beyond_its_rows():
    x = np.geomspace(0.5, 50, 10)
    table = Table.of({"x": x, "y": 2 * x**1.5 * (1 + np.random.default_rng(0).normal(0, 0.004, 10))})
    project = optimize(Project.start(table, Roles(("x",), "y", "number")))[0]
    assert project.model.predict(np.array([[100.0]])) == pytest.approx(2000, 0.03)


@pytest.mark.parametrize("seed", [43, 106])
def test_a_lone_row_at_the_end_of_a_bend_brings_neither_a_spike_nor_a_line(seed):
    _, ratio, design = compare_on_curve(seed)
    assert ratio < 3 and design != "line"
