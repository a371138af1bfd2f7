"""Formulas and programs as lines to paste into Desmos. The inputs become x and y, in table units."""

from dataclasses import replace

from ...errors import InputError
from ...expressions.printing import LATEX, Notation, with_names, write
from ...expressions.tree import Expression
from ...models.model import Model
from ..formatting import Formula
from ..programs import Program

_DESMOS_CHARACTERS = 50_000
_DESMOS = replace(
    LATEX,
    functions={
        **LATEX.functions,
        "sigmoid": r"\left(0.5+0.5\tanh\left(0.5\left({0}\right)\right)\right)",
        "step": r"\left\{{{0}>0:1,0\right\}}",
    },
)


def _name_axes(model: Model) -> dict[str, str]:
    if len(model.inputs) > 2:
        raise InputError(
            f"Desmos draws two inputs, and this model has {len(model.inputs)}. Use Python or Excel."
        )
    return dict(zip(model.inputs, "xy", strict=False))


def _plot(expression: Expression, model: Model, notation: Notation) -> str:
    """A region for a class, and a curve or a function of two inputs for a number."""
    text = write(expression, notation)
    if len(text) > _DESMOS_CHARACTERS:
        raise InputError("This is too long to paste into Desmos. Use Python.")
    return f"{text} > 0" if model.classes else f"{'y' if len(model.inputs) == 1 else 'f(x,y)'} = {text}"


def plot_formula(formula: Formula, model: Model) -> str:
    notation, curve = with_names(_DESMOS, _name_axes(model)), formula.curve
    if not model.classes or formula.score or curve.left == formula.expression:
        return _plot(formula.expression, model, notation)
    sign = ">" if formula.expression == curve.difference else "<"
    return f"{write(curve.left, notation)} {sign} {write(curve.right, notation)}"


def plot_program(program: Program, model: Model) -> str:
    """A line for each node, which Desmos takes as functions when they are pasted together."""
    names = _name_axes(model)
    arguments = ",".join(names.values())
    names |= {name: rf"B_{{{name[2:]}}}\left({arguments}\right)" for name, _ in program.steps}
    notation, results = with_names(_DESMOS, names), list(program.results)
    lines = [f"{names[name]} = {write(formula, notation)}" for name, formula in program.steps]
    if program.is_contest:
        scores = [rf"S_{{{index + 1}}}\left({arguments}\right)" for index in range(len(results))]
        lines += [
            f"{score} = {write(result, notation)}" for score, result in zip(scores, results, strict=True)
        ]
        rivals = [",".join(scores[:index] + scores[index + 1 :]) for index in range(len(scores))]
        lines += [rf"{score} > \max\left({rest}\right)" for score, rest in zip(scores, rivals, strict=True)]
    else:
        lines.append(_plot(results[0], model, notation))
    if len(text := "\n".join(lines)) > _DESMOS_CHARACTERS:
        raise InputError("This is too long to paste into Desmos. Use Python.")
    return text
