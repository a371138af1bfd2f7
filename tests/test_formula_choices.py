"""The choice of formulas, from Python and from the command line."""

import json
import math
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import boxscan
from boxscan.core.cli import main
from boxscan.core.keeping.files import read_project
from boxscan.core.results import find_readout
from boxscan.pages.ui.formula import reading

NAMES = {**vars(math), "abs": abs, "max": max, "min": min, "fill": lambda x, usual: usual if x != x else x}


def run(expression, frame):
    rows = (
        {f"x{number}": cell for number, cell in enumerate(row, start=1)} for row in frame.to_numpy(object)
    )
    return np.array([eval(expression, {"__builtins__": {}}, {**NAMES, **row}) for row in rows], float)


@pytest.fixture(scope="module")
def rents():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"area": random.uniform(20, 120, 150), "side": random.choice(["east", "west"], 150)})
    frame["floor"] = np.where(random.random(150) < 0.1, np.nan, random.integers(9, size=150))
    rent = (
        9 * frame.area + 200 * (frame.side == "west") + 15 * frame.floor.fillna(4) + random.normal(0, 10, 150)
    )
    return frame, boxscan.fit(frame.assign(rent=rent), "rent", design="line")


def test_each_choice_is_what_its_expression_says_and_can_become_the_model(rents):
    frame, result = rents
    choices, answers = result.formulas, result.predict(frame).prediction
    assert len(choices) > 1 and result.formula.text in [choice.text for choice in choices]
    assert [choice.terms for choice in choices] == sorted(choice.terms for choice in choices)
    for choice in choices:
        printed = run(choice.expression, frame)
        assert choice.predict(frame).prediction.to_numpy() == pytest.approx(printed)
        assert choice.agreement == pytest.approx(
            1 - np.mean((printed - answers) ** 2) / answers.var(), abs=0.1
        )
    constants = result.formula.fit().constants
    assert (abs(constants.value - 9) < 3 * constants.standard_error).any()


def test_terms_picks_the_most_accurate_that_is_short_enough(rents, tmp_path, capsys):
    rents[1].save(path := tmp_path / "rents.json")
    for terms in (1, 2, 3, 50):
        assert main(["formula", str(path), "--terms", str(terms), "--json"]) == 0
        told = json.loads(capsys.readouterr().out)
        allowed = [choice for choice in told["choices"] if choice["terms"] <= terms] or told["choices"][:1]
        assert told["expression"] == min(allowed, key=lambda choice: choice["error"])["expression"]


def test_trim_quotes_agreement_with_the_model_that_is_kept(tmp_path, capsys):
    result, first, second = boxscan.example("cubic"), tmp_path / "first.json", tmp_path / "second.json"
    result.save(first)
    told = []
    for options in ([first, "--trim"], [first, "--trim", "--save", second], [second]):
        assert main(["formula", *map(str, options), "--json"]) == 0
        told.append(json.loads(capsys.readouterr().out))
    assert (
        told[0]["expression"] == told[1]["expression"] == told[2]["expression"] != result.formula.expression
    )
    assert told[0]["agreement"] < told[1]["agreement"] == told[2]["agreement"]


@pytest.mark.parametrize("name", ["circle", "iris"])
def test_a_rule_for_classes_can_become_the_model(name):
    result = boxscan.example(name)
    table, target = result.table, result.project.roles.target
    before = np.mean(result.formula.predict(table).prediction == table[target])
    assert np.mean(result.formula.fit().predict(table).prediction == table[target]) >= before - 0.02 > 0.85


def test_a_redraw_does_not_wait_for_the_search(monkeypatch, tmp_path):
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))
    released, find = threading.Event(), reading.find_readout
    monkeypatch.setattr(
        reading, "find_readout", lambda *given, **more: released.wait(60) and find(*given, **more)
    )
    app = AppTest.from_file(str(Path(__file__).parents[1] / "streamlit_app.py"), default_timeout=30).run()
    session = app.session_state["session"]
    session.workspace.wait(None)
    assert "Reading the formula…" in [caption.value for caption in app.run().caption] and not app.latex
    released.set()
    assert reading.get_search(session, is_quick=True).wait(30)
    assert "x^{3}" in app.run().latex[0].value


def test_a_rule_is_not_solved_for_a_weak_input_beside_one_with_blanks():
    project = read_project((Path(__file__).parent / "fixtures" / "grown_v2.json").read_bytes())
    assert find_readout(project).rules[0].formula.text.startswith("True when fill(size")
