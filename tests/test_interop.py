"""Real models from scikit-learn, and plain functions, through `boxscan.inspect`."""

import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

import boxscan
from boxscan import InputError
from boxscan.core.charts.plot import draw_plot

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def make_disc(rows=400, seed=0):
    disc = pd.DataFrame(np.random.default_rng(seed).uniform(-5, 5, (rows, 2)), columns=["x", "y"])
    return disc.assign(side=np.where(disc.x**2 + disc.y**2 < 9, "in", "out"))


def make_people(rows=300, seed=0):
    """Numbers in large units, blanks, text, a number that is a code, and a name."""
    random = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "name": [f"Person {seed}-{row}" for row in range(rows)],
            "age": np.where(random.random(rows) < 0.1, np.nan, random.uniform(18, 80, rows)),
            "income": random.lognormal(10, 0.5, rows),
            "city": random.choice(["Oslo", "Lima", "Pune", "Kiel"], rows, p=[0.5, 0.3, 0.19, 0.01]),
            "tier": random.choice([1, 2, 3], rows),
        }
    )
    score = (people.age.fillna(30) - 50) / 10 + 2 * (people.city == "Lima") - 2 * (people.tier == 2)
    return people.assign(buys=np.where(score + random.normal(0, 0.5, rows) > 0, "yes", "no"))


def prepare_people():
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city", "tier"]),
    )


DISC, PEOPLE = make_disc(), make_people()
XY, WIDER = DISC[["x", "y"]], 3 * make_disc(seed=1)[["x", "y"]]
NOISY = DISC.x + DISC.y + WIDER.x / 9 + np.random.default_rng(2).normal(size=len(DISC))
SECTORS = np.digitize(np.arctan2(DISC.y, DISC.x), [-1, 1]) * 10


def list_probabilities(result, rows):
    return result.predict(rows).filter(like="p_").to_numpy()


def assert_boundary_is_the_models(result, predict):
    """Just to either side of the line's vertices, the model itself gives different classes."""
    points = result.boundary()[["x", "y"]].to_numpy()
    assert len(points) > 100
    offsets = np.outer([2e-3, 1e-5], [1, 1, -1, -1, 1, -1, -1, 1]).reshape(-1, 2)
    around = np.array([predict(pd.DataFrame(points + offset, columns=["x", "y"])) for offset in offsets])
    assert (around != around[0]).any(axis=0).mean() > 0.99


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (LogisticRegression(), DISC.x + 2 * DISC.y > 1),
        (make_pipeline(MinMaxScaler(), PCA(), LogisticRegression()), SECTORS),
        (make_pipeline(StandardScaler(), MLPClassifier((8, 5), max_iter=30, random_state=0)), DISC.side),
        (
            GridSearchCV(MLPClassifier(4, "logistic", max_iter=9, random_state=0), {"alpha": [1]}, cv=2),
            SECTORS,
        ),
    ],
)
def test_plain_classifiers_come_in_whole_and_can_be_saved(model, labels, tmp_path):
    kept = np.asarray(labels) != 20  # of three classes, the table lacks one
    result = boxscan.inspect(model.fit(XY, labels), XY[kept], labels[kept])
    assert result.is_whole
    assert result.predict(WIDER).prediction.tolist() == model.predict(WIDER).tolist()
    result.save(tmp_path / "model.json")
    for each in (result, boxscan.load(tmp_path / "model.json")):
        assert np.abs(list_probabilities(each, WIDER[["y", "x"]]) - model.predict_proba(WIDER)).max() < 1e-9


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        TransformedTargetRegressor(
            MLPRegressor(hidden_layer_sizes=6, max_iter=20), transformer=StandardScaler()
        ),
    ],
)
def test_regressors_on_arrays_come_in_whole(model):
    rows = XY.to_numpy()
    result = boxscan.inspect(model.fit(rows, 500 + 40 * rows[:, 0] * rows[:, 1]), rows)
    assert result.is_whole
    assert np.allclose(
        result.predict(WIDER.set_axis(["x1", "x2"], axis=1)).prediction, model.predict(WIDER.values)
    )


def test_a_margin_is_not_passed_off_as_a_probability():
    labels = DISC.x > DISC.y
    result = boxscan.inspect(LinearSVC().fit(XY, labels), XY, labels)
    assert result.is_whole
    assert set(list_probabilities(result, WIDER).ravel()) == {0, 1}


