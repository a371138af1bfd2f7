"""The one loop that runs every optimizer. It owns the budget, stopping, and the best weights so far."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from ..errors import InputError
from ..models.formula import FormulaModel
from ..models.model import Model
from ..shared_types import Progress
from ..tables.samples import Samples
from ..threads import limit_threads
from .duplicates import Conflicts, sort_rows
from .metrics import measure_mse
from .problem import Iterate, Iterates, Problem
from .settings import OptimizerName, Settings
from .solvers import coordinate_search, multistart, perceptron, sgd
from .stopping import Stop

BACKSTOP_SECONDS = 120.0
"""The processor time after which a run is cut off. Time spent paused or waiting doesn't count."""
_PULSE_SECONDS = 0.1
_MOST_FRAMES, _MOST_MARKS = 160, 80
_TINY = 1_000  # rows times parameters; below this, BLAS never wakes its threads


class Optimizer(NamedTuple):
    label: str
    run: Callable[[Problem], Iterates]
    budget: Callable[[Problem], int]


OPTIMIZERS: dict[OptimizerName, Optimizer] = {
    "auto": Optimizer("Auto", multistart.optimize, multistart.choose_budget),
    "steps": Optimizer("Step search", coordinate_search.optimize, lambda problem: 2_000),
    "descent": Optimizer("Gradient descent", sgd.optimize, lambda problem: 5_000),
    "adam": Optimizer("Adam", sgd.optimize, lambda problem: 5_000),
    "perceptron": Optimizer("Perceptron rule", perceptron.optimize, lambda problem: 1_000),
}


class Frame(NamedTuple):
    number: int
    step: Iterate


class Mark(NamedTuple):
    """The step at which a run restarted, or began another phase."""

    number: int
    label: str


KEPT = "best kept"
"""The phase of a last frame that goes back to earlier, better weights, and so is no step of the run."""

Watcher: TypeAlias = Callable[[list[Frame], int, int], bool]
"""Called on each step with the frames so far, the step's number, and the budget. True stops the run.

Within a long step it is called again, with the same number, about ten times a second.
"""


def watch_by(progress: Progress, doing: str = "Optimizing", start: float = 0.0, span: float = 1.0) -> Watcher:
    """A watcher that reports the run as the part of the work from `start`, and never stops it."""

    def watch(frames: object, number: int, budget: int) -> bool:
        progress(start + span * number / budget, doing)
        return False

    return watch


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
    marks: tuple[Mark, ...] = ()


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
    return Trainer(model, samples, settings, fresh=fresh).advance(watch=watch).result()


class _Interrupted(Exception):
    """Ends a run from inside a step."""


