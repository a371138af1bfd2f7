"""The live diagram and its player, and the plot's gestures under a mouse and a finger."""

import re

import pytest
from playwright.sync_api import expect

from boxscan.core.keeping.files import read_project

WATCH_STEPS = """readout => {
    window.steps = new Set()
    new MutationObserver(() => steps.add(readout.textContent.split(' ·')[0]))
        .observe(readout, {childList: true})
}"""


def control(tab, name):
    return tab.page.get_by_role("button", name=name, exact=True)


def click_link(tab, name):
    at = tab.page.locator(f".link[aria-label='{name}'] .reach").evaluate(
        "path => { const {x, y} = path.getPointAtLength(0.6 * path.getTotalLength()).matrixTransform("
        "path.getScreenCTM()); return [x, y] }"
    )
    tab.page.mouse.click(*at)


def paint_node(tab, index):
    """The opacity of each pixel of a node's map."""
    read = (
        "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data].filter((_, i) => i % 4 == 3)"
    )
    return tab.page.locator(".node canvas").nth(index).evaluate(read)


def test_a_run_plays_to_its_end_on_a_slow_browser_and_the_diagram_edits_the_network(tab, tmp_path):
    page, readout = tab.open().page, tab.page.locator(".readout")
    last, boundary = readout.inner_text(), tab.boundary
    expect(page.locator(".node.output")).to_have_text("F")
    expect(page.locator(".loss")).to_contain_text("settling")
    # The fitted cubic has no use for its square.
    assert max(paint_node(tab, 3)) == 0 < 100 < max(paint_node(tab, 2))
    page.locator(".node.hidden").first.hover()
    assert page.locator(".under-plot").bounding_box()["width"] > 400

    page.locator(".loss").click(position={"x": 380, "y": 40})
    expect(readout).not_to_have_text(last)
    left = int(last.split()[1]) - int(readout.inner_text().split()[1])
    readout.evaluate(WATCH_STEPS)
    throttle = tab.settle().page.context.new_cdp_session(page)
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    control(tab, "Play").click()
    page.wait_for_function("left => steps.size > left", arg=left, polling=100)
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    expect(readout).to_have_text(last)
    assert left > 5 and tab.settle().boundary == boundary

    page.locator(".loss").click(position={"x": 100, "y": 40})
    expect(readout).not_to_have_text(last)
    shown = int(readout.inner_text().split()[1])
    control(tab, "Step").click()
    expect(readout).to_have_text(re.compile(rf"Step {shown + 1}\b"))

    click_link(tab, "B7 → B9")
    page.get_by_role("textbox", name="Weight").fill("-2,5")
    page.get_by_role("checkbox", name="Lock").click()
    expect(page.locator(".link.locked")).to_have_count(1)
    tab.click(0.9, 0.1).settle()  # This only closes the card.
    click_link(tab, "B4 → B7")
    control(tab, "Cut the link").click()
    expect(page.locator(".link")).to_have_count(9)
    control(tab, "B5: pass-through").click()
    control(tab, "sine").click()
    expect(control(tab, "B5: sine")).to_be_visible()
    control(tab, "Add a node in layer 1").dblclick()
    control(tab, "xy").click()
    expect(page.locator(".node")).to_have_count(12)
    project = read_project(tab.download_project(tmp_path).read_bytes())
    model, nodes = project.model, project.model.graph.nodes
    assert (project.design, len(project.table), len(project.derived)) == ("6,2:sine", 16, 1)
    assert (
        -2.5 in model.parameters[model.locked] and 4 not in nodes[9].sources and nodes[5].activation == "sine"
    )


def test_only_a_click_that_is_meant_adds_a_row(tab, tmp_path):
    page = tab.open().choose("Example", "x² + y²").page
    expect(tab.plot.locator(".mark-rect path[fill^='#']")).not_to_have_count(0)
    (left, bottom), (right, top) = tab.locate(0, 0), tab.locate(1, 1)
    assert right - left == pytest.approx(bottom - top, rel=0.02)
    for opener in (tab.button("View"), page.get_by_role("combobox", name="Design")):
        opener.click()
        tab.settle().click(0.1, 0.1).settle()
        expect(page.locator("[data-testid=stPopoverBody], [role=listbox]")).to_have_count(0)
    page.get_by_role("textbox", name="The new row's target").fill("50")
    tab.click(0.4, 0.6).has_rows(26).sees("added")
    assert read_project(tab.download_project(tmp_path).read_bytes()).samples.targets[-1] == 50

    (tmp_path / "t.csv").write_text(
        "u,v,kind\n" + "".join(f"{i},{i * i % 7},{'ab'[i > 3]}\n" for i in range(8))
    )
    assert len(tab.import_file(tmp_path / "t.csv").click(0.5, 0.9).settle().find_dots()) == 8
    page.get_by_role("radio", name="add").first.click()
    assert len(tab.settle().click(0.1, 0.9).sees("added").settle().find_dots()) == 9


def test_a_phone_can_tap_pinch_scroll_and_drag(visitor):
    tab = visitor(width=390, height=844, has_touch=True, is_mobile=True).open()
    page, screen = tab.page, tab.page.context.new_cdp_session(tab.page)

    def touch(*paths):
        """Each finger goes from one screen position to another."""
        for step in range(7):
            points = [
                {"id": finger, "x": x0 + (x1 - x0) * step / 6, "y": y0 + (y1 - y0) * step / 6}
                for finger, ((x0, y0), (x1, y1)) in enumerate(paths)
            ]
            screen.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if step else "touchStart", "touchPoints": points},
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return tab.settle()

    def measure_spread():
        return max(tab.find_dots())[0] - min(tab.find_dots())[0]

    x, y = tab.locate(0.15, 0.9)
    touch(((x, y), (x + 6, y))).has_rows(17)
    x, y = max(tab.find_dots())
    touch(((x, y), (x - 5, y + 60)))
    assert max(tab.find_dots())[1] == pytest.approx(y + 60, abs=4)
    expect(page.locator("#vg-tooltip-element.visible")).to_have_count(0)
    spread, (x, y) = measure_spread(), tab.locate(0.7, 0.1)
    touch(((x - 60, y), (x - 30, y)), ((x + 60, y), (x + 30, y)))
    assert measure_spread() == pytest.approx(spread / 2, rel=0.1)
    x, y = tab.locate(0.1, 0.1)
    touch(((x, y), (x, y - 150))).has_rows(17)
    assert tab.locate(0.1, 0.1)[1] < y - 80

    tab.choose("Example", "Iris")
    for part in (".st-key-tools .stSelectbox", ".st-key-formula-strip .katex-html", ".node.output span"):
        for box in (element.bounding_box() for element in page.locator(part).all() or [None]):
            assert box["x"] >= 0 and box["x"] + box["width"] <= 390
    formula = page.locator(".st-key-formula-strip .katex-html").bounding_box()
    assert formula["y"] + formula["height"] < page.locator(".stage").bounding_box()["y"]
