"""One piece of work in progress: the project, its undo history, and the optimizer running on it."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..caching import measure_bytes
from ..fitting.driver import Run
from ..models.model import Model
from ..project import Project
from .jobs import Job

UNDO_STEPS = 500
UNDO_BYTES = 128 * 2**20
_KEPT_RUNS = 8
_SMALL_PROBLEM = 60_000  # rows times parameters


class Snapshot(NamedTuple):
    """An earlier state. `size` is the bytes that it doesn't share with the state after it."""

    project: Project
    number: int
    size: int


class PastRun(NamedTuple):
    """`digest` is that of the rows it trained on."""

    number: int
    design: str
    digest: str
    run: Run


class Workspace:
    """Safe to use from several threads. `number` names its save, and `on_change` is told of each change.

    `ghost` is the model from before the last change, to draw behind the present one.
    """

    def __init__(
        self, project: Project, number: int = 0, on_change: Callable[[], None] = lambda: None
    ) -> None:
        self.project, self.number, self.on_change = project, number, on_change
        self.ghost: Model | None = None
        self.job: Job | None = None
        self.problem = ""
        self.past: deque[Snapshot] = deque()
        self.future: list[Snapshot] = []
        self.runs: deque[PastRun] = deque(maxlen=_KEPT_RUNS)
        self.lock = threading.RLock()
        self._tried: Project | None = None
        self._stepping: Job | None = None

    def edit(self, change: Callable[[Project], Project], number: int | None = None) -> None:
        """Make an undoable change. If it bears on a running fit, that stops first, keeping its weights."""
        with self.lock:
            before, job = self.project, self.job
            after = change(before)
            if after is before:
                return
            if job and not _trains_alike(before, after):
                self.stop()
                after = change(self.project)
                # An automatic fit will simply run again after an undo.
                before = before if job.automatic else self.project
            self._push(before, after)
            self._show(after, self.number if number is None else number)
            if number is not None:
                self.ghost = None

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def refit_if_due(self) -> None:
        """Start optimizing if the rows or the design have changed, unless that was just tried."""
        with self.lock:
            project = self.project
            if project.is_due and not self.job and not (self._tried and _trains_alike(self._tried, project)):
                self._start(project, fresh=True, automatic=True)

    def optimize(self, *, fresh: bool = True, steps: int | None = None) -> None:
        with self.lock:
            self.stop()
            self._start(self.project, fresh=fresh, steps=steps)

    def step(self) -> None:
        """Take one more step. Stepping replays its run, so that momentum and the like carry on."""
        with self.lock:
            self.stop()
            last = self._stepping
            if last and last.result and _trains_alike(last.result[0], self.project):
                self._start(last.origin, fresh=last.fresh, steps=(last.steps or 0) + 1)
            else:
                self._start(self.project, fresh=False, steps=1)

    def stop(self) -> None:
        with self.lock:
            if job := self.job:
                job.stop()
                self._finish(job)

    def wait(self, seconds: float | None = None) -> bool:
        """Give a running fit some time. True if none is running after that."""
        if (job := self.job) and job.wait(seconds):
            self._finish(job)
        return self.job is None

    def _start(
        self, origin: Project, *, fresh: bool, steps: int | None = None, automatic: bool = False
    ) -> None:
        self.problem = ""
        self.job = Job(origin, self._finish, fresh=fresh, steps=steps, automatic=automatic)

    def _finish(self, job: Job) -> None:
        with self.lock:
            if job is not self.job:
                return
            self.job, self.problem, self._tried = None, job.problem, self.project
            self._stepping = None if job.steps is None else job
            if job.result is None:
                return
            fitted, run = job.result
            after = self.project.with_fit(fitted)
            if not job.automatic:
                self._push(self.project, after)
            if job.steps and self.runs and job.steps > 1:
                self.runs.pop()
            number = self.runs[-1].number + 1 if self.runs else 1
            if len(fitted.samples) * len(fitted.model.parameters) > _SMALL_PROBLEM:
                run = _detach(run)
            self.runs.append(PastRun(number, fitted.chosen_design, fitted.split[0].digest, run))
            self._show(after, self.number)

    def _push(self, before: Project, after: Project) -> None:
        shared: set[int] = set()
        measure_bytes(after, shared)
        self.past.append(Snapshot(before, self.number, measure_bytes(before, shared)))
        self.future.clear()
        while len(self.past) > UNDO_STEPS or (
            len(self.past) > 1 and sum(m.size for m in self.past) > UNDO_BYTES
        ):
            self.past.popleft()

    def _travel(
        self, source: deque[Snapshot] | list[Snapshot], trail: deque[Snapshot] | list[Snapshot]
    ) -> None:
        with self.lock:
            present = self.project
            if self.job:
                is_automatic = self.job.automatic
                self.stop()
                present = present if is_automatic else self.project
            if source:
                snapshot = source.pop()
                trail.append(Snapshot(present, self.number, snapshot.size))
                self._show(snapshot.project, snapshot.number)

    def _show(self, project: Project, number: int) -> None:
        old = self.project
        if (old.roles.inputs, old.roles.target, old.model.classes) != (
            project.roles.inputs,
            project.roles.target,
            project.model.classes,
        ):
            self.ghost = None
        elif project.model is not old.model and (old.outcome or not old.refits):
            self.ghost = old.model
        if not (self._tried and _trains_alike(self._tried, project)):
            self.problem, self._tried = "", None
        self.project, self.number = project, number
        self.on_change()


def _trains_alike(first: Project, second: Project) -> bool:
    def recipe(project: Project) -> tuple[object, ...]:
        return (
            project.model,
            project.design,
            project.aim,
            project.settings,
            project.refits,
            project.split[0].digest,
        )

    return recipe(first) == recipe(second)


def _detach(run: Run) -> Run:
    """A run's frames build their models on demand, and hold the whole table to do so. Build them now."""

    def hold(model: Model) -> Callable[[], Model]:
        return lambda: model

    frames = (
        frame._replace(step=frame.step._replace(model=hold(frame.step.model()))) for frame in run.frames
    )
    return replace(run, frames=tuple(frames))
