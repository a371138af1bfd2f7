"""Putting a rounded sketch into words: as a rule in the person's columns, and as an equation in x and y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from ..expressions.curves import Curve
from ..expressions.printing import LATEX, TEXT, Notation, escape_latex, write
from ..expressions.tree import (
    Call,
    Expression,
    Number,
    Variable,
    add,
    call,
    count_parts,
    find_variables,
    multiply,
    power,
    scale,
    shifted,
    subtract,
)
from .digits import find_divisor, to_digits
from .probes import Space
from .rounding import find_subject
from .search.writing import count_terms
from .sketches import Sketch


@dataclass(frozen=True)
class Formula:
    """One formula, exactly as printed. `expression` is positive for its class, or is the prediction.

    `agreement` and `differing` (table rows) compare `expression` with the model. `error` is on rows left out
    of its fit: the RMS error, or the share of rows wrong. `loss` is their mean squared error or deviance.
    `size` counts the `terms` and the numbers inside them. An exact formula also has its `unrounded`
    expression. Where the highest of many scores decides, `score` is the one of this class.
    """

    form: str
    terms: int
    size: int
    expression: Expression
    curve: Curve
    text: str
    latex: str
    centered_text: str
    centered_latex: str
    whole_number_text: str | None = None
    whole_number_latex: str | None = None
    agreement: float = 0.0
    differing: tuple[int, ...] = ()
    unrounded: Expression | None = None
    score: Expression | None = None
    error: float | None = None
    loss: float = math.inf
    logit: Expression | None = None
    source: Literal["model", "table"] = "model"
    is_good: bool = True
    notes: tuple[str, ...] = ()

    @property
    def exact(self) -> bool:
        return self.unrounded is not None


class Comparison(NamedTuple):
    left: Expression
    is_above: bool
    right: Expression

    @property
    def margin(self) -> Expression:
        return subtract(self.left, self.right) if self.is_above else subtract(self.right, self.left)

    def write(self, notation: Notation, sign: str = "") -> str:
        return f"{write(self.left, notation)} {sign or '<>'[self.is_above]} {write(self.right, notation)}"


def nest(operation: str, parts: Sequence[Expression]) -> Expression:
    """The max or min of any number of parts, as a tree of pairs that stays shallow."""
    half = len(parts) // 2
    return call(operation, nest(operation, parts[:half]), nest(operation, parts[half:])) if half else parts[0]


def _center(expression: Expression, space: Space) -> Expression:
    """Rewrite a formula of the columns in x and y."""
    for letter, name, origin in zip("xy", space.inputs, space.origin.tolist(), strict=False):
        if expression == shifted(name, origin):
            return Variable(letter)
        if expression == Variable(name):
            return shifted(letter, -origin)
    if not isinstance(expression, Call):
        return expression
    parts = [_center(part, space) for part in expression.arguments]
    return _merge(parts) if expression.operation == "add" else Call(expression.operation, tuple(parts))


def _merge(parts: Sequence[Expression]) -> Expression:
    """The sum, with its numbers added up where the first of them stood."""
    parts = [addend for part in parts for addend in _list_addends(part)]
    numbers = [part.value for part in parts if isinstance(part, Number)]
    if len(numbers) < 2:
        return add(parts)
    first = next(at for at, part in enumerate(parts) if isinstance(part, Number))
    total = round(sum(numbers), 12 - math.floor(math.log10(max(map(abs, numbers)) or 1)))
    return add(
        [*parts[:first], Number(total), *(part for part in parts[first:] if not isinstance(part, Number))]
    )


def _center_comparison(comparison: Comparison, space: Space) -> Comparison:
    left, right = _center(comparison.left, space), _center(comparison.right, space)
    match left:
        case Call("add", (*rest, Number(value))):
            left, right = add(rest), _merge([right, Number(-value)])
    return Comparison(left, comparison.is_above, right)


def _express_variable(variable: int, sketch: Sketch, space: Space, is_centered: bool) -> Expression:
    if variable >= len(space.inputs):
        extra = space.extras[variable - len(space.inputs)]
        return _center(extra, space) if is_centered else extra
    name, shift = space.inputs[variable], float(sketch.shifts[variable])
    if is_centered and variable < 2:
        name = "xy"[variable]
    elif space.origin[variable]:
        shift = to_digits(shift + space.origin[variable], 14)
    return shifted(name, shift)


def _order_terms(sketch: Sketch, space: Space) -> list[int]:
    """The highest terms first and the constant last. Among many inputs, they keep their order of strength."""
    terms = sketch.terms
    is_many = len(space.inputs) > (3 if max(map(len, terms), default=0) > 1 else 2)
    return sorted(
        range(len(terms)), key=lambda at: (not terms[at],) if is_many else (-len(terms[at]), terms[at])
    )


def express(sketch: Sketch, space: Space, *, is_centered: bool = False) -> Expression:
    factors = {
        variable: _express_variable(variable, sketch, space, is_centered) for variable in sketch.variables
    }
    parts: list[Expression] = []
    for index in _order_terms(sketch, space):
        term, coefficient = sketch.terms[index], float(sketch.coefficients[index])
        product = multiply(power(factors[variable], len(list(run))) for variable, run in groupby(term))
        if term and (divisor := find_divisor(coefficient)):
            product, coefficient = call("divide", product, Number(divisor)), math.copysign(1, coefficient)
        parts += _list_addends(scale(coefficient, product))
    return add(parts)


def _list_addends(expression: Expression) -> tuple[Expression, ...]:
    return (
        expression.arguments
        if isinstance(expression, Call) and expression.operation == "add"
        else (expression,)
    )


def _fold(sketch: Sketch, space: Space, origin: np.ndarray, subject: int | None) -> Sketch:
    """Move shifts into the constant where they only add clutter, as in (Pounds - 144) + 67."""
    bent = {variable for term in sketch.terms if len(term) > 1 for variable in term}
    shifts, coefficients, moved = sketch.shifts.copy(), sketch.coefficients.tolist(), 0.0
    for index, term in enumerate(sketch.terms):
        if len(term) != 1 or (variable := term[0]) >= len(origin):
            continue
        is_bare = abs(coefficients[index]) == 1 or (
            origin[variable] and not find_divisor(coefficients[index])
        )
        if index == subject or (is_bare and variable not in bent and not shifts[variable]):
            moved -= coefficients[index] * (shifts[variable] + origin[variable])
            shifts[variable] = -origin[variable]
    if not moved:
        return sketch
    sketch = Sketch.of({**sketch.polynomial, (): sketch.polynomial.get((), 0.0)}, shifts)
    coefficients, place = sketch.coefficients.copy(), sketch.terms.index(())
    total = float(coefficients[place] + moved)
    coefficients[place] = round(total, 13 - math.floor(math.log10(max(abs(moved), abs(total)))))
    return replace(sketch, coefficients=coefficients)


def _compare(sketch: Sketch, space: Space, *, is_centered: bool, times: int = 1) -> Comparison:
    """The subject against the rest, or else the terms against the constant, all multiplied by `times`."""
    subject = find_subject(sketch, space)
    sketch = _fold(sketch, space, space.origin * (not is_centered), subject)
    on_left = np.array([bool(term) for term in sketch.terms])
    if subject is None:
        leader = _order_terms(sketch, space)[0]
    else:
        leader, on_left = subject, np.arange(len(sketch.terms)) == subject
    is_above = bool(sketch.coefficients[leader] > 0)
    coefficients = sketch.coefficients * np.where(on_left == is_above, times, -times)
    sketch = replace(sketch, coefficients=coefficients.round() if times > 1 else coefficients)
    left, right = (
        express(sketch.keeping(side), space, is_centered=is_centered) for side in (on_left, ~on_left)
    )
    return Comparison(left, is_above, right)


def _find_multiple(sketch: Sketch, space: Space) -> int | None:
    """The small whole number that clears every fraction from a solved equation, if there is one."""
    values = sketch.coefficients.tolist()
    if len(values) > 6 or not max(map(abs, values)) <= 1e6:
        return None
    if find_subject(sketch, space) is None:
        return None
    times = math.lcm(*(Fraction(value).limit_denominator(1000).denominator for value in values))
    wholes = [abs(times * value) for value in values]
    is_whole = all(abs(whole - round(whole)) < 1e-9 * whole for whole in wholes)
    if not (1 < times <= 10_000 and is_whole):
        return None
    # 10y = 3x + 7 says no more than the decimals did.
    leading = max(range(len(values)), key=lambda index: (len(sketch.terms[index]), -wholes[index]))
    return times if times <= 4 or round(wholes[leading]) == 1 else None


def name_form(sketch: Sketch, *, is_equation: bool, inputs: int) -> str:
    variables = sketch.variables
    polynomial = sketch.polynomial
    degree, dimensions = max(map(len, polynomial), default=0), len(variables) + (not is_equation)
    if variables and variables[-1] >= inputs:
        return "sum of terms"
    if degree != 2:
        return {0: "constant", 1: "line" if dimensions <= 2 else "plane", 3: "cubic"}.get(
            degree, "polynomial"
        )
    if dimensions != 2 or not is_equation:
        return "parabola" if dimensions == 2 else "quadratic"
    x, y = variables
    across, mixed, up = (polynomial.get(monomial, 0.0) for monomial in ((x, x), (x, y), (y, y)))
    if mixed * mixed == 4 * across * up:
        return "parabola"
    return (
        "hyperbola" if mixed * mixed > 4 * across * up else "ellipse" if mixed or across != up else "circle"
    )


def measure_size(sketch: Sketch, space: Space, *, is_rounded: bool = True) -> int:
    """How much there is to take in: the terms, and the numbers inside them. A limit on one input is one
    thing."""
    if sorted(map(len, sketch.terms)) == [0, 1] and sketch.variables[0] < len(space.inputs):
        return 1
    extras = [space.extras[v - len(space.inputs)] for v in sketch.variables if v >= len(space.inputs)]
    # A product of two differences is hard to read, and says something unexpected where both change sign.
    shifts = sketch.shifts if is_rounded else 0 * sketch.shifts
    products = sum(np.count_nonzero(shifts[list(set(term))]) > 1 for term in sketch.terms)
    inner = np.count_nonzero(shifts[sketch.variables]) + sum(count_parts(extra) // 3 for extra in extras)
    degrees = sum(max(len(term) - 2, 0) for term in sketch.terms)
    return len(sketch.terms) + int(inner + products) + degrees


def _name_expression(expression: Expression) -> str:
    """What kind of formula it is, going by the operations in it."""

    def list_operations(part: Expression) -> set[str]:
        return (
            {part.operation}.union(*map(list_operations, part.arguments)) if isinstance(part, Call) else set()
        )

    operations, inputs = list_operations(expression), len(find_variables(expression))
    if not inputs:
        return "constant"
    if all(
        count_parts(part) <= 3 and list_operations(part) <= {"multiply"} and len(find_variables(part)) < 2
        for part in _list_addends(expression)
    ):
        return "line" if inputs == 1 else "plane"
    if operations <= {"multiply", "divide", "power", "sqrt", "cbrt"}:
        return "power law"
    return "sum of terms" if len(_list_addends(expression)) > 2 else "curve" if inputs == 1 else "surface"


def phrase_expression(expression: Expression, space: Space, target: str) -> Formula:
    """A formula for a number that is written already."""
    plain = Curve(Variable(target), expression)
    centered = Curve(plain.left, _center(expression, space)) if space.origin.any() else plain
    wording = (plain.write(), plain.write(LATEX), centered.write(), centered.write(LATEX))
    terms = count_terms(expression)
    size = max(terms, (count_parts(expression) + 1) // 3)
    return Formula(
        _name_expression(expression), terms, size, expression, replace(plain, label=wording[0]), *wording
    )


def _solve(term: Expression, is_above: bool, limit: float) -> Comparison | bool:
    """One term against a limit, as a limit on what is inside the term. It may also always hold, or never."""
    match term:
        case Call("is" | "step" | "isnan") if not 0 <= limit < 1:
            return is_above == (limit < 0)
        case Call("max", (_, Number(0))) if limit < 0:
            return is_above
        case Call("step", (inner,)):
            return _solve(inner, is_above, 0.0)
        case Call("max", (inner, Number(0))):
            return _solve(inner, is_above, limit)
        case Call("log", (inner,)) if limit < 700:
            return _solve(inner, is_above, math.exp(limit))
        case Call("add", (inner, Number(value)) | (Number(value), inner)):
            return _solve(inner, is_above, limit - value)
        case Call("multiply", (Number(value), inner)) if value:
            return _solve(inner, is_above == (value > 0), limit / value)
    return Comparison(term, is_above, Number(to_digits(limit, 4)))


def phrase_logit(logit: Expression, space: Space, label: str) -> Formula:
    """A rule from a score that is written already: its terms against its constant, or one term against a
    limit."""
    terms, parts = count_terms(logit), [part for part in _list_addends(logit) if not isinstance(part, Number)]
    constant = sum(part.value for part in _list_addends(logit) if isinstance(part, Number))
    comparison = Comparison(add(parts), True, Number(0.0 - constant))
    limit = None
    match parts:
        case []:
            return replace(phrase_constant(label, holds=constant > 0), logit=logit)
        case [Call("multiply", (Number(factor), *rest))]:
            limit = _solve(multiply(rest), factor > 0, -constant / factor)
        case [part]:
            limit = _solve(part, True, -constant)
    if isinstance(limit, bool):
        return replace(phrase_constant(label, holds=limit), logit=logit)
    formula = _phrase_comparisons([limit or comparison], space, label, "and")
    if limit and isinstance(left := limit.left, Call) and left.operation == "is":
        word = "when" if limit.is_above else "unless"
        latex = rf"{escape_latex(label)}\text{{ {word} }}{write(left, LATEX)}"
        formula = replace(formula, text=f"{label} {word} {write(left)}", latex=latex)
    size = max(terms, (count_parts(logit) + 1) // 3)
    return replace(formula, form="score", terms=terms, size=size, logit=logit)


def with_correction(
    formula: Formula, correction: Expression, terms: int, space: Space, label: str, *, is_rule: bool
) -> Formula:
    """`formula` with more terms added to its number, or to the side of its rule that has to be the larger."""
    left, right, addends = formula.curve.left, formula.curve.right, _list_addends(correction)
    if not is_rule:
        corrected = phrase_expression(add([*_list_addends(right), *addends]), space, label)
    else:
        is_above = formula.expression != subtract(right, left) or right == left
        more = [scale(-1, part) if is_above else part for part in addends]
        corrected = _phrase_comparisons(
            [Comparison(left, is_above, add([*_list_addends(right), *more]))], space, label, "and"
        )
    unrounded = formula.unrounded and add([formula.unrounded, correction])
    facts = {name: getattr(formula, name) for name in ("error", "loss", "source", "is_good")}
    form = f"{formula.form}, with {terms} correction{'s' if terms > 1 else ''}"
    return replace(
        corrected,
        form=form,
        terms=formula.terms + terms,
        size=formula.size + terms,
        unrounded=unrounded,
        **facts,
    )


def phrase_number(sketch: Sketch, space: Space, target: str) -> Formula:
    plain = Curve(Variable(target), express(_fold(sketch, space, space.origin, None), space))
    centered = Curve(plain.left, express(sketch, space, is_centered=True)) if space.origin.any() else plain
    form, text = name_form(sketch, is_equation=False, inputs=len(space.inputs)), plain.write()
    wording = (text, plain.write(LATEX), centered.write(), centered.write(LATEX))
    return Formula(
        form,
        len(sketch.terms) or 1,
        measure_size(sketch, space),
        plain.right,
        replace(plain, label=text),
        *wording,
    )


def phrase_constant(label: str, *, holds: bool) -> Formula:
    text, expression = f"{label}: {'always' if holds else 'never'}", Number(1.0 if holds else -1.0)
    curve, latex = Curve(expression, Number(0.0), text), escape_latex(text)
    return Formula("constant", 1, 1, expression, curve, text, latex, text, latex)


def _phrase_comparisons(
    plain: Sequence[Comparison], space: Space, label: str, word: str, centered: Sequence[Comparison] = ()
) -> Formula:
    """`label` applies where all the comparisons hold, or if `word` is "or", where any does."""
    if not centered:
        moved = [_center_comparison(comparison, space) for comparison in plain]
        centered = moved if space.origin.any() else plain
    expression = nest("max" if word == "or" else "min", [comparison.margin for comparison in plain])
    equation = ", ".join(comparison.write(TEXT, "=") for comparison in centered)
    return Formula(
        "rule",
        0,
        0,
        expression,
        Curve(*(plain[0][::2] if len(plain) == 1 else (expression, Number(0.0))), equation),
        f"{label} when " + f" {word} ".join(comparison.write(TEXT) for comparison in plain),
        escape_latex(label) + r"\text{ when }" + rf"\text{{ {word} }}".join(c.write(LATEX) for c in plain),
        equation,
        r",\quad ".join(comparison.write(LATEX, "=") for comparison in centered),
    )


def phrase_rule(sketches: Sequence[Sketch], space: Space, label: str, *, is_either: bool = False) -> Formula:
    """`label` applies where all the sketches are positive, or with `is_either`, where any is."""
    fixed = [sketch.coefficients.sum() > 0 for sketch in sketches if not sketch.variables]
    sketches = [sketch for sketch in sketches if sketch.variables]
    if is_either in fixed or not sketches:
        return phrase_constant(label, holds=is_either == (is_either in fixed))
    has_origin, word = bool(space.origin.any()), "or" if is_either else "and"
    plain = [_compare(sketch, space, is_centered=False) for sketch in sketches]
    centered = [_compare(sketch, space, is_centered=True) for sketch in sketches] if has_origin else plain
    forms = {name_form(sketch, is_equation=True, inputs=len(space.inputs)) for sketch in sketches}
    several = "lines" if forms == {"line"} else "planes" if forms <= {"line", "plane"} else "curves"
    formula = replace(
        _phrase_comparisons(plain, space, label, word, centered),
        form=forms.pop() if len(plain) == 1 else f"several {several}",
        terms=sum(len(sketch.terms) for sketch in sketches),
        size=sum(measure_size(sketch, space) for sketch in sketches),
    )
    if len(sketches) > 1 or not (times := _find_multiple(sketches[0], space)):
        return formula
    whole = _compare(sketches[0], space, is_centered=has_origin, times=times)
    return replace(
        formula, whole_number_text=whole.write(TEXT, "="), whole_number_latex=whole.write(LATEX, "=")
    )


def phrase_scores(scores: list[Expression], labels: Sequence[str]) -> list[Formula]:
    """A formula for each class, where comparing it with every rival in turn would run too long."""
    formulas = []
    for index, (label, score) in enumerate(zip(labels, scores, strict=True)):
        best = nest("max", scores[:index] + scores[index + 1 :])
        text, latex, lead = write(score), write(score, LATEX), f"{label} when its score is the highest:"
        curve, size = Curve(score, best, f"edge of {label}"), count_terms(score)
        wording = (f"{lead} {text}", rf"{escape_latex(lead)}\ {latex}", text, latex)
        formulas.append(
            replace(Formula("highest score", size, size, curve.difference, curve, *wording), score=score)
        )
    return formulas
