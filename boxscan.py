"""Open a small neural network and see the function inside it.

result = boxscan.fit(frame, "survived")
result.formula, result.plot(), result.predict(new_rows), result.show()
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

# `core` and `pages` lie beside this file, both in a clone and in a wheel, where it is `boxscan/__init__.py`.
__path__ = [str(Path(__file__).parent)]

_HOMES = {
    "Classifier": "interop.estimators",
    "InputError": "errors",
    "Regressor": "interop.estimators",
    "Result": "api",
    "example": "api",
    "fit": "api",
    "inspect": "interop.inspection",
    "load": "api",
}
# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = ["InputError", "Result", "example", "fit", "inspect", "load"]

if TYPE_CHECKING:
    from .core.api import Result, example, fit, load
    from .core.errors import InputError
    from .core.interop.estimators import Classifier as Classifier
    from .core.interop.estimators import Regressor as Regressor
    from .core.interop.inspection import inspect
else:

    def __getattr__(name):
        """Each name loads on first use, which keeps the import, and the command line, quick."""
        if name not in _HOMES:
            raise AttributeError(f"module 'boxscan' has no attribute {name!r}")
        return getattr(import_module(f"boxscan.core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
