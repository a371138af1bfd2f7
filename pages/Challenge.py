"""Challenge the model: force a curve, set homework, and see what the rows leave open."""

from functools import partial

from boxscan.pages.ui.challenge.analysis import show_baselines, show_comparison, show_ensemble, show_ranges
from boxscan.pages.ui.challenge.forcing import show_forcing
from boxscan.pages.ui.challenge.homework import has_just_arrived, show_homework
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import lazy_tabs, set_preference

VIEWS = {
    "Force a curve": show_forcing,
    "Homework": show_homework,
    "Other fits": show_ensemble,
    "Coefficient ranges": show_ranges,
    "Simpler rules": show_baselines,
    "Compare designs": show_comparison,
}


with shell("Challenge") as session:
    if has_just_arrived(session):
        set_preference("Challenge tab", "Homework")
    lazy_tabs("Challenge tab", {name: partial(view, session) for name, view in VIEWS.items()})
