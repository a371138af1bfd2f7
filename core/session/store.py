"""Saves on the server's disk: a folder for each browser, and a file for each piece of work."""

import errno
import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ..errors import InputError
from ..keeping.disk import write_atomically

BYTES_PER_BROWSER = 400 * 2**20
BYTES_IN_ALL = 4 * 2**30
_BLOCK = 2**16
"""A save counts as a whole number of these bytes, so that tiny ones are bounded too."""
_NUMBERS = 10**9


class Stamp(NamedTuple):
    """Tells one content of a file from another. `changed` is in nanoseconds since 1970."""

    changed: int
    size: int
    inode: int


def find_home() -> Path:
    return Path(os.environ.get("BOXSCAN_HOME") or platformdirs.user_data_dir("boxscan")) / "saves"


def get_kept_days() -> int | None:
    """How long a save is kept after its last change. For good, unless the host has said otherwise."""
    text = os.environ.get("BOXSCAN_KEEP_DAYS", "").strip()
    if text and not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise InputError(f"BOXSCAN_KEEP_DAYS must be a whole number of days, 1 or more, and not {text!r}.")
    return int(text) if text else None


def make_token() -> str:
    return secrets.token_urlsafe(32)


def is_token(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[\w-]{32,64}", text, re.ASCII))


def make_number(source: str | None = None) -> int:
    """A number for a new save: a random one, or the one that belongs to `source`."""
    return 1 + int.from_bytes(hashlib.sha256((source or make_token()).encode()).digest()) % _NUMBERS


def read_stamp(path: Path) -> Stamp | None:
    try:
        facts = path.stat()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    return Stamp(facts.st_mtime_ns, facts.st_size, facts.st_ino)


def list_files(folder: str = "*") -> dict[Path, Stamp]:
    """The saves in one browser's folder, or in all, the newest first."""
    paths = (path for path in find_home().glob(f"{folder}/*.json") if re.fullmatch("[1-9][0-9]*", path.stem))
    stamps = {path: stamp for path in paths if (stamp := read_stamp(path))}
    return dict(sorted(stamps.items(), key=lambda pair: pair[1], reverse=True))


@dataclass(frozen=True)
class SaveStore:
    """The saves of the browser that holds `token`. The token itself is never written down."""

    token: str = field(default_factory=make_token)

    @property
    def folder(self) -> Path:
        return find_home() / hashlib.sha256(self.token.encode()).hexdigest()[:40]

    def path(self, number: int) -> Path:
        return self.folder / f"{number}.json"

    def write(self, name: str, data: bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.folder / name, data)

    def save(self, number: int, data: bytes) -> None:
        """At a bound on size this fails as a full disk does. Nothing is deleted to make room."""
        old = read_stamp(self.path(number))
        growth = _count_bytes([len(data)]) - _count_bytes([old.size] if old else [])
        bounds = (
            (self.folder.name, BYTES_PER_BROWSER, "Your saves"),
            ("*", BYTES_IN_ALL, "The saves on this server"),
        )
        for folder, bound, whose in bounds if growth > 0 else ():
            if growth + _count_bytes(stamp.size for stamp in list_files(folder).values()) > bound:
                raise OSError(errno.EDQUOT, f"{whose} have reached their limit of {bound >> 20:,} MB")
        self.write(self.path(number).name, data)

    def take_from(self, other: "SaveStore") -> None:
        """Move everything of `other` here."""
        for path in list(other.folder.glob("[!.]*")) if other != self else ():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            is_taken = path.suffix == ".json" and (self.folder / path.name).exists()
            with suppress(FileNotFoundError):  # Another tab was quicker.
                path.replace(self.path(make_number()) if is_taken else self.folder / path.name)
        with suppress(OSError):
            other.folder.rmdir()


def expire_saves() -> None:
    """If the host has set an age, delete what hasn't changed for that long."""
    if days := get_kept_days():
        for path in list(find_home().glob("*/*")):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > days * 86_400:
                    path.unlink()
                    path.parent.rmdir()


def _count_bytes(sizes: Iterable[int]) -> int:
    return sum(-(-size // _BLOCK) for size in sizes) * _BLOCK
