"""What the inputs do: over the whole table, and for one row."""

from itertools import islice

import streamlit as st

from boxscan.core.charts.explanations import draw_bars, draw_effects, name_effect
from boxscan.core.findings.explanations import (
    describe_answer,
    describe_flips,
    describe_importance,
    explain_row,
    find_effects,
    find_importance,
    list_parts,
)
from boxscan.core.project import Project

from ..shared.plots import show_figure
from ..shared.status import show_doubts
from ..shared.widgets import compute, plain, preference, show_notes

_ACROSS, _FIRST_EFFECTS, _MOST_EFFECTS = 3, 9, 48
_FIRST_BARS = 18
_BAR_HEIGHT, _EFFECTS_HEIGHT = 28, 540  # pixels


def show_inputs(project: Project) -> None:
    show_doubts(project)
    importance = compute("the ranking", lambda progress: find_importance(project, progress), "note")
    if importance is None:
        return
    ranking, effects = st.columns([1, 2], gap="large")
    with ranking:
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            st.markdown("##### Ranking", help=plain(describe_importance(project)), width="content")
            is_long = len(importance) > _FIRST_EFFECTS and preference(st.toggle, "Show more inputs", False)
        shown = dict(islice(importance.items(), None if is_long else _FIRST_BARS))
        show_figure(draw_bars(project, shown), 20 + _BAR_HEIGHT * len(shown), "ranking")
    with effects:
        tip = "The mean answer when every row is given that value. All the plots share one vertical scale."
        st.markdown(f"##### Effect on the {plain(name_effect(project))}", help=tip)
        _show_effects(project, _MOST_EFFECTS if is_long else _FIRST_EFFECTS)


def _show_effects(project: Project, most: int) -> None:
    effects = compute("the effects", lambda progress: find_effects(project, most, progress))
    if not effects:
        return
    figures = draw_effects(project, effects)
    across = _ACROSS if len(figures) > 4 else min(2, len(figures))
    height = _EFFECTS_HEIGHT // (3 if len(figures) > 2 * across else 2)
    for first in range(0, len(figures), across):
        for number, column in zip(range(first, len(figures)), st.columns(across), strict=False):
            with column:
                show_figure(figures[number], height, f"effect {number}")


def show_row(project: Project) -> None:
    show_doubts(project)
    choice, parts = st.columns([2, 3], gap="large")
    with choice:
        most = max(1, len(project.table))
        row = preference(st.number_input, "Row", 1, min_value=1, max_value=most, key="Explained row") - 1
        explanation = compute("the explanation", lambda _: explain_row(project, row), "note")
        if explanation is None:
            return
        target = project.roles.target
        actual = project.table[target].labels[row] or "blank"
        show_notes([f"In the table, {target} is {actual} for {project.name_rows([row])[0]}."])
        st.markdown(plain(describe_answer(project, explanation.attribution)))
        if flips := describe_flips(project, explanation):
            tip = "Smallest first, measured against each column's spread. All other inputs stay as they are."
            st.markdown("##### What would flip it", help=tip)
            st.markdown("\n".join(f"- {plain(line)}" for line in flips))
    with parts:
        tip = "Shapley values: they add up to the gap between this row's answer and the average row's."
        st.markdown("##### What drove the answer", help=tip)
        shown = dict(islice(list_parts(project, explanation).items(), _FIRST_BARS))
        show_figure(
            draw_bars(project, shown, explanation.attribution.predicted),
            20 + _BAR_HEIGHT * len(shown),
            "parts",
        )
