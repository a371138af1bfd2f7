"""Turn typed text into an expression tree. The text is parsed by a grammar and never executed."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from .. import limits
from ..errors import InputError
from .tree import (
    Call,
    Expression,
    Number,
    Variable,
    add,
    call,
    count_parts,
    evaluate,
    find_variables,
    measure_depth,
    scale,
    subtract,
)

if TYPE_CHECKING:
    import lark

_GRAMMAR = """
    start: sum (_EQUALS sum)?
    ?sum: product (SIGN product)*
    ?product: signed (TIMES signed | implied)*
    implied: wordy
    ?signed: raised | SIGN signed
    ?raised: wordy | NUMBER exponent?
    ?wordy: atom exponent? -> raised
    ?exponent: _CARET signed | SUPERSCRIPT
    ?atom: NAME | _OPEN sum _CLOSE | _OPEN_BAR sum _CLOSE_BAR -> bars
        | FUNCTION _OPEN sum (_COMMA sum)? _CLOSE -> function | _ROOT (atom | NUMBER) -> root
    %declare NUMBER NAME FUNCTION SIGN TIMES SUPERSCRIPT
    %declare _EQUALS _CARET _OPEN _CLOSE _OPEN_BAR _CLOSE_BAR _COMMA _ROOT
"""
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_SHORTHANDS: dict[str, Callable[[Expression], Expression]] = {
    "log10": lambda inner: call("divide", call("log", inner), call("log", Number(10.0))),
    "log2": lambda inner: call("divide", call("log", inner), call("log", Number(2.0))),
    "sinh": lambda inner: scale(0.5, subtract(call("exp", inner), call("exp", scale(-1, inner)))),
    "cosh": lambda inner: scale(0.5, add([call("exp", inner), call("exp", scale(-1, inner))])),
}
FUNCTIONS = (
    *("sigmoid", "sqrt", "cbrt", "tanh", "step", "abs", "exp", "log", "max", "min", "fill", "isnan"),
    *("sin", "cos", "tan", "asin", "acos", "atan", *_ALIASES, *_SHORTHANDS),
)
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_SYMBOLS = {
    "NUMBER": r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?",
    "QUOTED": r'"(?:[^"]|"")*"',
    "SUPERSCRIPT": "⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+",
    "_CARET": r"\^|\*\*",
    "TIMES": "[*/×·⋅÷]",
    "SIGN": "[-+−–]",
    "_EQUALS": "[=<>]=?|[≤≥]",
    "_OPEN": r"[(\[{]",
    "_CLOSE": r"[)\]}]",
    "BAR": r"\|",
    "_COMMA": ",",
    "_ROOT": "√",
}
_SYMBOL = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _SYMBOLS.items()))
_ENDS_A_VALUE = {"NUMBER", "NAME", "SUPERSCRIPT", "_CLOSE", "_CLOSE_BAR"}
_FROM_SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_DEEPEST = 40


class ParseError(InputError):
    """A mistake in typed text. `position` counts from 0, and `pointer` draws a caret under it."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(f"At character {position + 1}: {problem}")
        self.position = position
        start = max(0, position - 30)
        self.pointer = f"{text[start : position + 20]}\n{' ' * (position - start)}^"


class UnknownNameError(ParseError):
    """A word that is no column or function, and so may be meant as a constant."""


@cache
def _parser() -> "lark.Lark":
    import lark

    return lark.Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _match_word(text: str, at: int, names: Mapping[str, Expression]) -> tuple[str, Any, int] | None:
    """The longest known word at `at`. A name beats a function or constant, and exact case beats any case."""
    words: list[tuple[str, Any, str]] = [("NAME", value, name) for name, value in names.items()]
    words += [("FUNCTION", name, name) for name in FUNCTIONS]
    words += [("NAME", Number(value), name) for name, value in _CONSTANTS.items()]
    best, best_rank = None, (0, False, False)
    for kind, value, word in words:
        found = text[at : at + len(word)]
        if found.lower() == word.lower() and any(map(str.isalpha, word)):
            is_called = kind == "FUNCTION" and text[at + len(word) :].lstrip().startswith("(")
            if (rank := (len(word), is_called, found == word)) > best_rank:
                best, best_rank = (kind, value, at + len(word)), rank
    return best


def _tokenize(text: str, names: Mapping[str, Expression]) -> Iterator[tuple[str, Any, int]]:
    """Yield each token's kind, value and position."""
    at, previous = 0, ""
    opened: list[str] = []
    while (at := len(text) - len(text[at:].lstrip())) < len(text):
        symbol, word = _SYMBOL.match(text, at), _match_word(text, at, names)
        if word and not (symbol and symbol.end() >= word[2]):
            kind, value, end = word
        elif symbol:
            kind, value, end = str(symbol.lastgroup), symbol.group(), symbol.end()
        else:
            start = at - len(re.split(r"[\W\d]", text[:at])[-1]) if text[at].isalpha() else at
            unknown = re.split(r"\W", text[start:])[0] or text[at]
            known = ", ".join(list(names)[:8])
            raise UnknownNameError(
                f"{unknown!r} is unknown. Use {known}, numbers, or a function.", text, start
            )
        if kind == "QUOTED":
            if (name := value[1:-1].replace('""', '"')) not in names:
                raise ParseError(f"there is no input named {name!r}.", text, at)
            kind, value = "NAME", names[name]
        elif kind == "NUMBER":
            value = Number(float(value))
        elif kind == "SUPERSCRIPT":
            value = Number(float(value.translate(_FROM_SUPERSCRIPT)))
        elif kind == "BAR":
            kind = "_CLOSE_BAR" if previous in _ENDS_A_VALUE and opened[-1:] == ["_OPEN_BAR"] else "_OPEN_BAR"
        if kind.startswith("_OPEN"):
            opened.append(kind)
        elif kind.startswith("_CLOSE") and opened:
            opened.pop()
        yield kind, value, at
        at, previous = end, kind


