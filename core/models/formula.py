"""A formula as a model: an expression for each score, with named constants that training moves."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count
from typing import Self

import numpy as np

from ..errors import InputError
from ..expressions.derivatives import PARTIALS, Tape
from ..expressions.intervals import Enclosure, enclose
from ..expressions.tree import (
    Call,
    Expression,
    Number,
    Variable,
    add,
    count_parts,
    evaluate,
    find_variables,
    multiply,
    scale,
    substitute,
)
from ..shared_types import Array
from ..tables.encoding import Encoder
from ..tables.samples import Samples
from .model import Model

_LETTERS = "abcdfghkmnpqrsuvw"  # none that reads as a digit, an axis, time or Euler's number
_EXACT_EXPONENTS = 12  # whole numbers, halves, thirds and quarters belong to a law's form


@dataclass(frozen=True, eq=False)
class FormulaModel(Model):
    """`formulas` are over the input columns and the `constants`, whose values are the `parameters`.

    A fresh fit begins each constant at its entry in `starts`, and searches for those that have None.
    With two classes the formula is the logit itself, so its constants don't depend on the threshold.
    """

    formulas: tuple[Expression, ...]
    constants: tuple[str, ...]
    starts: tuple[float | None, ...]

    def __post_init__(self) -> None:
        names = {*self.inputs, *self.constants}
        sizes = {len(self.parameters), len(self.locked), len(self.starts), len(names) - len(self.inputs)}
        if sizes != {len(self.constants)}:
            raise InputError("Each of a formula's constants needs one value, and a name of its own.")
        if len(self.formulas) != self.output_count:
            raise InputError(f"This target needs {self.output_count} formulas, not {len(self.formulas)}.")
        if unknown := set().union(*map(find_variables, self.formulas)) - names:
            raise InputError(f"{min(unknown)!r} is neither an input nor a constant of the formula.")

    @classmethod
    def of(
        cls,
        inputs: Sequence[str],
        classes: int,
        formulas: Sequence[Expression],
        constants: Mapping[str, float | None],
        encoder: Encoder | None = None,
    ) -> Self:
        """`constants` gives each one's starting value. One that has None stands at 1 until it is fitted."""
        starts = tuple(None if start is None else float(start) for start in constants.values())
        parameters = np.array([1.0 if start is None else start for start in starts])
        locked = np.zeros(len(starts), bool)
        model = cls(tuple(inputs), classes, parameters, locked, tuple(formulas), tuple(constants), starts)
        return model.with_encoder(encoder) if encoder else model

    @classmethod
    def from_numbers(
        cls,
        inputs: Sequence[str],
        classes: int,
        formulas: Sequence[Expression],
        encoder: Encoder | None = None,
    ) -> Self:
        """The model that gives what `formulas` give, with their numbers as constants that start there.

        Every term gets a coefficient. A number that is part of the form stays: an inner 0 or ±1, an
        exponent such as 2 or 1.5, or the place of a step, which has no slope to be moved by.
        """
        constants: dict[str, float | None] = {}
        names = _name_constants(inputs)

        def free(value: float) -> Expression:
            constants[name := next(names)] = value
            return Variable(name)

        @cache  # A part that recurs, such as x - 144, keeps one constant.
        def visit_call(part: Call) -> Expression:
            return Call(part.operation, tuple(map(visit, part.arguments)))

        def visit(part: Expression) -> Expression:
            match part:
                case Number(value) if abs(value) not in (0, 1):
                    return free(value)
                case Call("power", (base, Number(value))) if round(value * _EXACT_EXPONENTS, 9) % 1 == 0:
                    return Call("power", (visit(base), Number(value)))
                case Call("power", (base, Call("divide", (Number(), Number())) as fraction)):
                    return Call("power", (visit(base), fraction))
                case Call(operation) if operation in PARTIALS and operation != "step":
                    return visit_call(part)
            return part

        def visit_term(term: Expression) -> Expression:
            match term:
                case Number(0) if classes > 2:
                    return term
                case Number(value):
                    return free(value)
                case Call("add", terms):
                    return Call("add", tuple(map(visit_term, terms)))
                case Call("multiply", (Number(value), Call("add", terms))):
                    return Call("add", tuple(visit_term(scale(value, inner)) for inner in terms))
                case Call("divide", (above, Number(value))):
                    return visit_term(scale(1 / value, above))
                case Call("divide", (above, below)):
                    return Call("divide", (visit_term(above), visit(below)))
                case Call("multiply", (Number(value), Call("divide", (above, below)))):
                    return visit_term(Call("divide", (scale(value, above), below)))
                case Call("multiply", (Number() | Call("divide") as first, *rest)):
                    return multiply([visit_term(first), *map(visit, rest)])
                case Call("multiply", factors):
                    return multiply([free(1.0), *map(visit, factors)])
            return multiply([free(1.0), visit(term)])

        return cls.of(inputs, classes, list(map(visit_term, formulas)), constants, encoder)

    @cached_property
    def tape(self) -> Tape:
        return Tape(self.formulas, self.constants)

    @property
    def values(self) -> dict[str, float]:
        return dict(zip(self.constants, self.parameters.tolist(), strict=True))

    def with_parameters(self, parameters: Array) -> Self:
        model = super().with_parameters(parameters)
        vars(model)["tape"] = self.tape
        return model

    def with_starts(self, starts: Mapping[str, float]) -> Self:
        """Set these constants, and begin fresh fits from there."""
        for name, value in starts.items():
            if name not in self.constants:
                known = ", ".join(self.constants) or "none"
                raise InputError(f"The formula has no constant named {name!r}. It has: {known}.")
            if not np.isfinite(value):
                raise InputError(f"The start of {name} must be a finite number, not {value}.")
        return replace(
            self,
            parameters=np.array(list({**self.values, **starts}.values()), float),
            starts=tuple(
                float(starts[name]) if name in starts else old
                for name, old in zip(self.constants, self.starts, strict=True)
            ),
        )

    def with_encoder(self, encoder: Encoder) -> Self:
        """A row is left out only if it is blank in a column that the formula reads with no `fill`."""
        bare, unfilled = set().union(*map(find_bare_variables, self.formulas)), encoder.without_fills()
        encodings = [(unfilled if name in bare else encoder)[at] for at, name in enumerate(self.inputs)]
        for name, encoding in zip(self.inputs, encodings, strict=True):
            if name in bare:
                encoding.require_numbers(name)
        return replace(self, encoder=Encoder.of(encodings))

    def features(self, points: Array) -> Array:
        columns = dict(zip(self.inputs, points.T, strict=True))
        features = [evaluate(feature, columns) for feature in self.tape.features]
        return np.array(features, float).reshape(len(features), len(points))

    def evaluator(self, features: Array) -> "FormulaEvaluator":
        return FormulaEvaluator(self.tape, features, self.cutoff)

    def require_domain(self, samples: Samples) -> Array:
        features = self.features(samples.inputs)
        # An infinite part can still lead to an answer, as in exp(-k/x) at x = 0.
        if (is_gap := np.isnan(features).any(axis=0)).any():
            row = samples.rows[is_gap].min() + 1
            raise InputError(f"The formula has no value for row {row}. Change the formula or that row.")
        return features

    def explain_gap(self, point: Array) -> str:
        return "the formula has no value here"

    def expressions(self) -> list[Expression]:
        return [_shift(put_numbers(formula, self.values), -self.cutoff) for formula in self.formulas]

    def parameter_names(self) -> list[str]:
        return list(self.constants)

    def renamed(self, old: str, new: str) -> Self:
        if old not in self.inputs and new not in self.constants:
            return self
        names = {old: new} if old in self.inputs else {}
        names[new] = next(_name_constants([*self.inputs, *self.constants, new]))
        variables = {before: Variable(after) for before, after in names.items()}
        return replace(
            self,
            inputs=tuple(new if name == old else name for name in self.inputs),
            formulas=tuple(substitute(formula, variables) for formula in self.formulas),
            constants=tuple(names.get(name, name) for name in self.constants),
        )

    @cached_property
    def cost(self) -> int:
        return sum(map(count_parts, self.formulas))

    @property
    def bounding_cost(self) -> int:
        return self.cost

    def enclose_scores(self, inputs: Mapping[str, Enclosure]) -> Enclosure:
        cells = max(np.size(column.middle) for column in inputs.values())
        scores = [enclose(expression, inputs) for expression in self.expressions()]
        *numbers, is_void = (
            np.array([np.broadcast_to(part, cells) for part in parts]) for parts in zip(*scores, strict=True)
        )
        return Enclosure(*numbers)._replace(is_void=is_void.any(axis=0))


