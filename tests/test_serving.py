"""Starting the dashboard: on what address, for whom, and on what file."""

import http.client
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import boxscan
from boxscan.core.cli import main
from boxscan.core.commands import serve
from boxscan.core.keeping.files import read_project
from boxscan.core.session import handover
from boxscan.core.session.gate import explain_refusal
from boxscan.core.session.store import SaveStore

ROOT = Path(__file__).parents[1]
# No socket is opened: the server's loop and both of Streamlit's ways to the network are stood in for.
WITHOUT_NETWORK = """
import json, streamlit as st
from streamlit import net_util
from streamlit.web.server import server_util
from streamlit.web.server.starlette.starlette_server import UvicornRunner
from boxscan.core.cli import main

asked = []
net_util._make_blocking_http_get = lambda url, timeout: asked.append(url)
net_util.get_internal_ip = lambda: None

def run(_):
    server_util.is_url_from_allowed_origins("http://other.test")
    print(json.dumps([st.get_option("server.address"), asked]))

UvicornRunner.run = run
main(["--no-browser"])
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))


def accept(address):
    """What the first browser to come gets: a project, or a table file's title and content."""
    query, store = parse_qs(urlsplit(address).query), SaveStore()
    table = handover.accept_offer(store, query["open"][0])
    return table or read_project(store.path(query["work"][0]).read_bytes())


def test_the_environment_names_the_address_and_the_internet_is_never_asked_for_ours():
    environment = {**os.environ, "STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_NETWORK], env=environment, cwd=ROOT)
    assert json.loads(output) == ["0.0.0.0", []]


@pytest.mark.parametrize(
    ("host", "address", "allowed", "is_answered"),
    [
        ("LocalHost:8501", "127.0.0.1", [], True),
        ("[::1]:8501", "::1", [], True),
        ("localhost.other.test", "127.0.0.1", [], False),
        ("[", "localhost", [], False),
        ("teacher-pc:8501", "0.0.0.0", [], True),
        ("teacher-pc:8501", "0.0.0.0", ["*.school.test"], False),
        ("lab.school.test", "127.0.0.1", ["*.school.test"], True),
    ],
)
def test_a_local_server_answers_only_to_local_names(host, address, allowed, is_answered):
    assert (not explain_refusal(host, address, allowed)) == is_answered


def test_open_offers_a_project_or_a_table_and_asks_when_it_must(tmp_path, monkeypatch):
    def run(path, *options):
        assert main(["open", str(path), *options]) == 0
        return accept(offers.pop())

    offers = []
    monkeypatch.setattr(serve, "run", lambda options, offer: offers.append(offer))
    iris = run(ROOT / "data" / "iris.csv")
    assert (iris.title, iris.roles.target, iris.is_due) == ("iris", "Species", True)
    assert run(ROOT / "tests" / "fixtures" / "hand_set_v1.json").refits is False
    (doubtful := tmp_path / "doubtful.csv").write_bytes(b"a;b\n1,234;2,345\n3,456;4,567\n")
    assert run(doubtful) == ("doubtful", doubtful.read_bytes())
    assert run(doubtful, "--decimal", ",").table["a"].values.tolist() == [1.234, 3.456]
    assert main(["open", str(doubtful), "--decimal", ",", "--target", "c"]) == 2 and not offers


def test_show_starts_one_server_apart_from_this_process(monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    monkeypatch.setenv("STREAMLIT_SERVER_PORT", "0")
    monkeypatch.setattr(handover, "_background", handover._Background())
    results = [boxscan.example("xor"), boxscan.example("and")]
    addresses = [result.show() for result in results]
    with handover._background.process as process:
        try:
            (place,) = {urlsplit(address).netloc for address in addresses}
            (connection := http.client.HTTPConnection(place)).request("GET", "/_stcore/health")
            assert connection.getresponse().status == 200
        finally:
            process.terminate()
    assert process.returncode == 0 or os.name != "posix"
    assert [accept(address).model.digest for address in addresses] == [
        r.project.model.digest for r in results
    ]
