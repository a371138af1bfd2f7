"""A formula's constants: each with its standard error, to be typed, dragged or locked."""

import math
from functools import partial

import numpy as np
import streamlit as st

from boxscan.core.expressions.curves import Constant, Curve
from boxscan.core.findings.constants import (
    explain_missing_errors,
    find_uncertainty,
    format_constant,
    get_formula_model,
    set_constant,
)
from boxscan.core.formulas.exporting import write_form
from boxscan.core.models.formula import FormulaModel
from boxscan.core.project import Project

from ..shared.state import Session
from ..shared.widgets import action, editor, plain, read_number, show_notes

CONSTANTS_HELP = (
    "Each constant with its standard error. Type or drag one to lock it there, and the others are fitted "
    "again."
)
_MOST_SHOWN = 12
_MOST_CHARACTERS = 4_000
_HALF_STOPS = 20
_LETTER_WIDTH, _WIDEST_NAME, _ROW_WIDTH = 9, 100, 400  # pixels


def show_formula_model(session: Session) -> None:
    """What stands in place of a diagram when the model is a formula."""
    project = session.project
    if not (model := get_formula_model(project)):
        return
    st.caption("The model and its constants", help=CONSTANTS_HELP)
    if len(latex := write_form(model, project.roles)) <= _MOST_CHARACTERS:
        with st.container(key="formula-strip-form"):
            st.latex(latex)
    _show_model_rows(project, model)


def show_constants(project: Project) -> None:
    if (model := get_formula_model(project)) and model.constants:
        st.caption("Constants", help=CONSTANTS_HELP)
        _show_model_rows(project, model)


def _show_model_rows(project: Project, model: FormulaModel) -> None:
    if constants := list(map(Constant, model.constants, model.parameters.tolist(), model.locked.tolist())):
        _show_rows(project, None, constants)


def show_curve_constants(session: Session, curve: Curve) -> None:
    if curve.constants:
        with st.container(width=_ROW_WIDTH):  # A menu would otherwise leave the sliders no room.
            _show_rows(session.project, curve, list(curve.constants))


def _show_rows(project: Project, curve: Curve | None, constants: list[Constant]) -> None:
    uncertainty = find_uncertainty(project, curve)
    errors = uncertainty.standard_errors if uncertainty else {}
    width = min(_LETTER_WIDTH * (1 + max(len(constant.name) for constant in constants)), _WIDEST_NAME)
    owner = "model" if curve is None else f"curve {project.curves.index(curve)}"
    with st.container(height=330 if len(constants) > _MOST_SHOWN else "content", border=False, gap=None):
        for constant in constants:
            _show_row(curve, constant, errors.get(constant.name), f"{owner} {constant.name}", width)
    show_notes(explain_missing_errors(uncertainty))


def _show_row(curve: Curve | None, constant: Constant, error: float | None, key: str, width: int) -> None:
    name, value, is_locked = constant
    shown, spread = format_constant(value, error)

    def lock_at(project: Project, text: str) -> Project:
        return set_constant(project, curve, name, read_number(text), locked=True)

    hidden = {"label_visibility": "collapsed"}
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key=f"constant {key}"
    ):
        st.markdown(plain(name), width=width)
        editor(st.text_input, name, shown, lock_at, key=f"value of {key}", width=104, **hidden)
        st.caption(spread or ("locked" if is_locked else ""), width=68)
        stops = _list_stops(shown, error)
        editor(st.select_slider, f"Drag {name}", shown, lock_at, options=stops, key=f"drag {key}", **hidden)
        action(
            "",
            partial(set_constant, curve=curve, name=name, value=float(shown), locked=not is_locked),
            icon=":material/lock:" if is_locked else ":material/lock_open_right:",
            help=f"{'Unlock' if is_locked else 'Lock'} {plain(name)}",
            type="tertiary",
            key=f"lock {key}",
        )


def _list_stops(shown: str, error: float | None) -> list[str]:
    """Round numbers around a value, as texts: the browser's slider can't hold numbers of every size."""
    value = float(shown)
    reach = max(abs(value), 4 * (error or 0.0)) or 1.0
    step = 10.0 ** math.floor(math.log10(reach / _HALF_STOPS))
    step *= max(factor for factor in (1, 2, 5) if factor * step <= reach / _HALF_STOPS * (1 + 1e-9))
    stops = (round(value / step) + np.arange(-_HALF_STOPS, _HALF_STOPS + 1)) * step
    texts = {float(f"{stop:.6g}"): f"{stop:.6g}" for stop in stops.tolist()} | {value: shown}
    return [texts[stop] for stop in sorted(texts)]