def test_a_pipeline_that_encodes_its_own_columns_comes_in_whole_and_stays_so_after_a_click(tmp_path):
    model = make_pipeline(
        prepare_people(), MLPClassifier(6, "tanh", solver="lbfgs", max_iter=30, random_state=0)
    )
    model.fit(PEOPLE.drop(columns="buys"), PEOPLE.buys)
    # Kiel is known to the model and missing from the table, and Rome is known to neither.
    result = boxscan.inspect(model, PEOPLE[PEOPLE.city != "Kiel"].iloc[:, ::-1], "buys")
    assert result.is_whole
    assert result.project.roles.inputs == ("age", "income", "city", "tier")
    new = make_people(seed=1).drop(columns="buys")
    new.loc[:5, "city"], new.loc[6:9, "city"] = "Rome", "Kiel"
    met = new.dropna().tail(1)
    result.add_rows(met.assign(buys=model.predict(met))).save(tmp_path / "model.json")
    moved = boxscan.Result(result.project.with_center([20, 1e4, 0, 0]))
    for each in (result, boxscan.load(tmp_path / "model.json"), moved):
        assert np.abs(list_probabilities(each, new) - model.predict_proba(new)).max() < 1e-9


def test_a_click_on_an_imported_network_is_met_and_leaves_the_rest():
    model = MLPClassifier(8, "tanh", solver="lbfgs", max_iter=60, random_state=0).fit(XY, DISC.side)
    click = pd.DataFrame({"x": [3.4], "y": [0.0], "side": ["in"]})
    assert model.predict(click[["x", "y"]]) == "out"
    clicked = boxscan.inspect(model, DISC, "side").add_rows(click)
    assert clicked.predict(click).prediction[0] == "in"
    far = XY[XY.x < 0]
    assert np.abs(list_probabilities(clicked, far) - model.predict_proba(far)).max() < 0.01


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        MLPClassifier(12, "tanh", solver="lbfgs", alpha=0.1, max_iter=100, random_state=0),
        RandomForestClassifier(15, random_state=0),
    ],
)
def test_a_model_of_a_disc_reads_as_a_circle(model):
    result = boxscan.inspect(model.fit(XY, DISC.side), DISC, "side")
    assert_boundary_is_the_models(result, model.predict)
    assert re.search(r"Fitted to the model's answers \((circle|ellipse)\)", repr(result))
    fresh = make_disc(seed=1)
    assert (result.formula.predict(fresh).prediction == fresh.side).mean() > 0.96


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (FixedThresholdClassifier(LogisticRegression(C=0.01), threshold=0.8), DISC.x > DISC.y),
        (SVC(), SECTORS),
    ],
)
def test_the_boundary_is_that_of_predict_where_scores_would_say_otherwise(model, labels):
    assert_boundary_is_the_models(boxscan.inspect(model.fit(XY, labels), XY), model.predict)


def test_boosting_on_a_table_with_categories():
    people = PEOPLE.drop(columns="name").astype({"city": "category"})
    rows = people.drop(columns="buys")
    model = HistGradientBoostingClassifier(max_iter=15, categorical_features=["city", "tier"])
    result = boxscan.inspect(model.fit(rows, people.buys), people, "buys")
    assert not result.is_whole
    assert np.abs(list_probabilities(result, rows) - model.predict_proba(rows)).max() < 1e-9
    assert result.project.model.encoder[3].categories == ("1", "2", "3")
    assert result.importance.index[[0, -1]].tolist() == ["age", "income"]
    strict = result.with_threshold(0.7).predict(rows)
    assert (strict.prediction == "yes").tolist() == (model.predict_proba(rows)[:, 1] > 0.7).tolist()
    assert np.allclose(strict.p_yes, model.predict_proba(rows)[:, 1])


def test_what_only_looks_linear_stays_a_black_box():
    counts = np.exp(DISC.x / 3).round()
    clipped = make_pipeline(MinMaxScaler(clip=True), LinearRegression())
    for model in (PoissonRegressor(), clipped):
        result = boxscan.inspect(model.fit(XY, counts), XY)
        assert not result.is_whole
        assert np.allclose(result.predict(WIDER).prediction, model.predict(WIDER))


def test_a_model_that_fails_in_the_plots_margin_is_still_drawn():
    rows = XY + 5.01
    model = make_pipeline(FunctionTransformer(np.log), LogisticRegression()).fit(rows, DISC.x > DISC.y)
    assert len(boxscan.inspect(model, rows).boundary()) > 50


