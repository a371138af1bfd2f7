"""Make the manual's pictures from the real app. Run as `python -m tests.browser.filming`."""

import io
import tempfile

from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from .driving import ROOT, Server, Tab, launch

CLICKS = [("F", 0.75, 0.33), ("M", 0.3, 0.62)]
FRAME_MS, PLAY_FRAMES = 100, 75
POINTER = [(0, 0), (0, 22), (5, 17), (9, 26), (13, 24), (9, 16), (16, 16)]


def take_frame(tab):
    return Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")


def with_pointer(frame, x, y, *, is_pressed=False):
    pen = ImageDraw.Draw(frame := frame.copy())
    if is_pressed:
        pen.ellipse((x - 13, y - 13, x + 13, y + 13), outline="black", width=2)
    pen.polygon([(x + across, y + down) for across, down in POINTER], "white", "black")
    return frame


def find_middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def glide(tab, at, goal):
    """The pointer goes to `goal`, and presses."""
    before = take_frame(tab.settle())
    for step in range(1, 9):
        yield with_pointer(before, *(a + (b - a) * step / 8 for a, b in zip(at, goal, strict=True))), 50
    yield with_pointer(before, *goal, is_pressed=True), 250


def film(tab):
    """Yield each frame with its milliseconds: two clicks are met, and then the spirals are learned."""
    page = tab.page
    page.clock.install()
    at = tab.open().locate(0.9, 0.1)
    yield with_pointer(take_frame(tab), *at), 1800
    for label, *place in CLICKS:
        page.get_by_role("radio", name="add").filter(has_text=label).click()
        goal, rows = tab.settle().locate(*place), tab.rows()
        yield from glide(tab, at, goal)
        tab.click(*place).has_rows(rows + 1).page.mouse.move(0, 0)
        yield with_pointer(take_frame(tab.settle()), *(at := goal)), 2200
    tab.choose("Example", "Spirals").choose("Optimizer", "Adam")
    page.get_by_role("button", name="Reset", exact=True).click()
    yield from glide(tab, at, at := find_middle(tab.button("Play")))
    tab.button("Play").click()
    page.locator(".st-key-plot[data-moving]").wait_for()
    # The page's clock stands still for each screenshot, so the film keeps the run's true pace.
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    for _ in range(PLAY_FRAMES):
        page.clock.run_for(FRAME_MS)
        yield with_pointer(take_frame(tab), *at), FRAME_MS
    page.clock.resume()
    tab.button("Pause").click()
    tab.settle().page.mouse.move(*(at := find_middle(page.locator(".node.hidden").nth(10))))
    yield with_pointer(take_frame(tab), *at), 2500


def photograph(tab):
    tab.open().click(*CLICKS[0][1:]).has_rows(17).page.mouse.move(0, 0)
    take_frame(tab.settle()).quantize().save(ROOT / "docs" / "workbench.png")
    tab.choose("Example", "Iris").go("Formula")
    take_frame(tab).quantize().save(ROOT / "docs" / "formula.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = launch(playwright)
        photograph(Tab(browser.new_context(viewport={"width": 1366, "height": 768}), server.url))
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        (first, *rest), durations = zip(*film(Tab(context, server.url)), strict=True)
    first.save(ROOT / "docs" / "workbench.gif", save_all=True, append_images=rest, duration=durations, loop=0)
