"""Putting a rounded sketch into words: as a rule in the person's columns, and as an equation in x and y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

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
    multiply,
    power,
    scale,
    shifted,
    subtract,
)
from .digits import find_divisor, to_digits
from .probes import Space
from .rounding import find_subject
from .search.sketches import KINDS, RATED, Factor, Sketch, Term, is_plain


@dataclass(frozen=True)
class Formula:
    """One formula, exactly as printed. `expression` is positive for its class, or is the prediction.

    `agreement` and `differing` (table rows) are measured on `expression`. `size` counts the terms, and
    the numbers inside them. An exact formula also has its `unrounded` expression. Where the highest of
    many scores decides, `score` is the one of this class.
    """

    form: str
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
    logit: Expression | None = None

    @property
    def terms(self) -> int:
        return self.size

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
    if isinstance(expression, Call):
        return Call(expression.operation, tuple(_center(part, space) for part in expression.arguments))
    return expression


def _express_factor(factor: Factor, sketch: Sketch, space: Space, is_centered: bool) -> Expression:
    if factor.variable >= len(space.inputs):
        extra = space.extras[factor.variable - len(space.inputs)]
        return _center(extra, space) if is_centered else extra
    name, shift = space.inputs[factor.variable], float(sketch.inner[factor.slot])
    if is_centered and factor.variable < 2:
        name = "xy"[factor.variable]
    elif space.origin[factor.variable]:
        shift = to_digits(shift + space.origin[factor.variable], 14)
    return KINDS[factor.kind].symbolic(shifted(name, shift), sketch.rate(factor))


def express(sketch: Sketch, space: Space, *, is_centered: bool = False) -> Expression:
    """The sum, with the highest terms first and the constant last."""
    factors = {factor: _express_factor(factor, sketch, space, is_centered) for factor in sketch.factors}

    def rank(pair: tuple[Term, float]) -> tuple[object, ...]:
        term = pair[0]
        exponents = sum(sketch.rate(factor) for factor in term if factor.kind in ("plain", "power"))
        return not term, any(f.kind not in ("plain", "power") for f in term) * -1, -exponents, term

    parts: list[Expression] = []
    for term, coefficient in sorted(zip(sketch.terms, sketch.coefficients.tolist(), strict=True), key=rank):
        product = multiply(power(factors[factor], len(list(run))) for factor, run in groupby(term))
        if len(term) == 1 and term[0].kind == "inverse":
            assert isinstance(product, Call)
            product = call("divide", Number(abs(coefficient)), product.arguments[1])
            coefficient = math.copysign(1, coefficient)
        elif term and (divisor := find_divisor(coefficient)):
            product, coefficient = call("divide", product, Number(divisor)), math.copysign(1, coefficient)
        part = scale(coefficient, product)
        parts += part.arguments if isinstance(part, Call) and part.operation == "add" else [part]
    return add(parts)


def _fold(sketch: Sketch, space: Space, origin: np.ndarray, subject: int | None) -> Sketch:
    """Move shifts into the constant where they only add clutter, as in (Pounds - 144) + 67."""
    bent = {factor.variable for term in sketch.terms if len(term) > 1 for factor in term}
    inner, coefficients, moved = sketch.inner.copy(), sketch.coefficients.tolist(), 0.0
    for index, term in enumerate(sketch.terms):
        if len(term) != 1 or not is_plain(term) or (variable := term[0].variable) >= len(origin):
            continue
        is_bare = abs(coefficients[index]) == 1 or (
            origin[variable] and not find_divisor(coefficients[index])
        )
        if index == subject or (is_bare and variable not in bent and not inner[variable]):
            moved -= coefficients[index] * (inner[variable] + origin[variable])
            inner[variable] = -origin[variable]
    if not moved:
        return sketch
    sketch = replace(sketch.with_terms([()]), inner=inner)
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
        leader = min(range(len(sketch.terms)), key=lambda i: (-len(sketch.terms[i]), sketch.terms[i]))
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
    if len(values) > 6 or not all(map(is_plain, sketch.terms)) or not max(map(abs, values)) <= 1e6:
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
    forms = {KINDS[factor.kind].form for factor in sketch.factors if factor.kind != "plain"}
    variables = sorted({factor.variable for factor in sketch.factors})
    polynomial = sketch.polynomial
    degree, dimensions = max(map(len, polynomial), default=0), len(variables) + (not is_equation)
    if variables and variables[-1] >= inputs:
        return "sum with derived inputs"
    if forms:
        return forms.pop() if len(forms) == 1 and degree <= 1 else "sum of terms"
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


def measure_size(sketch: Sketch) -> int:
    """The terms, and the numbers inside them."""
    shifts = {factor.slot for factor in sketch.factors if sketch.inner[factor.slot]}
    rates = sum(factor.kind in RATED for factor in sketch.factors)
    return len(sketch.terms) + len(shifts) + rates


def phrase_number(sketch: Sketch, space: Space, target: str) -> Formula:
    plain = Curve(Variable(target), express(_fold(sketch, space, space.origin, None), space))
    centered = Curve(plain.left, express(sketch, space, is_centered=True)) if space.origin.any() else plain
    form, text = name_form(sketch, is_equation=False, inputs=len(space.inputs)), plain.write()
    wording = (text, plain.write(LATEX), centered.write(), centered.write(LATEX))
    return Formula(form, measure_size(sketch), plain.right, replace(plain, label=text), *wording)


def phrase_constant(label: str, *, holds: bool) -> Formula:
    text, expression = f"{label}: {'always' if holds else 'never'}", Number(1.0 if holds else -1.0)
    curve, latex = Curve(expression, Number(0.0), text), escape_latex(text)
    return Formula("constant", 1, expression, curve, text, latex, text, latex)


def phrase_rule(sketches: Sequence[Sketch], space: Space, label: str, *, is_either: bool = False) -> Formula:
    """`label` applies where all the sketches are positive, or with `is_either`, where any is."""
    fixed = [sketch.coefficients.sum() > 0 for sketch in sketches if not sketch.factors]
    sketches = [sketch for sketch in sketches if sketch.factors]
    if is_either in fixed or not sketches:
        return phrase_constant(label, holds=is_either == (is_either in fixed))
    has_origin, word = bool(space.origin.any()), "or" if is_either else "and"
    plain = [_compare(sketch, space, is_centered=False) for sketch in sketches]
    centered = [_compare(sketch, space, is_centered=True) for sketch in sketches] if has_origin else plain
    expression = nest("max" if is_either else "min", [comparison.margin for comparison in plain])
    equation = ", ".join(comparison.write(TEXT, "=") for comparison in centered)
    forms = {name_form(sketch, is_equation=True, inputs=len(space.inputs)) for sketch in sketches}
    several = "lines" if forms == {"line"} else "planes" if forms <= {"line", "plane"} else "curves"
    formula = Formula(
        forms.pop() if len(plain) == 1 else f"several {several}",
        sum(measure_size(sketch) for sketch in sketches),
        expression,
        Curve(*(plain[0][::2] if len(plain) == 1 else (expression, Number(0.0))), equation),
        f"{label} when " + f" {word} ".join(comparison.write(TEXT) for comparison in plain),
        escape_latex(label) + r"\text{ when }" + rf"\text{{ {word} }}".join(c.write(LATEX) for c in plain),
        equation,
        r",\quad ".join(comparison.write(LATEX, "=") for comparison in centered),
    )
    if len(sketches) > 1 or not (times := _find_multiple(sketches[0], space)):
        return formula
    whole = _compare(sketches[0], space, is_centered=has_origin, times=times)
    return replace(
        formula, whole_number_text=whole.write(TEXT, "="), whole_number_latex=whole.write(LATEX, "=")
    )


def phrase_scores(sketches: Sequence[Sketch], space: Space, labels: Sequence[str]) -> list[Formula]:
    """A formula for each class, where comparing it with every rival in turn would run too long."""
    scores, formulas = [express(sketch, space) for sketch in sketches], []
    for index, (label, score) in enumerate(zip(labels, scores, strict=True)):
        best = nest("max", scores[:index] + scores[index + 1 :])
        text, latex, lead = write(score), write(score, LATEX), f"{label} when its score is the highest:"
        curve, size = Curve(score, best, f"edge of {label}"), measure_size(sketches[index])
        wording = (f"{lead} {text}", rf"{escape_latex(lead)}\ {latex}", text, latex)
        formulas.append(
            replace(Formula("highest score", size, curve.difference, curve, *wording), score=score)
        )
    return formulas
