"""Handing work from the command line or from Python to one browser.

It is put in a store of its own, whose token goes in the address. The first browser to come with that token
moves the contents in among its own saves, so nobody else can have them.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass

from ..keeping.disk import naming
from ..keeping.files import require_savable, write_project
from ..project import Project
from .store import SaveStore, find_home, make_number

_TABLE = "table.offer"


def offer_project(project: Project) -> str:
    """The end of an address, after its last slash, that opens `project`."""
    require_savable(project)
    store, number = SaveStore(), make_number()
    with naming(str(find_home())):
        store.save(number, write_project(project))
    return f"?open={store.token}&work={number}"


def offer_table(title: str, data: bytes) -> str:
    """The end of an address that opens the import preview on a table file."""
    store = SaveStore()
    with naming(str(find_home())):
        store.write(_TABLE, json.dumps(title).encode() + b"\n" + data)
    return f"Table?open={store.token}"


def accept_offer(store: SaveStore, token: str) -> tuple[str, bytes] | None:
    """Move what was offered under `token` to `store`. The result is a table file's title and content."""
    offered, table = SaveStore(token), None
    with suppress(FileNotFoundError):
        title, data = (offered.folder / _TABLE).read_bytes().split(b"\n", 1)
        (offered.folder / _TABLE).unlink()
        table = json.loads(title), data
    store.take_from(offered)
    return table


@dataclass
class _Background:
    """The server that `show_project` has started, and the folder of saves that it uses."""

    process: "subprocess.Popen[str] | None" = None
    home: object = None


_background, _lock = _Background(), threading.Lock()


def show_project(project: Project) -> str:
    """Open the dashboard on `project` in a browser, and give its address.

    The server is a process of its own, which later calls use again. It ends once this process has ended and
    no tab has been open on it for a while.
    """
    offer = offer_project(project)
    with _lock, tempfile.TemporaryFile("w+", errors="replace") as log:
        process = _background.process
        if process is None or process.poll() is not None or _background.home != find_home():
            process = _background.process = subprocess.Popen(
                [sys.executable, "-m", "boxscan.core.commands.serve"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                # Interrupting a notebook's cell, or closing the terminal, mustn't end the dashboard.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            _background.home = find_home()
        assert process.stdin and process.stdout
        print(offer, file=process.stdin, flush=True)
        for line in process.stdout:
            if line.rstrip().endswith(offer):
                return line.strip()
        log.seek(0)
        raise RuntimeError(f"The dashboard didn't start.\n{log.read()}")
