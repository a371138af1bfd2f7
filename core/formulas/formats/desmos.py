"""Formulas and programs as lines to paste into Desmos, in table units.

Two inputs become x and y, and each of the others a slider.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import InputError
from ...expressions.printing import LATEX, with_names, write
from ...expressions.tree import BLANK, Call, Category, Expression, Number, add, call, subtract
from ..formatting import Formula
from ..programs import Program

_CHARACTERS = 50_000
_DESMOS = replace(
    LATEX,
    functions={
        **LATEX.functions,
        "sigmoid": r"\left(0.5+0.5\tanh\left(0.5\left({0}\right)\right)\right)",
        "step": r"\left\{{{0}>0:1,0\right\}}",
    },
)


@dataclass(frozen=True)
class Graph:
    """The inputs on the `axes`, where the others' sliders start, and the `levels` of a surface's contours."""

    axes: Sequence[str]
    slice_at: Mapping[str, float]
    levels: Sequence[float]

    def name_inputs(self, program: Program) -> dict[str, str]:
        others = [name for name in program.used if name not in self.axes]
        sliders = {name: f"v_{{{number}}}" for number, name in enumerate(others, start=1)}
        return dict(zip(self.axes, "xy", strict=False)) | sliders


def describe_graph(program: Program, graph: Graph) -> list[str]:
    """What each letter stands for."""
    meanings = []
    for name, letter in graph.name_inputs(program).items():
        encoding = program.encoder[program.inputs.index(name)]
        codes = ", ".join(f"{index} for {label}" for index, label in enumerate(encoding.categories[:8]))
        unit = {"category": f" ({codes})", "date": " (days since 1970)"}.get(encoding.kind, "")
        meanings.append(f"{letter.replace('_{', '').replace('}', '')} is {name}{unit}")
    return [f"Paste it into an empty line. {'; '.join(meanings)}."]


def _drop_blanks(expression: Expression) -> Expression:
    """A slider is never blank, and a category is the nearest whole number."""
    match expression:
        case Call("fill", (column, _)):
            return column
        case Call("isnan"):
            return Number(0.0)
        case Call("is", (column, *categories)):
            indices = [c.index for c in categories if isinstance(c, Category) and c.index != BLANK]
            gaps = (call("abs", add([column, Number(-float(index))])) for index in indices)
            return add(call("step", subtract(Number(0.5), gap)) for gap in gaps)
        case Call(operation, arguments):
            return Call(operation, tuple(map(_drop_blanks, arguments)))
    return expression


def write_desmos(program: Program, graph: Graph, formulas: Sequence[Formula] = ()) -> str:
    """Regions for classes; for a number, a curve or contours. `formulas` are those that `program` is from."""
    names = graph.name_inputs(program)
    lines = [
        f"{names[n]} = {write(Number(graph.slice_at.get(n, 0.0)), _DESMOS)}"
        for n in names
        if n not in graph.axes
    ]
    arguments = r"\left(x,y\right)" if len(graph.axes) > 1 else r"\left(x\right)"
    # Desmos takes the nodes as functions when they are pasted together.
    names |= {name: f"B_{{{name[2:]}}}{arguments}" for name, _ in program.steps}
    notation = with_names(_DESMOS, names)

    def spell(expression: Expression) -> str:
        return write(_drop_blanks(expression), notation)

    lines += [f"{names[name]} = {spell(formula)}" for name, formula in program.steps]
    results = list(map(spell, program.results))
    if program.is_contest:
        scores = [f"S_{{{number}}}{arguments}" for number in range(1, len(results) + 1)]
        lines += [f"{score} = {result}" for score, result in zip(scores, results, strict=True)]
        rivals = [",".join(scores[:index] + scores[index + 1 :]) for index in range(len(scores))]
        lines += [rf"{score} > \max\left({rest}\right)" for score, rest in zip(scores, rivals, strict=True)]
    elif program.labels:
        regions = [_find_sides(formula) for formula in formulas]
        for left, sign, right in regions or [(program.results[0], ">", Number(0.0))]:
            lines.append(f"{spell(left)} {sign} {spell(right)}")
    elif len(graph.axes) > 1:
        levels = ",".join(spell(Number(level)) for level in graph.levels)
        lines += [f"f{arguments} = {results[0]}", rf"\left[{levels}\right] = f{arguments}"]
    else:
        lines.append(f"y = {results[0]}")
    if len(text := "\n".join(lines)) > _CHARACTERS:
        raise InputError("This is too long to paste into Desmos. Use Python.")
    return text


def _find_sides(formula: Formula) -> tuple[Expression, str, Expression]:
    """The inequality as it is printed, where that is one comparison."""
    left, right = formula.curve.left, formula.curve.right
    if formula.expression == subtract(left, right):
        return left, ">", right
    return (
        (left, "<", right)
        if formula.expression == subtract(right, left)
        else (formula.expression, ">", Number(0.0))
    )
