"""The perceptron rule: for each wrong row, nudge the weights toward it."""

from functools import partial

import numpy as np

from ...errors import InputError
from ...models.network import Network
from ..initialization import initialize_weights
from ..max_margin import sharpen
from ..metrics import measure_mse
from ..objective import Objective
from ..problem import Iterate, Iterates, Problem

DEFAULT_RATE = 0.1


def optimize(problem: Problem) -> Iterates:
    """Each step corrects one wrong row, or a batch. The weights with the fewest rows wrong are kept."""
    model, samples, settings = problem.model, problem.samples, problem.settings
    if not isinstance(model, Network) or not model.classes:
        raise InputError("The perceptron rule sorts rows into classes. For a number, use descent or auto.")
    if (model.graph.ends[1][~model.locked] < model.graph.layers[-1].start).any():
        raise InputError(
            "The perceptron rule trains one layer only: it can't tell a hidden node what it should have "
            "said. Use the line design, lock the hidden weights, or choose another optimizer."
        )
    objective = Objective(model, samples, "perceptron", standardize=settings.standardize, pulse=problem.pulse)
    random = np.random.default_rng(settings.seed)
    vector = initialize_weights(objective, random) if problem.fresh else objective.start
    while True:
        objective.measure(vector)
        wrong = np.flatnonzero(objective.errors.any(axis=0))
        restore = partial(objective.restore, vector)
        yield Iterate(restore, measure_mse(restore(), samples), len(wrong))
        if not len(wrong):
            break
        batch = objective.subset(random.permutation(wrong)[: settings.batch or 1])
        batch.measure(vector)
        shrink = objective.penalized * (settings.l1 * np.sign(vector) + 2 * settings.l2 * vector)
        vector = vector - (settings.rate or DEFAULT_RATE) * (batch.gradient() + shrink)
    # A sigmoid output is on the right side of every row now, but not yet sure of it.
    smooth = Objective(model, samples, "cross-entropy", standardize=settings.standardize)
    smooth.measure(vector)
    if (sharp := sharpen(smooth, vector, problem.goal, sure=0.4999)) is not None:
        yield Iterate(partial(smooth.restore, sharp), smooth.mse, 0, "sharpening")
    return None