class FormulaEvaluator:
    """The `Evaluator` of a formula."""

    def __init__(self, tape: Tape, features: Array, cutoff: float) -> None:
        self._tape, self._cutoff = tape, cutoff
        self.load(features)

    def load(self, features: Array) -> None:
        self._features = features

    def forward(self, parameters: Array) -> Array:
        self._values = self._tape.forward(parameters, self._features)
        return self._stack([self._values[slot] for slot in self._tape.outputs]) - self._cutoff

    def gradient(self, deltas: Array) -> Array:
        gradient: Array = self.jacobian(deltas).sum(axis=1)
        return gradient

    def jacobian(self, deltas: Array) -> Array:
        jacobian = self._stack(self._tape.backward(self._values, deltas))
        # At the edge of its domain, as a root is at 0, a row has a value and no slope.
        jacobian[~np.isfinite(jacobian)] = 0.0
        return jacobian

    def _stack(self, lines: Sequence[Array | float]) -> Array:
        stacked = np.empty((len(lines), self._features.shape[1]))
        for index, line in enumerate(lines):
            stacked[index] = line
        return stacked


def find_bare_variables(expression: Expression) -> set[str]:
    """The names that are read as plain numbers, so that a blank in one leaves no answer."""
    match expression:
        case Call("is" | "fill" | "isnan", (Variable(), *_)):
            return set()
        case Call(_, arguments):
            return set().union(*map(find_bare_variables, arguments))
    return find_variables(expression)


