"""The command line's names, keys and exit codes."""

import csv
import io
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from boxscan.core.cli import main
from boxscan.core.keeping.files import read_project

ROOT = Path(__file__).parents[1]
ARTICLE = ROOT / "data" / "cubic_challenge.csv"


@pytest.fixture
def boxscan(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. The result is its output, or for a refusal its message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main(list(map(str, arguments))) == code
        output, notes = capsys.readouterr()
        return notes if code else json.loads(output) if "--json" in arguments else output

    return run


def fit_article(boxscan, design="cubic", rows=16):
    Path("t.csv").write_text("\n".join(ARTICLE.read_text().splitlines()[: rows + 1]))
    options = ["--design", design, "--positive", "F", "--center", 144, 66, "--save", "p.json", "--json"]
    return boxscan("fit", "t.csv", "--target", "Sex", *options)


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_fit_predict_scan_and_formula_tell_one_story(boxscan):
    fit = fit_article(boxscan)
    assert (fit["rows"], fit["inputs"], fit["misclassified"], fit["stop"]) == (
        16,
        ["Pounds", "Inches"],
        0,
        "goal",
    )
    rows = read_csv(boxscan("predict", "p.json", "t.csv"))
    assert [row["prediction"] for row in rows] == [row["Sex"] for row in rows]
    assert np.mean([(float(row["p_F"]) - (row["Sex"] == "F")) ** 2 for row in rows]) == pytest.approx(
        fit["mse"]
    )

    scan = boxscan("scan", "p.json", "--json")
    assert scan["axes"] == fit["inputs"] and scan["proven"] > 0.99
    assert sorted(end["row"] for end in scan["sweep"]) == list(range(1, 17))
    assert {contour["level"] for contour in scan["contours"]} == {0.01, 0.5, 0.99}
    for contour in scan["contours"]:
        Path("on.csv").write_text("Pounds,Inches\n" + "\n".join(f"{x},{y}" for x, y in contour["points"]))
        probabilities = [float(row["p_F"]) for row in read_csv(boxscan("predict", "p.json", "on.csv"))]
        assert probabilities == pytest.approx([contour["level"]] * len(probabilities), abs=1e-3)

    formula = boxscan("formula", "p.json", "--json")
    assert formula["exact"] and formula["positive_class"] == "F" and formula["agreement"] > 0.99
    for row in rows:
        value = eval(formula["expression"], {"x1": float(row["Pounds"]), "x2": float(row["Inches"])})
        assert (value > 0) == (row["Sex"] == "F")


def test_a_numeric_fit_needs_no_options_and_exports_as_python(boxscan):
    fit = boxscan("fit", ROOT / "data" / "three_x.csv", "--target", "y", "--save", "p.json", "--json")
    assert fit["misclassified"] is None and fit["inputs"] == ["x"]
    scope = {}
    exec(boxscan("formula", "p.json", "--as", "python"), scope)
    assert math.isclose(scope["predict"](7.0), 21)


def test_table_prints_plain_csv(boxscan):
    Path("t.csv").write_bytes("Größe;Art\n1,5;ä\n2,25;NA\n".encode("cp1252"))
    assert boxscan("table", "t.csv") == "Größe,Art\n1.5,ä\n2.25,\n"


def test_a_missed_goal_is_a_result(boxscan):
    fit = boxscan("fit", ROOT / "data" / "xor.csv", "--target", "XOR", "--design", "line", "--json")
    assert fit["stop"] != "goal" and fit["misclassified"] > 0


def test_force_adds_the_rows_that_it_reports(boxscan):
    fit_article(boxscan, rows=10)
    forced = boxscan("force", "p.json", "y = 0.008x³", "--save", "q.json", "--json")
    assert 0 < len(forced["added"]) <= 6 and forced["distance"] <= 0.01
    table = read_project(Path("q.json").read_bytes()).table
    assert table["Pounds"].values[10:].tolist() == [row["Pounds"] for row in forced["added"]]


def test_force_leaves_a_chosen_design_that_cannot_draw_the_curve(boxscan):
    assert fit_article(boxscan, "auto", rows=10)["design"] == "line"
    forced = boxscan("force", "p.json", "y = 0.008x³", "--save", "q.json", "--json")
    assert forced["design"] == "cubic" and forced["distance"] <= 0.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "none.csv", "--target", "Sex"], "none.csv"),
        (["fit", "t.csv", "--target", "Sx"], "Sx"),
        (["fit", "t.csv", "--target", "Sex", "--design", "8:bogus"], "bogus"),
        (["fit", "t.csv", "--target", "Sex", "--design", "250,250:tanh"], "50,000"),
        (["fit", "t.csv", "--target", "Sex", "--inputs", "Name"], "Name"),
        (["fit", "t.csv", "--target", "Sex", "--center", "1"], "center"),
        (["fit", "t.csv", "--target", "Sex", "--seed", "-1"], "-1"),
        (["fit", "t.csv", "--target", "Sex", "--save", "t.csv"], "not a boxscan project"),
        (["predict", "p.json", ROOT / "data" / "xor.csv"], "Pounds"),
        (["scan", "t.csv"], "not a boxscan project"),
        (["force", "p.json", "y = 2x +* 3", "--save", "q.json"], "character 9"),
        (["table", "."], "directory"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(boxscan, arguments, cause):
    fit_article(boxscan)
    assert cause in boxscan(*arguments, code=2)


def test_the_engine_runs_without_loading_streamlit():
    code = (
        f"import sys; from boxscan.core.cli import main; main(['fit', {str(ARTICLE)!r}, '--target', 'Sex'])"
    )
    subprocess.run(
        [sys.executable, "-c", code + "; assert 'streamlit' not in sys.modules"], cwd=ROOT, check=True
    )
