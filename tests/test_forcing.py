"""Forcing a curve: the rows do it, whatever the seed. `tests/benchmarks/forcing.py` tries many more."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.challenges.challenge import Challenge, score_challenge
from boxscan.core.challenges.target import Target
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.findings.curves import score_curve
from boxscan.core.homework import accept_plan, plan_curve
from boxscan.core.models.designs import HAND_SET_CUBIC
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.tables.reading import read_table
from boxscan.core.tables.roles import Roles
from tests.benchmarks.forcing import draw_task, force


def plan(name, design, text, **options):
    project = load_example(name).with_design(design)
    return plan_curve(project, project.parse_curve(text), **options)


@pytest.mark.parametrize(
    ("name", "design", "text", "most"),
    [("line", "cubic", "y = 0.008x³", 6), ("start", "line", "y = x + 1", 3)],
)
def test_a_few_rows_force_the_articles_curves_on_every_seed(name, design, text, most):
    outcome = force(load_example(name).with_design(design), text)
    assert 0 < len(outcome.plan.labels) <= most and not outcome.plan.contradicting
    assert outcome.plan.reached and outcome.plan.held == 1
    assert len(outcome.distances) == 10 and max(outcome.distances) <= 0.01


def test_forty_rows_force_a_tanh_network_on_nine_seeds_of_ten(monkeypatch):
    monkeypatch.setattr("boxscan.core.challenges.trials._SECONDS", 2.0)  # a third of the usual budget
    outcome = force(*draw_task("sine", 1))
    assert len(outcome.plan.labels) <= 40 and outcome.plan.reached
    assert sum(distance <= 0.03 for distance in outcome.distances) >= 9


@pytest.mark.parametrize(("shape", "most"), [("line", 3), ("cubic", 6)])
@pytest.mark.parametrize("seed", [0, 1])
def test_random_polynomials_are_forced_in_any_units(shape, most, seed):
    project, text = draw_task(shape, seed)
    outcome = force(project, text, range(1, 4))
    shares = project.view(0.0).to_shares(outcome.plan.points)
    assert len(shares) <= most and (shares >= 0).all() and (shares <= 1).all()
    assert max(outcome.distances) <= 0.01


def test_the_plan_ignores_the_present_weights():
    project = load_example("line").with_design("cubic")
    set_by_hand = replace(project, model=project.model.with_weights(HAND_SET_CUBIC, others=0.0))
    first, second = (plan_curve(p, p.parse_curve("y = 0.008x³")) for p in (project, set_by_hand))
    assert first.points.tolist() == second.points.tolist()


def test_the_replay_ends_on_the_fit_that_accepting_gives():
    project = load_example("start").with_design("line")
    curve = project.parse_curve("y = x + 1")
    planned = plan_curve(project, curve)
    forced = optimize(accept_plan(project, curve, planned))[0]
    assert len(planned.models) == len(planned.labels)
    assert planned.models[-1].parameters == pytest.approx(forced.model.parameters)
    assert not len(plan_curve(forced, curve).labels)


def test_rows_against_the_curve_are_listed():
    project = load_example("cubic").with_design("line")
    x, y = (project.samples.inputs - [144, 66]).T
    outcome = force(project, "y = x + 1", range(1))
    assert list(outcome.plan.contradicting) == np.flatnonzero((y > x + 1) != project.samples.targets).tolist()
    assert outcome.plan.contradicting and outcome.held == 1


def test_planned_rows_outweigh_the_penalty_of_a_noisy_table():
    project = optimize(load_example("moons").with_design("line"))[0]
    assert force(project, "y = x/2 + 1", range(1, 4)).held == 3


@pytest.mark.parametrize(
    ("design", "text", "better"), [("line", "y = 0.008x³", "cubic"), ("cubic", "x² + y² = 25", "quadratic")]
)
def test_a_design_that_cannot_draw_the_curve_is_told_of_one_that_can(design, text, better):
    refused = plan("start", design, text)
    assert not (refused.expressible or refused.reached or len(refused.labels))
    assert refused.better_design == better and plan("start", better, text).reached


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("start", "y = 500", "doesn't pass through"),
        ("start", "y = sqrt(x)", "ends near"),
        ("start", "y = max(10/x, -99999)", "jumps"),
        ("iris", "y = x", "two classes"),
    ],
)
def test_an_impossible_request_is_refused_with_its_reason(name, text, reason):
    with pytest.raises(InputError, match=reason):
        plan(name, "8:tanh", text)


def test_a_curve_with_a_pole_is_forced_as_its_multiplied_out_twin():
    project = load_example("start")
    first, second = (
        Target(project.parse_curve(text), project.model, project.samples, project.view(0))
        for text in ("y = 10/x", "x*y = 10")
    )
    points = np.random.default_rng(0).uniform([120, 60], [177, 72], (200, 2))
    assert (first.label(points) == second.label(points)).all() and len(first.lines) == len(second.lines) == 2


def test_other_inputs_may_be_categories_or_blank_but_the_axes_may_not():
    lines = [
        f"{x},{y},{'ab'[x % 2]},{'' if x == y else x + y},{'no' if y < 2.5 else 'yes'}"
        for x in range(6)
        for y in (0, 5)
    ]
    table = read_table("\n".join(["u,v,kind,w,z", *lines]).encode()).table
    project = Project.start(
        table, Roles(("u", "v", "kind", "w"), "z", "classes", ("no", "yes")), "line", aim="exact"
    )
    curve = project.parse_curve("v = 1 + u/2")
    planned = plan_curve(project, curve)
    forced = optimize(accept_plan(project, curve, planned))[0]
    assert planned.reached and set(forced.table["kind"].labels) == {"a", "b"}
    assert score_curve(forced, curve, project.view(0.0)).distance <= 0.01
    with pytest.raises(InputError, match="kind holds categories"):
        plan_curve(replace(project, axes=("kind", "v")), curve)


def test_planning_reports_progress_and_can_be_abandoned():
    shares = []

    def progress(share, doing):
        shares.append(share)
        if doing.startswith("Trying 3"):
            raise TimeoutError

    with pytest.raises(TimeoutError):
        plan("start", "8:tanh", "x² + y² = 25", progress=progress)
    assert shares == sorted(shares) and 0 <= shares[0] < shares[-1] < 1


def test_the_plan_does_not_depend_on_how_busy_the_machine_is(monkeypatch):
    # On a small budget, any change in the count of steps changes where the search ends.
    monkeypatch.setattr("boxscan.core.challenges.trials._SECONDS", 0.3)
    calm = plan("start", "8:tanh", "y = 4sin(x/9)")
    monkeypatch.setattr("boxscan.core.fitting.driver._PULSE_SECONDS", -1.0)
    assert plan("start", "8:tanh", "y = 4sin(x/9)").points.tolist() == calm.points.tolist()


def test_a_score_counts_the_added_rows_and_notices_a_changed_start():
    project = load_example("start").with_design("line")
    curve, start = project.parse_curve("y = x + 1"), project.samples
    challenge = Challenge(curve, project.view(0.0), 0.01, len(start), start.digest)
    before = score_challenge(challenge, optimize(project)[0].model, start)
    forced = optimize(accept_plan(project, curve, planned := plan_curve(project, curve)))[0]
    after = score_challenge(challenge, forced.model, forced.samples)
    assert (before.met, before.added, before.intact) == (False, 0, True)
    assert (after.met, after.added, after.intact) == (True, len(planned.labels), True)
    shifted = replace(forced.samples, inputs=forced.samples.inputs + 1)
    assert not score_challenge(challenge, forced.model, shifted).intact
