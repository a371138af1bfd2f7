"""Make the README's animation from the real app. Run as `python -m tests.browser.filming`."""

import io
import tempfile

from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from .driving import ROOT, Server, Tab, launch

CLICKS = [("F", 0.44, 0.47), ("M", 0.49, 0.2), ("F", 0.34, 0.56)]
POINTER = [(0, 0), (0, 22), (5, 17), (9, 26), (13, 24), (9, 16), (16, 16)]


def take_frame(tab):
    return Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")


def with_pointer(frame, x, y, *, is_pressed=False):
    pen = ImageDraw.Draw(frame := frame.copy())
    if is_pressed:
        pen.ellipse((x - 13, y - 13, x + 13, y + 13), outline="black", width=2)
    pen.polygon([(x + across, y + down) for across, down in POINTER], "white", "black")
    return frame


def film(tab):
    """Yield each frame with its milliseconds."""
    at = tab.open().locate(0.8, 0.3)
    yield with_pointer(take_frame(tab), *at), 1800
    for label, *place in CLICKS:
        tab.page.get_by_role("radio", name="add").filter(has_text=label).click()
        before, goal, rows = take_frame(tab.settle()), tab.locate(*place), tab.rows()
        for step in range(1, 9):
            yield with_pointer(before, *(a + (b - a) * step / 8 for a, b in zip(at, goal, strict=True))), 50
        yield with_pointer(before, *goal, is_pressed=True), 250
        tab.click(*place).has_rows(rows + 1).page.mouse.move(0, 0)
        yield with_pointer(take_frame(tab.settle()), *(at := goal)), 2200


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        context = launch(playwright).new_context(viewport={"width": 1180, "height": 740})
        (first, *rest), durations = zip(*film(Tab(context, server.url)), strict=True)
    first.save(ROOT / "docs" / "workbench.gif", save_all=True, append_images=rest, duration=durations, loop=0)
