"""boxscan open"""

from argparse import Namespace
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..keeping.disk import read_bytes
from ..keeping.files import read_project
from ..keeping.paths import looks_like_json
from ..session.handover import offer_project, offer_table
from ..starting import start_project
from ..tables.reading import AmbiguousTable, read_table
from . import serve
from .console import choose_reading, make_progress, note, note_reading


def run(options: Namespace) -> None:
    serve.run(options, _offer(options))


def _offer(options: Namespace) -> str:
    """A table with an open question, about how to read it or what to predict, goes to the import preview."""
    data = read_bytes(options.file, limits.PROJECT_BYTES)
    if looks_like_json(data):
        return offer_project(read_project(data))
    title = Path(options.file).stem.encode(errors="replace").decode()[:200]
    try:
        reading = read_table(data, choose_reading(options), make_progress())
    except AmbiguousTable:
        return offer_table(title, data)
    try:
        project, notes = start_project(reading.table, options.target, title=title)
    except InputError:
        if options.target is not None:
            raise
        return offer_table(title, data)
    note_reading(reading)
    note(*notes)
    return offer_project(project.with_telling_axes())
