"""Reading the splits of scikit-learn's trees, forests and gradient boosting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import ensemble, tree

from ..shared_types import Array
from .trees import Trees

_SINGLE = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_BINNED = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


def is_boosted(model: Any) -> bool:
    """Whether its trees add up to logits, and not to probabilities."""
    return isinstance(model, _BOOSTED + _BINNED)


def list_members(model: Any) -> list[Any]:
    """The trees of an ensemble. Fitting it again makes new ones, and never changes these."""
    members = model.estimators_ if isinstance(model, _FORESTS + _BOOSTED) else []
    return list(np.ravel(members)) if isinstance(members, np.ndarray) else list(members)


def find_reader(model: Any) -> Callable[[], Trees] | None:
    """What reads its splits, if it is a sum of trees that split only on size."""
    if isinstance(model, _SINGLE + _FORESTS):
        return lambda: _read_forest(list_members(model) or [model])
    if isinstance(model, _BOOSTED):
        return lambda: _read_boosted(model)
    if isinstance(model, _BINNED) and model.is_categorical_ is None:
        return lambda: _read_binned(model)
    return None


def _read_forest(members: list[Any]) -> Trees:
    # Of two classes, the second's probability says it all.
    columns = slice(1, 2) if members[0].tree_.value.shape[2] == 2 else slice(None)
    return Trees.join([_read(m.tree_, m.tree_.value[:, 0, columns] / len(members)) for m in members])


def _read_boosted(model: Any) -> Trees:
    rates = model.learning_rate * np.eye(model.estimators_.shape[1])
    members = np.ndenumerate(model.estimators_)
    return Trees.join([_read(m.tree_, m.tree_.value[:, 0] * rates[output]) for (_, output), m in members])


def _read(nodes: Any, values: Array) -> tuple[Array, Array, Array, Array, Array]:
    return nodes.children_left, nodes.children_right, nodes.feature, nodes.threshold, values


def _read_binned(model: Any) -> Trees:
    outputs = np.eye(model.n_trees_per_iteration_)
    return Trees.join(
        [
            (
                np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
                nodes["right"].astype(int),
                nodes["feature_idx"],
                nodes["num_threshold"],
                np.outer(nodes["value"], output),
            )
            for predictors in model._predictors  # It has no public way to them.
            for nodes, output in zip((each.nodes for each in predictors), outputs, strict=True)
        ]
    )
