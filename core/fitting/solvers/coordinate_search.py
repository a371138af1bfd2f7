"""The article's optimizer: try each weight at points on a grid, with no randomness, in table units."""

from functools import partial

import numpy as np

from ...models.graph import BIAS
from ...models.network import Network
from ..objective import Objective
from ..problem import Iterate, Iterates, Problem
from ..settings import LossName

_REACH = 10


def optimize(problem: Problem) -> Iterates:
    """Each step moves one parameter to the best of ±10 grid points: links first, then biases.

    A round ends by trying to double everything that goes into the output. A fresh run starts from all ones.
    """
    model, size = problem.model, problem.settings.step
    loss: LossName = "perceptron" if model.has_step_output else "mse"
    objective = Objective(model, problem.samples, loss, standardize=False, pulse=problem.pulse)
    vector = np.ones(len(objective.start)) if problem.fresh else objective.start
    offsets = size * np.array(sorted(range(-_REACH, _REACH + 1), key=abs)[1:])
    turns: list[int | None] = list(range(len(vector)))
    into_output = np.zeros(len(vector), bool)
    if isinstance(model, Network):
        sources, targets = (ends[objective.free] for ends in model.graph.ends)
        into_output = targets >= model.graph.layers[-1].start
        turns = [*np.argsort(sources == BIAS, kind="stable").tolist(), *[None] * bool(model.classes)]
    objective.measure(vector)
    mse = objective.mse
    yield Iterate(partial(objective.restore, vector), mse, mse)
    while True:
        before = mse
        for turn in turns:
            if turn is None:
                # Single moves can't tighten a boundary without shifting it, so this one is joint.
                trials = np.where(into_output, 2 * vector, vector)[None]
            else:
                trials = np.tile(vector, (len(offsets), 1))
                trials[:, turn] = np.round(vector[turn] + offsets, 12)
            for trial in trials:
                objective.measure(trial)
                if objective.mse < mse:
                    vector, mse = trial, objective.mse
            yield Iterate(partial(objective.restore, vector), mse, mse)
        if not mse < before * (1 - 1e-4):
            return None
