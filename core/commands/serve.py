"""boxscan, with no command: start the dashboard."""

import sys
import threading
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from ..errors import InputError

_HOME = Path(__file__).parents[2]


def run(options: Namespace) -> None:
    """Streamlit reads the rest of its settings from .streamlit/config.toml beside the app."""
    if options.port is not None and not 0 < options.port < 65_536:
        raise InputError(f"The port must lie between 1 and 65535, not {options.port}.")
    from streamlit.web import cli

    flags = [f"--server.address={options.host}"]
    flags += [f"--server.port={options.port}"] * (options.port is not None)
    flags += ["--server.headless=true"] * options.no_browser
    # NumPy lets go of the interpreter at every call, and by default may wait 5 ms to get it back.
    sys.setswitchinterval(0.001)
    # Load the app while the browser is still loading Streamlit.
    threading.Thread(target=import_module, args=("boxscan.pages.ui.shared.shell",), daemon=True).start()
    cli.main(["run", str(_HOME / "streamlit_app.py"), *flags], standalone_mode=False)
