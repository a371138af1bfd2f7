"""Fitted scikit-learn estimators and pipelines, and those of other libraries that follow its conventions."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import (
    compose,
    decomposition,
    feature_selection,
    impute,
    neural_network,
    pipeline,
    preprocessing,
    svm,
)
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..shared_types import Array
from .foreign import Call, Follow, Foreign, Form, Splits, Vocabulary, snapshot
from .sklearn_trees import find_reader, is_boosted, list_members
from .sums import SOFTMAX, Sums

_ACTIVATIONS = {"identity": "pass", "logistic": "sigmoid", "tanh": "tanh", "relu": "relu", "softmax": SOFTMAX}
_LINEAR_STEPS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    decomposition.PCA,
    decomposition.TruncatedSVD,
    feature_selection.SelectorMixin,
    impute.SimpleImputer,
)
_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
_LINEAR_HOMES = ("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant_analysis")

Origins = Sequence[int | None]
"""For each column that reaches a step: the position of the table column that it still is, if any."""


def describe_estimator(given: Any) -> Foreign:
    try:
        check_is_fitted(given)
    except NotFittedError:
        raise InputError(f"This {type(given).__name__} isn't fitted yet. Call its fit() first.") from None
    model = snapshot(given, list_members(_flatten(given)[-1]))
    *steps, last = _flatten(model)
    if not hasattr(model, "predict"):
        raise InputError(f"This {type(last).__name__} has no predict(), so it gives no answers to inspect.")
    names, width = getattr(model, "feature_names_in_", None), getattr(model, "n_features_in_", None)
    labels = getattr(model, "classes_", None) if is_classifier(model) else None
    if isinstance(labels, list):
        raise InputError("The model predicts several targets. Pass a function that picks one of them.")

    def prepare(frame: pd.DataFrame) -> Any:
        if names is not None:
            return frame.set_axis(names, axis=1)
        return frame if width is None else frame.to_numpy()

    def calling(method: str) -> Call:
        return lambda frame: getattr(model, method)(prepare(frame))

    methods: list[tuple[Form, str]] = [("probabilities", "predict_proba"), ("margins", "decision_function")]
    if isinstance(last, svm.SVC | svm.NuSVC):
        # Its probabilities come from a second fit, and among many classes it goes by votes.
        methods = methods[1:] if len(last.classes_) == 2 or last.break_ties else []
    reader, splits, verdict = find_reader(last), None, "predict"
    if reader and _find_bent_step(steps, width or 0) is None:
        splits = Splits(cache(reader), partial(_transform, steps, prepare), is_boosted(last))
    if reader and labels is not None:
        # Trees predict their likeliest class, so one kind of call will do.
        verdict, methods = "predict_proba", []
    return Foreign(
        type(last).__name__,
        calling(verdict),
        scorers=[(form, calling(name)) for form, name in methods if hasattr(model, name)],
        trace=partial(_trace, steps, last, prepare) if _is_network(last) else None,
        splits=splits,
        columns=None if names is None else list(names),
        width=width,
        goes_by_position=width is not None,
        unused=_find_unused(steps[0]) if steps else frozenset(),
        vocabularies=dict(_find_vocabularies(steps, width or 0)),
        kind="number" if is_regressor(model) else "classes" if labels is not None else None,
        labels=None if labels is None else labels.tolist(),
    )


def _flatten(model: Any) -> list[Any]:
    """The steps that rows go through, without the searches and pipelines that hold them."""
    if hasattr(model, "best_estimator_"):
        return _flatten(model.best_estimator_)
    if isinstance(model, pipeline.Pipeline):
        # A resampler takes part only in training.
        steps = [step for _, step in model.steps if not hasattr(step, "fit_resample")]
        return [part for step in steps for part in _flatten(step)]
    is_idle = isinstance(model, preprocessing.FunctionTransformer) and model.func is None
    return [] if is_idle or model in (None, "passthrough") else [model]


def _list_branches(step: compose.ColumnTransformer) -> Iterator[tuple[Any, list[int]]]:
    """Each transformer that isn't dropped, with the positions of its columns."""
    positions = pd.Series(range(step.n_features_in_), getattr(step, "feature_names_in_", None))
    for _, transformer, key in step.transformers_:
        parts = [key.start, key.stop] if isinstance(key, slice) else np.ravel(key).tolist()
        picker = positions.loc if any(isinstance(part, str) for part in parts) else positions.iloc
        if parts and transformer != "drop":
            yield transformer, np.ravel(picker[key]).tolist()


