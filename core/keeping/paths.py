"""Opening and saving project files by path."""

import json
import os
import re
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..optimizing import optimize
from ..project import Project
from ..shared_types import Progress, ignore_progress
from .disk import naming, read_bytes, write_atomically
from .files import read_project, require_savable, write_project


def load_project(path: str, progress: Progress = ignore_progress) -> tuple[Project, tuple[str, ...]]:
    """The project at `path`, and notes on its weights. If it was saved while a refit was due, that runs."""
    project = read_project(read_bytes(path, limits.PROJECT_BYTES))
    if project.is_due and len(project.split[0]):
        note = "The project was saved before its fit had finished, so it was optimized now."
        return optimize(project, progress=progress)[0], (note,)
    return project, ("The weights were optimized for an earlier table.",) if project.is_stale else ()


def looks_like_json(data: bytes) -> bool:
    """Whether `data` starts as a project file does, and as no table does."""
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', data))


def require_free_path(path: str) -> None:
    """Refuse, before any work is done, to save where that would fail or destroy another kind of file."""
    with naming(path):
        place = Path(os.path.realpath(path))
        if not place.parent.is_dir():
            raise InputError(f"There is no folder {place.parent} to save in.")
        if place.exists() and not (place.is_file() and _is_replaceable(path)):
            raise InputError(f"{path} exists and is not a boxscan project. Choose another name.")
        if not all(os.access(part, os.W_OK) for part in (place.parent, place) if part.exists()):
            raise InputError(f"{path} is read-only. Choose another name.")


def save_project(project: Project, path: str) -> None:
    require_savable(project)
    require_free_path(path)
    with naming(path):
        write_atomically(Path(path), write_project(project))


def _is_replaceable(path: str) -> bool:
    """Whether the file is empty, or is a project from end to end."""
    try:
        data = read_bytes(path, limits.PROJECT_BYTES)
        return not data or (looks_like_json(data) and json.loads(data).get("format") == "boxscan")
    except (ValueError, RecursionError):
        return False
