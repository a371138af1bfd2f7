"""A tinkerer changes anything in any order, on every page. The browser tests do the same more slowly."""

import os
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from boxscan.core.edits import add_row
from boxscan.core.errors import InputError
from boxscan.core.examples import EXAMPLES, load_example
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.models.network import Network
from boxscan.core.tables.guessing import guess_roles
from boxscan.pages.ui.shared.shell import PAGES

ROOT = Path(__file__).parents[1]
SEEDS = range(*map(int, os.environ.get("WALK_SEEDS", "0,3").split(",")))
TEXTS = ["", "0", "1", "-3", "0.5", "23,4", "1e9", "abc", "y = x", "x*y", "x² + y² = 25", "log(x)", "![a](b)"]
MENUS = ["project menu", "typed row menu", "view menu", "slice menu", "accuracy"]
SWITCHES_PAGE = ("Use your own table", "Use this table", "Open in the Workbench")


def click_plot(project, chance):
    view, roles = project.view(), project.roles
    position = (chance.uniform(*view.x), chance.uniform(*view.y))
    return add_row(project, view, position, chance.choice(roles.classes or [1.5]))


def switch_target(project, chance):
    return project.with_roles(guess_roles(project.table, target=chance.choice(project.table.names))[0])


def remove_class(project, chance):
    return project.without_rows(project.samples.rows[project.samples.targets == chance.randrange(2)])


def keep_few_rows(project, chance):
    return project.with_table(project.table.take(slice(chance.choice([0, 0, 1, 2]))))


def disconnect(project, chance):
    if not isinstance(model := project.model, Network):
        return project
    links = [index for (source, _), index in model.graph.positions.items() if source >= 0]
    kept = model.trimmed(chance.sample(links, chance.choice([len(links), len(links) // 2])))
    return replace(project.with_structure(kept), outcome=None)


EDITS = [click_plot, click_plot, click_plot, switch_target, remove_class, keep_few_rows, disconnect]


def turn_widget(app, chance):
    kinds = ("button", "selectbox", "text_input", "toggle", "number_input", "slider", "button_group")
    widgets = [w for kind in kinds for w in app.get(kind) if not w.proto.disabled]
    widget = chance.choice([w for w in widgets if w.label not in SWITCHES_PAGE])
    if widget.type == "button":
        widget.click()
    elif widget.type == "text_input":
        widget.set_value(chance.choice(TEXTS))
    elif widget.type == "toggle":
        widget.set_value(not widget.value)
    elif widget.type in ("number_input", "slider"):
        value = max(widget.min, widget.value + chance.choice([-1, 1, 3]) * widget.step)
        widget.set_value(type(widget.value)(min(widget.max or value, value)))
    elif widget.options:
        # The browser reports a choice by its label.
        label = chance.choice(widget.options)
        states = app._tree.get_widget_states()
        state = next(state for state in states.widgets if state.id == widget.id)
        if widget.type == "selectbox":
            state.string_value = label
        else:
            state.string_array_value.data[:] = [label]
        return f"{widget.label} = {label}", lambda: app._run(states)
    return f"{widget.label} = {widget.value}", app.run


@pytest.mark.parametrize("seed", SEEDS)
def test_no_order_of_changes_gives_a_traceback_or_a_silently_stale_result(
    seed, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))
    chance, trail = random.Random(seed), []
    app = AppTest.from_file(str(ROOT / "streamlit_app.py"), default_timeout=120).run()
    session = app.session_state["session"]
    first = session.project
    for _ in range(int(os.environ.get("WALK_STEPS", 70))):
        roll, run = chance.random(), app.run
        if roll < 0.2:
            trail.append(page := chance.choice([name for name in PAGES if name != "Lessons"]))
            app.switch_page(PAGES[page])
        elif roll < 0.35:
            trail.append((edit := chance.choice(EDITS)).__name__)
            with suppress(InputError):
                session.autosave.edit(lambda project, edit=edit: edit(project, random.Random(len(trail))))
        elif roll < 0.4:
            trail.append(name := chance.choice(list(EXAMPLES)))
            session.autosave.open(load_example(name))
        elif roll < 0.45:
            trail.append(menu := chance.choice(MENUS))
            app.session_state[menu] = True
        else:
            told, run = turn_widget(app, chance)
            trail.append(told)
        run()
        if not session.workspace.wait(0.5):
            session.workspace.stop()
        assert not app.exception and "optimizer failed" not in caplog.text, trail[-12:]
        project = session.project
        assert read_project(write_project(project)).model.digest == project.model.digest, trail[-12:]
        if project.is_stale and app.get("latex") + app.get("vega_lite_chart"):
            badges = " ".join(text.value for text in app.markdown)
            assert "Not optimized" in badges or "Optimizing" in badges, trail[-12:]
    while session.workspace.past:
        session.autosave.travel(back=True)
    assert session.project.table is first.table and session.project.model is first.model
