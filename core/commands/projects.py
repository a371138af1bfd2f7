"""Opening a project file for a command."""

from ..keeping.paths import load_project, require_free_path, save_project
from ..project import Project
from .console import make_progress, note

__all__ = ["open_project", "require_free_path", "save_project"]


def open_project(path: str) -> Project:
    project, notes = load_project(path, make_progress())
    note(*notes)
    return project
