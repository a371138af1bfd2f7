"""Reading and writing files, so that a failure is named and never leaves half a file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn a failure to read or write `path` into bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_bytes(path: str, limit: int) -> bytes:
    with naming(path), Path(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return data


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, `path` holds either all of its old content or all of the new.

    As with a plain write, a symbolic link is followed, an old file keeps its mode, and a new one gets the
    umask's.
    """
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
