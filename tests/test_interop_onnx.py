"""ONNX files, as scikit-learn's exporter writes them and as built by hand."""

import json
import pickle
from itertools import pairwise

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.helper import make_node
from onnx.reference import ReferenceEvaluator
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import boxscan
from boxscan import InputError
from boxscan.core.cli import main
from boxscan.core.interop.importing import import_onnx
from boxscan.core.tables.frames import from_frame
from tests.onnx_building import build

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TRIES = 80
RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(2, 1, (90, 2)), columns=["leaf size", "b"])
SINGLES = ROWS.to_numpy(np.float32)
TOTAL = ROWS.sum(axis=1)
TABLE = from_frame(ROWS.assign(t=TOTAL))


def take(model, **options):
    data = model if isinstance(model, bytes) else model.SerializeToString()
    return import_onnx(data, TABLE, "t", title="Model", **options)[0]


@pytest.mark.parametrize("labels", [np.where(TOTAL > 4, "tall", "short"), np.digitize(TOTAL, [3, 5]) + 7])
@pytest.mark.parametrize("last", [LogisticRegression(), MLPClassifier((5, 4), max_iter=20, random_state=0)])
def test_the_command_imports_what_the_exporter_wrote(last, labels, tmp_path, capsys, monkeypatch):
    model = make_pipeline(StandardScaler(), last).fit(SINGLES, labels)
    monkeypatch.chdir(tmp_path)
    onnx.save(to_onnx(model, SINGLES[:1]), "model.onnx")
    ROWS.assign(kind=labels).rename_axis("id").to_csv("rows.csv")
    assert boxscan.inspect("model.onnx", ROWS, labels).is_whole
    monkeypatch.delattr(ReferenceEvaluator, "run")
    assert main(["import", "model.onnx", "rows.csv", "--target", "kind", "--save", "p.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["misclassified"] == (model.predict(SINGLES) != labels).sum()
    answers = boxscan.load("p.json").predict(ROWS)
    assert answers.prediction.tolist() == model.predict(SINGLES).tolist()
    assert np.abs(answers.filter(like="p_").to_numpy() - model.predict_proba(SINGLES)).max() < 1e-6


def test_named_inputs_are_matched_by_name():
    rows = ROWS.astype(np.float32).iloc[:, ::-1]
    model = make_pipeline(StandardScaler(), Ridge()).fit(rows, rows.b - 3 * rows["leaf size"])
    project = take(to_onnx(model, rows[:1]))
    assert project.roles.inputs == ("b", "leaf size")
    assert np.allclose(project.model.predict(rows), model.predict(rows), rtol=0, atol=1e-5)


def test_skip_links_and_bent_activations_match_onnxs_own_evaluator():
    model = build(
        make_node("Gemm", ["x", "w1", "b1"], ["h"], transB=1, alpha=0.5, beta=2.0),
        make_node("LeakyRelu", ["h"], ["leaky"], alpha=0.25),
        make_node("MatMul", ["leaky", "w2"], ["g"]),
        make_node("Clip", ["g", "low", "high"], ["clipped"]),
        make_node("Sub", ["leaky", "clipped"], ["residual"]),
        make_node("Mul", ["x", "x"], ["squares"]),
        make_node("Tanh", ["residual"], ["bent"]),
        make_node("Concat", ["bent", "squares"], ["all"], axis=1),
        make_node("MatMul", ["all", "w3"], ["sum"]),
        make_node("Sigmoid", ["sum"], ["y"]),
        **{
            name: RANDOM.normal(size=size)
            for name, size in {"w1": (3, 2), "b1": 3, "w2": (3, 3), "w3": (5, 1)}.items()
        },
        low=-0.5,
        high=0.7,
    )
    points = RANDOM.normal(0, 3, (500, 2))
    (expected,) = ReferenceEvaluator(model).run(None, {"x": points})
    assert np.abs(take(model).model.scores(points) - expected).max() < 1e-12


def test_another_model_is_named_by_its_operators_and_can_still_be_inspected():
    tree = DecisionTreeRegressor(max_depth=2).fit(SINGLES, TOTAL)
    model = to_onnx(tree, SINGLES[:1])
    with pytest.raises(InputError, match="aren't supported: TreeEnsembleRegressor"):
        take(model)
    result = boxscan.inspect(model, ROWS)
    assert not result.is_whole
    assert np.allclose(result.predict(ROWS).prediction, tree.predict(SINGLES), atol=1e-5)


def test_weights_in_a_second_file_are_read_only_from_the_models_folder(tmp_path, monkeypatch):
    model = build(make_node("MatMul", ["x", "w"], ["y"]), w=[[1.0], [1.0]])
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    data = (tmp_path / "m.onnx").read_bytes()
    assert np.allclose(take(data, folder=tmp_path).model.predict(ROWS), TOTAL)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="keeps its weights in a second file"):
        take(data)
    (tmp_path / "inner").mkdir()
    model = onnx.load_model_from_string(data)
    model.graph.initializer[0].external_data[0].value = "../m.data"
    with pytest.raises(InputError, match="can't be read"):
        take(model, folder=tmp_path / "inner")


def chain(operator, length):
    names = ["x", *(f"h{at}" for at in range(length - 1)), "y"]
    return [make_node(operator, [a], [b]) for a, b in pairwise(names)]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (pickle.dumps(Ridge()), "is a pickle"),
        (b"a,b\n1,2\n", "isn't an ONNX model"),
        (build(make_node("Conv", ["x"], ["h"]), make_node("Erf", ["h"], ["y"])), "supported: Conv, Erf"),
        (build(make_node("Relu", ["x"], ["y"], domain="mine")), "supported: mine.Relu"),
        (build(*chain("Tanh", 12)), "more hidden layers than the limit"),
        (build(*chain("Identity", 500)), "500 operators"),
        (build(make_node("MatMul", ["x", "w"], ["y"]), w=np.ones((2, 300))), "300 nodes in a layer"),
        (build(make_node("MatMul", ["x", "w"], ["y"]), w=np.ones((2, 10**5), "f2")), "200,000 parameters"),
        (build(make_node("MatMul", ["x", "w"], ["y"]), w=np.ones((3, 1))), "takes 3 values, and is given 2"),
        (build(make_node("MatMul", ["x", "w"], ["y"]), w=[[1], [np.nan]]), "NaN"),
        (build(make_node("Softmax", ["x"], ["y"], axis=0)), "works across rows"),
        (build(make_node("Dropout", ["x", "p", "on"], ["y"]), p=0.5, on=True), "training mode"),
        (build(make_node("Relu", ["nothing"], ["y"])), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_imported_is_refused_with_the_reason(model, message):
    with pytest.raises(InputError, match=message):
        take(model)


def test_a_damaged_file_is_either_imported_or_refused():
    model = MLPClassifier(2, max_iter=1, random_state=0).fit(SINGLES, TOTAL > 4)
    data, table = to_onnx(model, SINGLES[:1]).SerializeToString(), from_frame(ROWS.assign(t=TOTAL > 4))
    random, refused = np.random.default_rng(1), 0
    for at, byte in zip(
        random.integers(len(data), size=TRIES), random.integers(256, size=TRIES), strict=True
    ):
        try:
            import_onnx(data[:at] + bytes([byte]) + data[at + 1 :], table, "t", title="Model")
        except InputError:
            refused += 1
    assert 0 < refused < TRIES
