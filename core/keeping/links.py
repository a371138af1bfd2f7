"""A small project, packed into text that fits in a link."""

import base64
import zlib

from ..errors import InputError
from ..project import Project
from .files import read_project, write_project

LINK_CHARACTERS = 16_000
_UNPACKED_BYTES = 2**20


def write_link(project: Project) -> str:
    """The value of a link's `project` parameter."""
    table = project.table
    if (
        len(table) * len(table.columns) < _UNPACKED_BYTES // 8
        and len(data := write_project(project)) < _UNPACKED_BYTES
    ):
        packed = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
        if len(packed) <= LINK_CHARACTERS:
            return packed
    raise InputError(
        f"This project is too large for a link, which holds {LINK_CHARACTERS:,} characters. "
        "Download the project file and share that."
    )


def read_link(packed: str) -> Project:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(packed[:LINK_CHARACTERS] + "=="), _UNPACKED_BYTES)
    except (ValueError, zlib.error):
        raise InputError("This link is damaged. Ask for it again, and copy all of it.") from None
    if not unpacker.eof:
        raise InputError("This link is cut short, or holds more than a link may. Ask for the project file.")
    return read_project(data)
