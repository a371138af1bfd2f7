"""A program as a standalone Python function. Column names and labels appear only inside `repr`."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ...expressions.printing import PYTHON, with_names, write
from ...expressions.tree import Call, Expression, Number
from ..programs import Program

_MATH = ("acos", "asin", "atan", "cos", "exp", "log", "pow", "sin", "sqrt", "tan", "tanh")
_PYTHON = replace(PYTHON, functions={**PYTHON.functions, "step": "(1.0*({0} > 0))"})


def _name_arguments(inputs: Sequence[str]) -> dict[str, str]:
    """A Python name for each column: its own in plain letters, or else x1, x2 and so on."""
    names: dict[str, str] = {}
    for position, column in enumerate(inputs, start=1):
        letters = unicodedata.normalize("NFKD", column.casefold()).encode("ascii", "ignore").decode()
        name = "_".join(re.findall("[a-z0-9]+", letters))
        is_taken = name in (*names.values(), *_MATH, "abs", "max", "min", "scores") or keyword.iskeyword(name)
        is_usable = re.fullmatch(r"(?![xb][0-9]+$)[a-z]\w{0,39}", name) and not is_taken
        names[column] = name if is_usable else f"x{position}"
    return names


def _has_root(expression: Expression) -> bool:
    match expression:
        case Call("power", (_, exponent)) if not isinstance(exponent, Number) or exponent.value % 1:
            return True
    return isinstance(expression, Call) and any(map(_has_root, expression.arguments))


def write_python(program: Program, target: str) -> str:
    arguments = _name_arguments(program.inputs)
    notation = with_names(_PYTHON, {**{name: name.strip().lower() for name, _ in program.steps}, **arguments})
    if any(map(_has_root, [*program.results, *(formula for _, formula in program.steps)])):
        # With ** a negative number's root would come out complex instead of as an error.
        notation = replace(notation, raised="pow({0}, {1})")
    lines = [f"{notation.name(name)} = {write(formula, notation)}" for name, formula in program.steps]
    results = [write(result, notation) for result in program.results]
    used = [name for name in _MATH if re.search(rf"\b{name}\(", " ".join(lines + results))]
    if program.is_contest:
        entries = [f"    {label!r}: {result}," for label, result in zip(program.labels, results, strict=True)]
        lines += ["scores = {", *entries, "}", "return max(scores, key=scores.get)"]
    elif program.labels:
        for label, result in zip(program.labels, results, strict=False):
            lines += [f"if {result} > 0:", f"    return {label!r}"]
        lines.append(f"return {program.labels[-1]!r}")
    else:
        lines.append(f"return {results[0]}")
    notes = [
        f"# Gives {target!r}.",
        *(f"# {name}: the column {column!r}" for column, name in arguments.items()),
    ]
    imports = [f"from math import {', '.join(used)}"] if used else []
    return "\n    ".join([f"def predict({', '.join(arguments.values())}):", *notes, *imports, *lines]) + "\n"
