"""One person's way through the lessons: where they are, what they have set, and what they have passed."""

from dataclasses import dataclass, field
from typing import TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..errors import InputError
from .catalog import Place, list_places
from .controls import Value, Values, accepts
from .lesson import Lesson, Scene, Step

_Record: TypeAlias = dict[str, tuple[bool, list[int | float | str]]]
"""By each step's name: whether it has been passed, and its controls' values."""


@dataclass
class LessonProgress:
    """`place` is None on the list of lessons."""

    place: Place | None = None
    passed: set[Step] = field(default_factory=set)
    _values: dict[Step, Values] = field(default_factory=dict)
    _accepted: dict[Step, Values] = field(default_factory=dict)

    @classmethod
    def read(cls, saved: object) -> "LessonProgress":
        """From what `write` gave. Whatever doesn't fit today's lessons is left out."""
        progress = cls()
        try:
            record = TypeAdapter(_Record).validate_python(saved)
        except ValidationError:
            return progress
        for place in list_places():
            step, (is_passed, values) = place.step, record.get(place.name, (False, []))
            if is_passed:
                progress.passed.add(step)
            if len(values) == len(step.controls) and all(map(accepts, step.controls, values)):
                progress._values[step] = tuple(values)
        return progress

    def write(self) -> _Record:
        return {
            place.name: (place.step in self.passed, list(self.get_values(place.step)))
            for place in list_places()
            if place.step in self.passed or place.step in self._values
        }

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
