"""The training table: edit its rows and columns, bring in another, or predict new rows."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.pages.ui.shared.curves import show_curves
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.state import Arrival, Session
from boxscan.pages.ui.shared.status import show_status
from boxscan.pages.ui.shared.widgets import lazy_tabs, set_preference
from boxscan.pages.ui.table.columns import show_columns
from boxscan.pages.ui.table.importing import offer_file, show_import
from boxscan.pages.ui.table.predictions import show_predictions
from boxscan.pages.ui.table.rows import show_rows


def with_preview(session: Session, panel: Callable[[Session], None]) -> None:
    left, right = st.columns([13, 7], gap="medium")
    with left:
        panel(session)
    with right:
        project = session.project
        show_plot(
            draw_plot(project, get_view(session), Layers(band=False), session.workspace.ghost),
            310,
            is_editable=False,
        )
        show_status(session, project)
        show_curves(session, "Direct formula check")


with shell("Table") as session:
    if table := (arrival := session.state(Arrival)).table:
        arrival.table = None
        offer_file(session, *table)
        set_preference("Table tab", "Import")
    lazy_tabs(
        "Table tab",
        {
            "Rows": partial(with_preview, session, show_rows),
            "Columns": partial(with_preview, session, show_columns),
            "Import": partial(show_import, session),
            "Predict": partial(show_predictions, session),
        },
    )
