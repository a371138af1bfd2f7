"""A program as standalone Python functions. Column names and labels appear only inside `repr`."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ...expressions.printing import PYTHON, Notation, with_names, write
from ...expressions.tree import Call, Expression, Number, Variable
from ..programs import Program

_MATH = ("acos", "asin", "atan", "copysign", "cos", "exp", "log", "nan", "pow", "sin", "sqrt", "tan", "tanh")
_PYTHON = replace(
    PYTHON,
    functions={**PYTHON.functions, "step": "(1.0*({0} > 0))", "cbrt": "copysign(abs({0})**(1/3), {0})"},
)
# Each helper comes before those that it calls.
_HELPERS = {
    "fill": "def fill(value, usual):\n    return usual if isnan(value) else value",
    "label": 'def label(value):\n    return "" if isnan(value) else str(value).strip()',
    "days": (
        "def days(date):\n"
        "    if isnan(date):\n"
        "        return nan\n"
        "    moment = datetime.fromisoformat(str(date)).replace(tzinfo=None)\n"
        "    return (moment - datetime(1970, 1, 1)).total_seconds() / 86400"
    ),
    "isnan": "def isnan(value):\n    return value is None or value != value",
}
_TAKEN = (
    *_MATH,
    *_HELPERS,
    "abs",
    "max",
    "min",
    "any",
    "map",
    "next",
    "score",
    "scores",
    "value",
    "values",
    "datetime",
)
_MEANINGS = {"number": "", "date": ", as a date or as text such as '2024-03-31'", "category": ", as text"}


def _name_arguments(inputs: Sequence[str]) -> dict[str, str]:
    """A Python name for each column: its own in plain letters, or else x1, x2 and so on."""
    names: dict[str, str] = {}
    for position, column in enumerate(inputs, start=1):
        letters = unicodedata.normalize("NFKD", column.casefold()).encode("ascii", "ignore").decode()
        name = "_".join(re.findall("[a-z0-9]+", letters))
        name += "_" if name in _TAKEN or keyword.iskeyword(name) else ""
        is_usable = re.fullmatch(r"(?![xb][0-9]+$)[a-z]\w{0,39}", name) and name not in names.values()
        names[column] = name if is_usable else f"x{position}"
    return names


def _has_root(expression: Expression) -> bool:
    match expression:
        case Call("power", (_, exponent)) if not isinstance(exponent, Number) or exponent.value % 1:
            return True
    return isinstance(expression, Call) and any(map(_has_root, expression.arguments))


def write_python(program: Program, answers: Sequence[str | float]) -> str:
    """`predict`, which gives a number or one of `answers`; and for classes, their scores and probability."""
    arguments = _name_arguments(program.inputs)
    names = {**{name: name.strip().lower() for name, _ in program.steps}, **arguments}
    notation = with_names(_PYTHON, names)
    if any(map(_has_root, program.expressions)):
        # With ** a negative number's root would come out complex instead of as an error.
        notation = replace(notation, raised="pow({0}, {1})")
    listed, results = ", ".join(arguments.values()), [write(result, notation) for result in program.results]
    notes = [
        f"# Gives {program.target!r}. A blank is None or NaN.",
        *(
            f"# {arguments[c]}: the column {c!r}{_MEANINGS[program.encoder[at].kind]}"
            for at, c in enumerate(arguments)
        ),
    ]
    first = answers[0] if answers else None
    if not answers:
        functions = {"predict": [*notes, *_prepare(program, notation, "nan"), f"return {results[0]}"]}
    elif len(answers) == 2:
        decision = f"None if isnan(value) else {first!r} if value > 0 else {answers[1]!r}"
        functions = {
            "predict": [*notes, f"value = score({listed})", f"return {decision}"],
            "score": [*_prepare(program, notation, "nan"), f"return {results[0]}"],
        }
    else:
        decision = "max(values, key=values.get)"
        if not program.is_contest:
            decision = f"next((key for key in values if values[key] > 0), {answers[-1]!r})"
        entries = [f"    {answer!r}: {result}," for answer, result in zip(answers, results, strict=False)]
        functions = {
            "predict": [*notes, f"values = scores({listed})", f"return {decision} if values else None"],
            "scores": [*_prepare(program, notation, "{}"), "return {", *entries, "}"],
        }
    if program.logit:
        is_score = program.logit == program.results[0]
        lines = [] if is_score else _prepare(program, notation, "nan")
        chance = program.express_probability(Variable(" score") if is_score else program.logit)
        text = write(chance, with_names(notation, {**names, " score": f"score({listed})"}))
        functions["probability"] = [f"# Of {first!r}.", *lines, f"return {text}"]
    return _assemble(["\n    ".join([f"def {name}({listed}):", *body]) for name, body in functions.items()])


def _prepare(program: Program, notation: Notation, nothing: str) -> list[str]:
    """The lines that turn the arguments into numbers and labels, and work out the steps."""
    lines = []
    for name in program.used:
        if convert := {"date": "days", "category": "label"}.get(
            program.encoder[program.inputs.index(name)].kind
        ):
            lines.append(f"{notation.name(name)} = {convert}({notation.name(name)})")
        if wild := program.list_set_aside(name):
            lines.append(
                f"{notation.name(name)} = nan if {notation.name(name)} in {wild!r} else {notation.name(name)}"
            )
    if required := list(map(notation.name, program.required)):
        test = f"any(map(isnan, [{', '.join(required)}]))" if len(required) > 1 else f"isnan({required[0]})"
        lines += [f"if {test}:", f"    return {nothing}"]
    return lines + [f"{notation.name(name)} = {write(formula, notation)}" for name, formula in program.steps]


def _assemble(functions: list[str]) -> str:
    """With the helpers and imports that the functions use."""

    def is_used(name: str) -> bool:
        return any(
            re.search(rf"\b{name}\b", re.sub(r"""'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|#.*""", "", f))
            for f in functions
        )

    for name, helper in _HELPERS.items():
        functions += [helper] if is_used(name) else []
    imports = ["from datetime import datetime"] if is_used("datetime") else []
    imports += [f"from math import {', '.join(used)}"] if (used := list(filter(is_used, _MATH))) else []
    return "\n\n\n".join(["\n".join(imports), *functions]).lstrip() + "\n"
