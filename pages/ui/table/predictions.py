"""Answers for new rows, typed or uploaded."""

import streamlit as st

from boxscan.core.predicting import expect_inputs, predict_table
from boxscan.core.reports import count
from boxscan.core.tables.reading import parse_typed_number
from boxscan.core.tables.table import Table

from ..shared.panels import show_if_unsettled, show_trust
from ..shared.project_menu import download_table
from ..shared.state import Session
from ..shared.widgets import compute, plain, preference, show_notes
from .importing import show_preview, take_file


def show_predictions(session: Session) -> None:
    project = session.project
    inputs = project.roles.inputs
    show_if_unsettled(session)
    st.markdown("##### One row")
    with st.container(horizontal=True):
        texts = [preference(st.text_input, plain(name), "", key=f"new {name}", width=150) for name in inputs]

    def answer_typed(_: object) -> Table:
        cells = {name: [parse_typed_number(text)] for name, text in zip(inputs, texts, strict=True)}
        return predict_table(project, Table.of(cells))

    with st.container():
        if all(map(str.strip, texts)) and (typed := compute("the answer", answer_typed)):
            label = typed["prediction"].labels[0]
            st.text(f"{project.roles.target}: {label or typed['reason'].labels[0]}")
            show_preview(typed)
        show_trust(project)
    st.markdown("##### Many rows")
    options = expect_inputs(project)
    intake = take_file(session, "predict", options)
    if (
        intake
        and (reading := intake.reading)
        and (answers := compute("the answers", lambda _: predict_table(project, reading)))
    ):
        show_preview(answers)
        show_notes([f"{count(len(answers), 'row')}.", *reading.notes])
        download_table("Download the answers", lambda: answers, project, "-answers")
