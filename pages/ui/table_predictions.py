"""Answers for new rows, typed or uploaded."""

import streamlit as st

from core.predicting import predict_table
from core.reports import count
from core.tables.reading import ReadOptions, parse_typed_number
from core.tables.table import Table

from .panels import show_if_unsettled, show_trust
from .project_menu import download_table
from .state import Visit
from .table_files import show_preview, take_file
from .widgets import compute, plain, preference, show_notes


def show_predictions(visit: Visit) -> None:
    project = visit.project
    inputs = project.roles.inputs
    show_if_unsettled(visit)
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
    options = ReadOptions(keep_unreadable=True, numeric=inputs)
    intake = take_file(visit, "predict", options)
    if (
        intake
        and (reading := intake.reading)
        and (answers := compute("the answers", lambda _: predict_table(project, reading.table)))
    ):
        show_preview(answers)
        show_notes([f"{count(len(answers), 'row')}.", *reading.notes])
        download_table("Download the answers", lambda: answers, project, "-answers")
