"""The errors on new rows: class by class, and as the threshold moves."""

import math

import streamlit as st

from boxscan.core.charts.explanations import draw_trade_off
from boxscan.core.charts.graphs import draw_predicted
from boxscan.core.findings.explanations import name_class
from boxscan.core.fitting.metrics import measure_recall_and_precision
from boxscan.core.project import Project
from boxscan.core.shared_types import Array
from boxscan.core.trust import describe_basis, format_share, measure_new_rows

from ..shared.plots import show_figure
from ..shared.status import offer_measuring, show_doubts, show_new_rows
from ..shared.widgets import action, editor, plain, show_notes, show_small_table

_THRESHOLDS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 100)), 0.995, 0.998, 0.999)
_HEIGHT = 480
_AUC_HELP = (
    "The chance that the model ranks a row of the second class above one of the first. Guessing gets 0.5."
)


def show_errors(project: Project) -> None:
    show_doubts(project)
    accuracy = measure_new_rows(project)
    figures, picture = st.columns([2, 3], gap="large")
    with figures:
        if accuracy is None:
            st.caption("The error on new rows hasn't been measured for these weights.")
            if not project.held_out and project.challenge is None:
                action("Hold out a fifth of the rows", lambda p: p.with_held_out(0.2))
        else:
            with st.container(horizontal=True):
                show_new_rows(project, accuracy)
                if accuracy.auc is not None and not math.isnan(accuracy.auc):
                    st.metric("AUC", f"{accuracy.auc:.3f}", help=_AUC_HELP)
        if project.model.classes == 2 and not project.model.has_step_output:
            _show_threshold(project)
        if accuracy is not None and accuracy.confusion is not None:
            _show_classes(project, accuracy.confusion)
        if not len(project.split[1]):
            show_notes(describe_basis(project))
            offer_measuring(project)
    with picture:
        if not project.model.classes:
            show_figure(draw_predicted(project), _HEIGHT, "predicted")
        elif accuracy is not None and accuracy.scores is not None:
            show_figure(draw_trade_off(project, *accuracy.scores), _HEIGHT, "trade-off")
        elif accuracy is not None and accuracy.confusion is not None:
            _show_confusion(project, accuracy.confusion)


def _show_threshold(project: Project) -> None:
    editor(
        st.select_slider,
        "Threshold",
        project.model.threshold,
        Project.with_threshold,
        options=sorted({*_THRESHOLDS, project.model.threshold}),
        format_func=lambda share: f"{100 * share:g}%",
        help=f"A row is predicted as {plain(name_class(project, 1))} when its probability is above this. "
        "The boundary, the rule, the predictions and the exports follow.",
    )


def _show_classes(project: Project, confusion: Array) -> None:
    count = len(project.roles.classes)
    recalls, precisions = measure_recall_and_precision(confusion)
    columns = {
        "Class": project.roles.classes,
        "Rows": confusion.sum(axis=1).tolist(),
        "Missed": (confusion.sum(axis=1) - confusion.diagonal()).tolist(),
        "Recall": list(map(format_share, recalls)),
        "Precision": list(map(format_share, precisions)),
    }
    show_small_table({title: column[:count] for title, column in columns.items()})
    st.caption(
        "Recall is the share of a class that is found, and precision the share of its predictions that hold."
    )


def _show_confusion(project: Project, confusion: Array) -> None:
    labels = project.roles.classes
    st.caption("New rows: the actual class down, and the predicted class across.")
    columns = {f"as {label}": confusion[: len(labels), at].tolist() for at, label in enumerate(labels)}
    show_small_table({"Actual": labels, **columns})
