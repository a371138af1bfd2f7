"""`boxscan.fit` as scikit-learn estimators, for pipelines, cross-validation and grid searches."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ..api import Result, fit
from ..errors import InputError
from ..fitting.selection.model_selection import AimSetting
from ..shared_types import Array
from ..tables.roles import Kind
from .columns import spell_values
from .extras import needing

with needing("sklearn", "A scikit-learn estimator"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_consistent_length,
        check_is_fitted,
        check_random_state,
        validate_data,
    )


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Every column of X is an input. A DataFrame may hold categories, dates and blanks.

    After `fit`, `result_` is the `Result`, with the formula and the plots.
    """

    result_: Result

    def __init__(self, design: str = "auto", aim: AimSetting | None = None, random_state: Any = 0) -> None:
        self.design = design
        self.aim = aim
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, rows: pd.DataFrame, targets: Any, name: object, kind: Kind, **options: Any) -> Self:
        target = name if isinstance(name, str) and name.strip() else "y"
        while target in rows.columns:
            target += "_"
        state = self.random_state
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31)
        self.result_ = fit(
            rows.assign(**{target: targets}),
            target,
            inputs=list(rows.columns),
            design=self.design,
            aim=self.aim,
            seed=int(seed),
            kind=kind,
            **options,
        )
        return self

    def _read_training(self, rows: Any, targets: Any) -> tuple[pd.DataFrame, Array]:
        targets = validate_data(self, y=targets, y_numeric=isinstance(self, RegressorMixin))
        rows = self._read(rows, reset=True)
        check_consistent_length(rows, targets)
        return rows, targets

    def _read(self, rows: Any, *, reset: bool) -> pd.DataFrame:
        is_mixed = isinstance(rows, pd.DataFrame) and any(dtype.kind not in "iuf" for dtype in rows.dtypes)
        rows = validate_data(
            self,
            rows,
            reset=reset,
            skip_check_array=is_mixed,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        names = getattr(self, "feature_names_in_", [f"x{at + 1}" for at in range(self.n_features_in_)])
        return pd.DataFrame(rows).set_axis(names, axis=1)

    def _answer(self, rows: Any) -> pd.DataFrame:
        check_is_fitted(self)
        answers = self.result_.predict(self._read(rows, reset=False))
        if (lost := np.flatnonzero(answers["prediction"].isna())).size:
            raise InputError(f"There is no answer for row {lost[0] + 1}: {answers['reason'].iloc[lost[0]]}.")
        return answers


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        rows, labels = self._read_training(X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        positive = spell_values(self.classes_.tolist())[1] if len(self.classes_) == 2 else None
        return self._fit(rows, pd.Categorical(labels), getattr(y, "name", None), "classes", positive=positive)

    def predict(self, X: Any) -> Array:
        answers = self._answer(X)["prediction"]
        labels: Array = self.classes_[pd.Index(self.classes_).get_indexer(answers)]
        return labels

    def predict_proba(self, X: Any) -> Array:
        answers = self._answer(X)
        probabilities: Array = answers[
            [f"p_{name}" for name in spell_values(self.classes_.tolist())]
        ].to_numpy()
        return probabilities


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(*self._read_training(X, y), getattr(y, "name", None), "number")

    def predict(self, X: Any) -> Array:
        predictions: Array = self._answer(X)["prediction"].to_numpy(float, copy=True)
        return predictions
