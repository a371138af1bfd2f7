"""Questioning a fit: what else the rows permit, and what they rule out."""

from functools import partial

import streamlit as st

from boxscan.core.analysis.ranges import suggest_families
from boxscan.core.charts.figure import Figure, Style
from boxscan.core.charts.overlays import add_ensemble, add_range, circle_rows
from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import Layers, add_model
from boxscan.core.findings.comparison import FAR, describe_differences, describe_fit_briefly, fit_rival
from boxscan.core.findings.scans import spell_place
from boxscan.core.findings.separation import (
    describe_baseline,
    describe_ranges,
    find_baselines,
    find_coefficient_ranges,
    list_ordered_inputs,
)
from boxscan.core.project import Project
from boxscan.core.results import find_curve_lines, find_fan
from boxscan.core.shared_types import Array
from boxscan.core.tables.table import Cell

from ..shared.panels import DESIGN_HELP, list_designs, show_design
from ..shared.plot_controls import beside_plot
from ..shared.plots import get_camera
from ..shared.state import Session
from ..shared.widgets import (
    action,
    compute,
    get_preference,
    number_editor,
    plain,
    preference,
    segments,
    show_notes,
)
from .forcing import PLAIN

_FAMILY_HELP = "Pick one, or type your own with a letter for each unknown, such as y = a x² + b."


def show_ensemble(session: Session) -> None:
    project = session.project
    with beside_plot(session, PLAIN) as canvas:
        st.markdown(
            "Your model is one of many that suit these rows. The same design is fitted again and again, "
            "and purple shows where those fits disagree."
        )
        if session.workspace.job:
            return
        find = partial(find_fan, project, canvas.figure.view)
        if not (ensemble := compute("the other fits", find, "note")):
            return
        add_ensemble(canvas.figure, project, ensemble)
        extent = [f"They disagree on {ensemble.share:.1%} of the view."] if project.model.classes else []
        show_notes([f"{ensemble.method}.", *extent])
        if ensemble.suggestion is not None:
            _show_suggestion(project, ensemble.suggestion)


def _show_suggestion(project: Project, point: Array) -> None:
    roles = project.roles
    cells = project.model.encoder.decode(point.tolist(), roles.inputs)

    def add(project: Project, target: Cell) -> Project:
        return project.with_rows([{**cells, roles.target: target}])

    st.markdown("##### The best row to add", anchors=False)
    st.markdown(
        plain(
            f"Knowing {roles.target} at the diamond would settle the most disagreement: "
            f"{spell_place(project, roles.inputs, point)}. If you can find it out, add it."
        )
    )
    with st.container(horizontal=True, gap="xsmall"):
        for index, label in enumerate(roles.classes):
            action(f"It is {plain(label[:30])}", partial(add, target=label), key=f"answer {index}")
        if roles.kind == "number":
            number_editor(plain(f"Its {roles.target}"), None, add, key="answer")


def show_ranges(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(heat=False, band=False, curves=False)) as canvas:
        st.markdown(
            "How far do the rows pin a formula down? Choose a curve with letters for its coefficients, "
            "and see every value that they can take."
        )
        if families := suggest_families(project.model):
            _show_family(canvas.figure, project, families)
        else:
            st.caption("This needs a target with exactly two classes.")


def _show_family(figure: Figure, project: Project, families: tuple[str, ...]) -> None:
    options = list(dict.fromkeys([*families, get_preference("Curve with unknowns", "") or families[0]]))
    text = preference(
        st.selectbox,
        "Curve with unknowns",
        families[0],
        options=options,
        accept_new_options=True,
        help=_FAMILY_HELP,
    )
    if not (ranges := compute("the ranges", partial(find_coefficient_ranges, project, text), "note")):
        return
    letter, *others = ranges
    if others:
        st.markdown("With the other letters chosen to suit, it separates the rows for")
        st.markdown("\n".join(f"- {plain(describe_ranges(*own))}" for own in ranges.items()))
        letter = preference(segments, "Draw the limits of", letter, options=list(ranges))
    else:
        st.markdown(f"It separates the rows for **{plain(describe_ranges(letter, ranges[letter]))}**.")
    add_range(figure, project, letter, ranges[letter])
    if any(end.curve for own in ranges[letter] for end in own):
        st.caption(
            "Each dashed curve is at a limit, and touches a row. Past it, some row is on the wrong side."
        )


def show_baselines(session: Session) -> None:
    project = session.project
    with beside_plot(session, PLAIN) as canvas:
        st.markdown(
            "Could a rule simpler than a network put every row on its own side? "
            "Each answer is worked out exactly, and not by training."
        )
        baselines = compute("the simpler rules", partial(find_baselines, project), "note") or ()
        if baselines and len(names := list_ordered_inputs(project)) < len(project.roles.inputs):
            show_notes([f"Only inputs that are a number in every row are tried: {', '.join(names)}."])
        for baseline in baselines:
            with st.container(gap=None):
                verdict = ":green-badge[can]" if baseline.separates else ":red-badge[can't]"
                st.markdown(f"{baseline.title} {verdict}")
                show_notes(describe_baseline(project, baseline))
                circle_rows(canvas.figure, project, baseline.certificate, "no line separates these")
        simplest = next((baseline for baseline in baselines if baseline.curve), None)
        if simplest and (curve := simplest.curve):
            lines = find_curve_lines(project, curve, canvas.figure.view)
            canvas.figure.add_lines(lines, Style(line_color(0), 2, 7), simplest.title.lower())
            action("Pin it as a curve", lambda p: p.with_curve(curve), icon=":material/keep:")


def show_comparison(session: Session) -> None:
    project = session.project
    with beside_plot(session, Layers(heat=False, band=False, curves=False)) as canvas:
        st.markdown("Fit the same rows with a second design, and see where the two models differ.")
        show_design(project)
        default = "sigmoid" if project.chosen_design != "sigmoid" else "cubic"
        designs = list(dict.fromkeys([*list_designs(project), get_preference("Compare with", "") or default]))
        design = preference(
            st.selectbox, "Compare with", default, options=designs, accept_new_options=True, help=DESIGN_HELP
        )
        if not (rival := compute("the comparison", partial(fit_rival, project, design), "note")):
            return
        add_model(canvas.figure, project, rival.model, Style(line_color(1), 2.6), design)
        fits = ((project.chosen_design, project), (design, rival))
        st.markdown("  \n".join(f"**{plain(name)}:** {describe_fit_briefly(own)}" for name, own in fits))
        st.markdown(describe_differences(project, rival))
        with st.container(horizontal=True):
            far = project.view(0.0).zoomed_out(FAR)
            st.button(f"Zoom out {FAR} times", on_click=get_camera(session).move, args=(far,))
