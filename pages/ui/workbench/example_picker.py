"""Choosing an example, and the knobs of a generated one."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from boxscan.core import limits
from boxscan.core.examples import EXAMPLES, Recipe, load_example
from boxscan.core.project import Project

from ..shared.plots import get_camera
from ..shared.state import Session
from ..shared.widgets import bound, plain, show_refusal

_EDITED = "edited"


@dataclass
class _Recipes:
    """The knobs that made each table, so that Undo brings them back too, and the latest for each example."""

    by_table: dict[object, Recipe] = field(default_factory=dict)
    latest: dict[str, Recipe] = field(default_factory=dict)


def show_example_picker(session: Session) -> None:
    project, recipes = session.project, session.state(_Recipes)
    name = next((key for key, example in EXAMPLES.items() if example.title == project.title), None)
    titles = {key: example.title for key, example in EXAMPLES.items()}
    # An edited example is an option of its own, so that choosing the example again resets it.
    is_edited = name is not None and _describe(project) != _describe_example(name)
    titles = {_EDITED: f"{project.title}, edited"} | titles if is_edited else titles

    def load(chosen: str | None) -> None:
        if chosen in EXAMPLES and session.attempt(
            lambda: session.autosave.open(load_example(chosen), is_own=False), "example"
        ):
            recipes.latest.pop(chosen, None)
            get_camera(session).move(None)

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        bound(
            st.selectbox,
            "Example",
            _EDITED if is_edited else name,
            load,
            options=list(titles),
            format_func=titles.get,
            placeholder=project.title or "Your own table",
            help=plain(EXAMPLES[name].about) if name else "Loading an example can be undone.",
        )
        if name and (default := EXAMPLES[name].recipe):
            _show_recipe(
                session, name, recipes.by_table.get(project.table.digest) or recipes.latest.get(name, default)
            )
    show_refusal("example")


def _describe(project: Project) -> tuple[object, ...]:
    """What a person can change. A design that is searched for has no shape of its own."""
    model = project.model
    shape = (
        None
        if project.design == "auto"
        else model.with_parameters(model.parameters * model.locked + 0.0).digest
    )
    choices = (
        project.design,
        project.derived,
        project.aim,
        project.settings,
        project.held_out,
        project.pinned,
    )
    return project.table.digest, project.roles, project.curves, project.refits, shape, *choices


@lru_cache
def _describe_example(name: str) -> tuple[object, ...]:
    return _describe(load_example(name))


def _show_recipe(session: Session, name: str, recipe: Recipe) -> None:
    recipes = session.state(_Recipes)

    def turn(knob: str, value: Any) -> None:
        turned = replace(recipe, **{knob: value})
        recipes.by_table[session.project.table.digest] = recipe
        if session.edit(lambda project: _regenerate(project, load_example(name, turned), knob), "example"):
            recipes.by_table[session.project.table.digest] = recipes.latest[name] = turned

    with st.popover("Rows", help="The size and the noise of this table."):
        if recipe.text:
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
            st.slider, "Noise", recipe.noise, partial(turn, "noise"), min_value=0.0, max_value=2.0, step=0.05
        )
        st.button("Draw other rows", on_click=turn, args=("seed", recipe.seed + 1), icon=":material/casino:")


def _regenerate(project: Project, fresh: Project, knob: str) -> Project:
    """The generated rows of `fresh`. The network, its settings and the rows added by clicks stay."""
    old, names = project.table, fresh.table.names
    if old.names != names:
        return fresh
    added = [{name: old[name].values[row] for name in names} for row in old.forcing.nonzero()[0].tolist()]
    project = project.with_table(fresh.table.with_rows(added, forcing=True) if added else fresh.table)
    aim, curves = (
        fresh.aim if knob == "noise" else project.aim,
        fresh.curves if knob == "text" else project.curves,
    )
    return replace(project, aim=aim, curves=curves, choice=None)