def _build(node: Any, text: str, depth: int = 0) -> Expression:
    """Convert lark's tree. Parts with no variable are checked at once, in floating point."""
    if not hasattr(node, "data"):
        built: Expression = node.value
    elif depth > 3 * _DEEPEST:
        raise ParseError("this is nested too deeply.", text, _locate(node))
    else:
        signs = [child.value for child in node.children if getattr(child, "type", "") in ("SIGN", "FUNCTION")]
        rest = [child for child in node.children if getattr(child, "type", "") not in ("SIGN", "FUNCTION")]
        parts = [c.value if getattr(c, "type", "") == "TIMES" else _build(c, text, depth + 1) for c in rest]
        if len(parts) > 4 * _DEEPEST and node.data == "product":
            raise ParseError("this product is too long.", text, _locate(node))
        if node.data == "function" and len(parts) != (
            wanted := 2 if signs[0] in ("max", "min", "fill") else 1
        ):
            needs = "two values" if wanted == 2 else "one value. For decimals, use a point"
            raise ParseError(f"{signs[0]} takes {needs}.", text, _locate(node))
        if signs[:1] in (["fill"], ["isnan"]) and not (
            isinstance(parts[0], Variable) and all(isinstance(p, Number) for p in parts[1:])
        ):
            raise ParseError("blanks are dealt with as in fill(x, 28) or isnan(x).", text, _locate(node))
        built = _combine(node.data, signs, parts)
        # A shorthand repeats what is inside it, so nesting them doubles the size each time.
        if measure_depth(built) > _DEEPEST or count_parts(built) > 4 * limits.CURVE_CHARACTERS:
            raise ParseError("this is nested too deeply.", text, _locate(node))
    if not find_variables(built) and not math.isfinite(evaluate(built, {})):
        raise ParseError("this number is too large, or undefined.", text, _locate(node))
    return built


def _combine(rule: str, signs: list[str], parts: list[Any]) -> Expression:
    first: Expression = parts[0]
    match rule:
        case "sum" | "signed":
            signs = ["+"] * (len(parts) - len(signs)) + signs
            terms = [scale(1 if sign == "+" else -1, part) for sign, part in zip(signs, parts, strict=True)]
            return Call("add", tuple(terms)) if len(terms) > 1 else terms[0]
        case "product" if (
            isinstance(first, Call) and first.operation == "multiply" and first.arguments[0] == Number(-1)
        ):
            # The sign goes to the whole product, so that -t/T prints as it was typed.
            return scale(-1, _combine(rule, signs, [scale(-1, first), *parts[1:]]))
        case "product":
            factors = [first]
            for before, part in pairwise(parts):
                if before in ("/", "÷"):
                    above = Call("multiply", tuple(factors)) if len(factors) > 1 else factors[0]
                    factors = [call("divide", above, part)]
                elif not isinstance(part, str):
                    factors.append(part)
            return Call("multiply", tuple(factors)) if len(factors) > 1 else factors[0]
        case "raised" if len(parts) == 2:
            return call("exp", parts[1]) if first == Number(math.e) else call("power", *parts)
        case "function" if signs[0] in _SHORTHANDS:
            return _SHORTHANDS[signs[0]](first)
        case "function":
            return call(_ALIASES.get(signs[0], signs[0]), *parts)
        case "bars" | "root":
            return call("abs" if rule == "bars" else "sqrt", first)
    return first


def _locate(node: Any) -> int:
    while hasattr(node, "data"):
        node = node.children[0]
    return int(node.start_pos)


def parse_sides(text: str, names: Mapping[str, Expression]) -> tuple[Expression, ...]:
    """The one or two sides of `text`, with each of `names` replaced by what it stands for.

    An inequality reads as the equation of its edge.
    """
    import lark

    limits.require_at_most(len(text), limits.CURVE_CHARACTERS, "characters")
    state = _parser().parse_interactive()
    previous = ""
    for kind, value, at in _tokenize(text, names):
        try:
            state.feed_token(lark.Token(kind, value, at))
        except lark.UnexpectedToken:
            if previous == "FUNCTION":
                problem = "a function needs parentheses, as in sin(x)."
            elif kind == "_COMMA":
                problem = "a comma doesn't belong here. For decimals, use a point."
            elif kind == "NUMBER":
                problem = "a number can't follow directly. Put * or ^ before it."
            else:
                problem = f"{text[at]!r} doesn't belong here."
            raise ParseError(problem, text, at) from None
        previous = kind
    try:
        tree = state.feed_eof()  # type: ignore[no-untyped-call]
    except lark.UnexpectedToken:
        missing = "a closing ) or |" if previous in _ENDS_A_VALUE else "a number or a name"
        raise ParseError(f"{missing} is missing.", text, len(text)) from None
    return tuple(_build(side, text) for side in tree.children)


def parse_expression(text: str, names: Mapping[str, Expression] | tuple[str, ...]) -> Expression:
    """A formula with no equals sign. Plain `names` stand for themselves."""
    sides = parse_sides(text, {name: Variable(name) for name in names} if isinstance(names, tuple) else names)
    if len(sides) > 1:
        raise InputError("Type a formula with no equals sign here, such as x*y or sin(x).")
    return sides[0]
