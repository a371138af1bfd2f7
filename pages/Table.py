"""The training table: edit its rows and columns, bring in another, or predict new rows."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.charts.plot import Layers, draw_plot
from pages.ui.panels import show_status
from pages.ui.plot_controls import show_curves
from pages.ui.plots import get_view, show_plot
from pages.ui.shell import shell
from pages.ui.state import Visit
from pages.ui.table_columns import show_columns
from pages.ui.table_files import show_import
from pages.ui.table_predictions import show_predictions
from pages.ui.table_rows import show_rows
from pages.ui.widgets import lazy_tabs


def with_preview(visit: Visit, panel: Callable[[Visit], None]) -> None:
    left, right = st.columns([13, 7], gap="medium")
    with left:
        panel(visit)
    with right:
        project = visit.project
        show_plot(
            draw_plot(project, get_view(visit), Layers(band=False), visit.workspace.ghost),
            310,
            is_editable=False,
        )
        show_status(visit, project)
        show_curves(visit, "Direct formula check")


with shell("Table") as visit:
    lazy_tabs(
        "Table tab",
        {
            "Rows": partial(with_preview, visit, show_rows),
            "Columns": partial(with_preview, visit, show_columns),
            "Import": partial(show_import, visit),
            "Predict": partial(show_predictions, visit),
        },
    )
