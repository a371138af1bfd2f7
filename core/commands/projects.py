"""Opening and saving project files by path."""

from pathlib import Path

from .. import limits
from ..errors import InputError
from ..keeping.files import read_project, require_savable, write_project
from ..optimizing import optimize
from ..project import Project
from ..session.store import write_atomically
from .console import make_progress, naming, note, read_bytes


def open_project(path: str) -> Project:
    """The project at `path`. If it was saved while a refit was due, that runs now."""
    project = read_project(read_bytes(path, limits.PROJECT_BYTES))
    if project.is_due and len(project.split[0]):
        note("The project was saved before its fit had finished, so it is optimized now.")
        return optimize(project, progress=make_progress())[0]
    if project.is_stale:
        note("The weights were optimized for an earlier table.")
    return project


def require_free_path(path: str) -> None:
    """Refuse, before any work is done, to save where that would fail or destroy another kind of file."""
    place = Path(path)
    with naming(path):
        if not place.parent.is_dir():
            raise InputError(f"There is no folder {place.parent} to save in.")
        if place.exists():
            with place.open("rb") as file:
                start = file.read(200)
            if not place.is_file() or (start and b'"boxscan"' not in start):
                raise InputError(f"{path} exists and is not a boxscan project. Choose another name.")


def save_project(project: Project, path: str) -> None:
    require_savable(project)
    with naming(path):
        write_atomically(Path(path), write_project(project))
