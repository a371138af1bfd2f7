"""Write an expression tree in one of several notations. Numbers are always written in full."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .parsing import FUNCTIONS
from .tree import Call, Category, Expression, Number, Variable, multiply, scale

# How tightly a piece of text holds together. A looser piece needs parentheses inside a tighter one.
_TEST, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
_TO_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}


def _test_in_python(column: str, labels: Sequence[str]) -> str:
    return f"{column} == {labels[0]!r}" if len(labels) == 1 else f"{column} in {tuple(labels)!r}"


def _test_in_words(labels: Sequence[str]) -> str:
    """What follows the column's name. A category that is really called blank is in quotes."""
    words = [
        f'"{label}"' if label in ("blank", "or") else _quote_if_needed(label) if label else "blank"
        for label in labels
    ]
    return " is " + " or ".join(words)


@dataclass(frozen=True)
class Notation:
    """Templates take their arguments as {0} and {1}. A function with no template is written `name(a, b)`.

    `is_one_of` writes the test of a column, already written, for some labels. A blank's label is empty.
    """

    name: Callable[[str], str] = str
    times: str = "*"
    juxtapose: bool = False
    raised: str = "{0}^{1}"
    superscripts: bool = False
    typeset: bool = False
    group: str = "({0})"
    functions: Mapping[str, str] = field(default_factory=dict)
    is_one_of: Callable[[str, Sequence[str]], str] = _test_in_python


def _quote_if_needed(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d_]+(_[^\W\d_]+|[0-9_]*)*", name[:40]) and len(name) <= 40
    plain = plain and name.lower() not in FUNCTIONS and not set(name) & set("⁰¹²³⁴⁵⁶⁷⁸⁹")
    return name if plain else '"' + name.replace('"', '""') + '"'


def escape_latex(text: str) -> str:
    """`text` as an upright word in math mode, with no character left that LaTeX would act on."""
    shown = filter(str.isprintable, " ".join(text.split()))
    return r"\text{" + "".join(_LATEX_ESCAPES.get(character, character) for character in shown) + "}"


TEXT = Notation(
    _quote_if_needed,
    "·",
    juxtapose=True,
    superscripts=True,
    functions={"abs": "|{0}|"},
    is_one_of=lambda column, labels: column + _test_in_words(labels),
)
"""For people. `parse_expression` reads it back to the same value."""

PYTHON = Notation(
    raised="{0}**{1}",
    functions={
        "cbrt": "(({0})/(abs({0})**(2/3) + 1e-300))",
        "sigmoid": "(0.5 + 0.5*tanh(0.5*({0})))",
        "step": "(min(max({0}, 0), 1e-300)/1e-300)",
    },
)
"""Arithmetic, `abs`, `max` and `min`, and from `math` only `exp`, `log`, `sqrt`, `tanh` and trigonometry.
Blanks are NaN, for `isnan(x)` and `fill(x, v)` to deal with, and a category is a string.

Give the variables safe names first.
"""

LATEX = Notation(
    lambda name: name if re.fullmatch("[A-Za-z]", name) else escape_latex(name),
    r" \cdot ",
    juxtapose=True,
    raised="{0}^{{{1}}}",
    typeset=True,
    group=r"\left({0}\right)",
    functions={
        **{name: rf"\{name}\left({{0}}\right)" for name in ("sin", "cos", "tan", "tanh", "exp")},
        **{name: rf"\{name}\left({{0}}, {{1}}\right)" for name in ("max", "min")},
        **{f"a{name}": rf"\arc{name}\left({{0}}\right)" for name in ("sin", "cos", "tan")},
        "log": r"\ln\left({0}\right)",
        "abs": r"\left|{0}\right|",
        "sqrt": r"\sqrt{{{0}}}",
        "cbrt": r"\sqrt[3]{{{0}}}",
        "sigmoid": r"\sigma\left({0}\right)",
        "step": r"\operatorname{{step}}\left({0}\right)",
        "fill": r"\operatorname{{fill}}\left({0}, {1}\right)",
        "isnan": r"\operatorname{{isnan}}\left({0}\right)",
    },
    is_one_of=lambda column, labels: column + r"\;" + escape_latex(_test_in_words(labels)),
)


