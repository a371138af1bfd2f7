"""`import boxscan`: DataFrames in, and DataFrames and charts out."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import altair as alt
import nbformat
import numpy as np
import pandas as pd
import pytest
import vl_convert
from nbclient import NotebookClient

import boxscan
from boxscan.core.charts.gestures import list_signals
from boxscan.core.charts.spec import build_spec
from boxscan.core.edits import add_row
from boxscan.core.optimizing import optimize

ROOT = Path(__file__).parents[1]
GRID = pd.DataFrame([(w, h, w + 2 * h > 10.5) for w in range(8) for h in range(8)], columns=["w", "h", "ok"])


@pytest.fixture(scope="module")
def result():
    return boxscan.fit(GRID, "ok", design="line", aim="exact")


def test_predictions_keep_the_index_and_match_columns_by_name(result):
    rows = GRID.sample(frac=1, random_state=0).set_axis(list("abcd") * 16)[["ok", "h", "w"]]
    answers = result.predict(rows)
    assert list(answers) == ["prediction", "p_False", "p_True"] and answers.index.equals(rows.index)
    assert answers["prediction"].equals(rows["ok"])
    assert result.project.model.predict(rows).tolist() == rows["ok"].tolist()
    assert result.predict({"h": 7, "w": 0})["prediction"].tolist() == [True]
    with pytest.raises(boxscan.InputError, match="needs the inputs w, h"):
        result.predict(rows[["w"]])


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"w": "float32", "h": "uint8"}),
        lambda frame: frame.assign(w=frame["w"].map(Decimal)),
        lambda frame: frame.assign(ok=pd.Categorical(10 * frame["ok"], [10, 0, 5])),
        lambda frame: frame.assign(ok=frame["ok"].map({True: "yes", False: "no"}).astype("string")),
        lambda frame: frame.set_axis([0, 1.5, 2], axis=1),
        lambda frame: frame.set_axis(pd.MultiIndex.from_product([["a"], list("xyz")]), axis=1),
        lambda frame: frame.set_axis(pd.MultiIndex.from_frame(frame[["w", "h"]])),
    ],
)
def test_any_data_frame_gives_the_same_answers(change):
    frame = change(GRID)
    fitted = boxscan.fit(frame, frame.columns[2], design="line", aim="exact")
    assert fitted.predict(frame)["prediction"].tolist() == frame.iloc[:, 2].tolist()


def test_missing_values_and_dates_are_kept_in_the_table():
    frame = GRID.convert_dtypes().assign(day=pd.date_range("2024-01-30", periods=64, tz="UTC"))
    frame.iloc[0, 0], frame.iloc[1, 2], frame.iloc[2, 3] = pd.NA, pd.NA, pd.NaT
    table = boxscan.fit(frame, "ok", inputs=["w", "h"], design="line").table
    assert table.isna().equals(frame.isna()) and pd.Timestamp(table["day"][3]) == pd.Timestamp("2024-02-02")


def test_added_rows_act_as_clicks_do():
    start = boxscan.example("cubic")
    added = start.add_rows(pd.DataFrame({"Inches": [62], "Pounds": [165], "Sex": ["F"]}))
    clicked = optimize(add_row(start.project, start.project.view(), (165, 62), "F"))[0]
    assert added.project.model.digest == clicked.model.digest
    assert (len(start.table), len(added.table)) == (16, 17)


def test_the_boundary_lies_where_the_class_changes(result):
    points = result.boundary(x="h")
    assert list(points) == ["piece", "h", "w"] and set(points["piece"]) == {0}
    assert np.abs(points["w"] + 2 * points["h"] - 10.5).max() < 0.5


def test_a_saved_result_loads_whole(result, tmp_path):
    result.save(tmp_path / "grid.json")
    loaded = boxscan.load(tmp_path / "grid.json")
    assert loaded.predict(GRID).equals(result.predict(GRID)) and loaded.table.equals(GRID)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: boxscan.fit(GRID, "okay"), "no column named 'okay'"),
        (lambda: boxscan.fit(GRID, "ok", aim="best"), "no aim 'best'"),
        (lambda: boxscan.fit(GRID, "ok", sead=1), "no setting 'sead'"),
        (lambda: boxscan.fit(GRID, "ok", optimizer="sgd"), "'sgd'"),
        (lambda: boxscan.fit(GRID.set_axis(list("aab"), axis=1), "b"), "Two columns are named 'a'"),
        (lambda: boxscan.fit(GRID.assign(w=np.inf), "ok"), "Numbers in w"),
        (lambda: boxscan.fit("nowhere.csv", "ok"), "nowhere.csv"),
        (lambda: boxscan.fit(3, "ok"), "DataFrame"),
        (lambda: boxscan.example("spiral"), "spirals"),
        (lambda: boxscan.example("xor").plot("a", "a"), "two different inputs"),
        (lambda: boxscan.example("xor").add_rows({"a": 2, "XOR": 1}), "'b'"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(boxscan.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("kind", "is_interactive"), [("graph", True), ("graph", False), ("log", False), ("diagram", False)]
)
def test_the_dashboards_charts_validate_apart_from_their_event_signals(kind, is_interactive):
    spec = build_spec(kind, is_interactive=is_interactive)
    alt.LayerChart.validate({**spec, "params": [p for p in spec["params"] if p not in list_signals()]})


def test_charts_can_stand_side_by_side(result):
    charts = result.plot() | boxscan.example("planets").plot() | result.plot_network()
    drawn = vl_convert.vegalite_to_svg(charts.to_dict())
    assert all(f">{word}<" in drawn for word in ("True", "boundary", "residual", "Period", "positive weight"))


def test_a_notebook_fits_shows_layers_and_saves(tmp_path):
    cells = [
        f"import altair as alt, pandas as pd, boxscan\nframe = pd.DataFrame({GRID.to_dict('list')})",
        "result = boxscan.fit(frame, 'ok', design='line', aim='exact')\nresult",
        "rule = alt.Chart(pd.DataFrame({'w': [3.5]})).mark_rule(color='#123456').encode(x='w')\n"
        "(result.plot(curves=['y = x + 1']) + rule).save('plot.json')\nresult.save('project.json')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    (shown,) = notebook.cells[1].outputs
    assert all("0 rows wrong" in shown.data[kind] for kind in ("text/plain", "text/html"))
    assert "h > -0.5w + 5.25" in shown.data["text/plain"]
    drawn = vl_convert.vegalite_to_svg(json.loads((tmp_path / "plot.json").read_text()))
    assert 'stroke="#123456"' in drawn and ">y = x + 1<" in drawn
    assert len(boxscan.load(tmp_path / "project.json").table) == 64


def test_the_import_is_light_and_the_engine_has_one_name():
    code = (
        "import os, sys, boxscan; before = dict(os.environ); assert 'numpy' not in sys.modules;"
        "boxscan.example('xor'); assert not {'streamlit', 'altair'} & set(sys.modules);"
        "assert before == dict(os.environ); import core"
    )
    ended = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert ended.stderr.endswith("ImportError: Import the engine as boxscan.core, not as core.\n")
