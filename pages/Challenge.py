"""Challenge the network: force a curve, see what the data leaves open, and prove the scan."""

from functools import partial

from boxscan.pages.ui.challenge.analysis import show_baselines, show_comparison, show_permitted, show_proof
from boxscan.pages.ui.challenge.forcing import show_forcing, show_game
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import lazy_tabs

VIEWS = {
    "Force a curve": show_forcing,
    "Play it yourself": show_game,
    "What the data permits": show_permitted,
    "Simple stories": show_baselines,
    "Prove the scan": show_proof,
    "Compare designs": show_comparison,
}

with shell("Challenge") as session:
    if (challenge := session.project.challenge) and session.kept.get("last challenge") != challenge:
        session.kept.update({"last challenge": challenge, "Challenge tab": "Play it yourself"})
    lazy_tabs("Challenge tab", {name: partial(view, session) for name, view in VIEWS.items()})
