"""Whole visits, as a newcomer, a teacher, an engineer and a tinkerer would make them."""

import json
import random
import re
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from .driving import BOXSCAN, PAGES, ROOT


def test_a_newcomer_needs_only_the_first_screen(tab):
    tab.open()
    for text in (
        "Click to",
        "its formula is below",
        "press Play",
        "Agreement",
        "Take a lesson",
        "Use your own table",
    ):
        expect(tab.page.get_by_text(text)).to_be_in_viewport(ratio=1)
    formula = tab.formula
    assert tab.click(0.55, 0.5).has_rows(17).formula != formula
    # The keyboard can do the same.
    tab.button("Type a row").press("Enter")
    tab.page.get_by_role("textbox", name="Pounds").fill("125")
    tab.type("Inches", "75,5").has_rows(18).page.keyboard.press("Escape")
    tab.page.get_by_role("link", name="Take a lesson").click()
    tab.sees("Start lesson 1")


@pytest.mark.slow
def test_a_teacher_leaves_a_lesson_sets_homework_and_marks_it(visitor, tmp_path):
    teacher, student = visitor(), visitor()
    teacher.open("Lessons").press("Start lesson 6").press("Show me")
    verdict = teacher.page.locator(".st-key-lesson-check")
    done = verdict.inner_text()
    teacher.press("Open in the Workbench").sees("Click to")
    teacher.has_rows(16).click(0.1, 0.9).has_rows(17).go("Lessons")
    expect(verdict).to_have_text(done, use_inner_text=True)

    teacher.go("Workbench").choose("Example", "the start (6 rows)").choose("Design", "line").go("Challenge")
    teacher.press("Homework").type("Target curve", "y = x + 1").press("Set the challenge")
    task = teacher.download("Download the task", tmp_path).rename(tmp_path / "task.json")
    student.open(teacher.page.locator("code").first.inner_text()).sees("Not solved")
    student.press("Force a curve").sees("The planner is off").press("Homework")
    for label, points in (("F", [(134, 57.2), (148, 71.2)]), ("M", [(134, 56.8), (148, 70.8)])):
        student.page.get_by_role("radio", name=re.compile(f"add . {label}")).click()
        student.settle().press("Type a row")
        for pounds, inches in points:
            student.page.get_by_role("textbox", name="Pounds").fill(str(pounds))
            student.type("Inches", str(inches))
        student.page.keyboard.press("Escape")
    answer = student.sees("Solved: ").type("Your name", "Ada").download("Download to hand in", tmp_path)
    command = [*BOXSCAN, "mark", answer, task, "--task", task, "--json"]
    marks = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert [(mark["passed"], mark["added"]) for mark in marks] == [(True, 4), (False, 0)]


def test_an_engineer_goes_from_a_noisy_file_to_a_rule_in_excel(tab, tmp_path):
    noise, spreads = np.random.default_rng(3).normal(size=(5, 300)), np.array([[90], [8], [0.4], [10]])
    values = (np.array([[1200], [210], [5.2], [50]]) + spreads * noise[:4]).round(2)
    table = pd.DataFrame(dict(zip(["Speed", "Temp (°C)", "Pressure", "Humidity"], values, strict=True)))
    stress = noise[1] + 0.8 * noise[2] + 0.3 * noise[4]
    table["Result"] = np.where(stress > np.quantile(stress, 0.92), "fail", "pass")
    table.insert(0, "Part ID", range(1001, 1301))
    table.loc[[5, 77, 140], "Speed"] = np.nan
    table.to_csv(tmp_path / "parts.csv", index=False, sep=";", decimal=",", encoding="cp1252")

    tab.open().press("Use your own table").upload(tmp_path / "parts.csv")
    tab.sees("Part ID is not an input").press("Use this table")
    tab.sees("Wrong on new rows").sees("By guessing").sees("A slice at Speed")
    assert "Temp" in tab.formula and "Pressure" in tab.formula
    tab.go("Scan").type("Reference curve", "Temp (°C) = 222").sees(re.compile(r"\d+ rows on the wrong side"))
    path = tab.go("Formula").press("Export").download("Excel workbook with the rows", tmp_path)
    sheet = openpyxl.load_workbook(path).worksheets[0]
    assert sheet.max_row == 301 and "Temp (°C)" in [cell.value for cell in sheet[1]]
    assert any(cell.data_type == "f" and '"fail"' in cell.value for cell in sheet[2])


@pytest.mark.slow
def test_a_tinkerer_can_do_anything_in_any_order_and_undo_it_all(tab):
    def empty_table():
        tab.go("Table").press("Rows").enter_grid(0, 1).page.keyboard.press("Control+a")
        if (trash := tab.page.locator('[data-line="0"] button:visible')).count():
            trash.click()

    def rename():
        tab.go("Table").press("Columns").type("New name of the column", f"Who {chance.random():.3f}")

    def cut_link():
        tab.go("Network").press("Nodes and links").page.get_by_role(
            "combobox", name="Trim the link from"
        ).click()
        tab.page.get_by_role("option").first.click()

    def reload_during_a_run():
        tab.go("Optimize").choose("Optimizer", "Adam").button("Optimize").click()
        tab.open(tab.page.url).choose("Optimizer", "Auto")

    chance, formula = random.Random(1), tab.open().formula
    moves = [
        empty_table,
        rename,
        cut_link,
        reload_during_a_run,
        lambda: tab.go("Table").press("Columns").choose("Target", "Inches"),
        lambda: tab.go("Scan").click(chance.random(), chance.random()),
    ]
    for move in chance.sample(moves, len(moves)):
        move()
        tab.settle().go(chance.choice(PAGES[:-1]))
    tab.go("Workbench")
    while tab.button("Undo").is_enabled():
        tab.press("Undo")
    assert tab.has_rows(16).formula == formula
