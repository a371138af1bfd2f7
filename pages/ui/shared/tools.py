"""What a click on the main plot does."""

from dataclasses import dataclass

import numpy as np

from boxscan.core.project import Project
from boxscan.core.tables.table import Cell

from .state import Session

REMOVE, PAN = -1, -2
"""The tools that add nothing. The others are class indices, or 0 for a row with a number."""


@dataclass
class Tools:
    """`value` is a new row's numeric target. The choices last until `subject`, the table, is another."""

    subject: tuple[object, ...] = ()
    chosen: int = 0
    value: float = 0.0


def is_imported(project: Project) -> bool:
    """Rows from a file are somebody's data, which a stray click must not add to."""
    return project.challenge is None and bool(project.table.lines.any())


def get_tools(session: Session) -> Tools:
    project, tools = session.project, session.state(Tools)
    roles, targets = project.roles, project.samples.targets
    subject = (project.title, roles.target, roles.kind, is_imported(project))
    usual = 1 if len(roles.classes) > 1 else 0
    if subject != tools.subject:
        tools.subject, tools.chosen = subject, PAN if is_imported(project) else usual
        tools.value = float(f"{np.median(targets):.4g}") if len(targets) else 0.0
    elif tools.chosen >= max(1, len(roles.classes)):
        tools.chosen = usual
    return tools


def get_target(session: Session) -> Cell:
    """The class or number that a click gives to its row."""
    roles, tools = session.project.roles, get_tools(session)
    if roles.kind == "number":
        return tools.value
    return roles.classes[tools.chosen] if roles.classes and tools.chosen >= 0 else None
