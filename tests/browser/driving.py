"""A real server and a real browser, for the tests, the benchmarks and the README's pictures."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
BOXSCAN = [sys.executable, "-c", "import sys; from boxscan.core.cli import main; sys.exit(main())"]
# The headless shell draws no window around the page, which saves a third of the time.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)
PAGES = ["Workbench", "Table", "Network", "Optimize", "Scan", "Explain", "Formula", "Challenge", "Lessons"]
_FLAGS = ["--disable-background-networking", "--disable-quic", "--disable-component-update", "--disable-sync"]
_FLAGS += ["--disable-gpu"]
CLASSROOM = "classroom.test"
"""A name for this computer that a browser doesn't trust as it does localhost."""
_FLAGS += [f"--host-resolver-rules=MAP {CLASSROOM} 127.0.0.1", "--no-proxy-server"]

expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`command` gets the port as its last argument. Saves and the log go in `home`."""

    def __init__(self, home, command=(*BOXSCAN, "--no-browser", "--port"), folder=ROOT):
        self.home, self.command, self.folder, self.port = Path(home), command, folder, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.home.mkdir(parents=True, exist_ok=True)
        with (self.home / "log").open("a") as log:
            environment = {**os.environ, "BOXSCAN_HOME": str(self.home)}
            self.process = subprocess.Popen(
                [*self.command, str(self.port)], cwd=self.folder, env=environment, stdout=log, stderr=log
            )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while self.process.poll() is None:
            try:
                direct.open(f"{self.url}/_stcore/health", timeout=30).close()
                return self
            except OSError:
                time.sleep(0.02)
        raise RuntimeError(self.log)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.home / "log").read_text()


class Tab:
    """One browser tab on the dashboard."""

    def __init__(self, context, url):
        self.page, self.url, self.errors = context.new_page(), url, []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, path=""):
        self.page.goto(path if "://" in path else f"{self.url}/{path.removeprefix('Workbench')}")
        self.page.locator(".st-key-navigation").wait_for(timeout=60_000)
        return self.settle()

    def settle(self):
        """Wait until the page has been idle for a moment, with no fit running."""
        self.page.evaluate(
            """() => new Promise((done, fail) => {
                let quiet = 0, began = Date.now()
                const timer = setInterval(() => {
                    const app = document.querySelector('[data-testid=stApp]')
                    const busy = app?.dataset.testScriptState !== 'notRunning'
                        || document.querySelector('.st-key-stop-fit, .st-key-formula-pending')
                        || document.querySelector('[data-testid=stSkeleton]')
                        || [...document.querySelectorAll('.stVegaLiteChart:not(:has(svg))')].length
                    quiet = busy ? 0 : quiet + 1
                    if (quiet > 10) { clearInterval(timer); done() }
                    if (Date.now() - began > 60000) { clearInterval(timer); fail('the page never settled') }
                }, 25)
            })"""
        )
        assert not self.page.locator("[data-testid=stException]").count()
        assert not self.errors, self.errors
        return self

    def go(self, name):
        self.page.locator(".st-key-navigation").get_by_role("link", name=name, exact=True).click()
        expect(self.page).to_have_title(f"{name} · boxscan")
        return self.settle()

    def button(self, name):
        """A button, or an option of a segmented control. An icon's name may come before its label."""
        label = re.compile(rf"^\s*([a-z_]+ ?)?{re.escape(name)}( ?expand_(more|less))?\s*$")
        return self.page.locator("button:visible").filter(has_text=label).first

    def press(self, name):
        self.button(name).click()
        return self.settle()

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=label, exact=True)
        box = box.or_(self.page.get_by_role("spinbutton", name=label, exact=True))
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def toggle(self, label):
        self.page.locator("[data-testid=stCheckbox] label").filter(has_text=label).first.click()
        return self.settle()

    def upload(self, path):
        self.page.locator("input[type=file]").last.set_input_files(path)
        self.page.wait_for_timeout(400)
        return self.settle()

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.button(name).click()
        path = Path(folder) / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()
        return self

    @property
    def plot(self):
        return self.page.locator(".st-key-plot svg.marks")

    def locate(self, across, up):
        """The screen position of a point of the main plot, given as shares from its lower left."""
        box = self.plot.evaluate(
            "svg => svg.querySelector('.mark-rect path').getBoundingClientRect().toJSON()"
        )
        return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]

    def click(self, across, up):
        self.page.mouse.click(*self.locate(across, up))
        return self

    def drag(self, start, end):
        """Between screen positions."""
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=5)
        self.page.mouse.up()
        return self.settle()

    @property
    def boundary(self):
        lines = self.plot.locator(".mark-line path[stroke-width='2.2']")
        return lines.evaluate_all("paths => paths.map(path => path.getAttribute('d'))")

    @property
    def formula(self):
        return self.page.locator(".st-key-formula-strip annotation").text_content()

    def metric(self, label):
        metric = self.page.locator("[data-testid=stMetric]").filter(has_text=label)
        return metric.locator("[data-testid=stMetricValue]").first

    def rows(self):
        """How many rows the model is trained on."""
        return int(self.metric("Rows").inner_text().split()[-1].replace(",", ""))

    def has_rows(self, count):
        expect(self.metric("Rows")).to_have_text(re.compile(rf"\b{count:,}$"))
        return self.settle()

    def find_dots(self):
        """The screen positions of the plot's filled dots, class by class in table order."""
        dots = self.plot.locator(".mark-symbol.role-mark path[stroke-width='0.8']")
        boxes = dots.evaluate_all("dots => dots.map(dot => dot.getBoundingClientRect().toJSON())")
        return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]

    def cell(self, line, column):
        """A cell of the grid that is in view. Column 0 would be the row numbers."""
        return self.page.locator(f'[data-line="{line}"]:not([hidden]) [data-column="{column - 1}"]')

    def enter_grid(self, line, column):
        self.cell(line, column).click()
        return self

    def keys(self, text):
        """Press a key for each character, as fast as can be. A tab is Tab, and a line break is Enter."""
        for character in text:
            self.page.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(character, character))
        return self

    def overwrite(self, text):
        """Type over the present cell, and move down."""
        return self.keys(f"{text}\n")

    def download_project(self, folder):
        self.press("Project")
        path = self.download("Download the project", folder)
        self.page.keyboard.press("Escape")
        self.settle()
        return path

    def import_file(self, path):
        self.go("Table").press("Import").upload(path).press("Use this table")
        expect(self.page).to_have_title("Workbench · boxscan")
        return self.settle()
