"""Training step nodes, which have no slope to follow: sigmoids stand in for them, and then harden."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..models.network import Network
from .metrics import measure_mse
from .problem import Problem, Step, Steps

_MOST_ATTEMPTS = 40


def harden(problem: Problem, model: Network, fit_smooth: Callable[[Problem, Network], Steps]) -> Steps:
    """Fit with sigmoids, then turn them back into steps a layer at a time, refitting what follows."""
    nodes, layers, targets = model.wiring.nodes, model.wiring.layers, model.wiring.ends[1]
    soft = model
    for index, node in enumerate(nodes):
        soft = soft.with_node(index, "sigmoid", node.steepness) if node.activation == "step" else soft
    hidden = sorted({node.layer for node in nodes if node.activation == "step"} - {nodes[-1].layer})

    def show(stage: Network) -> Step:
        mse = measure_mse(model.with_parameters(stage.parameters), problem.samples)
        return Step(partial(model.with_parameters, stage.parameters), mse, mse, "hardening")

    if not problem.fresh:
        yield show(soft)
    for attempt in range(_MOST_ATTEMPTS if hidden and problem.fresh else 1):
        seed = (problem.settings.seed + 7919 * attempt) % 2**32
        settings, stage = replace(problem.settings, seed=seed, settle=not hidden), soft
        for layer in [0, *hidden]:
            for index in layers[layer]:
                stage = stage.with_node(index, nodes[index].activation, nodes[index].steepness)
            stage = replace(stage, locked=model.locked | (targets < layers[layer].stop))
            if stage.locked.all():
                continue
            steps = list(fit_smooth(replace(problem, model=stage, settings=settings), stage))
            best = steps[-1] if steps[-1].mse < problem.goal else min(steps, key=lambda step: step.merit)
            stage = stage.with_parameters(best.model().parameters)
            yield show(stage)
    return None
