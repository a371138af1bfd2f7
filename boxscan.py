"""Open a small neural network and see the function inside it."""

from pathlib import Path

# `core` and `pages` lie beside this file, both in a clone and in a wheel, where it is `boxscan/__init__.py`.
__path__ = [str(Path(__file__).parent)]
