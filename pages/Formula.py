"""The formula inside the model: chosen from a short list or typed, then trimmed, X-rayed and exported."""

from functools import partial

from boxscan.core.models.network import Network
from boxscan.pages.ui.formula.choices import show_choices
from boxscan.pages.ui.formula.exports import show_exports
from boxscan.pages.ui.formula.x_ray import show_x_ray
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.status import show_if_unsettled
from boxscan.pages.ui.shared.widgets import lazy_tabs

with shell("Formula") as session:
    show_if_unsettled(session)
    views = {"Formulas": partial(show_choices, session)}
    if isinstance(model := session.project.model, Network):
        views["X-ray"] = partial(show_x_ray, session, model)
    lazy_tabs("Formula tab", {**views, "Export": partial(show_exports, session)})
