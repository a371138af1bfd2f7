"""Everything else that a person can trigger, in the browser and on the command line, small and large."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from tests.browser.driving import BOXSCAN, ROOT, Server, Tab, launch

from .stopwatch import tabulate, time_action

SIZES = (300, 100_000)
TOUR = {
    "Table": ["Columns", "Predict", "Rows"],
    "Network": ["Weights"],
    "Optimize": ["Optimize", "Landscape", "Past runs"],
    "Scan": ["Row names"],
    "Formula": ["Trim", "X-ray", "Export"],
    "Challenge": ["Other fits", "Coefficient ranges", "Simpler rules", "Compare designs"],
}


def write_table(path, size):
    """Four noisy measurements, of which two decide the result along a bent boundary."""
    random = np.random.default_rng(size)
    a, b, c, d, noise = random.normal(size=(5, size))
    result = np.where(b + 0.3 * noise > 0.6 * a * a - 0.5, "pass", "fail")
    table = {"Width": 50 + 5 * a, "Depth": 3 + b / 2, "Load": 900 + 80 * c, "Angle": d, "Result": result}
    pd.DataFrame(table).round(4).to_csv(path, index=False)


def time_commands(path):
    project = path.with_suffix(".json")
    commands = {
        "table": [path],
        "fit": [path, "--target", "Result", "--save", project],
        "predict": [project, path],
        "scan": [project, "--json"],
        "formula": [project],
        "force": [project, "Depth = 3", "--contradicting", "relabel", "--save", path.with_suffix(".forced")],
    }
    for name, arguments in commands.items():
        began = time.perf_counter()
        subprocess.run([*BOXSCAN, name, *arguments], cwd=ROOT, check=True, capture_output=True)
        yield f"`boxscan {name}`", 1000 * (time.perf_counter() - began)


def time_pages(tab, path):
    def measure(act):
        return time_action(tab, act)[0]

    tab.open("Table").press("Import")
    yield "Upload", measure(lambda: tab.upload(path))
    yield "Use this table: search, fit, plot and formula", measure(tab.button("Use this table").click)
    yield "Click", measure(lambda: tab.click(0.5, 0.8))
    yield "Undo", measure(tab.button("Undo").click)
    for page, views in TOUR.items():
        yield page, measure(tab.page.get_by_role("link", name=page, exact=True).click)
        for view in views:
            act = tab.toggle if page == "Scan" else tab.press
            yield f"{page}: {view}", measure(lambda act=act, view=view: act(view))


def main():
    times = {}
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright, Server(home) as server:
        browser = launch(playwright)
        for size in SIZES:
            write_table(path := Path(home) / f"{size}.csv", size)
            tab = Tab(browser.new_context(viewport={"width": 1366, "height": 768}), server.url)
            for steps in (time_pages(tab, path), time_commands(path)):
                for title, milliseconds in steps:
                    times.setdefault(title, []).append(f"{milliseconds:,.0f}")
                    print(title, *times[title], file=sys.stderr)
    header = ["Action", *(f"{size:,} rows, ms" for size in SIZES)]
    print(tabulate(header, [[title, *cells] for title, cells in times.items()]))


if __name__ == "__main__":
    main()
