"""The one loop that runs every optimizer. It owns the budget, stopping, and the best weights so far."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, NoReturn, TypeAlias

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
_PULSE_SECONDS = 0.1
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
"""Called on each step with the frames so far and the share of the budget used. True stops the run.

Within a long step it is called again, with the same frames and share, about ten times a second.
"""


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
    driver, goal = _Driver(began, watch), conflicts.floor + settings.goal * unit
    problem = Problem(model, samples, settings, goal, conflicts.floor, fresh, driver.pulse)
    # BLAS threads cost more to wake than they save on matrices this small. The smallest never wake them.
    is_tiny = len(samples) * len(model.parameters) < 1_000
    with np.errstate(all="ignore"), nullcontext() if is_tiny else _threads().limit(limits=1):
        frames, stop = driver.run(problem)
    number, kept = frames[-1]
    if kept.mse < problem.goal:
        stop = "conflict" if conflicts.floor >= settings.goal * unit and conflicts.groups else "goal"
    elif stop == "stalled" and (settings.penalty or not samples.classes) and settings.optimizer == "auto":
        stop = "converged"
    seconds = time.perf_counter() - began
    return Run(kept.model(), kept.mse, stop, number, seconds, tuple(frames), conflicts, settings)


class _Interrupted(Exception):
    """Ends a run from inside a step."""


class _Driver:
    """Runs one optimizer. `best` is the step to keep, and `number` counts the steps."""

    def __init__(self, began: float, watch: Watcher | None) -> None:
        self.frames: list[Frame] = []
        self.number, self._budget = -1, 1
        self._began, self._watch, self._watched = began, watch, began
        self._stop: Stop = "stalled"

    def pulse(self, *, is_due: bool = False) -> None:
        """Check the clock and ask the watcher: after each step, and now and then within a long one."""
        now = time.perf_counter()
        if is_due or now - self._watched > _PULSE_SECONDS:
            self._watched = now
            if self.number >= self._budget or now - self._began > BACKSTOP_SECONDS:
                self._interrupt("budget")
            if self._watch and self._watch(self.frames, max(self.number, 0) / self._budget):
                self._interrupt("stopped")

    def _interrupt(self, stop: Stop) -> NoReturn:
        self._stop = stop
        raise _Interrupted

    def run(self, problem: Problem) -> tuple[list[Frame], Stop]:
        """The frames, ending with the step to keep, and why the run ended if it wasn't at the goal."""
        self.best = unchanged = Step(lambda: problem.model, math.inf, math.inf)
        if not problem.model.locked.all():
            with suppress(_Interrupted):
                self._take_steps(problem)
        if self.best is unchanged:
            self.best = unchanged._replace(mse=measure_mse(problem.model, problem.samples))
        last = Frame(max(self.number, 0), self.best)
        return [*(frame for frame in self.frames if frame.number < last.number), last], self._stop

    def _take_steps(self, problem: Problem) -> None:
        optimizer = OPTIMIZERS[problem.settings.optimizer]
        self._budget = problem.settings.budget or optimizer.budget(problem)
        steps, stride = optimizer.run(problem), 1
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                self.best = end.value or self.best
                return
            self.number += 1
            if math.isfinite(step.mse + step.merit) and step.phase != "diverged":
                if step.merit <= self.best.merit:
                    self.best = step
                if self.number % stride == 0:
                    self.frames.append(Frame(self.number, step))
                    if len(self.frames) > _MOST_FRAMES:
                        self.frames, stride = self.frames[::2], stride * 2
                if step.mse < problem.goal and not step.provisional:
                    self.best = step
                    self._interrupt("goal")
            elif not step.provisional:
                self._interrupt("diverged")
            self.pulse(is_due=True)
