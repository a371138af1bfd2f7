"""The formula inside the network: read, checked, trimmed, X-rayed and exported."""

from functools import partial

from pages.ui.formula_views import show_exports, show_rule, show_x_ray
from pages.ui.panels import show_if_unsettled
from pages.ui.shell import shell
from pages.ui.widgets import lazy_tabs

with shell("Formula") as visit:
    show_if_unsettled(visit)
    views = {"Rule": show_rule, "X-ray": show_x_ray, "Export": show_exports}
    lazy_tabs("Formula tab", {name: partial(view, visit) for name, view in views.items()})
