"""One piece of work in progress: the project, its undo history, and the optimizer running on it."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..caching import measure_bytes
from ..errors import InputError
from ..fitting.driver import Frame, Run
from ..models.model import Model
from ..models.network import Network
from ..project import SEARCHES, Project
from .jobs import Job
from .playback import Playback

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
    `playback` is the run that gave the present weights. While it plays or is paused, edits change that run,
    and no automatic fit takes its place.
    """

    def __init__(
        self, project: Project, number: int = 0, on_change: Callable[[], None] = lambda: None
    ) -> None:
        self.project, self.number, self.on_change = project, number, on_change
        self.ghost: Model | None = None
        self.job: Job | None = None
        self.playback: Playback | None = None
        self.problem = ""
        self.past: deque[Snapshot] = deque()
        self.future: list[Snapshot] = []
        self.runs: deque[PastRun] = deque(maxlen=_KEPT_RUNS)
        self.lock = threading.RLock()
        self._tried: Project | None = None
        self._is_undoable = False  # whether the playback has its step in the history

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
            elif self.is_playing:
                self._hold()
                before, after = self.project, change(self.project)
            is_watched = number is None and self.playback is not None and not self.playback.is_at_end
            self._push(before, after)
            self._show(after, self.number if number is None else number)
            if is_watched and (after.choice or after.design not in SEARCHES):
                if not _trains_alike(before, after):
                    self._branch(fresh=_starts_over(before, after))
            elif after.model is not before.model or after.is_stale or is_watched:
                self.playback = None
            if number is not None:
                self.ghost = self.playback = None

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def refit_if_due(self) -> None:
        """Start optimizing if the rows or the design have changed, unless that was just tried."""
        with self.lock:
            project, is_busy = self.project, self.job or (self.playback and not self.playback.is_at_end)
            if project.is_due and not is_busy and not (self._tried and _trains_alike(self._tried, project)):
                self._start(project, fresh=True, automatic=True)

    def optimize(self, *, fresh: bool = True) -> None:
        """Run to the end, in the background."""
        with self.lock:
            self.stop()
            self.end_playback()
            self._start(replace(self.project, pretrained=False), fresh=fresh)

    @property
    def is_playing(self) -> bool:
        return self.playback is not None and self.playback.is_playing

    def play(self) -> None:
        """Go on from a pause, or from weights that were set by hand or imported. Otherwise start afresh."""
        with self.lock:
            self.stop()
            outcome, playback = self.project.outcome, self.playback
            if playback and not playback.is_at_end:
                self._drive(lambda playback: playback.follow(self.project))
            else:
                is_fitted = outcome.stop != "stopped" if outcome else self.project.refits
                self._branch(fresh=is_fitted and not self.project.pretrained)
            if self.playback:
                self.playback.is_playing = not self.playback.is_at_end

    def play_on(self) -> list[tuple[Frame, float]]:
        """The next frames of a run that is playing, each with its seconds."""
        with self.lock:
            batch: list[tuple[Frame, float]] = []
            try:
                batch = self.playback.play_on() if self.playback and self.playback.is_playing else []
            except InputError as error:
                self.end_playback()
                self.problem = str(error)
            return batch

    def pause(self, number: int | None = None) -> None:
        """Show step `number` of the last run, which by default is where it has got to."""
        with self.lock:
            if self.playback:
                self._drive(lambda playback: playback.seek(playback.number if number is None else number))

    def step(self) -> None:
        with self.lock:
            self.stop()
            if self.playback is None:
                self._branch(fresh=False)
            if self.playback:
                self._drive(lambda playback: playback.step(self.project))

    def reset(self) -> None:
        """Pause at the starting weights."""
        with self.lock:
            self.stop()
            if self.is_playing:
                self.pause()
            self._branch(fresh=True)

    def end_playback(self) -> None:
        """Keep the weights where a run is playing or paused, and let automatic fits go on."""
        with self.lock:
            if self.is_playing:
                self.pause()
            if self.playback and not self.playback.is_at_end:
                self.playback = None

    def _branch(self, *, fresh: bool) -> None:
        project = self.project.ungrown if fresh else self.project
        self._drive(lambda playback: playback.branch(project, fresh=fresh), project)

    def _drive(self, action: Callable[[Playback], None], project: Project | None = None) -> None:
        """Act on the playback, and give the project the weights that it then shows."""
        if self.playback is None or self.playback.is_at_end:
            self._is_undoable = self._is_undoable and self.is_playing
        playback = self.playback or Playback()
        try:
            action(playback)
        except InputError as error:
            self.playback, self.problem, self._tried = None, str(error), self.project
        else:
            self.playback = playback
            self._hold(project)

    def _hold(self, project: Project | None = None) -> None:
        """However long a run is watched, it is one step to undo."""
        assert self.playback is not None
        run, after = self.playback.run, self.playback.apply(project or self.project)
        if not self._is_undoable:
            self._push(self.project, after)
        if run and self.playback.is_at_end and after.outcome and not self._find_run(after):
            self._keep_run(after, run)
        self._show(after, self.number)
        self.ghost, self.problem, self._is_undoable = None, "", True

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

    def _start(self, origin: Project, *, fresh: bool, automatic: bool = False) -> None:
        self.problem, self.playback = "", None
        self.job = Job(origin, self._finish, fresh=fresh, automatic=automatic)

    def _finish(self, job: Job) -> None:
        with self.lock:
            if job is not self.job:
                return
            self.job, self.problem, self._tried = None, job.problem, self.project
            if job.result is None:
                return
            fitted, run = job.result
            after = replace(self.project.with_fit(fitted), pretrained=fitted.pretrained)
            if not job.automatic:
                self._push(self.project, after)
            self.playback = Playback.of(after, self._keep_run(fitted, run))
            self._show(after, self.number)

    def _keep_run(self, fitted: Project, run: Run) -> Run:
        number = self.runs[-1].number + 1 if self.runs else 1
        if len(fitted.samples) * len(fitted.model.parameters) > _SMALL_PROBLEM:
            run = _detach(run)
        self.runs.append(PastRun(number, fitted.chosen_design, fitted.split[0].digest, run))
        return run

    def _find_run(self, project: Project) -> Run | None:
        """The past run that gave `project` its weights."""
        runs = (past.run for past in self.runs if past.digest == project.split[0].digest)
        return next((run for run in runs if run.model is project.model), None)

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
            self.end_playback()
            present = self.project
            if self.job:
                is_automatic = self.job.automatic
                self.stop()
                present = present if is_automatic else self.project
            if source:
                snapshot = source.pop()
                trail.append(Snapshot(present, self.number, snapshot.size))
                self._show(snapshot.project, snapshot.number)
                run = self._find_run(self.project)
                self.ghost, self.playback = None, Playback.of(self.project, run) if run else None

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


def _starts_over(before: Project, after: Project) -> bool:
    """Whether an edit leaves no weights to go on from: it chose another seed, or another design."""
    model = after.model
    is_blank = not isinstance(model, Network) or bool((model.parameters[~model.locked] == 1).all())
    is_rebuilt = model is not before.model and after.outcome is None and after.refits and is_blank
    return is_rebuilt or after.settings.seed != before.settings.seed


def _detach(run: Run) -> Run:
    """A run's frames build their models on demand, and hold the whole table to do so. Build them now."""

    def hold(model: Model) -> Callable[[], Model]:
        return lambda: model

    frames = (
        frame._replace(step=frame.step._replace(model=hold(frame.step.model()))) for frame in run.frames
    )
    return replace(run, frames=tuple(frames))
