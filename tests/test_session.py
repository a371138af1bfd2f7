"""Undo, background fits and automatic saves."""

import os
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.results import measure_fit
from boxscan.core.session import history, scheduler
from boxscan.core.session import store as saves
from boxscan.core.session.autosave import open_autosave, read_save
from boxscan.core.session.history import Workspace
from boxscan.core.session.store import SaveStore, prune_all, write_atomically

ROW = {"Pounds": 150.0, "Inches": 63.0, "Sex": "F"}
OTHER_ROW = {"Pounds": 125.0, "Inches": 75.0, "Sex": "F"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))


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
    assert settle(work) is before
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


def test_single_steps_add_up_to_a_run():
    project = load_example("xor").with_settings(optimizer="adam")
    stepped, whole = Workspace(project), Workspace(project)
    stepped.optimize(steps=0), stepped.wait()
    for _ in range(3):
        stepped.step(), stepped.wait()
    whole.optimize(steps=3), whole.wait()
    assert stepped.runs[-1].run.steps == 3
    assert np.array_equal(stepped.project.model.parameters, whole.project.model.parameters)


def test_the_undo_history_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(history, "UNDO_BYTES", 100_000)
    work = Workspace(load_example("cubic"))
    for _ in range(60):
        work.edit(lambda project: project.with_rows([ROW]))
    assert 1 < len(work.past) < 60 and sum(memory.size for memory in work.past) <= 100_000


def open_desk(token, owner="tab", wanted=None, present=()):
    return open_autosave(SaveStore(token), owner, wanted, present.__contains__)


def test_opening_something_else_leaves_the_save_and_can_be_undone():
    autosave = open_desk("a")
    autosave.edit(lambda project: project.with_rows([ROW]))
    own = autosave.workspace.number
    autosave.open(load_example("xor"), is_own=False)
    autosave.flush()
    assert len(read_save(autosave.store, own).table) == 17
    autosave.travel(back=True)
    assert (len(autosave.workspace.project.table), autosave.workspace.number) == (17, own)


def test_a_second_tab_gets_a_copy_and_a_reload_gets_the_original():
    first = open_desk("b", "first")
    first.edit(lambda project: project.with_rows([ROW]))
    number = first.workspace.number
    second = open_desk("b", "second", number, present=["first"])
    second.edit(lambda project: project.with_rows([OTHER_ROW]))
    first.flush(), second.flush()
    assert [len(read_save(d.store, d.workspace.number).table) for d in (first, second)] == [17, 18]
    assert open_desk("b", "reloaded", number) is first
    assert len(open_desk("stranger", wanted=number).workspace.project.table) == 16


def test_a_save_that_cannot_be_opened_is_left_alone():
    store = SaveStore("c")
    store.save(5, b"{broken")
    autosave = open_desk("c")
    assert "left as it is" in autosave.problem
    autosave.edit(lambda project: replace(project, title="New"))
    autosave.flush()
    assert store.path(5).read_bytes() == b"{broken" and len(store.list_numbers()) == 2


def test_a_failed_write_leaves_the_old_content(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    write_atomically(path := tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir() if file.is_file()] == [b"old"]


def test_saves_are_bounded_in_bytes_and_age(monkeypatch):
    monkeypatch.setattr(saves, "BYTES_PER_BROWSER", 350)
    store = SaveStore("d")
    for number in range(1, 6):
        store.save(number, bytes(100))
        os.utime(store.path(number), (0, time.time() - 100 + number))
    assert store.list_numbers() == [5, 4, 3]
    os.utime(store.path(4), (0, time.time() - 91 * 86_400))
    prune_all()
    assert store.list_numbers() == [5, 3]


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


def test_a_single_step_shows_an_overshoot():
    work = Workspace(load_example("three_x").with_settings(optimizer="descent", rate=5.0))
    work.optimize(steps=0), work.wait()
    start = measure_fit(work.project)[0]
    work.step(), work.wait()
    assert measure_fit(work.project)[0] > 10 * start
