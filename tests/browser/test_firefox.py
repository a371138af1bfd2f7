"""Clicking, typing, pasting and reloading in Firefox. To run it: FIREFOX=firefox-esr pytest THIS_FILE

Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to an ordinary one.
"""

import json
import os
import re
import socket
import subprocess
import time

import pytest
from websockets.sync.client import connect

from .driving import CLASSROOM

KEYS = {"\t": "\ue004", "\n": "\ue007"}
CONTROL = "\ue009"
PLOT = "document.querySelector('.st-key-plot .mark-rect path')"
GRID = "[...document.querySelectorAll('.st-key-Rows-grid *')].find(host => host.shadowRoot).shadowRoot"

pytestmark = pytest.mark.skipif(not os.environ.get("FIREFOX"), reason="FIREFOX doesn't name a program.")


class Firefox:
    def __init__(self, connection):
        self.connection = connection
        self.ask("session.new", capabilities={})
        self.context = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.setViewport", context=self.context, viewport={"width": 1366, "height": 768})

    def ask(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.connection.recv(120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def wait_for(self, script):
        """Its value, once that is true."""
        for _ in range(600):
            target = {"context": self.context}
            answer = self.ask("script.evaluate", expression=script, target=target, awaitPromise=False)
            if value := answer.get("result", {}).get("value"):
                return value
            time.sleep(0.1)
        pytest.fail(f"Never true: {script}")

    def sees(self, text):
        self.wait_for(f"document.body.innerText.includes({json.dumps(text)})")

    def act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.ask("input.performActions", context=self.context, actions=[source])

    def click(self, element, across=0.5, down=0.5):
        box = json.loads(self.wait_for(f"JSON.stringify({element}.getBoundingClientRect())"))
        place = {"x": int(box["x"] + across * box["width"]), "y": int(box["y"] + down * box["height"])}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", **place}, *presses])

    def keys(self, text, held=""):
        strokes = [(kind, KEYS.get(key, key)) for key in text for kind in ("keyDown", "keyUp")]
        strokes = [*(("keyDown", key) for key in held), *strokes, *(("keyUp", key) for key in held)]
        self.act("key", [{"type": kind, "value": key} for kind, key in strokes])


@pytest.fixture
def firefox(tmp_path):
    # Its own background requests go to a proxy that isn't listening, so none leaves this computer.
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        preferences = {"dns.localDomains": CLASSROOM, "proxy.no_proxies_on": CLASSROOM, "proxy.type": 1}
        preferences["proxy.failover_direct"] = False
        for scheme in ("http", "ssl"):
            preferences |= {f"proxy.{scheme}": "127.0.0.1", f"proxy.{scheme}_port": nowhere.getsockname()[1]}
        lines = (f'user_pref("network.{name}", {json.dumps(value)});' for name, value in preferences.items())
        (tmp_path / "user.js").write_text("\n".join(lines))
        command = [os.environ["FIREFOX"], "--headless", "--profile", tmp_path, "--remote-debugging-port=0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
                with connect(f"{address}/session", proxy=None, max_size=None) as connection:
                    yield Firefox(connection)
            finally:
                process.terminate()


def test_clicking_typing_pasting_and_reloading(server, firefox):
    def cell(line, column):
        return f"""{GRID}.querySelector('[data-line="{line}"] [data-column="{column}"]')"""

    address = f"http://{CLASSROOM}:{server.port}"
    firefox.open(address)
    firefox.sees("0 of 16")
    firefox.click(PLOT, 0.5, 0.6)
    firefox.sees("of 17")
    firefox.open(f"{address}/Table")
    firefox.click(cell(15, 0))
    firefox.keys("Ann\nBea\nTom\t17o\t70\tM\n")
    firefox.sees('Row 18, Pounds: "17o" is not a number')
    firefox.click(f"{GRID}.querySelector('[data-line=\"10\"] .number')")
    firefox.keys("c", held=CONTROL)
    firefox.click(cell(18, 0))
    firefox.keys("v", held=CONTROL)
    firefox.sees("of 19")
    firefox.open(firefox.wait_for("location.href"))
    firefox.sees("of 19")
    firefox.wait_for(f"{cell(15, 0)}.textContent === 'Ann'")
