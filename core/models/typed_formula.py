"""Reading a typed formula, such as rate = v*dose/(k + dose). Each name that isn't a column is a constant."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

from .. import limits
from ..errors import InputError
from ..expressions.parsing import FUNCTIONS, ParseError, parse_sides
from ..expressions.printing import write
from ..expressions.tree import (
    BLANK,
    Call,
    Expression,
    Number,
    Variable,
    call,
    find_variables,
    multiply,
    scale,
)
from ..tables.encoding import Encoder
from .formula import FormulaModel
from .model import Model

STEEPNESS = "steepness"
"""The constant that turns the two sides of a typed boundary into a score."""
_WORD = r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹][^\W⁰¹²³⁴⁵⁶⁷⁸⁹]*"
_NOT_A_WORD = r'"(?:[^"]|"")*"|\'[^\']*\'|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?'
_SHORT = 2  # names up to this long are symbols, in which case matters and a near miss means nothing
_ALIKE = 0.72  # one slip in a name of four letters scores 0.75


def is_typed(design: str) -> bool:
    return "=" in design


def find_constants(text: str, names: Mapping[str, Expression], others: Sequence[str] = ()) -> list[str]:
    """The words of `text` that are none of `names`, in order. `others` are columns that it may not use.

    A word that looks like a slip for a column or a function is an error.
    """
    columns = sorted({*names, *others}, key=len, reverse=True)
    spelled = [re.escape(c) if len(c) <= _SHORT else f"(?i:{re.escape(c)})" for c in columns if _is_wordy(c)]
    known = rf"(?:{'|'.join(spelled) or '$^'})(?![^\W⁰¹²³⁴⁵⁶⁷⁸⁹])"
    found = list(re.finditer(rf"(?P<column>{known})|{_NOT_A_WORD}|(?P<word>{_WORD})", text))
    used = {match["column"].lower() for match in found if match["column"]}
    constants = []
    for match in found:
        word, after = match["word"], text[match.end() :].lstrip()
        if (column := match["column"]) and column.lower() not in map(str.lower, names):
            raise ParseError(f"the column {column!r} isn't one of the inputs.", text, match.start())
        is_call = after.startswith("(")
        if not word or word in ("pi", "π") or (is_call and word.lower() in FUNCTIONS):
            continue
        if word == "e" and re.match(r"\^|\*\*", after):
            continue
        if word in ("X", "Y") and word.lower() in names.keys() - used:
            continue
        if len(word) == 2 and word[1] in names and word[1].isalpha():
            constants += [] if word[0] in names else [word[0]]  # as in mx + b
        elif problem := _find_slip(word, columns, used, is_call=is_call):
            raise ParseError(problem, text, match.start())
        elif word not in FUNCTIONS or word in ("max", "min", "step", "fill"):
            constants.append(word)
    return list(dict.fromkeys(constants))


def _is_wordy(name: str) -> bool:
    return any(map(str.isalpha, name))


def _find_slip(word: str, columns: Sequence[str], used: set[str], *, is_call: bool) -> str:
    """What is wrong with taking `word` for a constant, if anything."""
    if len(word) <= _SHORT:
        return ""
    lower = word.lower()
    if is_call and word.isalpha():
        close = difflib.get_close_matches(lower, FUNCTIONS, 1, cutoff=0.65)
        advice = f"Did you mean {close[0]}?" if close else "To multiply by it, put * after it."
        return f"{word!r} isn't a function. {advice}"

    def measure_likeness(column: str) -> float:
        name = column.lower()
        if name in used and re.fullmatch(rf"(.+_)?{re.escape(name)}([0-9]+|_.+|max|min)?", lower):
            return 0.0  # dose50 and b_dose are named after a column that is spelled right
        is_part = name not in used and (name.startswith(lower) or lower in re.split(r"[\W_]+", name))
        return max(difflib.SequenceMatcher(None, lower, name).ratio(), _ALIKE if is_part else 0.0)

    column = max(columns, key=measure_likeness)
    if measure_likeness(column) < _ALIKE:
        return ""
    return f"{word!r} isn't a column. Did you mean {column!r}? If it is a constant, give it another name."


def find_tests(text: str, inputs: Sequence[str], encoder: Encoder) -> dict[str, Expression]:
    """Each piece of `text` that tests a category, as in `port is C or Q`, and its formula."""
    tests = {}
    for at, name in enumerate(inputs):
        if not (encoding := encoder[at]).is_category:
            continue
        spellings = {"blank": BLANK, "''": BLANK, '""': BLANK}
        for index, label in enumerate(encoding.categories):
            spellings |= dict.fromkeys(_spell(label)[label == "blank" :], index)
        # A label that is typed in the wrong case is taken, unless another label is spelled that way.
        spellings = {spelling.lower(): index for spelling, index in spellings.items()} | spellings
        label = rf"(?:{_join(spellings)})(?!\w)"
        for start in re.finditer(rf"(?i)(?<!\w)(?:{_join(_spell(name))})(?:\s+is\s+|\s*==\s*)", text):
            found = re.compile(rf"(?i){label}(?:\s+or\s+{label})*").match(text, start.end())
            if not found:
                known = ", ".join(encoding.categories[:8])
                raise ParseError(f"{name} has no such category. It has: {known}.", text, start.end())
            words = re.findall(rf"(?i)(?:^|\s+or\s+)({label})", found[0])
            indices = [spellings.get(word, spellings[word.lower()]) for word in words]
            tests[start[0] + found[0]] = encoding.is_one_of(name, indices)
    return tests


def _spell(name: str) -> list[str]:
    return [name, f"'{name}'", '"' + name.replace('"', '""') + '"']


def _join(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


def parse_formula(
    text: str,
    inputs: Sequence[str],
    target: str,
    classes: int,
    others: Sequence[str] = (),
    encoder: Encoder | None = None,
) -> FormulaModel:
    """The model for an equation. Unless they are columns, x and y stand for the axes of the usual plot.

    The target alone on one side makes the other side the prediction, or the score of the second class. With
    two classes, an equation between inputs is their boundary.
    """
    limits.require_at_most(len(text), limits.CELL_CHARACTERS, "characters in a formula")
    columns = [*inputs, target]
    if heading := re.match(rf"\s*[fg]\s*\({_WORD}(\s*,\s*{_WORD})*\)\s*(?==)", text):
        text = write(Variable(target)).ljust(heading.end()) + text[heading.end() :]
    names: dict[str, Expression] = {name: Variable(name) for name in columns}
    if len(inputs) == 1 or (classes and len(inputs) == 2):
        letters = {"x": columns[0], "y": columns[1]}
    else:
        letters = {"y": target}
    taken = {name.lower() for name in (*columns, *others)}
    names |= {letter: Variable(name) for letter, name in letters.items() if letter not in taken}
    names |= find_tests(text, inputs, encoder or Encoder())
    constants = find_constants(text, names, [name for name in others if name not in columns])
    sides = parse_sides(text, {**names, **{name: Variable(name) for name in constants}})
    return build_formula(sides, constants, inputs, target, classes).with_encoder(encoder or Encoder())


def build_formula(
    sides: Sequence[Expression], constants: Sequence[str], inputs: Sequence[str], target: str, classes: int
) -> FormulaModel:
    """The model for the two `sides` of an equation."""
    if classes > 2:
        raise InputError("A typed formula gives one score, so it takes a number or two classes.")
    limits.require_at_most(len(constants), limits.CONSTANTS, "constants")
    left, right = sides[::-1] if sides[-1] == Variable(target) else sides
    is_boundary = classes and target not in find_variables(left)
    if target in find_variables(right) or not (is_boundary or left == Variable(target)):
        raise InputError(f"Put {target} alone on the left of the equals sign, and nowhere on the right.")
    if is_boundary:
        formula = multiply([Variable(STEEPNESS), call("add", left, scale(-1, right))])
    else:
        formula = _take_score(right) if classes else right
    strays = ["x"] if "x" in constants else [] if find_variables(formula) & set(inputs) else constants
    if strays and not isinstance(formula, Variable):
        lack = "x isn't a column" if strays == ["x"] else "The formula uses no input"
        raise InputError(f"{lack}. The inputs are: {', '.join(inputs)}.")
    free = dict.fromkeys([*constants, STEEPNESS] if is_boundary else constants)
    return FormulaModel.of(inputs, classes, [formula], free)


def _take_score(formula: Expression) -> Expression:
    """A probability that is written out as a logistic curve stands for the score inside it."""
    match formula:
        case Call("sigmoid", (score,)):
            return score
        case Call("divide", (Number(1), Call("add", (Number(1), Call("exp", (negative,)))))):
            return scale(-1, negative)
    return formula


def split_sides(model: FormulaModel, target: str) -> tuple[Expression, Expression]:
    """The equation that `build_formula` would make `model` from, with its constants by name."""
    match model.formulas[0]:
        case Call("multiply", (Variable(name), Call("add", (left, right)))) if name == STEEPNESS:
            return left, scale(-1, right)
    return Variable(target), model.formulas[0]


def rewrite_design(design: str, model: Model, target: str) -> str:
    """A typed `design` in the names that `model` now has."""
    if not is_typed(design) or not isinstance(model, FormulaModel):
        return design
    return " = ".join(map(write, split_sides(model, target)))
