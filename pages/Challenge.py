"""Challenge the network: force a curve, see what the data leaves open, and prove the scan."""

from functools import partial

from pages.ui.forcing_views import show_forcing, show_game
from pages.ui.questioning_views import show_comparison, show_permitted, show_proof, show_stories
from pages.ui.shell import shell
from pages.ui.widgets import lazy_tabs

VIEWS = {
    "Force a curve": show_forcing,
    "Play it yourself": show_game,
    "What the data permits": show_permitted,
    "Simple stories": show_stories,
    "Prove the scan": show_proof,
    "Compare designs": show_comparison,
}

with shell("Challenge") as visit:
    if (challenge := visit.project.challenge) and visit.kept.get("last challenge") != challenge:
        visit.kept.update({"last challenge": challenge, "Challenge tab": "Play it yourself"})
    lazy_tabs("Challenge tab", {name: partial(view, visit) for name, view in VIEWS.items()})
