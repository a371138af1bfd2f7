"""What a step can be played with. Each control has a `start`, and an `answer` that "Show me" sets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

Value: TypeAlias = float | str
Values: TypeAlias = tuple[Value, ...]
MOST_CHARACTERS = 200


@dataclass(frozen=True)
class Slider:
    """It gives whole numbers if all its own numbers are ints. An `answer` that takes a fit is a function."""

    label: str
    low: float
    high: float
    step: float
    start: float
    answer: float | Callable[[], float]

    def snap(self, value: float) -> float:
        """The nearest position, free of the rounding error that a browser adds."""
        steps = round((min(max(value, self.low), self.high) - self.low) / self.step)
        return round(self.low + steps * self.step, 10) + 0  # Adding 0 turns -0.0 into 0.0.


@dataclass(frozen=True)
class Choice:
    """It starts on the first option."""

    label: str
    options: tuple[str, ...]
    answer: str

    @property
    def start(self) -> str:
        return self.options[0]


@dataclass(frozen=True)
class Button:
    """Its value is how often it has been pressed, up to `most`."""

    label: str
    most: int = 1
    answer: int = 1
    start: int = 0


@dataclass(frozen=True)
class Typed:
    """A line of text. The step may refuse it with an `InputError`."""

    label: str
    start: str
    answer: str


Control: TypeAlias = Slider | Choice | Button | Typed


def find_answer(control: Control) -> Value:
    if isinstance(control, Slider):
        return control.snap(control.answer() if callable(control.answer) else control.answer)
    return control.answer


def accepts(control: Control, value: Value) -> bool:
    """Whether the control can be set to `value`."""
    match control:
        case Slider():
            return (
                type(value) is type(control.step) and value == value and control.snap(float(value)) == value
            )
        case Choice():
            return value in control.options
        case Button():
            return type(value) is int and 0 <= value <= control.most
    return isinstance(value, str) and len(value) <= MOST_CHARACTERS
