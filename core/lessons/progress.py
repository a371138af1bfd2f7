"""One person's way through the lessons: where they are, what they have set, and what they have passed."""

from dataclasses import dataclass, field

from ..errors import InputError
from .catalog import Place
from .controls import Value, Values
from .lesson import Lesson, Scene, Step


@dataclass
class LessonProgress:
    """`place` is None on the list of lessons."""

    place: Place | None = None
    passed: set[Step] = field(default_factory=set)
    _values: dict[Step, Values] = field(default_factory=dict)
    _accepted: dict[Step, Values] = field(default_factory=dict)

    def get_values(self, step: Step) -> Values:
        return self._values.get(step, step.start)

    def get_accepted(self, step: Step) -> Values:
        """The values of the scene last played."""
        return self._accepted.get(step, step.start)

    def set_value(self, step: Step, index: int, value: Value) -> None:
        values = self.get_values(step)
        self._values[step] = (*values[:index], value, *values[index + 1 :])

    def show_answer(self, step: Step) -> None:
        self._values[step] = step.answer

    def start_over(self, step: Step) -> None:
        self._values.pop(step, None)
        self.passed.discard(step)

    def play(self, step: Step) -> tuple[Scene, InputError | None]:
        """The step's scene. If it refuses the values: the scene before, and the reason."""
        values = self.get_values(step)
        try:
            scene = step.play(values)
        except InputError as error:
            return step.play(self.get_accepted(step)), error
        self._accepted[step] = values
        if scene.is_done:
            self.passed.add(step)
        return scene, None

    def count_passed(self, lesson: Lesson) -> int:
        return len(self.passed.intersection(lesson.steps))

    def find_next(self, lesson: Lesson) -> Place:
        """The first step of `lesson` that is still to do, or else its first."""
        return Place(lesson, next((n for n, s in enumerate(lesson.steps, 1) if s not in self.passed), 1))
