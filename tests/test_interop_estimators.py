"""`boxscan.Classifier` and `boxscan.Regressor`, by scikit-learn's own checks and in its tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import boxscan


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ["Classifier", "Regressor"])
def test_scikit_learns_own_checks_pass(name):
    outcomes = check_estimator(getattr(boxscan, name)("line", "exact"), on_fail=None)
    assert len(outcomes) > 40
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


def test_a_grid_search_over_a_pipeline_finds_the_design_for_a_disc():
    rows = np.random.default_rng(0).uniform(-5, 5, (120, 2))
    labels = np.where(np.square(rows).sum(axis=1) < 12, "in", "out")
    model = make_pipeline(StandardScaler(), boxscan.Classifier(aim="exact"))
    search = GridSearchCV(model, {"classifier__design": ["line", "quadratic"]}, scoring="roc_auc", cv=2)
    assert search.fit(rows, labels).best_params_ == {"classifier__design": "quadratic"}
    assert search.best_score_ > 0.95


def test_a_data_frame_keeps_its_names_categories_and_blanks():
    rows = pd.DataFrame({"hours": np.arange(40.0), "shift": ["day", "night"] * 20}, index=np.arange(40)[::-1])
    pay = (10 * rows.hours + 50 * (rows["shift"] == "night")).rename("pay")
    rows.loc[19, "hours"] = np.nan
    model = boxscan.Regressor("line").fit(rows, pay)
    assert model.predict(pd.DataFrame({"hours": [3], "shift": ["night"]})) == pytest.approx([80], abs=0.1)
    assert model.result_.table.columns.tolist() == ["hours", "shift", "pay"]
