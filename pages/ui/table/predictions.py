"""Answers for new rows, typed or uploaded."""

from dataclasses import replace

import streamlit as st

from boxscan.core.caching import remember
from boxscan.core.errors import InputError
from boxscan.core.predicting import expect_inputs, predict_table
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.core.tables.reading import Reading, parse_typed_number
from boxscan.core.tables.table import Cell, Column, Table
from boxscan.core.trust import describe_trust

from ..shared.project_menu import download_table
from ..shared.state import Session
from ..shared.status import show_if_unsettled
from ..shared.widgets import compute, plain, preference, show_notes
from .intake import PREVIEW_ROWS, show_preview, take_file

_MOST_LISTED_CLASSES = 3


def show_predictions(session: Session) -> None:
    project = session.project
    show_if_unsettled(session)
    st.markdown("##### One row")
    with st.container(horizontal=True):
        texts = [_ask_for_input(project, at) for at in range(len(project.roles.inputs))]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if answer := compute("the answer", lambda _: _answer_typed(project, texts)):
            _show_answer(project, answer)
    with st.container():
        show_notes(describe_trust(project))
    st.markdown("##### Many rows")
    reading = take_file(session, "predict", expect_inputs(project))
    if reading and (answers := compute("the answers", lambda _: _answer_file(project, reading))):
        _show_answers(project, reading, answers)


def _ask_for_input(project: Project, at: int) -> str:
    """Each box starts at the column's typical value."""
    name, encoding = project.roles.inputs[at], project.model.encoder[at]
    typical = encoding.spell_briefly(encoding.find_typical(project.samples.inputs[:, at]))
    options = {"key": f"new {encoding.kind} {name}", "width": 150}
    if encoding.is_category:
        labels = {label: label or "(blank)" for label in project.table[name].levels[0]}
        typical = "" if project.table[name].blank.mean() > 0.5 else typical
        return preference(
            st.selectbox, plain(name), typical, options=list(labels), format_func=labels.get, **options
        )
    return preference(st.text_input, plain(name), typical, placeholder="(blank)", **options).strip()


def _answer_typed(project: Project, texts: list[str]) -> Table:
    cells: dict[str, Cell] = {}
    for name, text in zip(project.roles.inputs, texts, strict=True):
        column = project.table[name]
        try:
            cells[name] = parse_typed_number(text) if column.is_numeric and not column.date_order else text
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    empty = project.table.take(slice(0))
    return predict_table(
        project, replace(empty, columns=tuple(map(empty.__getitem__, cells))).with_rows([cells])
    )


def _show_answer(project: Project, answer: Table) -> None:
    roles, added = (
        project.roles,
        {column.name: column for column in answer.columns[len(project.roles.inputs) :]},
    )
    if "reason" in added:
        st.info(plain(f"No answer: {added['reason'].labels[0]}."))
        return
    st.metric(plain(roles.target), plain(_round(added["prediction"], 6).labels[0]), width="content")
    chances = sorted(((added[f"p_{c}"].values[0], c) for c in roles.classes), reverse=True)
    if chances and not project.model.has_step_output:
        for chance, label in chances[:_MOST_LISTED_CLASSES]:
            st.metric(plain(f"Probability of {label}"), _spell_probability(chance), width="content")
    if "warning" in added:
        st.warning(plain(f"{added['warning'].labels[0]}."), icon=":material/warning:")


def _spell_probability(value: float) -> str:
    return "over 0.9999" if value > 0.9999 else f"{value:.4g}"


def _round(column: Column, digits: int) -> Column:
    """To so many significant digits, since all seventeen don't fit in a cell."""
    if not column.is_numeric or column.date_order:
        return column
    return replace(
        column, values=column.convert(float(f"{v:.{digits}g}") for v in column.values.clip(-1e100, 1e100))
    )


def _answer_file(project: Project, reading: Reading) -> Table:
    written = reading.given or reading.table
    key = (
        "answers",
        project.model.digest,
        project.samples.digest,
        project.roles,
        reading.table.digest,
        written.digest,
    )
    return remember(key, lambda: predict_table(project, reading))


def _show_answers(project: Project, reading: Reading, answers: Table) -> None:
    width, first = len(reading.table.columns), answers.take(slice(PREVIEW_ROWS))
    # The answers come first here, since a wide table would push them out of sight.
    added = [_round(column, 6 if column.name == "prediction" else 4) for column in first.columns[width:]]
    show_preview(replace(first, columns=(*added, *first.columns[:width])))
    tallies = [f"{count(len(answers), 'row')}."]
    for column in answers.columns[width:]:
        if remark := {"reason": "no answer", "warning": "a warning"}.get(column.name):
            tallies.append(f"With {remark}: {(~column.blank).sum():,}.")
    show_notes([*tallies, *reading.notes])
    download_table("Download the answers", lambda: answers, project, "-answers")
