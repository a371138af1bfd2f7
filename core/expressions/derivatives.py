"""Exact derivatives of formulas by their constants: reverse-mode differentiation over a list of steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .tree import OPERATIONS, Call, Expression, Variable, evaluate, find_variables

_Partials = Sequence[Callable[..., Any]]

# For each argument, the derivative by it, given the operation's value and then its arguments.
PARTIALS: dict[str, _Partials] = {
    "add": (lambda value, a, b: 1.0, lambda value, a, b: 1.0),
    "multiply": (lambda value, a, b: b, lambda value, a, b: a),
    "divide": (lambda value, a, b: 1 / b, lambda value, a, b: -value / b),
    # a^b rises with b by a^b·ln a, which tends to 0 at a = 0.
    "power": (lambda value, a, b: b * a ** (b - 1), lambda value, a, b: value * np.log(np.abs(a) + (a == 0))),
    "abs": (lambda value, a: np.sign(a),),
    "sqrt": (lambda value, a: 0.5 / value,),
    "cbrt": (lambda value, a: 1 / (3 * value * value),),
    "exp": (lambda value, a: value,),
    "log": (lambda value, a: 1 / a,),
    "sin": (lambda value, a: np.cos(a),),
    "cos": (lambda value, a: -np.sin(a),),
    "tan": (lambda value, a: 1 + value * value,),
    "asin": (lambda value, a: 1 / np.sqrt(1 - a * a),),
    "acos": (lambda value, a: -1 / np.sqrt(1 - a * a),),
    "atan": (lambda value, a: 1 / (1 + a * a),),
    "tanh": (lambda value, a: 1 - value * value,),
    "max": (lambda value, a, b: a > b, lambda value, a, b: a <= b),
    "min": (lambda value, a, b: a < b, lambda value, a, b: a >= b),
    "sigmoid": (lambda value, a: value * (1 - value),),
    "step": (lambda value, a: 0.0,),
}


class Tape:
    """`formulas` as steps that each fill one slot from earlier ones. The first slots hold the `constants`.

    The largest parts that hold columns and no constant are the `features`. They are worked out once for a
    table, and fill the next slots. Constants and features may be arrays of any shapes that broadcast.
    """

    def __init__(self, formulas: Sequence[Expression], constants: Sequence[str]) -> None:
        self._constants = {name: slot for slot, name in enumerate(constants)}
        fixed = dict.fromkeys(part for formula in formulas for part in self._find_fixed(formula))
        self.features = [part for part in fixed if find_variables(part)]
        numbers = [part for part in fixed if not find_variables(part)]
        self._numbers = [np.float64(evaluate(part, {})) for part in numbers]
        leaves = [*map(Variable, constants), *self.features, *numbers]
        self._slots = {part: slot for slot, part in enumerate(leaves)}
        self._first_step = len(leaves)
        self._steps: list[tuple[str, tuple[int, ...]]] = []
        self.outputs = [self._record(formula) for formula in formulas]

    def _find_fixed(self, part: Expression) -> Iterable[Expression]:
        if self._constants.keys().isdisjoint(find_variables(part)):
            yield part
        elif isinstance(part, Call):
            for argument in part.arguments:
                yield from self._find_fixed(argument)

    def _record(self, part: Expression) -> int:
        if part not in self._slots:
            assert isinstance(part, Call)
            slot, *rest = map(self._record, part.arguments)
            for other in rest:
                slot = self._append(part.operation, slot, other)
            is_unary = len(PARTIALS[part.operation]) == 1
            self._slots[part] = self._append(part.operation, slot) if is_unary else slot
        return self._slots[part]

    def _append(self, operation: str, *slots: int) -> int:
        self._steps.append((operation, slots))
        return self._first_step + len(self._steps) - 1

    def forward(self, constants: Iterable[Any], features: Iterable[Any]) -> list[Any]:
        """The value of every slot. `outputs` says where those of the formulas are."""
        values = [*constants, *features, *self._numbers]
        for operation, slots in self._steps:
            values.append(_FAST.get(operation, OPERATIONS[operation])(*[values[slot] for slot in slots]))
        return values

    def backward(self, values: Sequence[Any], deltas: Iterable[Any]) -> list[Any]:
        """By each constant, the derivative of the sum of the formulas, each times its one of `deltas`."""
        count = len(self._constants)
        adjoints: dict[int, Any] = {}

        def accumulate(slot: int, amount: Any) -> None:
            adjoints[slot] = adjoints[slot] + amount if slot in adjoints else amount

        for slot, delta in zip(self.outputs, deltas, strict=True):
            accumulate(slot, delta)
        for own in reversed(range(self._first_step, len(values))):
            operation, slots = self._steps[own - self._first_step]
            adjoint, arguments = adjoints.pop(own), [values[slot] for slot in slots]
            for slot, partial in zip(slots, PARTIALS[operation], strict=True):
                if not count <= slot < self._first_step:
                    is_sum = operation == "add"
                    accumulate(slot, adjoint if is_sum else adjoint * partial(values[own], *arguments))
        return [adjoints.get(slot, 0.0) for slot in range(count)]


_FAST: dict[str, Callable[..., Any]] = {"add": np.add, "multiply": np.multiply}


def is_linear(expression: Expression, names: set[str]) -> bool:
    """Whether `expression` is a fixed part plus each of `names` times a part that holds none of them."""
    if not isinstance(expression, Call):
        return True
    holding = [part for part in expression.arguments if names & find_variables(part)]
    match expression.operation:
        case "add":
            allowed = True
        case "multiply":
            allowed = len(holding) <= 1
        case "divide":
            allowed = not names & find_variables(expression.arguments[1])
        case _:
            allowed = not holding
    return allowed and all(is_linear(part, names) for part in holding)
