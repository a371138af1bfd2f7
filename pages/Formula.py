"""The formula inside the network: read, checked, trimmed, X-rayed and exported."""

from functools import partial

from boxscan.pages.ui.formula.views import show_exports, show_rule, show_x_ray
from boxscan.pages.ui.shared.panels import show_if_unsettled
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import lazy_tabs

with shell("Formula") as session:
    show_if_unsettled(session)
    views = {"Rule": show_rule, "X-ray": show_x_ray, "Export": show_exports}
    lazy_tabs("Formula tab", {name: partial(view, session) for name, view in views.items()})
