"""The Workbench's and the Optimize page's own controls do what they say."""

from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from boxscan.core.charts.film import Film
from boxscan.core.charts.plot import draw_plot
from boxscan.core.examples import Recipe, load_example
from boxscan.core.fitting.stopping import format_mse
from boxscan.core.results import measure_fit
from boxscan.pages.ui.network import edits

ROOT = Path(__file__).parents[1]


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))
    return AppTest.from_file(str(ROOT / "streamlit_app.py"), default_timeout=120).run()


def find(app, kind, label):
    return next(widget for widget in app.get(kind) if widget.label.startswith(label))


def settle(app):
    workspace = app.run().session_state["session"].workspace
    if not workspace.wait(0):
        workspace.wait(), app.run()
    assert not app.exception
    return workspace.project


def choose(app, kind, label, option):
    """The browser reports a choice by its label."""
    states, widget = app._tree.get_widget_states(), find(app, kind, label)
    state = next(state for state in states.widgets if state.id == widget.id)
    if kind == "selectbox":
        state.string_value = option
    else:
        state.string_array_value.data[:] = [option]
    app._run(states)
    return settle(app)


def test_the_seed_refits_other_knobs_keep_the_added_rows_and_an_example_can_be_reset(app):
    start = choose(app, "selectbox", "Example", "Blobs")
    app.session_state["session"].edit(
        lambda p: p.with_design("2:tanh").with_rows([{"x": 3, "y": 3, "class": "A"}])
    )
    before = settle(app)
    find(app, "number_input", "Seed").set_value(1)
    after = settle(app)
    assert after.table is before.table and after.is_fitted and after.model.digest != before.model.digest
    find(app, "button", "Draw other rows").click()
    redrawn = settle(app)
    assert redrawn.design == "2:tanh" and redrawn.samples.inputs[-1].tolist() == [3, 3]
    assert not np.array_equal(redrawn.samples.inputs, before.samples.inputs)
    assert find(app, "selectbox", "Example").options[0] == "Blobs, edited"
    reset = choose(app, "selectbox", "Example", "Blobs")
    assert (reset.table.digest, reset.model.digest) == (start.table.digest, start.model.digest)


def test_runs_are_told_apart_the_landscape_keeps_its_axis_and_the_best_size_is_the_one_plotted(app):
    session = app.session_state["session"]
    project = load_example("moons", Recipe(30, 0.6)).with_settings(optimizer="descent", budget=12)
    session.autosave.open(project.with_held_out(0.3))
    settle(app.switch_page("pages/Optimize.py"))
    assert find(app, "text_input", "Rate").value == "0.5"
    for rate in (0.1, 2):
        session.edit(lambda p, rate=rate: p.with_settings(rate=rate))
        session.workspace.optimize(), session.workspace.wait()
    choose(app, "button_group", "Optimize tab", "Past runs")
    assert app.dataframe[0].value["Optimizer"][:3].tolist() == [f"Descent, rate {r}" for r in (2, 0.1, 0.5)]

    choose(app, "button_group", "Optimize tab", "Landscape")
    axis = find(app, "selectbox", "Against").value
    session.edit(lambda p: p.with_settings(seed=5)), session.workspace.reset(), settle(app)
    assert find(app, "selectbox", "Against").value == axis

    choose(app, "button_group", "Optimize tab", "Width and depth")
    find(app, "button", "Sweep").click().run()
    promise = find(app, "button", "Use the best").click().label
    assert promise.endswith(f"MSE {format_mse(measure_fit(settle(app), held_out=True)[0])}")
    assert find(app, "button", "Use the best").label == promise


def test_a_derived_input_and_a_width_keep_a_projects_hand_work():
    project = edits.set_activation(load_example("circle").with_design("3,3:relu"), 2, "tanh")
    project = edits.set_width(edits.set_lock(project, 1, True), 2, 4).with_derived("x*y")
    assert project.design == "3,4:relu" and project.model.graph.nodes[3].activation == "tanh"
    assert project.model.locked.sum() == 1
    assert not edits.toggle_feature(project, "xy").derived


def test_outputs_are_named_by_class_and_rows_share_the_color_bar():
    iris = load_example("iris")
    nodes = Film(iris, iris.view(), is_moving=False).describe()["nodes"]
    assert [node["label"] for node in nodes[-3:]] == ["setosa", "versicolor", "virginica"]
    squares = load_example("squares")
    figure = draw_plot(squares)
    fills, targets = figure.dots[0]["fill"], squares.samples.targets
    assert (fills[targets.argmin()], "2") == figure.bar[0] and (fills[targets.argmax()], "50") == figure.bar[
        -2
    ]
