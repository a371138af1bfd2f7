"""Data flows one way, and the imports follow it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = """
    errors shared_types limits caching threads expressions tables models
    fitting.solvers.gauss_newton formulas.digits formulas.search fitting scanning formulas analysis challenges
    project design_search optimizing results examples edits predicting table_warnings
    starting trust reports findings homework keeping session charts lessons api interop commands cli
""".split()  # noqa: SIM905


def list_imports(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def find_layer(parts):
    """The place of the narrowest layer that holds a module, given the parts of its name after `core`."""
    names = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return LAYERS.index(next(name for name in names if name in LAYERS))


def test_each_part_of_the_engine_imports_only_those_before_it():
    for path in (ROOT / "core").rglob("[!_]*.py"):
        own = find_layer(path.relative_to(ROOT).with_suffix("").parts[1:])
        for name in list_imports(path):
            top, *parts = name.removeprefix("boxscan.").split(".")
            assert top != "core" or find_layer(parts) <= own, f"{path} imports {name}"
            assert top not in ("pages", "streamlit") or path.name == "serve.py", f"{path} imports {name}"


def test_pages_never_import_each_other_and_one_file_owns_the_session():
    for path in [ROOT / "streamlit_app.py", *(ROOT / "pages").rglob("*.py")]:
        for name in list_imports(path):
            name = name.removeprefix("boxscan.")
            assert not name.startswith(("pages.", "streamlit_app")) or name.startswith("pages.ui."), path
        assert "session_state" not in path.read_text() or path.name == "state.py", path