def test_a_function_is_asked_in_few_batches_and_reads_as_its_formula():
    sizes = []

    def inside(frame):
        sizes.append(len(frame))
        return frame.x**2 + frame.y**2 < 9

    result = boxscan.inspect(inside, XY)
    assert len(sizes) <= 3
    assert np.abs(np.hypot(*result.boundary()[["x", "y"]].to_numpy().T) - 3).max() < 1e-3
    assert len(sizes) < 100
    assert result.predict({"x": 0, "y": 0}).prediction.tolist() == [True]
    assert result.formula.text.endswith("x² + y² < 9")


def test_whole_numbers_stay_numbers_for_a_function_that_does_arithmetic_on_a_matrix():
    counts = np.column_stack([np.arange(40), np.arange(40) % 7, np.ones(40, int)])
    result = boxscan.inspect(lambda rows: 3 * rows[:, 0] + rows[:, 1] * rows[:, 2], counts)
    assert result.predict({"x1": 0.5, "x2": 0.25, "x3": 2}).prediction.tolist() == [2]


def test_the_formula_and_the_axes_are_the_models_and_not_the_tables():
    table = XY.assign(a=WIDER.x, b=WIDER.y, t=2 * WIDER.x + WIDER.y)
    assert boxscan.inspect(lambda frame: 5 * frame.x * frame.y, table, "t").formula.text == "t = 5x·y"
    result = boxscan.inspect(lambda frame: frame.x > frame.y, table.assign(t=table.t > 0), "t")
    assert result.boundary().columns.tolist() == ["piece", "x", "y"]


def test_a_function_gets_the_types_that_the_table_has():
    rows = PEOPLE.drop(columns=["age", "buys"]).assign(
        member=PEOPLE.tier > 1, since=pd.date_range("2020-01-01", periods=len(PEOPLE), tz="Europe/Oslo")
    )

    def price(frame):
        rate = np.array([0, 5, 7, 20])[frame.tier] + frame.city.str.len() * ~frame.member
        return rate * frame.income / 100 + frame.since.dt.day + 0 * frame.name.str.len()

    result = boxscan.inspect(price, rows)
    assert "name" not in result.project.roles.inputs
    assert np.allclose(result.predict(rows).prediction, price(rows))
    assert draw_plot(replace(result.project, axes=("income", "tier"))).backdrop


@pytest.mark.parametrize(
    "function",
    [
        lambda frame: 1 / (1 + np.exp(frame.x**2 + frame.y**2 - 9)),
        lambda frame: frame.x**2 + frame.y**2 - 9,
        lambda frame: np.column_stack([9 - frame.x**2, frame.y**2]),
        lambda frame: np.where(frame.x**2 + frame.y**2 < 9, -1, 1),
        lambda frame: ["in" if x * x + y * y < 9 else "out" for x, y in frame.to_numpy()],
        lambda frame: pd.DataFrame({"out": frame.y**2, "in": 9 - frame.x**2}),
    ],
)
def test_every_way_to_give_a_class_is_understood(function):
    assert boxscan.inspect(function, DISC, "side").predict(DISC).prediction.tolist() == DISC.side.tolist()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda frame: frame.z, "raised AttributeError.*'z'"),
        (lambda frame: np.log(frame.x), r"NaN or infinity for \d+ of the table's rows"),
        (lambda frame: frame.x.sum(), "Given 400 rows, the model returned a single float64"),
        (lambda frame: frame.to_numpy().T, r"shape \(2, 400\)"),
        (lambda frame: np.random.default_rng().random(len(frame)), "different answers"),
        (lambda frame: frame.x - frame.x.mean(), "its own row alone"),
        (lambda frame: (frame.x, frame.y), "returned a tuple"),
        (SVC(), "isn't fitted yet"),
        (SVC, "is a class"),
        (DISC, "is no model"),
        (StandardScaler().fit(XY), "has no predict"),
        (LinearRegression().fit(XY.rename(columns={"y": "z"}), DISC.x), "the table lacks: z"),
        (LinearRegression().fit(np.eye(3), [1, 2, 3]), "takes 3 columns, and there are 2"),
        (LinearRegression().fit(XY, DISC.x), "predicts a number, and the column side holds text"),
        (SVC().fit(XY, SECTORS), "3 classes, which don't match these 2"),
    ],
)
def test_a_model_that_misbehaves_gets_a_clear_error(model, message):
    with pytest.raises(InputError, match=message):
        boxscan.inspect(model, DISC, "side")


def test_a_result_outlives_a_refit_of_its_model():
    model = SVC().fit(XY, DISC.side)
    result, before = boxscan.inspect(model, XY), clone(model).fit(XY, DISC.side)
    model.fit(XY, DISC.x > 0)
    assert result.predict(WIDER).prediction.tolist() == before.predict(WIDER).tolist()


