"""Choosing an example, and the knobs of a generated one."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boxscan.core import limits
from boxscan.core.examples import EXAMPLES, Recipe, load_example

from ..shared.plots import get_camera
from ..shared.state import Session
from ..shared.widgets import bound, plain, show_refusal


def show_example_picker(session: Session) -> None:
    name = next((key for key, example in EXAMPLES.items() if example.title == session.project.title), None)

    # Looked up by the table, so that Undo brings the knobs back too.
    recipes: dict[object, Recipe | None] = session.keep("recipes", dict)

    def load(chosen: str | None, recipe: Recipe | None = None) -> None:
        if chosen and session.attempt(
            lambda: session.autosave.open(load_example(chosen, recipe), is_own=False), "example"
        ):
            session.kept[f"recipe of {chosen}"] = recipes[session.project.table.digest] = (
                recipe or EXAMPLES[chosen].recipe
            )
            get_camera(session).move(None)

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        bound(
            st.selectbox,
            "Example",
            name,
            load,
            options=list(EXAMPLES),
            format_func=lambda key: EXAMPLES[key].title,
            placeholder=session.project.title or "Your own table",
            help=plain(EXAMPLES[name].about) if name else "Loading an example can be undone.",
        )
        if name and (default := EXAMPLES[name].recipe):
            recipe: Recipe = (
                recipes.get(session.project.table.digest) or session.kept.get(f"recipe of {name}") or default
            )

            def turn(knob: str, value: Any) -> None:
                load(name, replace(recipe, **{knob: value}))

            with st.popover("Rows", icon=":material/tune:"):
                if default.text:
                    bound(st.text_input, "Curve", recipe.text, partial(turn, "text"))
                bound(
                    st.number_input,
                    "Size",
                    recipe.size,
                    partial(turn, "size"),
                    min_value=2,
                    max_value=limits.ROWS,
                    step=50,
                )
                bound(
                    st.slider,
                    "Noise",
                    recipe.noise,
                    partial(turn, "noise"),
                    min_value=0.0,
                    max_value=2.0,
                    step=0.05,
                )
                bound(
                    st.number_input,
                    "Seed",
                    recipe.seed,
                    partial(turn, "seed"),
                    min_value=0,
                    key="recipe seed",
                )
    show_refusal("example")
