"""Numeric targets, many classes and many inputs all go from table to plot to formula."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_a_numeric_example_gives_its_formula_and_takes_a_click(tab):
    tab.open().choose("Example", "y = 3x").sees("extrapolation")
    assert tab.formula.replace(" ", "") == "y=3x"
    tab.click(0.3, 0.8).has_rows(6)
    assert tab.formula.replace(" ", "") != "y=3x"
    tab.choose("Example", "x² + y²").go("Formula").sees("x² + y²")


def test_eleven_classes_each_get_a_color_and_a_rule(tab, tmp_path):
    random, classes = np.random.default_rng(0), np.arange(220) % 11
    x, y = 10 * np.array([np.cos(classes * 0.57), np.sin(classes * 0.57)]) + random.normal(0, 0.5, (2, 220))
    pd.DataFrame({"u": x, "v": y, "kind": [f"k{c}" for c in classes]}).to_csv(tmp_path / "t.csv", index=False)
    tab.open().import_file(tmp_path / "t.csv")
    expect(tab.metric("Wrong on new rows")).to_have_text(re.compile(r"^0(\.0)?%$"))
    dots = tab.plot.locator(".mark-symbol.role-mark path[stroke-width='0.8']")
    assert len(set(dots.evaluate_all("dots => dots.map(dot => dot.getAttribute('fill'))"))) == 11
    tab.go("Formula").choose("The rule for", "k7").sees("k7 when")


def test_four_inputs_are_shown_as_a_slice_and_all_reach_the_formula(tab, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (80, 4)).round(3), columns=list("pqrs"))
    table["total"] = table.p + 2 * table.q - 3 * table.r + table.s / 2
    table.to_csv(tmp_path / "t.csv", index=False)
    tab.open().import_file(tmp_path / "t.csv").sees(re.compile("A slice at p = .*, s = "))
    tab.press("Axes and slice").choose("Up", "s").sees(re.compile("A slice at p = .*, r = "))
    tab.page.keyboard.press("Escape")
    tab.go("Formula").sees("total = p + 2q - 3r + 0.5s")


def test_a_forced_curve_is_followed_and_can_be_undone(tab):
    tab.open().choose("Example", "a line (10 rows)").choose("Design", "cubic").go("Challenge")
    before = tab.boundary
    tab.type("Target curve", "y = 0.008x³").button("Accept the rows").click()
    tab.sees("Replaying")
    expect(tab.page.get_by_text("Replaying")).to_have_count(0)
    assert tab.settle().boundary != before
    tab.go("Scan").sees("No row is on the wrong side")
    score = tab.page.get_by_text("In table units: Inches - 66 = 0.008").inner_text()
    assert float(score.split("boundary is ")[1].split("%")[0]) <= 1
    assert 10 < tab.go("Workbench").rows() <= 16
    assert tab.press("Undo").has_rows(10).go("Challenge").boundary == before


def test_the_controls_follow_the_project_and_never_change_it_back(tab):
    design = tab.page.get_by_role("combobox", name="Design")
    # The search is long enough for the page's timer to send the old design back while the new one is shown.
    tab.open().choose("Example", "Circle").choose("Example", "Iris").sees("Design auto, which chose")
    tab.choose("Example", "x² + y²").go("Network")
    expect(design).to_have_value("power:2")
    tab.press("Undo")
    expect(design).to_have_value("auto")