def _visit(steps: Sequence[Any], origins: Origins) -> Iterator[tuple[Any, Origins]]:
    """Every transformer among and within `steps`, with the origins of its columns."""
    for step in steps:
        if isinstance(step, compose.ColumnTransformer):
            for transformer, positions in _list_branches(step):
                yield from _visit(_flatten(transformer), [origins[at] for at in positions] if origins else ())
        else:
            yield step, origins
        # An imputer leaves a column what it was, unless it drops one that was empty.
        is_kept = isinstance(step, impute.SimpleImputer) and not pd.isna(step.statistics_).any()
        origins = [*origins, *[None] * len(origins)] if is_kept else ()


def _find_vocabularies(steps: Sequence[Any], width: int) -> Iterator[tuple[int, Vocabulary]]:
    for step, origins in _visit(steps, range(width)):
        if isinstance(step, _ENCODERS):
            for origin, categories in zip(origins, step.categories_, strict=False):
                if origin is not None:
                    yield (
                        origin,
                        Vocabulary(categories.tolist(), getattr(step, "handle_unknown", "") != "error"),
                    )


def _find_unused(first: Any) -> frozenset[int]:
    if not isinstance(first, compose.ColumnTransformer):
        return frozenset()
    used = {position for _, positions in _list_branches(first) for position in positions}
    return frozenset(range(first.n_features_in_)) - used


def _is_network(model: Any) -> bool:
    if isinstance(model, compose.TransformedTargetRegressor):
        return _is_network(_flatten(model.regressor_)[-1])
    is_linear = type(model).__module__.startswith(_LINEAR_HOMES) and hasattr(model, "coef_")
    return is_linear or isinstance(model, neural_network.MLPClassifier | neural_network.MLPRegressor)


def _trace(steps: Sequence[Any], last: Any, prepare: Call, follow: Follow) -> Sums:
    if isinstance(last, compose.TransformedTargetRegressor):
        *inner, regressor = _flatten(last.regressor_)
        _require_linear(_flatten(last.transformer_), 1)
        zero, one = np.ravel(last.transformer_.inverse_transform(np.array([[0.0], [1.0]])))
        return _trace([*steps, *inner], regressor, prepare, follow) * float(one - zero) + float(zero)

    def transform(frame: pd.DataFrame) -> Array:
        _require_linear(steps, frame.shape[1])
        return _transform(steps, prepare, frame)

    sums = follow(transform)
    if hasattr(last, "coef_"):
        weights = last.coef_.toarray() if sparse.issparse(last.coef_) else last.coef_
        return sums @ np.atleast_2d(weights).T + np.ravel(last.intercept_)
    activations = [*[last.activation] * (len(last.coefs_) - 1), last.out_activation_]
    for weights, bias, activation in zip(last.coefs_, last.intercepts_, activations, strict=True):
        if activation not in _ACTIVATIONS:
            raise InputError(f"Its activation {activation} isn't supported.")
        sums = (sums @ weights + bias).activate(_ACTIVATIONS[activation])
    return sums


def _transform(steps: Sequence[Any], prepare: Call, frame: pd.DataFrame) -> Array:
    rows = prepare(frame)
    for step in steps:
        rows = step.transform(rows)
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, float)


def _require_linear(steps: Sequence[Any], width: int) -> None:
    if (step := _find_bent_step(steps, width)) is not None:
        raise InputError(f"Its {type(step).__name__} step isn't linear.")


def _find_bent_step(steps: Sequence[Any], width: int) -> Any:
    """The first step that is neither linear nor an encoder of the table's own categories, if any."""
    for step, origins in _visit(steps, range(width)):
        if isinstance(step, _ENCODERS):
            is_linear = bool(origins)
        else:
            is_linear = isinstance(step, _LINEAR_STEPS) and not getattr(step, "clip", False)
            # An imputer that replaces some number, such as 0, puts a jump at that number.
            is_linear &= bool(pd.isna(getattr(step, "missing_values", None)))
        if not is_linear:
            return step
    return None
