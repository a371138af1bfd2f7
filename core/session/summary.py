"""What a list of saves says about each, to tell them apart."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from ..project import Project
from ..reports import count
from .store import Stamp

_NAMED_INPUTS = 3


class Summary(NamedTuple):
    title: str
    contents: str


class _Roles(BaseModel):
    inputs: list[str]
    target: str


class _Table(BaseModel):
    lines: list[int]


class _Outline(BaseModel):
    """The parts of a project file that a summary needs. Skipping the rest is many times quicker."""

    title: str
    table: _Table
    roles: _Roles
    design: str


def summarize(project: Project) -> Summary:
    roles = project.roles
    return _phrase(project.title, len(project.table), roles.target, list(roles.inputs), project.design)


def summarize_file(path: Path, stamp: Stamp) -> Summary:
    try:
        return _read_summary(path, stamp)
    except (OSError, ValueError):
        return Summary("Unreadable", "The file is damaged or locked")


@lru_cache(maxsize=4096)
def _read_summary(path: Path, _stamp: Stamp) -> Summary:
    saved = _Outline.model_validate_json(path.read_bytes())
    return _phrase(saved.title, len(saved.table.lines), saved.roles.target, saved.roles.inputs, saved.design)


def _phrase(title: str, rows: int, target: str, inputs: list[str], design: str) -> Summary:
    sources = ", ".join(inputs) if len(inputs) <= _NAMED_INPUTS else count(len(inputs), "input")
    return Summary(title, f"{count(rows, 'row')} · {target} from {sources} · {design}")