def write(expression: Expression, notation: Notation = TEXT) -> str:
    text, tightness = _write(expression, notation)
    return notation.group.format(text) if tightness == _TEST and not notation.juxtapose else text


def _write_within(expression: Expression, notation: Notation, tightness: int) -> str:
    text, own = _write(expression, notation)
    return text if own >= tightness else notation.group.format(text)


def _is_negative(expression: Expression) -> bool:
    match expression:
        case Number(value) | Call("multiply", (Number(value), *_)):
            return value < 0
    return False


def _starts_with_power(expression: Expression) -> bool:
    match expression:
        case Call("multiply", (Number(1), *rest)):
            return _starts_with_power(multiply(rest))
        case Call("multiply" | "divide", (first, *_)):
            return _starts_with_power(first)
    return isinstance(expression, Call) and expression.operation == "power"


def _write(expression: Expression, notation: Notation) -> tuple[str, int]:
    """The text, and how tightly it holds together."""
    if _is_negative(expression):
        positive = scale(-1, expression)
        text = _write_within(positive, notation, _PRODUCT)
        # Spreadsheets read -x^2 as (-x)^2, so notations for machines keep the minus sign off a power.
        is_exposed = not notation.juxtapose and "^" in notation.raised and _starts_with_power(positive)
        return "-" + (notation.group.format(text) if is_exposed else text), _SUM
    match expression:
        case Number(value):
            return _write_number(value, notation)
        case Variable(name):
            return notation.name(name), _ATOM
        case Call("is", (column, *categories)):
            labels = [category.label for category in categories if isinstance(category, Category)]
            return notation.is_one_of(write(column, notation), labels), _TEST
        case Call("add", (first, *rest)):
            text = _write_within(first, notation, _SUM)
            for term in rest:
                sign, size = (" - ", scale(-1, term)) if _is_negative(term) else (" + ", term)
                text += sign + _write_within(size, notation, _PRODUCT)
            return text, _SUM
        case Call("multiply", (Number(1), *rest)):
            return _write(multiply(rest), notation)
        case Call("multiply", (first, *rest)):
            text = _write_within(first, notation, _PRODUCT)
            for position, factor in enumerate(rest):
                piece = _write_within(factor, notation, _POWER)
                after_number = position == 0 and re.fullmatch("[0-9.]+", text)
                is_short = re.match(r"\(|\\left|[a-df-zA-DF-Z](?![A-Za-z0-9]|_[^{])", piece)
                text += ("" if notation.juxtapose and after_number and is_short else notation.times) + piece
            return text, _PRODUCT
        case Call("divide", (above, below)) if notation.typeset:
            return rf"\frac{{{write(above, notation)}}}{{{write(below, notation)}}}", _POWER
        case Call("divide", (above, below)):
            return (
                f"{_write_within(above, notation, _PRODUCT)}/{_write_within(below, notation, _POWER)}",
                _PRODUCT,
            )
        case Call("power", (base, exponent)):
            text = _write_within(base, notation, _ATOM)
            raised = _write_within(exponent, notation, _SUM if notation.typeset else _ATOM)
            if notation.superscripts and re.fullmatch(r"\(?-?[0-9]+\)?", raised):
                return text + raised.strip("()").translate(_TO_SUPERSCRIPT), _POWER
            return notation.raised.format(text, raised), _POWER
    assert isinstance(expression, Call)
    arguments = [write(argument, notation) for argument in expression.arguments]
    if template := notation.functions.get(expression.operation):
        return template.format(*arguments), _ATOM
    return f"{expression.operation}({', '.join(arguments)})", _ATOM


def _write_number(value: float, notation: Notation) -> tuple[str, int]:
    digits, _, exponent = repr(float(value) + 0.0).removesuffix(".0").partition("e")
    if not exponent and len(digits) > 7 and digits.endswith("0000"):
        significant = digits.rstrip("0")
        digits, exponent = f"{significant[0]}.{significant[1:]}".rstrip("."), str(len(digits) - 1)
    if not exponent:
        return digits, _ATOM
    if notation.typeset:
        return rf"{digits}{notation.times}10^{{{int(exponent)}}}", _PRODUCT
    return f"{digits}e{int(exponent)}", _ATOM


def with_names(notation: Notation, names: Mapping[str, str]) -> Notation:
    """`notation`, writing each variable as `names` has it."""
    return replace(notation, name=names.__getitem__)