def test_a_black_box_says_what_it_cannot_do_and_its_imitation_can(tmp_path, monkeypatch, capsys):
    model = SVC().fit(XY, DISC.side)
    result, path = boxscan.inspect(model, DISC, "side"), tmp_path / "model.json"
    for attempt in (lambda: result.save(path), lambda: result.add_rows(DISC.head(1)), result.plot_network):
        with pytest.raises(InputError, match=r"not its weights.*imitate"):
            attempt()
    assert "seen only through its answers" in repr(result)
    imitation = result.imitate("quadratic")
    imitation.save(path)
    stated = float(imitation.notes[0].split("Agreement: ")[1].split("%")[0]) / 100
    measured = (boxscan.load(path).predict(WIDER / 3).prediction == model.predict(WIDER / 3)).mean()
    assert 0.97 < stated < 1
    assert abs(stated - measured) < 0.02
    monkeypatch.setattr("boxscan.core.api.show_project", lambda project: project.title)
    assert re.fullmatch(r"Imitation of SVC \(agreement 9[89].*%\)", result.show())
    assert "only imitates" in capsys.readouterr().err


def test_the_libraries_stay_optional(monkeypatch):
    for name in {*sys.modules, "onnx", "torch"}:
        if name.startswith("boxscan.core.interop."):
            monkeypatch.delitem(sys.modules, name)
        elif name.partition(".")[0] in ("sklearn", "onnx", "torch"):
            monkeypatch.setitem(sys.modules, name, None)
    assert len(boxscan.inspect(lambda frame: frame.x > frame.y, XY).boundary())
    with pytest.raises(InputError, match=r'pip install ".\[sklearn\]"'):
        boxscan.Classifier()
    with pytest.raises(InputError, match=r'pip install ".\[onnx\]"'):
        boxscan.inspect("model.onnx", XY)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (RandomForestClassifier(6, random_state=0), NOISY > 0),
        (ExtraTreesClassifier(5, min_samples_leaf=3, random_state=0), np.digitize(NOISY, [-2, 2])),
        (GradientBoostingClassifier(n_estimators=8), np.digitize(NOISY, [-2, 2])),
        (HistGradientBoostingClassifier(max_iter=8), NOISY > 0),
        (HistGradientBoostingRegressor(max_iter=8), NOISY),
    ],
)
def test_trees_are_scanned_exactly_from_their_splits(model, target):
    rows = XY.assign(z=WIDER.x, city=np.resize(PEOPLE.city, len(XY)))
    columns = make_column_transformer(
        (StandardScaler(), ["y", "z"]), (OneHotEncoder(), ["city"]), remainder="passthrough"
    )
    result = boxscan.inspect(make_pipeline(columns, model).fit(rows, target), rows)
    box, view = result.project.model, replace(result.project, axes=("x", "y")).view()
    shares = np.random.default_rng(5).random((2000, 2))
    gaps = box.tile(view).look_up(shares) - box.scores(view.to_points(shares)[:, :4])
    assert np.abs(gaps - gaps[:, :1] * (box.classes > 2)).max() < 1e-6
    if not box.classes:
        return
    # Along any segment that the boundary doesn't cross, the class stays the same.
    pieces = [
        view.to_shares(piece[["x", "y"]].to_numpy())
        for _, piece in result.boundary("x", "y").groupby("piece")
    ]
    starts, ends = (np.concatenate([piece[part] for piece in pieces]) for part in (np.s_[:-1], np.s_[1:]))
    assert (starts == ends).any(axis=1).all()
    low, high, others = (
        np.minimum(starts, ends),
        np.maximum(starts, ends),
        (shares + np.array([0.01, 0])).clip(0, 0.9999),
    )
    spans = np.sort([shares, others], axis=0)
    crossings = ((spans[0][:, None] < high) & (low < spans[1][:, None])).all(axis=2).sum(axis=1)
    changes = box.predict(view.to_points(shares)) != box.predict(view.to_points(others))
    assert changes[crossings == 1].mean() > 0.97
    assert not changes[crossings == 0].any()


def test_trees_that_are_not_flat_on_rectangles_are_asked_instead():
    tilted = make_pipeline(PCA(), HistGradientBoostingRegressor(max_iter=3))
    for model in (tilted, HistGradientBoostingRegressor("poisson", max_iter=8)):
        project = boxscan.inspect(model.fit(XY, np.exp(NOISY / 4)), XY).project
        assert project.model.tile(project.view()) is None
