"""Which inputs matter, why one row gets its answer, and how well new rows are predicted."""

from functools import partial

import streamlit as st

from boxscan.pages.ui.explain.errors import show_errors
from boxscan.pages.ui.explain.inputs import show_inputs, show_row
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.status import show_if_unsettled
from boxscan.pages.ui.shared.widgets import lazy_tabs

with shell("Explain") as session:
    show_if_unsettled(session)
    if session.workspace.job:
        st.caption("The explanation follows when the fit ends.")
    else:
        views = {"What matters": show_inputs, "One row": show_row, "Errors": show_errors}
        lazy_tabs("Explain tab", {name: partial(view, session.project) for name, view in views.items()})
