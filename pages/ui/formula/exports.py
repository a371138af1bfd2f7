"""The Formula page's exports."""

import streamlit as st

from boxscan.core.findings.formulas import build_exporter
from boxscan.core.formulas.exporting import Exporter

from ..shared.project_menu import download
from ..shared.state import Session
from ..shared.widgets import compute, preference, segments, show_notes
from .choices import list_choices
from .reading import wait_for_formula

_NOTATIONS = {"python": "Python", "excel": "Excel", "latex": "LaTeX", "desmos": "Desmos"}
_ENDINGS = {"python": ".py", "latex": ".tex"}
_SCOPES = {"rule": "The formula", "whole": "The whole model"}
_MOST_CHARACTERS = 20_000


def show_exports(session: Session) -> None:
    project, readout = session.project, None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        notation = preference(segments, "Format", "python", options=_NOTATIONS)
        scope = preference(segments, "What", "rule", options=_SCOPES)
        told = "For an Excel that writes one and a half as 1,5."
        semicolons = notation == "excel" and preference(st.toggle, "Semicolons", False, help=told)
        st.space("stretch")
        corner = st.container(width="content")
    if scope == "rule":
        if not (readout := wait_for_formula(session)):
            return
        choices, shown = list_choices(session, readout)
        readout = shown.readout
        show_notes(
            [f"{shown.describe()}.", *(["Choose another under Formulas."] if len(choices) > 1 else [])]
        )
    exporter = build_exporter(project, readout)
    with corner:
        download("Excel workbook with the rows", exporter.write_workbook, project, ".xlsx")
    text = _show_export(exporter, notation, score=False, semicolons=semicolons)
    if text and notation == "excel" and project.model.classes:
        st.markdown("##### The score")
        _show_export(exporter, notation, score=True, semicolons=semicolons)
    elif text:
        download("Download this text", text.encode, project, _ENDINGS.get(notation, ".txt"))


def _show_export(exporter: Exporter, notation: str, *, score: bool, semicolons: bool) -> str:
    export = compute("the export", lambda _: exporter.write(notation, score=score, semicolons=semicolons))
    if export is None:
        return ""
    show_notes(export.notes[-1:] if score else export.notes)
    if len(export.text) <= _MOST_CHARACTERS:
        st.code(export.text, language=notation if notation in _ENDINGS else None, wrap_lines=True)
    return export.text
