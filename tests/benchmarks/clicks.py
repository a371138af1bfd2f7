"""Clicks, start-up and page switches in Chromium, beside a bare Streamlit page with no engine."""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from tests.browser.driving import PAGES, Server, Tab, launch

from .stopwatch import tabulate, time_action

EXAMPLES = ("a cubic (16 rows)", "a line (10 rows)", "the start (6 rows)", "Spirals")
_OPTIONS = ("server.headless=true", "server.fileWatcherType=none", "client.showSidebarNavigation=false")
_OPTIONS += ("browser.gatherUsageStats=false", "server.address=127.0.0.1", "runner.postScriptGC=false")
_BARE = (sys.executable, "-m", "streamlit", "run", "app.py", *(f"--{o}" for o in _OPTIONS), "--server.port")


def serve(home, *, bare):
    return Server(home, _BARE, Path(__file__).parent / "bare") if bare else Server(home)


def open_tab(browser, server):
    tab = Tab(browser.new_context(viewport={"width": 1366, "height": 768}), server.url)
    tab.page.goto(server.url)
    tab.plot.locator(".mark-symbol.role-mark path").first.wait_for(state="attached")
    return tab


def time_start(browser, home, *, bare):
    began = time.perf_counter()
    with serve(home, bare=bare) as server:
        tab = open_tab(browser, server)
        milliseconds = 1000 * (time.perf_counter() - began)
        tab.page.context.close()
    return milliseconds


def time_clicks(ours, bare, count):
    """The two pages take turns. Each click lands at random, with either class, and is then undone."""
    chance, times = random.Random(0), []
    for _ in range(count):
        place = chance.uniform(0.05, 0.95), chance.uniform(0.05, 0.95)
        ours.page.get_by_role("radio", name="add").nth(chance.randrange(2)).click()
        rows = ours.settle().rows()
        times.append(
            [time_action(tab, lambda tab=tab, place=place: tab.click(*place)) for tab in (ours, bare)]
        )
        ours.has_rows(rows + 1).press("Undo")
    assert not any(shift for (_, shift), _ in times), "The chart jumped."
    return [own for (own, _), _ in times], [other for _, (other, _) in times]


def time_switches(ours, bare, name, count):
    def switch(tab, label=None):
        return time_action(
            tab, tab.page.get_by_test_id("stPageLink-NavLink").filter(has_text=label).first.click
        )[0]

    times = []
    for _ in range(count + 1):
        ours.go("Table" if name == "Workbench" else "Workbench")
        times.append((switch(ours, name), switch(bare)))
        switch(bare)
    return zip(*times[1:], strict=True)


def main(clicks=21, starts=7, switches=5):
    rows = []

    def add(title, ours, bare):
        slow = quantiles(ours, n=10, method="inclusive")[-1]
        times = (f"{value:,.0f}" for value in (median(ours), slow, median(bare)))
        rows.append([title, *times, f"{median(ours) / median(bare):.2f}"])
        print(*rows[-1], file=sys.stderr)

    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = launch(playwright)
        with serve(home, bare=False) as own_server, serve(home, bare=True) as bare_server:
            ours, bare = (open_tab(browser, server).settle() for server in (own_server, bare_server))
            for name in PAGES if switches else ():
                add(f"Switch to {name}", *time_switches(ours, bare, name, switches))
            for name in EXAMPLES if clicks else ():
                add(
                    f"Click on {name}",
                    *time_clicks(ours.go("Workbench").choose("Example", name), bare, clicks),
                )
            ours.page.close(), bare.page.close()
        if starts:
            times = [[time_start(browser, home, bare=bare) for bare in (False, True)] for _ in range(starts)]
            add("Start to first chart", *zip(*times, strict=True))
    print(tabulate(["In Chromium", "Median, ms", "90th percentile", "Bare page", "Ratio"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
