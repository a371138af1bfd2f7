"""The formula under the main plot. A slow one fills in after the redraw."""

from collections.abc import Iterator
from dataclasses import dataclass

import streamlit as st

from boxscan.core.errors import InputError
from boxscan.core.formulas.readout import Readout, format_agreement
from boxscan.core.project import Project
from boxscan.core.reports import list_rows

from ..shared.state import Session
from ..shared.tools import get_tools
from ..shared.widgets import action, plain, show_notes
from .reading import BRIEF_SECONDS, Search, cancel_search, get_search

AGREEMENT_HELP = (
    "How often the formula, exactly as printed, gives the same class as the model, on the rows and "
    "near them, for the worst class. For a number: R² against the model."
)
_POLL_SECONDS = 0.25
_REPEATED_CHARACTERS = 60  # a formula in x and y is repeated in table units, if that takes little room


@dataclass
class _Shown:
    """The last formula, which stays in gray until the next is ready, and the work that it belongs to."""

    latex: str = ""
    subject: object = None


def show_formula_strip(session: Session) -> None:
    """Of many classes, it shows the rule for the one that a click would add."""
    project, shown = session.project, session.state(_Shown)
    if shown.subject != (subject := (session.workspace.number, project.roles)):
        shown.latex, shown.subject = "", subject
    with st.container(gap=None, key="formula-strip"):
        if session.workspace.job:
            cancel_search(session)
            _show_waiting(shown, "The formula follows when the fit ends.")
        elif (search := get_search(session, is_quick=True)).wait(BRIEF_SECONDS):
            try:
                shown.latex = _show_rule(project, search.join(), get_tools(session).chosen)
            except InputError as error:
                show_notes([str(error)])
        else:
            with st.container(gap=None, key="formula-pending"):
                _show_waiting(shown, "Reading the formula…")
            _redraw_when_done(search, iter([False]))


def _show_waiting(shown: _Shown, reason: str) -> None:
    if shown.latex:
        st.latex(rf"\color{{silver}} {shown.latex}")
    st.caption(reason, text_alignment="center")


@st.fragment(run_every=_POLL_SECONDS)
def _redraw_when_done(search: Search, first_call: Iterator[bool]) -> None:
    if next(first_call, True) and search.outcome.done():
        st.rerun()


def _show_rule(project: Project, readout: Readout, chosen: int) -> str:
    """Returns the LaTeX that it showed."""
    rule = readout.rules[max(0, chosen) % len(readout.rules)]
    formula = rule.formula
    if formula is None:
        st.markdown(plain(rule.text), text_alignment="center")
        return ""
    if not rule.is_good:
        st.caption("No short formula is good here. The Formula page has the best.", text_alignment="center")
        return ""
    is_centered = any(project.origin.values()) and formula.score is None and bool(formula.curve.columns)
    st.latex(latex := formula.centered_latex if is_centered else formula.latex)
    notes = [f"{formula.text}."] if is_centered and len(formula.text) <= _REPEATED_CHARACTERS else []
    if formula.differing:
        notes.append(f"Differs on {list_rows(project, formula.differing, 3)}.")
    if notes:
        st.caption(plain(" ".join(notes)), text_alignment="center")
    source = "Exact: read from the model" if formula.exact else f"Fitted to the {formula.source}"
    agreement = format_agreement(formula.agreement, is_number=not project.model.classes)
    verdict = f"{source}. Agreement {agreement}."
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        st.caption(plain(verdict), help=AGREEMENT_HELP, width="content")
        if formula.curve.columns:
            told = "Keep it on the plot as a reference curve."
            action(
                "Pin as a curve",
                lambda p: p.with_curve(formula.curve),
                type="tertiary",
                icon=":material/keep:",
                size="small",
                help=told,
            )
    return latex
