"""Play, pause, step and reset, and edits on the way."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.fitting.driver import Trainer
from boxscan.core.models.editing import with_activation
from boxscan.core.optimizing import optimize
from boxscan.core.results import measure_fit
from boxscan.core.session.history import Workspace
from boxscan.core.session.playback import fill_in

ADAM = load_example("xor").with_settings(optimizer="adam", budget=400)


def settle(work):
    work.refit_if_due()
    work.wait()
    return work


def play_to_end(work):
    shown = []
    while batch := work.play_on():
        shown += batch
    work.pause(shown[-1][0].number)
    return shown


def weights_after(steps, project=ADAM):
    return Trainer(project.model, project.samples, project.settings).advance(steps).result().model.parameters


def test_playing_pausing_and_stepping_add_up_to_one_run():
    work = Workspace(ADAM)
    work.reset(), work.step(), work.step()
    assert np.array_equal(work.project.model.parameters, weights_after(2))
    work.play(), work.play_on(), work.play_on()
    work.pause(7), work.step()  # The optimizer was ahead of the frame shown.
    assert np.array_equal(work.project.model.parameters, weights_after(8))
    work.play(), play_to_end(work)
    assert np.array_equal(work.project.model.parameters, weights_after(400))
    assert work.project.outcome.stop == "budget" and len(work.runs) == 1
    work.undo()
    assert work.project is ADAM


@pytest.mark.parametrize("name", ["cubic", "planets", "moons"])
def test_play_starts_afresh_at_a_pace_to_follow_and_ends_on_the_same_fit(name):
    work = settle(Workspace(load_example(name)))
    fitted = work.project.model
    work.play()
    shown = play_to_end(work)
    assert shown[0][0].number == 1 and shown[0][1] > 0.1 and sum(seconds for _, seconds in shown) < 30
    assert np.array_equal(settle(work).project.model.parameters, fitted.parameters)


def test_slow_steps_are_filled_in_to_thirty_pictures_a_second():
    work = Workspace(load_example("xor"))
    work.play()
    start, batch = work.playback.frame, work.play_on()
    models, steps, moments, seconds = zip(*fill_in(start, batch), strict=True)
    assert 25 < len(models) / sum(seconds) < 36 and sum(seconds) == pytest.approx(sum(s for _, s in batch))
    assert (moments[1], steps[1]) == (0.5, start) and moments[-1] == batch[-1][0].number
    middle = (start.step.model().parameters + batch[0][0].step.model().parameters) / 2
    assert models[1].parameters == pytest.approx(middle)


def test_a_step_goes_on_from_the_frame_that_the_replay_was_dragged_to():
    work = settle(Workspace(ADAM.with_settings(optimizer="descent")))
    work.pause(101)  # A run in the background keeps every fourth of its 400 steps.
    assert work.playback.number == 100
    work.step()
    expected = weights_after(101, ADAM.with_settings(optimizer="descent"))
    assert work.playback.number == 101 and work.project.model.parameters == pytest.approx(expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p.with_settings(rate=0.3),
        lambda p: p.with_rows([{"a": 0.5, "b": 0.5, "XOR": "1"}]),
        lambda p: replace(p.with_structure(with_activation(p.model, "sine")), outcome=None),
    ],
)
def test_an_edit_changes_the_run_that_is_playing_and_keeps_its_weights(change):
    work = Workspace(ADAM)
    work.play()
    number = work.play_on()[-1][0].number
    work.edit(change)
    edited = settle(work).project
    assert work.is_playing and edited.model.parameters == pytest.approx(weights_after(number))
    frame = work.play_on()[3][0]
    expected = Trainer(edited.model, edited.samples, edited.settings, fresh=False).advance(
        frame.number - number
    )
    assert frame.step.mse == expected.latest.mse
    work.undo()
    assert not work.is_playing and (work.project.settings, len(work.project.table)) == (ADAM.settings, 4)


def test_another_design_starts_over_and_an_optimizer_that_refuses_says_why():
    work = Workspace(ADAM)
    work.play(), work.play_on()
    work.edit(lambda p: p.with_design("3:relu"))
    assert work.is_playing and np.array_equal(
        work.project.model.parameters, weights_after(0, ADAM.with_design("3:relu"))
    )
    work.edit(lambda p: p.with_design("3:step"))
    assert not work.is_playing and "step node" in work.problem


def test_a_grown_network_can_be_wound_back_and_played_and_meets_its_row_again():
    project = optimize(load_example("cubic").with_rows([{"Pounds": 165.0, "Inches": 62.0, "Sex": "F"}]))[0]
    work = settle(Workspace(replace(project, outcome=None)))
    work.pause(3)
    assert project.bumps and not work.project.bumps
    work.pause(10**6)
    assert work.project.model.digest == project.model.digest and work.project.bumps
    work.play(), play_to_end(work)
    assert settle(work).project.model.digest == project.model.digest


def test_a_single_step_shows_an_overshoot():
    work = Workspace(load_example("three_x").with_settings(optimizer="descent", rate=5.0))
    work.reset()
    start = measure_fit(work.project)[0]
    work.step()
    assert measure_fit(work.project)[0] > 10 * start
