"""The one loop that runs every optimizer. It owns the budget, stopping, and the best weights so far."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from ..errors import InputError
from ..models.model import Model
from ..tables.samples import Samples
from . import auto, descent, perceptron, step_search
from .metrics import measure_mse
from .problem import Problem, Step, Steps
from .reasons import Stop
from .rows import Conflicts, arrange
from .settings import OptimizerName, Settings

BACKSTOP_SECONDS = 120.0
_MOST_FRAMES = 160


class Optimizer(NamedTuple):
    label: str
    run: Callable[[Problem], Steps]
    budget: Callable[[Problem], int]


OPTIMIZERS: dict[OptimizerName, Optimizer] = {
    "auto": Optimizer("Auto", auto.optimize, auto.choose_budget),
    "steps": Optimizer("Step search", step_search.optimize, lambda problem: 2_000),
    "descent": Optimizer("Gradient descent", descent.optimize, lambda problem: 5_000),
    "adam": Optimizer("Adam", descent.optimize, lambda problem: 5_000),
    "perceptron": Optimizer("Perceptron rule", perceptron.optimize, lambda problem: 1_000),
}


class Frame(NamedTuple):
    number: int
    step: Step


Watcher: TypeAlias = Callable[[list[Frame], float], bool]
"""Called on each step with the frames so far and the share of the budget used. True stops the run."""


@dataclass(frozen=True)
class Run:
    """`frames` is an even sample of the steps, from the start to the model that was kept."""

    model: Model
    mse: float
    stop: Stop
    steps: int
    seconds: float
    frames: tuple[Frame, ...]
    conflicts: Conflicts
    settings: Settings


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def fit(
    model: Model,
    samples: Samples,
    settings: Settings = Settings(),  # noqa: B008 (it is immutable)
    *,
    fresh: bool = True,
    watch: Watcher | None = None,
) -> Run:
    """Optimize `model` on `samples`, afresh from the seed or on from its present weights. Locks hold.

    Bad input raises `InputError`. Missing the goal is a result: see `Run.stop`.
    """
    began = time.perf_counter()
    if not len(samples):
        raise InputError("There are no complete rows to train on. Add some rows first.")
    samples, conflicts = arrange(samples)
    unit = 1.0
    if not samples.classes:
        unit = float(samples.targets.var()) or float(samples.targets[0] ** 2) or 1.0
        if settings.relative:
            if not samples.targets.all():
                raise InputError("Relative error needs a target that is never 0.")
            weights = samples.weights * (np.abs(samples.targets).min() / samples.targets) ** 2
            samples = replace(samples, weights=weights / weights.mean())
    problem = Problem(
        model, samples, settings, conflicts.floor + settings.goal * unit, conflicts.floor, fresh
    )
    # The matrices are small, and BLAS threads cost more to wake than they save.
    with np.errstate(all="ignore"), _threads().limit(limits=1):
        frames, stop = _drive(problem, began, watch)
    number, kept = frames[-1]
    if kept.mse < problem.goal:
        stop = "conflict" if conflicts.floor >= settings.goal * unit and conflicts.groups else "goal"
    elif stop == "stalled" and (settings.penalty or not samples.classes) and settings.optimizer == "auto":
        stop = "converged"
    seconds = time.perf_counter() - began
    return Run(kept.model(), kept.mse, stop, number, seconds, tuple(frames), conflicts, settings)


def _drive(problem: Problem, began: float, watch: Watcher | None) -> tuple[list[Frame], Stop]:
    """The frames, ending with the step to keep, and why the run ended if it wasn't at the goal."""
    unchanged = Step(lambda: problem.model, math.inf, math.inf)
    if problem.model.locked.all():
        return [Frame(0, unchanged._replace(mse=measure_mse(problem.model, problem.samples)))], "stalled"
    optimizer = OPTIMIZERS[problem.settings.optimizer]
    budget = problem.settings.budget or optimizer.budget(problem)
    steps = optimizer.run(problem)
    frames: list[Frame] = []
    best, stride, number = unchanged, 1, -1
    stop: Stop | None = None
    while stop is None:
        try:
            step = next(steps)
        except StopIteration as end:
            best, stop = end.value or best, "stalled"
            break
        number += 1
        if not math.isfinite(step.mse + step.merit) or step.phase == "diverged":
            if step.provisional:
                continue
            stop = "diverged"
            break
        if step.merit <= best.merit:
            best = step
        if number % stride == 0:
            frames.append(Frame(number, step))
            if len(frames) > _MOST_FRAMES:
                frames, stride = frames[::2], stride * 2
        if step.mse < problem.goal and not step.provisional:
            best, stop = step, "goal"
        elif number >= budget or time.perf_counter() - began > BACKSTOP_SECONDS:
            stop = "budget"
        elif watch and watch(frames, number / budget):
            stop = "stopped"
    return [*(frame for frame in frames if frame.number < number), Frame(number, best)], stop
