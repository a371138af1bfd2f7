"""Work is never lost, and never seen by anyone else."""

import shutil
import time

import pytest
from playwright.sync_api import expect

from boxscan.core.examples import load_example
from boxscan.core.keeping.files import read_project
from boxscan.core.keeping.links import write_link

from .driving import ROOT, Server, Tab


def wait_for_save(home, rows):
    for _ in range(300):
        if any(len(read_project(path.read_bytes()).table) == rows for path in home.glob("saves/*/*.json")):
            return
        time.sleep(0.05)
    pytest.fail("The work was never saved.")


@pytest.mark.slow
def test_work_survives_a_reload_a_closed_tab_and_a_killed_server(visitor, tmp_path):
    with Server(tmp_path) as server:
        tab = visitor(server).open().click(0.5, 0.4).has_rows(17)
        tab.open(tab.page.url).has_rows(17).press("Undo").has_rows(16).press("Redo")
        context = tab.page.context
        tab.page.close()
        tab = Tab(context, server.url).open().has_rows(17).click(0.1, 0.9).has_rows(18)
        typist = visitor(server).open("Table")
        typist.page.locator('[data-line="0"] button').click()
        wait_for_save(tmp_path, 18), wait_for_save(tmp_path, 15)
        formula = tab.formula
    with server:
        # A tab that was left open reconnects by itself, and sends its last edits again.
        for left in (tab, typist):
            left.page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=60_000)
        typist.settle().press("Project").press("Project").has_rows(15)
        assert tab.go("Table").has_rows(18).go("Workbench").formula == formula
        tab.page.close()
        assert Tab(context, server.url).open().has_rows(18).formula == formula


def test_visitors_and_tabs_never_change_each_others_work(visitor):
    first, second = visitor().open(), visitor()
    first.click(0.5, 0.4).has_rows(17)
    # The address names the save, but only the browser's own token opens it.
    second.open(first.page.url).has_rows(16).click(0.1, 0.9).click(0.2, 0.9).has_rows(18)
    twin = Tab(first.page.context, first.url).open(first.page.url).has_rows(17)
    twin.choose("Example", "XOR gate").click(0.5, 0.5).has_rows(5)
    first.open(first.page.url).has_rows(17)
    assert first.page.context.cookies()[0]["value"] not in first.page.url


def test_a_link_gives_a_copy_and_leaves_the_visitors_work_alone(tab):
    link = f"{tab.url}/?project={write_link(load_example('xor'))}"
    own = tab.open().click(0.5, 0.4).has_rows(17).page.url
    tab.open(link).has_rows(4).open(own).has_rows(17)
    tab.open(link[:-40]).sees("This link is cut short")


def test_earlier_work_finds_version_1_saves_and_resumes_names_and_deletes_them(server, tab):
    """The first release kept them under this hash of the token, and by the cookie of one host name."""
    (folder := server.home / "saves" / "7ba7a0bcee3084bcfaf6131a4ca0f7a432011088").mkdir(parents=True)
    for number, name in enumerate(("hand_set_v1.json", "power_v1.json"), 1):
        shutil.copy(ROOT / "tests" / "fixtures" / name, folder / f"{number}.json")
    there = f"http://localhost:{server.port}"
    tab.page.context.add_cookies(
        [{"name": "boxscan", "value": "LsobjGb1XZf7EZi2UHFa5HHCUMIsp8XJdFuFHLMgHws", "url": there}]
    )
    tab.open(f"{there}/Table?work=1")
    assert tab.page.url == f"{server.url}/Table?work=1"
    other = tab.press("Project").page.locator(".st-key-save-2")
    other.get_by_role("button").filter(has_text="edit").first.click()
    tab.type("Name", "Orbits").press("Orbits")
    assert tab.page.url.endswith("work=2")
    (kept,) = {path.parent for path in server.home.glob("saves/*/1.json")}
    # With a file in the folder's place, saving fails. The page says so, and stops saying so, by itself.
    aside = kept.rename(server.home / "aside")
    kept.touch()
    tab.press("Project").type("Title", "Planets").sees("isn't saved yet")
    kept.unlink(), aside.rename(kept)
    expect(tab.page.get_by_text("isn't saved yet")).to_have_count(0)
    first = tab.page.locator(".st-key-save-1")
    first.get_by_role("button").filter(has_text="delete").first.dblclick()
    assert tab.settle() and (kept / "1.json").exists()
    tab.press("Delete for good")
    assert [read_project(path.read_bytes()).title for path in kept.iterdir()] == ["Planets"]


def test_a_project_file_restores_the_work_and_a_damaged_one_changes_nothing(tab, tmp_path):
    formula = tab.open().click(0.5, 0.4).has_rows(17).formula
    path = tab.download_project(tmp_path)
    (damaged := tmp_path / "damaged.json").write_bytes(path.read_bytes()[:-50])
    tab.choose("Example", "AND gate").press("Project").upload(damaged).sees("cut short").has_rows(4)
    assert tab.upload(path).has_rows(17).formula == formula


def test_peoples_text_stays_text_on_every_page(tab, tmp_path):
    name, other, label = "![a](b)", "<b>$x$</b> :red[.]", "**www.example.com** :smile:"
    rows = [f"{x},{y},{label if x + y > 4 else '=1+1'}" for x in range(5) for y in range(5)]
    (tmp_path / "t.csv").write_text("\n".join([f"{name},{other},Kind", *rows]))
    tab.open().import_file(tmp_path / "t.csv").sees(name).sees(other).sees(label)
    tour = {
        "Table": ["Columns", "Predict"],
        "Network": ["Weights"],
        "Formula": ["X-ray", "Export", "Formulas"],
        "Challenge": ["Other fits", "Simpler rules"],
    }
    for page, views in tour.items():
        tab.go(page)
        for view in views:
            tab.press(view).sees(name)
            main = tab.page.get_by_test_id("stMainBlockContainer")
            assert not main.locator("img, b, a[href*=example], .katex-error").count(), (page, view)
    assert "'=1+1" in tab.go("Table").press("Rows").download("CSV", tmp_path).read_text()
