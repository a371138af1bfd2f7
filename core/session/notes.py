"""Small things that a browser keeps beside its saves, such as how far it has got in the lessons."""

import json
from contextlib import suppress
from typing import Any

from .store import SaveStore
from .writer import write_soon

_unwritten: dict[tuple[SaveStore, str], bytes] = {}


def read_note(store: SaveStore, name: str) -> Any:
    """The JSON value last written under `name`, or None."""
    with suppress(OSError, ValueError):
        return json.loads(_unwritten.get((store, name)) or (store.folder / f"{name}.note").read_bytes())
    return None


def write_note(store: SaveStore, name: str, value: object) -> None:
    data = json.dumps(value).encode()

    def write() -> None:
        store.write(f"{name}.note", data)
        if _unwritten.get((store, name)) is data:
            del _unwritten[store, name]

    if json.loads(data) != read_note(store, name):
        _unwritten[store, name] = data
        write_soon(store, name, write)
