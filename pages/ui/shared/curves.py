"""The list of reference curves, and the box to type another."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from boxscan.core.charts.palette import line_color
from boxscan.core.expressions.curves import Curve
from boxscan.core.findings.curves import describe_curve_score, require_numbers, score_curve
from boxscan.core.project import Project

from ..formula.constants import show_curve_constants
from .plots import get_view
from .state import Session
from .widgets import action, bound, plain, show_notes, show_refusal

_LETTERS_HELP = "Other letters are fitted to the rows, as in y = a*exp(-b*x)."
CURVE_HELP = "Such as y = x + 1, 96y = x³, x² + y² = 25 or y = 3sin(x/2). Column names work too."


@dataclass
class _Typing:
    """A curve that was refused stays in the box, to be corrected."""

    text: str = ""


def show_curves(session: Session, label: str = "Reference curve", *, is_scored: bool = True) -> None:
    typing = session.state(_Typing)

    def add(text: str) -> None:
        is_done = not text.strip() or session.edit(partial(_add, text), "curve")
        typing.text = "" if is_done else text

    told = f"{CURVE_HELP} {plain(_LETTERS_HELP)}"
    bound(st.text_input, label, typing.text, add, placeholder="Type one, such as y = x + 1", help=told)
    show_refusal("curve")
    project = session.project
    for index, curve in enumerate(project.curves):
        with st.container(gap=None):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                swatch = f':color[**╍╍**]{{foreground="{line_color(curve.color)}"}}'
                st.markdown(f"{swatch}&ensp;{plain(curve.label or curve.write())}", width="stretch")
                drop = partial(_drop, curve)
                action("Remove", drop, key=f"drop curve {index}", type="tertiary", size="small")
            show_curve_constants(session, curve)
            if is_scored:
                is_plain = curve.constants or curve.write() == curve.label
                spelled = [] if is_plain else [f"In table units: {curve.write()}\n"]
                score = score_curve(project, curve, get_view(session))
                show_notes(spelled + describe_curve_score(project, score))


def _add(text: str, project: Project) -> Project:
    project = project.with_curve(text)
    require_numbers(project, project.curves[-1])
    return project


def _drop(curve: Curve, project: Project) -> Project:
    return replace(project, curves=tuple(other for other in project.curves if other != curve))
