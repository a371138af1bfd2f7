"""The search for a power sum's exponents."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..tables.samples import Samples
from .minimizing import minimize
from .objective import Objective
from .problem import Problem, Step, Steps


def find_whole_number_columns(inputs: Sequence[str], samples: Samples) -> list[str]:
    """The inputs with a zero or negative value, for which only whole-number exponents are tried."""
    return [name for name, column in zip(inputs, samples.inputs.T, strict=True) if (column <= 0).any()]


def search_power_sum(problem: Problem) -> Steps:
    objective = Objective(problem.model, problem.samples, "mse")
    random = np.random.default_rng(problem.settings.seed)
    for _ in range(5):
        start = random.integers(0, 3, len(objective.start)).astype(float)
        for vector, cost in minimize(objective, start, 0.0, random, window=10, gain=2e-3):
            yield Step(partial(objective.restore, vector), objective.mse, cost, provisional=True)
    return None
