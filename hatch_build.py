"""Packaging: a wheel holds the top-level folders under the one name `boxscan`."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PARTS = ("streamlit_app.py", "core", "pages", "data", ".streamlit/config.toml")


class NestUnderBoxscan(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install copies nothing. It runs the clone itself, through boxscan.py.
        if version != "editable":
            build_data["force_include"] |= {part: f"boxscan/{part}" for part in _PARTS}
            build_data["force_include"]["boxscan.py"] = "boxscan/__init__.py"
