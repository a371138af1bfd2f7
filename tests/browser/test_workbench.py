"""The main job: edit the rows, and watch the function change."""

import pytest
from playwright.sync_api import expect

from boxscan.core.keeping.files import read_project

from .driving import PAGES, Server


def test_a_click_adds_a_row_moves_the_boundary_and_can_be_undone(tab):
    def find_top_image():
        return tab.plot.locator("image").last.evaluate("image => image.href.baseVal")

    boundary, formula, heat = tab.open().boundary, tab.formula, find_top_image()
    expect(tab.metric("MSE")).to_have_text("0.000000")
    tab.click(0.5, 0.4).has_rows(17).sees("before")
    assert boundary and tab.boundary != boundary and tab.formula != formula and find_top_image() != heat
    tab.press("Undo").has_rows(16)
    assert (tab.boundary, tab.formula, find_top_image()) == (boundary, formula, heat)
    expect(tab.plot).not_to_contain_text("before")
    tab.press("Redo").has_rows(17).go("Table")
    expect(tab.cell(16, 4)).to_have_text("F")
    assert 145 < float(tab.cell(16, 2).text_content()) < 152


def test_rows_can_be_dragged_and_removed_and_the_view_moved(tab, tmp_path):
    tab.open()
    tab.drag(max(tab.find_dots()), tab.locate(0.86, 0.38)).has_rows(16)
    moved = read_project(tab.download_project(tmp_path).read_bytes()).samples.inputs[2]
    assert 170 < moved[0] < 175 and 62 < moved[1] < 65
    tab.page.mouse.dblclick(*tab.locate(0.1, 0.9), delay=20)
    tab.has_rows(17).press("remove").has_rows(17)
    tab.page.mouse.click(*max(tab.find_dots()))
    tab.has_rows(16)
    lowest = max(y for _, y in tab.find_dots())
    tab.drag(tab.locate(0.9, 0.1), tab.locate(0.9, 0.5)).has_rows(16)
    assert max(y for _, y in tab.find_dots()) < lowest - 100
    # The part of the boundary that has come into view is scanned too.
    line, bottom = tab.plot.locator(".mark-line path[stroke-width='2.2']").first, tab.locate(0, 0)[1]
    assert (box := line.bounding_box())["y"] + box["height"] > bottom - 3


def test_ten_quick_clicks_give_ten_rows_even_during_a_long_fit(tab):
    tab.open()
    for step in range(10):
        tab.click(0.04 + 0.02 * step, 0.9)
    tab.has_rows(26).go("Optimize").choose("Optimizer", "Gradient descent").type("Goal", "1e-30")
    tab.press("More settings").type("Budget", "1000000").go("Workbench")
    for step in range(10):
        tab.click(0.04 + 0.02 * step, 0.8)
        expect(tab.page.get_by_role("button", name="Stop")).to_be_visible()
    expect(tab.metric("Rows")).to_contain_text("of 36")
    tab.press("Stop").sees("Stopped").has_rows(36)


def test_a_mistake_in_a_curve_is_pointed_at(tab):
    tab.open("Scan").type("Reference curve", "y = 2x +* 3")
    assert tab.page.locator("code").inner_text().splitlines()[1].index("^") == 8
    tab.type("Reference curve", "y = x + 1").sees("6 rows on the wrong side")


def test_the_scan_downloads_as_a_picture_and_a_table(tab, tmp_path):
    tab.open("Scan")
    assert tab.download("Image", tmp_path).read_bytes().startswith(b"\x89PNG")
    assert "Alice" in tab.download("CSV", tmp_path).read_text()
    tab.page.mouse.move(*max(tab.find_dots()))
    tab.sees("Charlie: Pounds 177")


@pytest.mark.slow
def test_every_page_opens_by_deep_link_on_a_server_that_never_ran_its_main_page(visitor, tmp_path):
    with Server(tmp_path) as server:
        tab = visitor(server)
        for name in reversed(PAGES):
            expect(tab.open(name).page).to_have_title(f"{name} · boxscan")
            expect(tab.page.get_by_text("Page not found")).to_have_count(0)
