"""boxscan, with no command: start the dashboard. As a program, the server behind `Result.show()`."""

import asyncio
import signal
import socket
import sys
import threading
import time
from argparse import Namespace
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from streamlit import cli_util, net_util
from streamlit.web.server import server_util

from ..errors import InputError
from ..session.gate import LOCAL_HOSTS, Attendance, Gate, explain_refusal
from ..session.store import expire_saves, get_kept_days
from ..session.writer import flush

_APP = Path(__file__).parents[2] / "streamlit_app.py"
_EVERYWHERE = ("0.0.0.0", "::", "")
_IDLE_SECONDS = 600
"""How long a server whose program has ended waits for a tab. A reload or a short sleep takes less."""


def run(options: Namespace, offer: str = "") -> None:
    """`offer` is the end of the address to open. Settings that no option gives are Streamlit's to find."""
    if options.port is not None and not 0 < options.port < 65_536:
        raise InputError(f"The port must lie between 1 and 65535, not {options.port}.")
    settings = {
        "server.address": options.host,
        "server.port": options.port,
        "server.headless": options.no_browser or None,
        "server.allowedHosts": options.allow_host and [*LOCAL_HOSTS, *options.allow_host],
    }

    def greet() -> None:
        print(f"boxscan is running. Stop it with Ctrl+C.\n\n  On this computer: {_open_browser(offer)}")
        if (st.get_option("server.address") or "") in _EVERYWHERE:
            print(f"  For others: {server_util.get_url(net_util.get_internal_ip() or socket.gethostname())}")
        print(flush=True)

    _serve(settings, greet, Attendance())


def _serve(settings: dict[str, object], on_start: Callable[[], None], attendance: Attendance) -> None:
    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        threading.Thread(target=on_start, daemon=True).start()
        expiry = asyncio.create_task(_expire_hourly())
        yield
        expiry.cancel()
        flush()

    def check_host(host: str) -> str:
        return explain_refusal(host, st.get_option("server.address"), st.get_option("server.allowedHosts"))

    get_kept_days()
    # Streamlit would ask a site on the internet for this computer's address, and has no setting against it.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    # NumPy lets go of the interpreter at every call, and by default may wait 5 ms to get it back.
    sys.setswitchinterval(0.001)
    # Load the app while the browser is still loading Streamlit.
    threading.Thread(target=import_module, args=("boxscan.pages.ui.shared.shell",), daemon=True).start()
    # Streamlit looks for .streamlit/config.toml beside the program that it takes itself to be.
    sys.argv = [str(_APP)]
    app = st.App(_APP, lifespan=lifespan, middleware=[Middleware(Gate, check_host, attendance)])
    given = {name: value for name, value in settings.items() if value is not None}
    # The server shuts down on either signal, and then raises it again. Being stopped is no failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        app.run(config={"logger.hideWelcomeMessage": True, **given})


def _open_browser(offer: str) -> str:
    """The address that ends in `offer`. A browser is opened on it, unless there is to be none."""
    host = st.get_option("server.address") or ""
    host = "127.0.0.1" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
    address = f"{server_util.get_url(host)}/{offer}"
    if not st.get_option("server.headless"):
        cli_util.open_browser(address)
    return address


async def _expire_hourly() -> None:
    while True:
        await asyncio.to_thread(expire_saves)
        await asyncio.sleep(3_600)


def _serve_parent() -> None:
    """Answer each offer on standard input with its address. When those end, end with the last visitor."""
    attendance = Attendance()

    def answer() -> None:
        for offer in sys.stdin:
            print(_open_browser(offer.strip()), flush=True)
        attendance.last_seen = time.monotonic()
        while attendance.tabs or time.monotonic() - attendance.last_seen < _IDLE_SECONDS:
            time.sleep(1)
        signal.raise_signal(signal.SIGTERM)

    _serve({"server.address": "127.0.0.1"}, answer, attendance)


if __name__ == "__main__":
    _serve_parent()
