"""Undo and background fits."""

import threading
import time

import pytest

from boxscan.core.examples import load_example
from boxscan.core.session import history, scheduler
from boxscan.core.session.history import Workspace

ROW = {"Pounds": 150.0, "Inches": 63.0, "Sex": "F"}
OTHER_ROW = {"Pounds": 125.0, "Inches": 75.0, "Sex": "F"}


def settle(work):
    work.refit_if_due()
    work.wait()
    return work.project


def add(work, row):
    work.edit(lambda project: project.with_rows([row]))
    return settle(work)


def start_endless_fit():
    work = Workspace(load_example("cubic").with_settings(optimizer="descent", goal=0.0, budget=10**6))
    work.optimize()
    while len(work.job.frames) < 5:
        time.sleep(0.01)
    return work


def test_the_order_of_clicks_never_matters():
    first, second = (Workspace(load_example("cubic")) for _ in range(2))
    add(first, ROW), add(second, OTHER_ROW)
    assert add(first, OTHER_ROW).model.parameters == pytest.approx(
        add(second, ROW).model.parameters, 1e-6, 1e-6
    )


def test_undo_and_redo_bring_back_the_very_same_weights():
    work = Workspace(load_example("cubic"))
    before, after = settle(work), add(work, ROW)
    assert work.ghost is before.model
    work.undo()
    assert settle(work) is before and work.ghost is None
    work.redo()
    assert settle(work) is after


def test_weights_set_by_hand_are_not_refitted():
    work = Workspace(load_example("cubic"))
    model = settle(work).model.with_parameter(0, 5.0)
    work.edit(lambda project: project.with_hand_set(model))
    assert add(work, ROW).model is model


@pytest.mark.parametrize("interrupt", [Workspace.stop, lambda work: work.edit(lambda p: p.with_rows([ROW]))])
def test_an_interrupted_fit_keeps_its_best_weights(interrupt):
    work = start_endless_fit()
    first = work.job.frames[0].step.mse
    interrupt(work)
    assert work.project.outcome.stop == "stopped" and work.runs[-1].run.mse < first
    assert work.project.model is work.runs[-1].run.model


def test_an_edit_that_has_no_bearing_lets_the_fit_run_on():
    work = start_endless_fit()
    work.edit(lambda project: project.with_curve("y = x"))
    assert work.job
    work.stop()
    assert work.project.curves[-1].label == "y = x"


def test_the_undo_history_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(history, "UNDO_BYTES", 100_000)
    work = Workspace(load_example("cubic"))
    for _ in range(60):
        work.edit(lambda project: project.with_rows([ROW]))
    assert 1 < len(work.past) < 60 and sum(memory.size for memory in work.past) <= 100_000


@pytest.mark.parametrize(("seconds", "expected"), [(60, ["first", "second"]), (0, ["second", "first"])])
def test_redraws_take_turns_but_a_slow_one_holds_nobody_up(monkeypatch, seconds, expected):
    def redraw():
        with scheduler.take_turn():
            order.append("second")

    monkeypatch.setattr(scheduler, "_TURN_SECONDS", seconds)
    order, other = [], threading.Thread(target=redraw)
    with scheduler.take_turn():
        other.start()
        other.join(0.1 if seconds else None)
        order.append("first")
    other.join()
    assert order == expected
