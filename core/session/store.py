"""Automatic saves on the server's disk: a folder for each browser, and a file for each piece of work."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from pydantic_core import from_json

KEPT_DAYS = 90
SAVES_PER_BROWSER = 40
BYTES_PER_BROWSER = 400 * 2**20
BYTES_IN_ALL = 4 * 2**30
_UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))


def find_home() -> Path:
    return Path(os.environ.get("BOXSCAN_HOME") or platformdirs.user_data_dir("boxscan")) / "saves"


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, `path` holds either all of its old content or all of the new."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


@dataclass(frozen=True)
class SaveStore:
    """The saves of the browser that holds `token`. The token itself is never written down."""

    token: str

    @property
    def folder(self) -> Path:
        return find_home() / hashlib.sha256(self.token.encode()).hexdigest()[:40]

    def path(self, number: int) -> Path:
        return self.folder / f"{number}.json"

    def list_numbers(self) -> list[int]:
        """The newest first."""
        return [int(path.stem) for path, _ in _list_by_age(self.folder.glob("*.json")) if path.stem.isdigit()]

    def describe(self, number: int) -> str:
        """The save's title and age, read from the start of its file."""
        try:
            with self.path(number).open("rb") as file:
                start, seconds = file.read(8_000), time.time() - os.fstat(file.fileno()).st_mtime
            title = from_json(start, allow_partial=True)["title"]
        except (OSError, ValueError, KeyError, TypeError):
            return "Unreadable"
        unit, length = next(pair for pair in _UNITS if seconds >= 2 * pair[1] or pair[1] == 1)
        return f"{title}, {max(0, seconds) // length:.0f} {unit} ago"

    def save(self, number: int, data: bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path(number), data)
        _prune(self.folder.glob("*.json"), BYTES_PER_BROWSER, SAVES_PER_BROWSER)


def prune_all() -> None:
    """Delete saves that are too old, and then the oldest until the rest fit."""
    _prune(find_home().glob("*/*"), BYTES_IN_ALL, 100_000)
    for folder in find_home().glob("*"):
        with suppress(OSError):
            folder.rmdir()


def _list_by_age(paths: Iterable[Path]) -> list[tuple[Path, os.stat_result]]:
    found = []
    for path in paths:
        with suppress(FileNotFoundError):
            found.append((path, path.stat()))
    return sorted(found, key=lambda pair: -pair[1].st_mtime_ns)


def _prune(paths: Iterable[Path], most_bytes: int, most_files: int) -> None:
    total, oldest = 0, time.time() - KEPT_DAYS * 86_400
    for index, (path, facts) in enumerate(_list_by_age(paths)):
        total += facts.st_size
        if total > most_bytes or index >= most_files or facts.st_mtime < oldest:
            path.unlink(missing_ok=True)
