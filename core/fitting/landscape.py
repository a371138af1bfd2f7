"""The cost as a function of one or two weights, with all the others held still."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from ..models.model import Model
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .metrics import find_wrong, measure_differences, measure_loss
from .settings import LossName

Cost: TypeAlias = LossName | Literal["wrong", "signed"]

COSTS: dict[Cost, str] = {
    "mse": "MSE",
    "cross-entropy": "Cross-entropy",
    "perceptron": "Perceptron error",
    "wrong": "Rows wrong",
    "signed": "Signed difference",
}
MOST_ROWS = 1_000


def list_costs(model: Model) -> list[Cost]:
    return list(COSTS) if model.classes else ["mse", "signed"]


def measure_cost(model: Model, samples: Samples, cost: Cost) -> float:
    if cost == "wrong":
        return float(find_wrong(model, samples).sum())
    with np.errstate(all="ignore"):
        if cost == "signed":
            return float(measure_differences(model, samples).sum())
        return measure_loss(model, samples, cost)


def map_cost(
    model: Model,
    samples: Samples,
    cost: Cost,
    indices: Sequence[int],
    values: Array,
    progress: Progress = ignore_progress,
) -> Array:
    """The cost with the parameters `indices` set to each line of `values` in turn."""
    costs = np.empty(len(values))
    for line, own in enumerate(values):
        progress(line / len(values), "Mapping the cost")
        parameters = model.parameters.copy()
        parameters[list(indices)] = own
        costs[line] = measure_cost(model.with_parameters(parameters), samples, cost)
    return np.where(np.abs(costs) < 1e200, costs, np.nan)


def measure_slope(model: Model, samples: Samples, cost: Cost, index: int, nudge: float) -> float:
    """By central differences, which serve the costs that have no gradient too."""
    value = model.parameters[index]
    low, high = map_cost(model, samples, cost, [index], np.array([[value - nudge], [value + nudge]]))
    return float(high - low) / (2 * nudge)
