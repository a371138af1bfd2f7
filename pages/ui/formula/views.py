"""The Formula page's views: the rule, the X-ray, and exports."""

from functools import partial

import streamlit as st

from boxscan.core.charts.diagram import draw_diagram
from boxscan.core.charts.figure import Style
from boxscan.core.charts.overlays import circle_rows
from boxscan.core.charts.palette import line_color
from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.formulas.exporting import export_network, export_rule, node_equations, write_workbook
from boxscan.core.formulas.readout import Readout, Rule, format_agreement
from boxscan.core.formulas.trimming import trim
from boxscan.core.models.network import Network
from boxscan.core.optimizing import settings_for
from boxscan.core.project import Project
from boxscan.core.reports import describe_trimming, describe_trust, list_rows
from boxscan.core.results import find_curve_lines, find_readout

from ..shared.panels import AGREEMENT_HELP, read_formula_now, show_accuracy
from ..shared.plot_controls import show_tools
from ..shared.plots import get_view, show_figure, show_plot
from ..shared.project_menu import download
from ..shared.state import Session
from ..shared.widgets import action, compute, plain, preference, segments, show_notes, show_small_table

_NOTATIONS = {"python": "Python", "excel": "Excel", "latex": "LaTeX", "desmos": "Desmos"}
_ENDINGS = {"python": ".py", "latex": ".tex"}
_MOST_EQUATIONS = 60
_MOST_CHARACTERS = 20_000
_X_RAY_HEIGHT = 600


def show_rule(session: Session) -> None:
    project = session.project
    figure = draw_plot(project, get_view(session), Layers(band=False))
    left, right = st.columns([11, 9], gap="medium")
    with left:
        if readout := read_formula_now(session):
            rule = _choose_rule(readout)
            _show_formula(session, rule)
            if formula := rule.formula:
                if formula.curve.columns and (project.model.classes or len(project.roles.inputs) == 1):
                    lines = find_curve_lines(project, formula.curve, figure.view)
                    figure.add_lines(lines, Style(line_color(2), 3, 4), "the formula")
                circle_rows(figure, project, formula.differing, "they differ")
        st.markdown("##### How far to trust the model")
        unmeasured = "To measure it on new rows, set the aim to general, or hold rows out under Optimize."
        show_notes(describe_trust(project) or [unmeasured])
        show_accuracy(project, 260)
    with right:
        show_tools(session, is_editable=False)
        show_plot(figure, 540, is_editable=False)


def _choose_rule(readout: Readout) -> Rule:
    labels = [rule.label for rule in readout.rules]
    if len(labels) == 1:
        return readout.rules[0]
    return readout.rules[
        preference(
            st.selectbox, "The rule for", 0, options=range(len(labels)), format_func=labels.__getitem__
        )
    ]


def _show_formula(session: Session, rule: Rule) -> None:
    project, formula, is_number = session.project, rule.formula, not session.project.model.classes
    with st.container(border=True, key="formula-strip-large"):
        if formula:
            latexes = {
                "table": formula.latex,
                "centered": formula.centered_latex,
                "whole": formula.whole_number_latex,
            }
            styles = {"table": "Column names", "centered": "x and y", "whole": "Whole numbers"}
            styles = {style: label for style, label in styles.items() if latexes[style]}
            st.latex(
                latexes[
                    preference(
                        segments,
                        "Written in",
                        "table",
                        options=styles,
                        label_visibility="collapsed",
                        size="small",
                    )
                ]
            )
        st.text(rule.text)
    with st.container(horizontal=True):
        if formula and formula.curve.columns:
            action("Pin as a curve", lambda p: p.with_curve(formula.curve), icon=":material/keep:")
        told = "Remove the links and terms that the fit doesn't need. Undo brings them back."
        st.button(
            "Trim",
            on_click=session.kept.update,
            args=({"trimming": project},),
            icon=":material/content_cut:",
            help=told,
        )
    _show_trimming(session)
    if len(rule.ladder) > 1 or not (formula and formula.exact):
        st.markdown("##### Formulas tried", help=AGREEMENT_HELP)
        show_small_table(
            {
                "Form": [rung.form + " ✓" * (rung is formula) for rung in rule.ladder],
                "Size": [rung.size for rung in rule.ladder],
                "Agreement": [format_agreement(rung.agreement, is_number=is_number) for rung in rule.ladder],
                "Formula": [rung.text for rung in rule.ladder],
            }
        )
    if formula and formula.differing:
        show_notes([f"Formula and network differ on {list_rows(project, formula.differing, 40)}."])


