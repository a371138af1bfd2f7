"""Questioning a fit: what else the rows permit, what they rule out, and what a scan could have missed."""

import math
from functools import partial

import streamlit as st

from core.challenges.ranges import suggest_families
from core.charts.figure import Style
from core.charts.overlays import circle_rows
from core.charts.palette import line_color
from core.charts.plot import Layers
from core.project import Project
from core.reports import count, list_rows
from core.results import find_coefficient_ranges, find_curve_lines, find_stories
from core.shared_types import Array
from core.tables.table import Cell, spell_number

from .overlays import FAN_HELP, PROOF_HELP, overlay_fan, overlay_proof, overlay_rival
from .panels import show_design
from .plot_controls import beside_plot
from .state import Visit
from .widgets import action, compute, number_editor, plain, preference, show_notes

_RANGE_HELP = "Write a letter for each unknown. Any value in its range lets the curve separate the rows."


def show_permitted(visit: Visit) -> None:
    project = visit.project
    with beside_plot(visit, Layers(band=False, curves=False)) as canvas:
        st.markdown(FAN_HELP)
        with st.container():
            fan = None if visit.workspace.job else overlay_fan(canvas.figure, project)
            if fan and fan.suggestion is not None:
                _show_suggestion(project, fan.suggestion)
        if families := suggest_families(project.model):
            _show_ranges(visit, families)


def _show_suggestion(project: Project, point: Array) -> None:
    roles = project.roles
    cells: dict[str, Cell] = dict(zip(roles.inputs, point.tolist(), strict=True))

    def add(project: Project, target: Cell) -> Project:
        return project.with_rows([{**cells, roles.target: target}])

    st.markdown("##### Label this next", help="Its answer would narrow the fan most.")
    st.text(
        ", ".join(f"{name} = {spell_number(value)}" for name, value in zip(roles.inputs, point, strict=True))
    )
    with st.container(horizontal=True, gap="xsmall"):
        for index, label in enumerate(roles.classes):
            action(f"It is {plain(label[:30])}", partial(add, target=label), key=f"answer {index}")
        if roles.kind == "number":
            number_editor(plain(f"Its {roles.target}"), None, add, key="answer")


def _show_ranges(visit: Visit, families: tuple[str, ...]) -> None:
    st.markdown("##### Exact ranges")
    own = visit.kept.get("Family of curves")
    options = list(dict.fromkeys([*families, *filter(None, [own])]))
    text = preference(
        st.selectbox,
        "Family of curves",
        families[0],
        options=options,
        accept_new_options=True,
        help=_RANGE_HELP,
    )
    ranges = compute(
        "the ranges", lambda progress: find_coefficient_ranges(visit.project, text, progress), "note"
    )
    if ranges:
        st.text("\n".join(f"{letter} {_describe_range(*span)}" for letter, span in ranges.items()))


def _describe_range(low: float, high: float) -> str:
    if math.isinf(low):
        return "can be anything" if math.isinf(high) else f"up to {high:.6g}"
    return f"from {low:.6g} " + ("up" if math.isinf(high) else f"to {high:.6g}")


def show_stories(visit: Visit) -> None:
    project = visit.project
    with beside_plot(visit, Layers(band=False, curves=False)) as canvas:
        st.markdown("Could something simpler than a network separate these rows?")
        stories = compute("the stories", lambda progress: find_stories(project, progress), "note") or ()
        for story in stories:
            with st.container(gap=None):
                st.markdown(f"{':green-badge[Yes]' if story.separates else ':red-badge[No]'} {story.title}")
                if story.example:
                    show_notes([f"Such as {story.example}"])
                if rows := story.witness:
                    circle_rows(canvas.figure, project, rows, "no line separates these")
                    size = "No smaller set does." if story.is_smallest else "None of them can be spared."
                    show_notes(
                        [f"{count(len(rows), 'row')} rule it out: {list_rows(project, rows, 12)}.", size]
                    )
        simplest = next((story for story in stories if story.curve), None)
        if simplest and (curve := simplest.curve):
            lines = find_curve_lines(project, curve, canvas.figure.view)
            canvas.figure.add_lines(lines, Style(line_color(0), 2, 7), simplest.title.lower())
            action("Pin it as a curve", lambda p: p.with_curve(curve), icon=":material/keep:")


def show_proof(visit: Visit) -> None:
    project = visit.project
    with beside_plot(visit, Layers(band=False, curves=False)) as canvas:
        st.markdown(PROOF_HELP)
        if project.has_boundary:
            overlay_proof(canvas.figure, project)
        else:
            st.caption("There is a boundary to prove only with classes and at least two inputs.")


def show_comparison(visit: Visit) -> None:
    with beside_plot(visit, Layers(heat=False, band=False)) as canvas:
        st.markdown("Two designs can fit the same rows, and still go on quite differently beyond them.")
        show_design(visit.project)
        overlay_rival(canvas.figure, visit)
