"""Finding the lessons, and the step that a link names."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from .lesson import Lesson, Step

CLASS_PLANS = {
    "Inside the black box": ("neuron", "line", "cubic"),
    "How networks learn": ("neuron", "gates", "sigmoid", "approximation"),
}
"""Lessons that fill a 50-minute class, with a few minutes to spare."""


@cache
def list_lessons() -> dict[str, Lesson]:
    """By name, in order."""
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    modules = [import_module(f".{module.name}", __package__) for module in found]
    lessons: list[Lesson] = [module.LESSON for module in modules if hasattr(module, "LESSON")]
    return {lesson.name: lesson for lesson in sorted(lessons, key=lambda lesson: lesson.number)}


class Place(NamedTuple):
    """A step of a lesson. `number` counts from 1, as on the screen."""

    lesson: Lesson
    number: int = 1

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number - 1]

    @property
    def name(self) -> str:
        """For saved progress. It stays the same when steps are put in another order."""
        return f"{self.lesson.name}: {self.step.title}"

    def moved(self, by: int) -> "Place | None":
        """The step `by` steps on, across lessons, or None past either end."""
        places = list_places()
        index = places.index(self) + by
        return places[index] if 0 <= index < len(places) else None


def list_places() -> list[Place]:
    return [Place(lesson, n + 1) for lesson in list_lessons().values() for n in range(len(lesson.steps))]


def find_place(name: str, number: str) -> Place | None:
    """The place in a link. An unknown lesson gives None, and an unknown step the lesson's first."""
    wanted = name.strip().lower()
    lesson = next((x for x in list_lessons().values() if wanted in (x.name, str(x.number))), None)
    if lesson is None:
        return None
    numbers = {str(n): n for n in range(1, len(lesson.steps) + 1)}
    return Place(lesson, numbers.get(number.strip(), 1))