def _show_trimming(session: Session) -> None:
    project = session.project
    if session.kept.get("trimming") is project:
        result = compute(
            "trimming",
            lambda progress: trim(project.model, project.split[0], settings_for(project), progress),
        )
        session.kept.pop("trimming", None)
        session.kept.pop("stopped trimming", None)
        if result:
            session.kept["trimmed"] = (project, result)
            if result.removed:
                session.edit(partial(Project.with_structure, model=result.model))
            st.rerun()
    before, result = session.kept.get("trimmed", (None, None))
    if result and project.model is (result.model if result.removed else before.model):
        st.markdown(plain(describe_trimming(result)))
        if result.removed:
            for column, title, state in zip(
                st.columns(2), ("Before", "After"), (before, project), strict=True
            ):
                with column:
                    _show_state(title, state)


def _show_state(title: str, project: Project) -> None:
    formula = find_readout(project).rules[0].formula
    show_notes([f"{title}: {formula.text if formula else 'no short formula'}"])
    if isinstance(project.model, Network):
        figure = draw_diagram(project.model, 150, is_weighed=False)
        figure.keys.clear()
        figure.labels.clear()
        show_figure(figure, 150, f"{title} trimming")


def show_x_ray(session: Session) -> None:
    project = session.project
    model = project.model
    if not isinstance(model, Network):
        st.markdown("A power sum has no nodes to look into. Its formula is the whole model.")
        return
    left, right = st.columns([11, 9], gap="medium")
    with left:
        show_figure(draw_diagram(model, _X_RAY_HEIGHT, x_ray=get_view(session)), _X_RAY_HEIGHT, "diagram")
        st.caption(
            "Each square maps what its node computes across the plot, from least (blue) to greatest (orange)."
        )
    with right, st.container(height=_X_RAY_HEIGHT + 30, border=False, gap=None, key="formula-strip-nodes"):
        equations, room = node_equations(model)[:_MOST_EQUATIONS], _MOST_CHARACTERS
        for equation in equations:
            if (room := room - len(equation)) > 0:
                st.latex(equation, width="content")
        if room <= 0 or len(equations) < len(model.graph.nodes):
            st.caption("The rest are in the LaTeX export of the whole model.")


def show_exports(session: Session) -> None:
    project, readout = session.project, read_formula_now(session)
    if readout is None:
        return
    model, roles = project.model, project.roles
    with st.container(horizontal=True, vertical_alignment="bottom"):
        notation = preference(segments, "Format", "python", options=_NOTATIONS)
        default = "rule" if all(rule.formula for rule in readout.rules) else "whole"
        scope = preference(
            segments, "What", default, options={"rule": "The formula", "whole": "The whole model"}
        )
        st.space("stretch")
        download(
            "Excel workbook with the rows",
            lambda: write_workbook(readout, model, roles, project.samples),
            project,
            ".xlsx",
        )
    text = compute(
        "the export",
        lambda _: (
            export_rule(readout, model, roles, notation)
            if scope == "rule"
            else export_network(model, roles, notation)
        ),
    )
    if text:
        if len(text) <= _MOST_CHARACTERS:
            st.code(text, language=notation if notation in _ENDINGS else None, wrap_lines=True)
        download("Download this text", text.encode, project, _ENDINGS.get(notation, ".txt"))