def _name_constants(taken: Iterable[str]) -> Iterator[str]:
    used = {name.lower() for name in taken}
    names = (f"{letter}{lap or ''}" for lap in count() for letter in _LETTERS)
    return (name for name in names if name not in used)


def put_numbers(formula: Expression, values: Mapping[str, float]) -> Expression:
    """`formula` with its constants replaced by their `values`."""
    return _gather_signs(substitute(formula, {name: Number(value) for name, value in values.items()}))


def _shift(expression: Expression, amount: float) -> Expression:
    """`expression` plus `amount`, which joins its constant term if it has one."""
    terms = _flatten("add", [expression])
    for place, term in enumerate(terms):
        if isinstance(term, Number):
            return add([*terms[:place], Number(term.value + amount), *terms[place + 1 :]])
    return add([*terms, Number(amount)])


def _gather_signs(expression: Expression) -> Expression:
    """Bring each product's numbers to its front, so that -1·(-2)·x prints as 2x."""
    if not isinstance(expression, Call):
        return expression
    parts = list(map(_gather_signs, expression.arguments))
    if expression.operation == "add":
        return add(_flatten("add", parts))
    match expression.operation, parts[0]:
        case "divide", Number(value) | Call("multiply", (Number(value), *_)) if value < 0:
            return scale(-1, Call("divide", (scale(-1, parts[0]), parts[1])))
    if expression.operation != "multiply":
        return Call(expression.operation, tuple(parts))
    factors = _flatten("multiply", parts)
    number = float(np.prod([factor.value for factor in factors if isinstance(factor, Number)]))
    return scale(number, multiply(factor for factor in factors if not isinstance(factor, Number)))


def _flatten(operation: str, parts: Iterable[Expression]) -> list[Expression]:
    nested = (
        part.arguments if isinstance(part, Call) and part.operation == operation else [part] for part in parts
    )
    return [inner for group in nested for inner in group]
