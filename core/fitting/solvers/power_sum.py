"""The `auto` optimizer for a power sum, which is the formula search held to that one form."""

from collections.abc import Sequence

import numpy as np

from ...formulas.search.power_sums import PowerSearch
from ...formulas.search.targets import Target
from ...models.power_sum import PowerSum
from ...tables.samples import Samples
from ..problem import Iterate, Iterates, Problem


def find_whole_number_columns(inputs: Sequence[str], samples: Samples) -> list[str]:
    """The inputs with a zero or negative value, for which only whole-number exponents are tried."""
    return [name for name, column in zip(inputs, samples.inputs.T, strict=True) if (column <= 0).any()]


def search_power_sum(problem: Problem) -> Iterates:
    """Each step is one try at a better sum, and holds the best so far.

    The goal doesn't end the search: a wrong formula can meet it, and a small term can hide below it.
    """
    model, samples = problem.model, problem.samples
    assert isinstance(model, PowerSum)
    table = Target(
        dict(zip(model.inputs, samples.inputs.T.copy(), strict=True)), samples.targets, samples.weights
    )

    def show(model: PowerSum, phase: str) -> Iterate:
        values = model.scores(samples.inputs)[:, 0]
        mse = float(np.mean((values - samples.targets) ** 2))
        return Iterate(lambda: model, mse, table.measure(values), phase, provisional=True)

    search, step = PowerSearch(model, table), show(model, "searching")
    if not problem.fresh:
        yield step
    for found, is_settling in search.run(fresh=problem.fresh):
        if found.digest != step.model().digest or is_settling:
            step = show(found, "settling" if is_settling else "searching")
        yield step
    return step
