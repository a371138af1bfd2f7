"""Whether the network may grow to meet a click, and what it did."""

import streamlit as st

from boxscan.core.optimizing import misses_placed_rows
from boxscan.core.project import Project
from boxscan.core.reports import describe_growth

from .widgets import action, editor, show_notes

_PIN_HELP = "A pinned design never gains nodes, so it may miss a row that you add."


def show_pin(project: Project) -> None:
    if project.challenge is None:
        editor(st.checkbox, "Pin", project.pinned, Project.with_pinned, help=_PIN_HELP)


def show_growth(project: Project) -> None:
    """What was added to meet the placed rows. If one was missed instead, the remedy."""
    show_notes(describe_growth(project))
    if project.can_grow or project.challenge is not None or not project.is_fitted:
        return
    if misses_placed_rows(project):
        action(
            "Let the network grow to meet your rows",
            lambda p: p.with_settings(optimizer="auto").with_pinned(False),
            icon=":material/add_circle:",
        )
