"""Questioning a fit: what else the rows permit, what they rule out, and what a scan could have missed."""

import math
from functools import partial

import streamlit as st

from boxscan.core.analysis.ranges import suggest_families
from boxscan.core.charts.figure import Style
from boxscan.core.charts.overlays import circle_rows
from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import Layers
from boxscan.core.findings.separation import find_baselines, find_coefficient_ranges
from boxscan.core.project import Project
from boxscan.core.reports import count, list_rows
from boxscan.core.results import find_curve_lines
from boxscan.core.shared_types import Array
from boxscan.core.tables.table import Cell, spell_number

from ..shared.overlays import FAN_HELP, PROOF_HELP, overlay_ensemble, overlay_proof, overlay_rival
from ..shared.panels import show_design
from ..shared.plot_controls import beside_plot
from ..shared.state import Session
from ..shared.widgets import action, compute, number_editor, plain, preference, show_notes

_RANGE_HELP = "Write a letter for each unknown. Any value in its range lets the curve separate the rows."


def show_permitted(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(band=False, curves=False)) as canvas:
        st.markdown(FAN_HELP)
        with st.container():
            ensemble = None if session.workspace.job else overlay_ensemble(canvas.figure, project)
            if ensemble and ensemble.suggestion is not None:
                _show_suggestion(project, ensemble.suggestion)
        if families := suggest_families(project.model):
            _show_ranges(session, families)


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


def _show_ranges(session: Session, families: tuple[str, ...]) -> None:
    st.markdown("##### Exact ranges")
    own = session.kept.get("Family of curves")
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
        "the ranges", lambda progress: find_coefficient_ranges(session.project, text, progress), "note"
    )
    if ranges:
        st.text("\n".join(f"{letter} {_describe_range(*span)}" for letter, span in ranges.items()))


def _describe_range(low: float, high: float) -> str:
    if math.isinf(low):
        return "can be anything" if math.isinf(high) else f"up to {high:.6g}"
    return f"from {low:.6g} " + ("up" if math.isinf(high) else f"to {high:.6g}")


def show_baselines(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(band=False, curves=False)) as canvas:
        st.markdown("Could something simpler than a network separate these rows?")
        baselines = compute("the stories", lambda progress: find_baselines(project, progress), "note") or ()
        for baseline in baselines:
            with st.container(gap=None):
                st.markdown(
                    f"{':green-badge[Yes]' if baseline.separates else ':red-badge[No]'} {baseline.title}"
                )
                if baseline.example:
                    show_notes([f"Such as {baseline.example}"])
                if rows := baseline.certificate:
                    circle_rows(canvas.figure, project, rows, "no line separates these")
                    size = "No smaller set does." if baseline.is_smallest else "None of them can be spared."
                    show_notes(
                        [f"{count(len(rows), 'row')} rule it out: {list_rows(project, rows, 12)}.", size]
                    )
        simplest = next((baseline for baseline in baselines if baseline.curve), None)
        if simplest and (curve := simplest.curve):
            lines = find_curve_lines(project, curve, canvas.figure.view)
            canvas.figure.add_lines(lines, Style(line_color(0), 2, 7), simplest.title.lower())
            action("Pin it as a curve", lambda p: p.with_curve(curve), icon=":material/keep:")


def show_proof(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(band=False, curves=False)) as canvas:
        st.markdown(PROOF_HELP)
        if project.has_boundary:
            overlay_proof(canvas.figure, project)
        else:
            st.caption("There is a boundary to prove only with classes and at least two inputs.")


def show_comparison(session: Session) -> None:
    with beside_plot(session, Layers(heat=False, band=False)) as canvas:
        st.markdown("Two designs can fit the same rows, and still go on quite differently beyond them.")
        show_design(session.project)
        overlay_rival(canvas.figure, session)
