"""A run being watched: it can be played, paused, stepped, wound back, and changed on the way.

The optimizer works a little ahead of what is shown. Its steps are kept, so a pause loses none, and steps
taken one by one equal one long run. The clock sets the pace, and never the result.
"""

import secrets
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from ..fitting.driver import KEPT, Frame, Mark, Run, Trainer
from ..models.model import Model
from ..models.network import Network
from ..optimizing import adopt, settings_for
from ..project import SEARCHES, Outcome, Project

FRAMES_PER_SECOND = 30
# Steps a second. Most is learned early, so play starts slowly, and gains a third of the steps taken so far.
_SLOWEST, _SLOWEST_DESCENT, _FASTEST, _GAIN = 8, FRAMES_PER_SECOND, 240, 1 / 3
_LONGEST_FRAME_SECONDS = 1 / _SLOWEST
_BATCH_SECONDS = 0.5
_PATIENCE_SECONDS = 0.15  # of work for one batch, so that slow steps don't keep Pause waiting
_MOST_KEPT_STEPS, _MOST_KEPT_WEIGHTS = 6_000, 1_000_000
_RECENT_STEPS = 400  # more than the optimizer can be ahead
_STEPS_BEFORE_GROWTH = 300  # A design that can't meet a placed row would go on restarting for long.
_NUMBER = attrgetter("number")


