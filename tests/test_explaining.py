"""Importance, effects and one row's answer, on functions whose answers are known."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
import vl_convert

import boxscan
from boxscan.core.analysis.attribution import attribute, find_flips
from boxscan.core.analysis.importance import measure_importance, trace_effects
from boxscan.core.cli import main
from boxscan.core.models.predictor import Predictor
from boxscan.core.tables.samples import Samples

POINTS = np.random.default_rng(0).random((150, 3))


@dataclass(frozen=True, eq=False)
class Function(Predictor):
    formula: Callable
    calls: list = field(default_factory=list)
    digest = b""

    def scores(self, points):
        self.calls.append(len(points))
        return self.formula(*points.T).reshape(len(points), -1)


def make(formula, classes=0):
    return Function(("a", "b", "c"), classes, formula), Samples.of(POINTS, np.zeros(len(POINTS)), classes)


def make_voyage(rows=200):
    """Sex matters most, then the ticket. The port and the age, which has blanks, do nothing."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(1, 70, rows)),
            "ticket": random.integers(1, 4, rows),
            "sex": random.choice(["female", "male"], rows),
            "port": random.choice(["C", "Q", "S"], rows),
        }
    )
    logits = 3.5 * (frame["sex"] == "female") - frame["ticket"] + random.logistic(size=rows)
    return frame.assign(fate=np.where(logits > 0, "saved", "lost"))


def test_importance_is_the_mean_change_in_the_answer_and_takes_one_call():
    model, samples = make(lambda a, b, c: 6 * a + 3 * b)
    # Two even draws from 0 to 1 are a third apart on average.
    assert measure_importance(model, samples) == pytest.approx([2, 1, 0], rel=0.1, abs=1e-12)
    assert len(model.calls) == 1


def test_an_effect_is_the_mean_answer_along_one_input_where_there_is_one():
    model, samples = make(lambda a, b, c: a**2 + np.where(c < 0.1, np.nan, b))
    (effect,) = trace_effects(model, samples, [0])
    assert effect.outputs[:, 0] == pytest.approx(effect.stops**2 + POINTS[:, 1].mean(), abs=0.05)


def test_the_parts_of_an_answer_are_its_shapley_values():
    model, samples = make(lambda a, b, c: 2 * a + b * c)
    usual, parts, answer, _ = attribute(model, samples, np.array([1.0, 2.0, 0.0]))
    a, b, c = POINTS.T
    by_b = (((2 - b) * c).mean() + 0) / 2
    assert parts == pytest.approx([2 - 2 * a.mean(), by_b, -(b * c).mean() - by_b])
    assert answer == 2 and usual + parts.sum() == pytest.approx(2)


def test_a_flip_is_the_least_change_of_one_input_or_else_of_few():
    model, samples = make(lambda a, b, c: 2 * a + b - 1.5, classes=2)
    first, second = find_flips(model, samples, np.array([0.4, 0.4, 0.5]))
    assert first.point == pytest.approx([0.55, 0.4, 0.5], abs=0.003) and first.predicted == 1
    assert second.point == pytest.approx([0.4, 0.7, 0.5], abs=0.003)
    model, _ = make(lambda a, b, c: np.minimum(a, b) - 0.6, classes=2)
    (both,) = find_flips(model, samples, np.array([0.1, 0.1, 0.5]))
    assert both.point[:2].min() > 0.6 and both.point[2] == 0.5
    assert not find_flips(make(lambda a, b, c: a - 2, classes=2)[0], samples, POINTS[0])


def test_python_and_the_command_line_speak_of_the_persons_columns(tmp_path, capsys):
    frame, path = make_voyage(), str(tmp_path / "voyage.json")
    result = boxscan.fit(frame, "fate", design="line")
    assert list(result.importance.index[:2]) == ["sex", "ticket"] and len(result.importance) == 4
    drawn = vl_convert.vegalite_to_svg(result.plot_effects(2).to_dict())
    assert all(f">{word}<" in drawn for word in ("sex", "female", "ticket")) and ">port<" not in drawn
    result.save(path)
    row = str(frame.index[(frame["sex"] == "male") & (frame["ticket"] == 2)][0] + 1)
    assert main(["explain", path, "--json", "--row", row]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["importance"] == result.importance.to_dict()
    assert {"change": {"sex": "female"}, "prediction": "saved"} in printed["row"]["flips"]
    assert main(["explain", path, "--row", "201"]) == 2 and "no row 201" in capsys.readouterr().err
