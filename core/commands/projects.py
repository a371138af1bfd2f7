"""Opening a project file for a command."""

from ..keeping.paths import load_project
from ..project import Project
from .console import make_progress, note


def open_project(path: str) -> Project:
    project, notes = load_project(path, make_progress())
    note(*notes)
    return project
