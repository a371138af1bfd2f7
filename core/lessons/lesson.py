"""A lesson is a list of steps, and a step is a function from its controls' values to a `Scene`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..caching import remember
from ..charts.figure import Figure
from ..project import Project
from .controls import Control, Values, find_answer


@dataclass(frozen=True)
class Scene:
    """Everything that a step shows. Its words are Markdown, so they must never quote what a person typed.

    `text` and `task` sit above the controls, and must not change with them. `takeaway` is shown while the
    check `is_done`, and `hint` while it isn't. `draw` makes one or two figures, by title; `table` holds
    columns, by heading; `formula` is LaTeX. `project` is what the Workbench opens.
    """

    text: str
    task: str
    is_done: bool
    hint: str
    takeaway: str
    project: Project
    draw: Callable[[], Mapping[str, Figure]]
    readings: Mapping[str, str]
    table: Mapping[str, Sequence[str]] = field(default_factory=dict)
    formula: str = ""

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        return self.draw()


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    controls: tuple[Control, ...]
    build: Callable[..., Scene]

    @property
    def start(self) -> Values:
        return tuple(control.start for control in self.controls)

    @property
    def answer(self) -> Values:
        return tuple(map(find_answer, self.controls))

    def play(self, values: Values) -> Scene:
        """The scene for one value of each control. It is shared, so don't change its figures."""

        def stage() -> Scene:
            scene = self.build(*values)
            assert scene.figures  # Drawn now, so that the cache counts their size.
            return scene

        return remember(("lesson step", self, values), stage)

    def export(self, values: Values) -> Project:
        """The scene's project, under this step's title, with its design pinned."""
        return replace(self.play(values).project, title=f"Lesson: {self.title}", pinned=True)


def make_step(title: str, *controls: Control) -> Callable[[Callable[..., Scene]], Step]:
    """Turn the decorated function into a step. It gets one argument for each control, in order."""
    return lambda build: Step(title, controls, build)


@dataclass(frozen=True, eq=False)
class Lesson:
    """`name` goes in links. `questions` are for discussion afterward, each with its answer."""

    number: int
    name: str
    title: str
    about: str
    minutes: int
    questions: Mapping[str, str] = field(default_factory=dict)
    credit: str = ""
    steps: list[Step] = field(default_factory=list)

    def step(self, title: str, *controls: Control) -> Callable[[Callable[..., Scene]], Step]:
        """Like `make_step`, and add the step to this lesson."""

        def add(build: Callable[..., Scene]) -> Step:
            self.steps.append(Step(title, controls, build))
            return self.steps[-1]

        return add
