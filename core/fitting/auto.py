"""The optimizer that needs no tuning: go downhill from random starts, then settle."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from ..models.designs import count_free_parameters
from ..models.network import Network
from ..shared_types import Array
from .metrics import measure_mse
from .minimizing import LARGEST_SYSTEM, minimize
from .objective import Objective
from .power_search import search_power_sum
from .problem import Problem, Step, Steps
from .settling import settle, sharpen
from .starts import draw_start

_MOST_STARTS = 40


def _count_steps(problem: Problem, seconds: float) -> int:
    """The steps that take about `seconds` on an ordinary computer, from the arithmetic alone.

    No clock is read, so the same project gives the same result however busy the machine is.
    """
    size, rows = count_free_parameters(problem.model), len(problem.samples)
    columns = rows * (problem.samples.classes if problem.samples.classes > 2 else 1)
    system = min(size, columns)
    solving = system**2 * max(size, min(columns, 3 * size)) if system <= LARGEST_SYSTEM else 0
    return int(seconds / (32e-6 + 2e-11 * solving + 2e-10 * (size + 100) * rows))


def choose_budget(problem: Problem) -> int:
    return min(6_000, max(300, _count_steps(problem, 4.0)))


def optimize(problem: Problem) -> Steps:
    model = problem.model
    if not isinstance(model, Network):
        return search_power_sum(problem)
    if any(node.activation == "step" for node in model.wiring.nodes):
        return _fit_step_nodes(problem, model)
    return _fit_smooth(problem, model)


def _fit_smooth(problem: Problem, model: Network) -> Steps:
    samples, settings = problem.samples, problem.settings
    # Single precision doubles the speed of large products, and noise in the rows dwarfs its rounding.
    is_coarse = samples.classes or settings.penalty or settings.goal > 1e-4
    precision = np.float32 if is_coarse and len(samples) * len(model.parameters) > 20_000 else np.float64
    objective = Objective(model, samples, "cross-entropy" if samples.classes else "mse", precision=precision)
    random = np.random.default_rng(settings.seed)
    is_exact_classes = samples.classes and not settings.penalty
    # Without hidden nodes the cost is one bowl, and a second start would find nothing new.
    starts = 1 if len(model.wiring.layers) == 2 or not problem.fresh else _MOST_STARTS
    patience = choose_budget(problem) // (2 if is_exact_classes else 40 if settings.penalty else 4)
    lows: list[float] = []
    used = 0
    for attempt in range(starts):
        vector = (
            draw_start(objective, random, (1.0, 0.6, 1.5, 1.0, 2.5)[attempt % 5])
            if problem.fresh
            else objective.start
        )
        vector = _warm_up(objective, vector, settings.penalty, random) if problem.fresh else vector
        if is_exact_classes:
            steps, low, found = yield from _separate(problem, objective, vector, random)
            if found is not None:
                return (yield from _finish(problem, objective, found, random, steps))
        else:
            steps, low = yield from _converge(problem, objective, vector, random, smooth=attempt % 2 == 0)
            if objective.mse < problem.goal:
                break
        used += steps
        lows.append(low)
        repeats = sum(
            other <= min(lows) * (1.001 if settings.penalty or samples.classes else 1 + 1e-7)
            for other in lows
        )
        if used > patience or repeats >= (12 if is_exact_classes else 2 if settings.penalty else 8):
            break
    return None


def _warm_up(objective: Objective, vector: Array, penalty: float, random: np.random.Generator) -> Array:
    """On a large table, get close on a sample first. The rows are in hash order, so a stride is a fair one."""
    if objective.rows < 8 * max(400, 4 * len(vector)):
        return vector
    sample = objective.thin(8)
    vector = _warm_up(sample, vector, penalty, random)
    path = minimize(sample, vector, penalty / 8 + 0.05, random, window=3, gain=0.02)
    return [state[0] for _, state in zip(range(100), path, strict=False)][-1]


def _separate(
    problem: Problem, objective: Objective, vector: Array, random: np.random.Generator
) -> Generator[Step, None, tuple[int, float, Array | None]]:
    """One try at the goal for classes. Gives the steps taken, the last cost, and the vector if it got there."""
    steps, window = 0, 8 + len(vector) // 8
    # Conflicting rows leave a cost that no step can remove, which makes real gains look small.
    gain = 1e-5 if problem.floor else 0.02
    for vector, cost in minimize(objective, vector, 0.0, random, window=window, gain=gain):  # noqa: B007, B020
        steps, mse = steps + 1, objective.mse
        yield Step(partial(objective.restore, vector), mse, mse, provisional=True)
        if mse < problem.goal:
            return steps, cost, vector
        if mse < 0.2 and (sharp := sharpen(objective, vector, problem.goal)) is not None:
            yield Step(partial(objective.restore, sharp), objective.mse, objective.mse, "sharpening", True)
            return steps, cost, vector
    return steps, cost, None


def _finish(
    problem: Problem, objective: Objective, vector: Array, random: np.random.Generator, effort: int
) -> Steps:
    """Settle a fit that has met its goal. If it can't get back to the goal from there, the first fit stands."""
    if not problem.settings.settle or problem.settings.goal > 1e-2:
        return None
    vector = yield from settle(objective, vector, random, max(_count_steps(problem, 0.004), effort * 3 // 2))
    for vector, _ in minimize(objective, vector, 0.0, random, window=5, gain=1e-5 if problem.floor else 0.02):  # noqa: B020
        sharp = sharpen(objective, vector, problem.goal)
        step = Step(
            partial(objective.restore, vector if sharp is None else sharp), objective.mse, 1, "sharpening"
        )
        yield step
        if sharp is not None:
            break
    return None


def _converge(
    problem: Problem, objective: Objective, vector: Array, random: np.random.Generator, *, smooth: bool
) -> Generator[Step, None, tuple[int, float]]:
    """One run to the bottom, for a numeric target or under a penalty. Gives the steps and the last cost."""
    settings, steps = problem.settings, 0
    if settings.penalty:
        stages = [(settings.penalty, 3, 1e-3)]
    else:
        # A first pass under a light penalty picks a smooth curve from the many that fit.
        stages = [(1e-4, 3, 0.05)] * (smooth and settings.settle and problem.fresh) + [(0.0, 10, 2e-3)]
    for penalty, window, gain in stages:
        for vector, cost in minimize(objective, vector, penalty, random, window=window, gain=gain):  # noqa: B007, B020
            steps += 1
            # Past the goal, a few more steps turn 2.9996 into 3.
            polishing = settings.settle and (
                penalty > 0 or (steps < 60 and objective.mse > 1e-18 * problem.goal)
            )
            yield Step(partial(objective.restore, vector), objective.mse, cost, provisional=polishing)
    return steps, cost


def _fit_step_nodes(problem: Problem, model: Network) -> Steps:
    """Train sigmoids in place of the steps, then harden them a layer at a time, refitting what follows."""
    nodes, targets = model.wiring.nodes, model.wiring.ends[1]
    soft = model
    for index, node in enumerate(nodes):
        soft = soft.with_node(index, "sigmoid", node.steepness) if node.activation == "step" else soft
    layers = sorted({node.layer for node in nodes if node.activation == "step"} - {nodes[-1].layer})
    for attempt in range(_MOST_STARTS if layers else 1):
        settings = replace(
            problem.settings, seed=(problem.settings.seed + 7919 * attempt) % 2**32, settle=not layers
        )
        stage, fresh = soft, problem.fresh or attempt > 0
        for layer in [0, *layers]:
            for index in model.wiring.layers[layer]:
                stage = stage.with_node(index, nodes[index].activation, nodes[index].steepness)
            stage = replace(stage, locked=model.locked | (targets < model.wiring.layers[layer].stop))
            if stage.locked.all():
                continue
            steps = list(_fit_smooth(replace(problem, model=stage, settings=settings, fresh=fresh), stage))
            best = steps[-1] if steps[-1].mse < problem.goal else min(steps, key=lambda step: step.merit)
            stage = stage.with_parameters(best.model().parameters)
            hard = model.with_parameters(stage.parameters)
            mse = measure_mse(hard, problem.samples)
            yield Step(partial(model.with_parameters, stage.parameters), mse, mse, "hardening")
    return None
