"""Watching the spirals train in Chromium: frames shown each second, with every node's map redrawn in each."""

import sys
import tempfile

from playwright.sync_api import sync_playwright

from tests.browser.driving import Server, Tab, launch

from .stopwatch import tabulate

RUNS = [("Adam", 1), ("Gradient descent", 1), ("Auto", 1), ("Gradient descent", 6)]
# Once for each frame shown, the loss curve is redrawn, and so is each node's canvas.
_COUNT = """stage => {
    const count = window.count = {times: [], paints: 0}
    const loss = stage.querySelector('.loss')
    new MutationObserver(() => {
        if (stage.classList.contains('playing')) count.times.push(performance.now())
    }).observe(loss, {childList: true})
    const draw = CanvasRenderingContext2D.prototype.drawImage
    CanvasRenderingContext2D.prototype.drawImage = function (...parts) {
        count.paints += Boolean(this.canvas.closest('.node'))
        draw.apply(this, parts)
    }
}"""


def play(browser, server, optimizer, slowdown):
    tab = Tab(browser.new_context(viewport={"width": 1366, "height": 768}), server.url)
    page = tab.open().choose("Example", "Spirals").choose("Optimizer", optimizer).page
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    page.locator(".stage").evaluate(_COUNT)
    tab.button("Play").click()
    page.locator(".st-key-plot[data-moving]").wait_for()
    page.wait_for_function("!document.querySelector('[data-moving]')", polling=500, timeout=900_000)
    count, loss = page.evaluate("count"), page.locator(".loss")
    frames, seconds = len(count["times"]), (count["times"][-1] - count["times"][0]) / 1000
    nodes = page.locator(".node").count()
    assert count["paints"] >= frames * nodes, "Not every node was live."
    reached = f"{loss.get_attribute('aria-valuenow')} of {loss.get_attribute('aria-valuemax')}"
    page.context.close()
    return [
        optimizer,
        f"{slowdown}x",
        nodes,
        frames,
        f"{seconds:.1f}",
        f"{(frames - 1) / seconds:.1f}",
        reached,
    ]


def main(*chosen):
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = launch(playwright)
        rows = [play(browser, server, *RUNS[index]) for index in chosen or range(len(RUNS))]
    print(tabulate(["Spirals", "Slowed", "Nodes", "Frames", "Seconds", "Frames a second", "Last step"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
