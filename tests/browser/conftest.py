import os

import pytest
from playwright.sync_api import sync_playwright

from .driving import BOXSCAN, CHROMIUM, CLASSROOM, Server, Tab, launch


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    command = (*BOXSCAN, "--allow-host", CLASSROOM, "--no-browser", "--port")
    with Server(tmp_path_factory.mktemp("server"), command) as running:
        yield running


@pytest.fixture
def visitor(browser, request):
    """Makes a tab in a browser profile of its own. No tab may meet a traceback, or ask another host."""
    contexts, strays, servers = [], [], {}

    def make(server=None, width=1366, height=768, url=None, **options):
        server = server or request.getfixturevalue("server")
        servers.setdefault(server, len(server.log))
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        own = (url or server.url, f"http://localhost:{server.port}", "data:", "blob:")
        contexts[-1].on("request", lambda asked: asked.url.startswith(own) or strays.append(asked.url))
        return Tab(contexts[-1], url or server.url)

    yield make
    for context in contexts:
        context.close()
    assert not strays
    for server, start in servers.items():
        assert "Traceback" not in server.log[start:], server.log[start:]


@pytest.fixture
def tab(visitor):
    return visitor()