class Playback:
    """`frames` are the steps so far, and `number` is that of the one shown. `run` is set once it is over.

    Steps before `earliest` belong to other rows or another network, and only their loss is still shown.
    `take` changes whenever the frames that were handed out no longer lead on to the next ones.
    """

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.marks: list[Mark] = []
        self.run: Run | None = None
        self.number = self.earliest = 0
        self.is_playing = False
        self.take = secrets.token_hex(4)
        self._trainer: Trainer | None = None
        self._fitted: Project | None = None
        self._recipe: tuple[object, ...] = ()
        self._origin = 0

    @classmethod
    def of(cls, project: Project, run: Run) -> "Playback":
        """A run that has ended, and gave `project` its weights."""
        playback = cls()
        playback.frames, playback.marks, playback.run = list(run.frames), list(run.marks), run
        playback.number, playback._recipe = run.frames[-1].number, _list_recipe(project.ungrown)
        playback._fitted = project
        return playback

    @property
    def frame(self) -> Frame:
        return self.frames[self._index]

    @property
    def is_at_end(self) -> bool:
        return self.run is not None and self.number == self.frames[-1].number

    @property
    def is_paused(self) -> bool:
        return not self.is_playing and not self.is_at_end

    @property
    def _index(self) -> int:
        return bisect_right(self.frames, self.number, key=_NUMBER) - 1

    def apply(self, project: Project) -> Project:
        """`project` with the weights of the frame shown."""
        if self.is_at_end and self._fitted:
            return project.with_fit(self._fitted)
        if self.is_at_end and self.run:
            # A run alone neither chooses a design nor grows one. The automatic fit that follows does.
            is_open = project.choice is None and (project.design in SEARCHES or project.aim != "exact")
            is_due = _may_grow(project) or (is_open and project.settings.optimizer == "auto")
            fitted = adopt(project, self.run)
            return replace(fitted, outcome=None) if is_due and project.refits else fitted
        if self.frames[-1].step.phase == "growing":
            project = project.ungrown
        place = f"at step {self.number:,}" if self.number else "at its start"
        outcome = Outcome("stopped", f"The run is {place}. Press Play to go on.", project.split[0].digest)
        return replace(project, model=self.frame.step.model(), outcome=outcome, pretrained=False)

    def branch(self, project: Project, *, fresh: bool = False) -> None:
        """Go on from the frame shown with `project` as it is now, or start it afresh from the seed."""
        settings = settings_for(project)
        if _may_grow(project) and not settings.budget:
            settings = replace(settings, budget=_STEPS_BEFORE_GROWTH)
        trainer = Trainer(project.model, project.split[0], settings, fresh=fresh).advance(0)
        recipe = _list_recipe(project)
        self.number = 0 if fresh else self.number
        if fresh or recipe[:2] != self._recipe[:2]:
            self.earliest = self.number
        self.frames = [frame for frame in self.frames if frame.number < self.number]
        self.marks = [mark for mark in self.marks if mark.number < self.number]
        if self.frames and recipe != self._recipe:
            self.marks.append(Mark(self.number, "changed"))
        self._trainer, self._recipe, self._origin, self.run = trainer, recipe, self.number, None
        self.take, self._fitted = secrets.token_hex(4), None
        self._record(trainer)

    def follow(self, project: Project) -> None:
        """Branch if the settings have changed since these steps were taken."""
        if _list_recipe(project) != self._recipe:
            self.branch(project)

    def seek(self, number: int) -> None:
        """Pause on step `number`, or on the last one before it that was kept."""
        self.number = max(number, self.earliest)
        self.number, self.is_playing = max(self.frame.number, self.earliest), False
        self.take = secrets.token_hex(4)

    def step(self, project: Project) -> None:
        """Show the next step. If that wasn't kept, a new run goes on from the weights shown."""
        following = self.frames[self._index + 1 : self._index + 2]
        if self.is_at_end or (following and following[0].number > self.number + 1):
            self.branch(project)
        self.follow(project)
        self._reach(self.number + 1)
        self.seek(self.number + 1)

    def play_on(self) -> list[tuple[Frame, float]]:
        """Move on by a batch of frames, and give each with the seconds that it is to be shown."""
        settings = self._trainer.problem.settings if self._trainer else self.run and self.run.settings
        slowest = _SLOWEST_DESCENT if settings and settings.optimizer in ("descent", "adam") else _SLOWEST
        batch: list[tuple[Frame, float]] = []
        deadline, length = time.thread_time() + _PATIENCE_SECONDS, 0.0
        while length < _BATCH_SECONDS and not self.is_at_end and (not batch or time.thread_time() < deadline):
            pace = min(_FASTEST, slowest + _GAIN * abs(self.number - self._origin))
            before, wanted = self.number, self.number + round(max(1, pace / FRAMES_PER_SECOND))
            self._reach(wanted)
            frame = self.frames[min(bisect_left(self.frames, wanted, key=_NUMBER), len(self.frames) - 1)]
            self.number = frame.number
            batch.append((frame, min(_LONGEST_FRAME_SECONDS, (frame.number - before) / pace)))
            length += batch[-1][1]
        return batch

    def sample(self, most: int) -> list[Frame]:
        """About `most` frames, evenly spread. Those picked stay picked while the run grows."""
        if len(self.frames) <= most:
            return list(self.frames)
        stride = 2 ** (self.frames[-1].number // most).bit_length()
        return [*(frame for frame in self.frames[:-1] if frame.number % stride == 0), self.frames[-1]]

    def _reach(self, number: int) -> None:
        if (trainer := self._trainer) and number > self.frames[-1].number:
            trainer.advance(number - self.frames[-1].number, lambda *_: self._record(trainer))
            self._record(trainer)

    def _record(self, trainer: Trainer) -> bool:
        """Keep the trainer's latest step. As a watcher, it never stops the run."""
        number = self._origin + max(trainer.number, 0)
        earlier = [mark for mark in self.marks if mark.number <= self._origin]
        self.marks = earlier + [Mark(self._origin + step, label) for step, label in trainer.marks]
        if self.frames and self.frames[-1].number == number:
            self.frames.pop()
        if trainer.stop:
            run = trainer.result()
            self.frames.append(Frame(number, run.frames[-1].step))
            frames = tuple(self.sample(len(run.frames)))
            frames = tuple(frame for frame in frames if frame.number >= self.earliest)
            self.run, self._trainer = replace(run, steps=number, frames=frames, marks=tuple(self.marks)), None
        elif trainer.latest:
            self.frames.append(Frame(number, trainer.latest))
        room = min(_MOST_KEPT_STEPS, _MOST_KEPT_WEIGHTS // len(trainer.problem.model.parameters))
        if len(self.frames) > _RECENT_STEPS + room:
            stride = 2 ** (2 * number // room).bit_length()
            old, recent = self.frames[:-_RECENT_STEPS], self.frames[-_RECENT_STEPS:]
            self.frames = [f for f in old if f.number % stride == 0 or f.number == self.earliest] + recent
        return False


def fill_in(shown: Frame, batch: list[tuple[Frame, float]]) -> Iterator[tuple[Model, Frame, float, float]]:
    """The pictures that follow `shown`: each one's model, last whole step, moment in steps, and seconds.

    Between slow steps a network's weights glide in a straight line, so that the eye can follow them.
    """
    for frame, seconds in batch:
        if frame.step.phase == "growing":
            return  # That step has other nodes, and comes with the next redraw.
        start, end = shown.step.model(), frame.step.model()
        is_jump = frame.step.is_restart or frame.step.phase == KEPT or not isinstance(end, Network)
        count = 1 if is_jump else max(1, round(seconds * FRAMES_PER_SECOND))
        for part in range(1, count):
            weights = start.parameters + (end.parameters - start.parameters) * part / count
            moment = shown.number + (frame.number - shown.number) * part / count
            yield end.with_parameters(weights), shown, moment, seconds / count
        yield end, frame, frame.number, seconds / count
        shown = frame


def _may_grow(project: Project) -> bool:
    return project.can_grow and bool(project.table.forcing[project.split[0].rows].any())


def _list_recipe(project: Project) -> tuple[object, ...]:
    """The rows, the model apart from its free weights, and the settings."""
    model = project.model
    shape = model.with_parameters(model.parameters * model.locked + 0.0).digest
    return project.split[0].digest, shape, settings_for(project)
