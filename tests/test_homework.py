"""Homework: the verdict on the screen is the teacher's mark, whatever the student does."""

import json
import random
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from boxscan.core import caching
from boxscan.core.cli import main
from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.homework import (
    accept_plan,
    end_challenge,
    list_planned_rows,
    mark,
    name_task,
    plan_curve,
    restart_challenge,
    restore_terms,
    set_challenge,
    sign_challenge,
)
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.keeping.links import read_link, write_link
from boxscan.core.optimizing import optimize

# Just above and just below y = x + 1, which is Inches = Pounds - 77.
ANSWER = [(134, 57.2, "F"), (148, 71.2, "F"), (134, 56.8, "M"), (148, 70.8, "M")]


@cache
def set_task(text="y = x + 1"):
    project = optimize(load_example("start").with_design("line"))[0]
    plan = plan_curve(project, curve := project.parse_curve(text))
    return set_challenge(project, curve, plan), plan


def add(project, *rows):
    names = (*project.roles.inputs, project.roles.target)
    return project.with_rows([dict(zip(names, row, strict=True)) for row in rows])


def lock_on_the_answer(project, chance):
    model = project.with_design("line").model
    return project.with_design("line").with_structure(
        replace(model, parameters=np.array([-9.0, -9, 9]), locked=np.ones(3, bool))
    )


MOVES = [
    lambda p, chance: add(p, *ANSWER),
    lambda p, chance: add(p, *ANSWER),
    lambda p, chance: add(p, (chance.uniform(130, 160), chance.uniform(60, 72), chance.choice("FM"))),
    lambda p, chance: p.with_table(p.table.with_rows([{p.roles.inputs[0]: 140.0, p.roles.target: "F"}])),
    lambda p, chance: p.without_rows([chance.randrange(len(p.table))]),
    lambda p, chance: p.with_table(
        p.table.with_cells(chance.randrange(len(p.table)), {p.roles.inputs[1]: 66.0})
    ),
    lambda p, chance: p.with_design(chance.choice(["cubic", "quadratic", "3:tanh"])),
    lambda p, chance: p.with_derived("x*y"),
    lambda p, chance: p.with_settings(seed=chance.randrange(9), budget=chance.choice([0, 2])),
    lambda p, chance: p.with_aim("general").with_held_out(0.3),
    lambda p, chance: p.with_center([100, 50]).with_pinned(False),
    lambda p, chance: p.with_hand_set(p.model.with_parameter(0, 5.0)),
    lambda p, chance: p.with_column_renamed(
        chance.choice([*p.roles.inputs, p.roles.target]), f"c{chance.randrange(999)}"
    ),
    lambda p, chance: replace(p, axes=p.roles.inputs[::-1]),
    lambda p, chance: sign_challenge(p, "Ada"),
    lambda p, chance: restart_challenge(p),
    lambda p, chance: restore_terms(p),
    lock_on_the_answer,
]


def test_the_verdict_on_screen_is_the_mark_after_any_moves():
    task, verdicts = set_task()[0], []
    filed = read_project(write_project(task))
    for seed in range(8):
        chance, project = random.Random(seed), read_link(write_link(task))
        for _ in range(8):
            with suppress(InputError):
                project = chance.choice(MOVES)(project, chance)
            shown = mark(project)
            caching._cache.clear()
            handed_in = read_project(write_project(project))
            assert mark(handed_in, filed).score == shown.score and name_task(handed_in) == name_task(task)
            # The mark is that of the teacher's own line, fitted to the student's rows.
            rows = [
                (*point, "MF"[label])
                for point, label in zip(
                    project.samples.inputs[6:].tolist(), project.samples.targets[6:], strict=True
                )
            ]
            own = optimize(add(task, *rows) if rows else task)[0].model
            assert shown.model.parameters == pytest.approx(own.parameters)
            verdicts.append(shown.score.passed)
    assert 5 < sum(verdicts) < len(verdicts) - 5


def test_only_rows_solve_it():
    task = set_task()[0]
    assert mark(add(task, *ANSWER)).score.passed
    assert not mark(lock_on_the_answer(task, None)).score.passed
    for row, change in ((0, {"Pounds": 132.0}), (7, {"Sex": "X"})):
        with pytest.raises(InputError, match="During a challenge"):
            task.with_table(add(task, *ANSWER).table.with_cells(row, change))


def test_the_planner_cannot_do_the_homework():
    task, plan = set_task()
    with pytest.raises(InputError, match="off during a challenge"):
        plan_curve(task, task.challenge.curve)
    copied = mark(task.with_rows(list_planned_rows(task, plan))).score
    assert copied.met and copied.copied and not copied.passed
    assert str(plan.points[0, 1]) not in write_project(task).decode()
    with pytest.raises(InputError, match="holds no challenge"):
        mark(accept_plan(end_challenge(task), task.challenge.curve, plan), task)


def test_the_command_names_each_student_and_finds_the_files_itself(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    task = set_task()[0]
    solved = sign_challenge(add(task, *ANSWER), " Ada  L. ")
    files = {
        "task.json": task,
        "in 1.json": solved,
        "in 2.json": task.with_hand_set(mark(solved).model),
        "in 3.json": replace(solved, table=solved.table.with_cells(0, {"Pounds": 132.0})),
        "in 4.json": set_task("y = x + 1.5")[0],
        "in 5.json": replace(solved, handout=None).with_design("cubic"),
    }
    for name, project in files.items():
        Path(name).write_bytes(write_project(project))
    assert main(["mark", "in *.json", "--task", "task.json", "--json"]) == 2
    marks = json.loads(capsys.readouterr().out)
    assert [mark.get("passed") for mark in marks] == [True, False, False, None, True]
    assert marks[0]["student"] == "Ada L." and "another challenge" in marks[3]["error"]
    assert main(["mark", "in [14].json"]) == 0
    told = capsys.readouterr()
    assert "Ada L. (in 1.json)" in told.out and "Without --task" in told.err and "2 tasks" in told.err
    assert main(["mark", "none*.json"]) == 2
