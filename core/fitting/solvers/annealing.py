"""Training step nodes, which have no slope to follow: sigmoids stand in for them, and then harden."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ...models.network import Network
from ..metrics import measure_mse
from ..problem import Iterate, Iterates, Problem

_MOST_ATTEMPTS = 40
_STEEPENINGS = 4
_STEPS_PER_FIT = 150


def harden(
    problem: Problem, model: Network, fit_smooth: Callable[[Problem, Network], Iterates], allowance: int
) -> Iterates:
    """Fit with sigmoids, then turn them back into steps a layer at a time, refitting what follows.

    New attempts are made until the smooth fits have taken `allowance` steps in all.
    """
    nodes, layers, targets = model.graph.nodes, model.graph.layers, model.graph.ends[1]
    soft = model
    for index, node in enumerate(nodes):
        soft = soft.with_node(index, "sigmoid", node.steepness) if node.activation == "step" else soft
    hidden = sorted({node.layer for node in nodes if node.activation == "step"} - {nodes[-1].layer})

    def refit(task: Problem, stage: Network) -> Network:
        nonlocal allowance
        if stage.locked.all():
            return stage
        steps = list(
            islice(fit_smooth(replace(task, model=stage), stage), _STEPS_PER_FIT if hidden else None)
        )
        allowance -= len(steps)
        best = steps[-1] if steps[-1].mse < task.goal else min(steps, key=lambda step: step.merit)
        return stage.with_parameters(best.model().parameters)

    def show(stage: Network) -> Iterate:
        mse = measure_mse(model.with_parameters(stage.parameters), problem.samples)
        return Iterate(partial(model.with_parameters, stage.parameters), mse, mse, "hardening")

    if not problem.fresh:
        yield show(soft)
    for attempt in range(_MOST_ATTEMPTS if hidden and problem.fresh else 1):
        seed = (problem.settings.seed + 7919 * attempt) % 2**32
        task = replace(problem, settings=replace(problem.settings, seed=seed, settle=True))
        stage = refit(task, soft)
        yield show(stage)
        task = replace(task, fresh=False)
        for layer in hidden:
            steps = [index for index in layers[layer] if nodes[index].activation == "step"]
            # What follows leans on the sigmoids' gentle slopes, and has to be weaned from them.
            for _ in range(_STEEPENINGS):
                steeper = np.where(np.isin(targets, steps) & ~stage.locked, 2.0, 1.0) * stage.parameters
                stage = refit(task, stage.with_parameters(steeper))
                yield show(stage)
            for index in steps:
                stage = stage.with_node(index, "step", nodes[index].steepness)
            stage = refit(task, replace(stage, locked=model.locked | (targets < layers[layer].stop)))
            yield show(stage)
        if allowance < 0:
            break
    return None
