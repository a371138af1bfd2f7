"""Clicks, start-up and page switches in Chromium, beside a bare Streamlit page with no engine.

The bare page runs twice: as Streamlit comes, and tuned like boxscan, not to collect garbage after each run.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from tests.browser.driving import PAGES, Server, Tab, launch

from .stopwatch import tabulate, time_action

EXAMPLES = ("a cubic (16 rows)", "a line (10 rows)", "the start (6 rows)", "Spirals")
_QUIET = ["--server.headless=true", "--server.address=127.0.0.1", "--server.fileWatcherType=none"]
_QUIET += ["--browser.gatherUsageStats=false", "--client.showSidebarNavigation=false"]


def list_servers(home):
    """boxscan, the bare page, and the tuned bare page."""
    bare, folder = (
        [sys.executable, "-m", "streamlit", "run", "app.py", *_QUIET],
        Path(__file__).parent / "bare",
    )
    tunings = ([], ["--runner.postScriptGC=false"])
    return [Server(home), *(Server(home, [*bare, *tuning, "--server.port"], folder) for tuning in tunings)]


def open_tab(browser, server):
    tab = Tab(browser.new_context(viewport={"width": 1366, "height": 768}), server.url)
    tab.page.goto(server.url)
    tab.plot.locator(".mark-symbol.role-mark path").first.wait_for(state="attached")
    return tab


def time_start(browser, server):
    began = time.perf_counter()
    with server:
        tab = open_tab(browser, server)
        milliseconds = 1000 * (time.perf_counter() - began)
        tab.page.context.close()
    return milliseconds


def time_click(tabs, chance):
    """The click lands at random, with either class, and is then undone."""
    ours, place = tabs[0], (chance.uniform(0.05, 0.95), chance.uniform(0.05, 0.95))
    ours.page.get_by_role("radio", name="add").nth(chance.randrange(2)).click()
    rows = ours.settle().rows()
    times, shifts = zip(*(time_action(tab, partial(tab.click, *place)) for tab in tabs), strict=True)
    assert not shifts[0], "The chart jumped."
    ours.has_rows(rows + 1).press("Undo")
    return times


def time_switch(tabs, name):
    def switch(tab, label=None):
        link = tab.page.get_by_test_id("stPageLink-NavLink").filter(has_text=label).first
        return time_action(tab, link.click)[0]

    ours, *bares = tabs
    ours.go("Table" if name == "Workbench" else "Workbench")
    times = [switch(ours, name), *map(switch, bares)]
    for bare in bares:
        switch(bare)
    return times


def main(clicks=21, starts=7, switches=5):
    rows = []

    def add(title, measure, count):
        """The pages take turns. A first round warms them up."""
        if count:
            ours, *bares = zip(*[measure() for _ in range(count + 1)][1:], strict=True)
            cells = [f"{median(ours):,.0f}", f"{quantiles(ours, n=10, method='inclusive')[-1]:,.0f}"]
            for bare in map(median, bares):
                cells += [f"{bare:,.0f}", f"{median(ours) / bare:.2f}"]
            rows.append([title, *cells])
            print(*rows[-1], file=sys.stderr)

    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = launch(playwright)
        add(
            "Start to first chart",
            lambda: [time_start(browser, server) for server in list_servers(home)],
            starts,
        )
        with ExitStack() as running:
            tabs = [
                open_tab(browser, running.enter_context(server)).settle() for server in list_servers(home)
            ]
            for name in PAGES:
                add(f"Switch to {name}", partial(time_switch, tabs, name), switches)
            for name in EXAMPLES:
                tabs[0].go("Workbench").choose("Example", name)
                add(f"Click on {name}", partial(time_click, tabs, random.Random(0)), clicks)
    header = ["In Chromium", "Median, ms", "90th percentile", "Bare, ms", "Ratio", "Tuned bare, ms", "Ratio"]
    print(tabulate(header, rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