class Trainer:
    """A run that can be paused. The solver keeps its state, so steps taken one by one equal one long run.

    `number` is that of the `latest` step, and 0 for the starting weights. `stop` is set once the run is over.
    """

    def __init__(self, model: Model, samples: Samples, settings: Settings, *, fresh: bool = True) -> None:
        began = time.perf_counter()
        if not len(samples):
            raise InputError("There are no complete rows to train on. Add some rows first.")
        samples, self._conflicts = sort_rows(samples)
        unit = 1.0
        if not samples.classes:
            unit = float(samples.targets.var()) or float(samples.targets[0] ** 2) or 1.0
            samples = samples.weigh_relatively() if settings.relative else samples
        floor, self._tolerance = self._conflicts.floor, settings.goal * unit
        self.problem = Problem(model, samples, settings, floor + self._tolerance, floor, fresh, self._pulse)
        optimizer = OPTIMIZERS[settings.optimizer]
        self.budget = settings.budget or optimizer.budget(self.problem)
        self.number = -1
        self.frames: list[Frame] = []
        self.marks: list[Mark] = []
        self.stop: Stop | None = "stalled" if model.locked.all() else None
        self.latest: Iterate | None = None
        self._best: Iterate | None = None
        self._iterates, self._stride = optimizer.run(self.problem), 1
        self._watch: Watcher | None = None
        self._watched, self._deadline, self._allowance = began, math.inf, BACKSTOP_SECONDS
        self._seconds = time.perf_counter() - began

    def advance(self, steps: int | None = None, watch: Watcher | None = None) -> "Trainer":
        """Take so many more steps, or run to the end. With 0, a new trainer only draws its start."""
        last = math.inf if steps is None else max(self.number, 0) + steps
        began, self._watch = time.perf_counter(), watch
        self._deadline = time.thread_time() + self._allowance
        is_tiny = len(self.problem.samples) * len(self.problem.model.parameters) < _TINY
        limited = nullcontext() if is_tiny else limit_threads()
        with np.errstate(all="ignore"), limited, suppress(_Interrupted):
            while self.stop is None and self.number < last:
                self._take_step()
        self._allowance = self._deadline - time.thread_time()
        self._seconds += time.perf_counter() - began
        return self

    def result(self) -> Run:
        """The best weights of a run that is over. A paused run gives its latest, so an overshoot shows."""
        problem, settings, number = self.problem, self.problem.settings, max(self.number, 0)
        kept = self._best if self.stop else self.latest
        kept = kept or Iterate(lambda: problem.model, measure_mse(problem.model, problem.samples), math.inf)
        stop = self.stop or "stopped"
        if self.stop and kept.mse < problem.goal:
            stop = "conflict" if problem.floor >= self._tolerance and self._conflicts.groups else "goal"
        elif stop == "stalled" and (
            settings.penalty or not problem.samples.classes or isinstance(problem.model, FormulaModel)
        ):
            stop = "converged" if settings.optimizer == "auto" else stop
        if stop in ("budget", "stalled") and self.latest and self.latest.phase == "overshooting":
            stop = "diverged"
        last = Frame(number, kept if kept is self.latest else kept._replace(phase=KEPT))
        frames, marks = (*(frame for frame in self.frames if frame.number < number), last), tuple(self.marks)
        return Run(
            kept.model(), kept.mse, stop, number, self._seconds, frames, self._conflicts, settings, marks
        )

    def _take_step(self) -> None:
        try:
            step = next(self._iterates)
        except StopIteration as end:
            self._best, self.latest = end.value or self._best, end.value or self.latest
            self._end("stalled")
        self.number += 1
        if math.isfinite(step.mse + step.merit) and step.phase != "diverged":
            self._record(step)
            if step.mse < self.problem.goal and not step.provisional:
                self._best = step
                self._end("goal")
        elif not step.provisional:
            self._end("diverged")
        if self.number >= self.budget:
            self._end("budget")
        self._pulse(is_due=True)

    def _record(self, step: Iterate) -> None:
        if (
            self.latest
            and len(self.marks) < _MOST_MARKS
            and (step.is_restart or step.phase != self.latest.phase)
        ):
            self.marks.append(Mark(self.number, "restart" if step.is_restart else step.phase))
        self.latest = step
        if self._best is None or step.merit <= self._best.merit:
            self._best = step
        if self.number % self._stride == 0:
            self.frames.append(Frame(self.number, step))
            if len(self.frames) > _MOST_FRAMES:
                self.frames, self._stride = self.frames[::2], self._stride * 2

    def _pulse(self, *, is_due: bool = False) -> None:
        """Ask the watcher: after each step, and now and then within a long one."""
        now = time.perf_counter()
        if now - self._watched > _PULSE_SECONDS:
            self._watched, is_due = now, True
            if time.thread_time() > self._deadline:
                self._end("timeout")
        if is_due and self._watch and self._watch(self.frames, max(self.number, 0), self.budget):
            self._end("stopped")

    def _end(self, stop: Stop) -> NoReturn:
        self.stop = stop
        # The solver refers back to this trainer, and would otherwise hold its arrays until a collection.
        self._iterates, self.problem = _no_steps(), replace(self.problem, pulse=lambda: None)
        raise _Interrupted


def _no_steps() -> Iterates:
    yield from ()
    return None
