"""Writing a rule, or a whole model, for other programs. People's text stays text in each of them."""

import io
import keyword
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..expressions.printing import LATEX, PYTHON, Notation, with_names, write
from ..expressions.tree import Call, Expression, Number, Variable, evaluate
from ..models.model import Model
from ..models.network import Network
from ..models.wiring import name_node
from ..tables.roles import Roles
from ..tables.samples import Samples
from .phrasing import Formula
from .reading import Readout

NOTATIONS = ("latex", "python", "excel", "desmos")

_EXCEL_CHARACTERS = 8_192
_EXCEL_LEVELS = 64
_DESMOS_CHARACTERS = 50_000
_WORKBOOK_CHARACTERS = 30_000_000
_MATH = ("cos", "exp", "log", "pow", "sin", "sqrt", "tanh")
_EXCEL = Notation(
    functions={
        **{name: name.upper() + "({0})" for name in ("abs", "sqrt", "exp", "sin", "cos", "tan", "tanh")},
        **{name: name.upper() + "({0},{1})" for name in ("max", "min")},
        "log": "LN({0})",
        "sigmoid": "(0.5+0.5*TANH(0.5*({0})))",
        "step": "IF({0}>0,1,0)",
    }
)
_DESMOS = replace(
    LATEX,
    functions={
        **LATEX.functions,
        "sigmoid": r"\left(0.5+0.5\tanh\left(0.5\left({0}\right)\right)\right)",
        "step": r"\left\{{{0}>0:1,0\right\}}",
    },
)


@dataclass(frozen=True)
class _Program:
    """`steps` name values for later use. With no `labels`, the one result is the prediction.

    Otherwise the answer is the label of the first positive result, or failing that the last label; or with
    `is_contest`, the label of the highest result.
    """

    inputs: tuple[str, ...]
    results: Sequence[Expression]
    labels: Sequence[str]
    is_contest: bool = False
    steps: Sequence[tuple[str, Expression]] = ()


def _list_labels(model: Model, roles: Roles) -> list[str]:
    """In the order of the results: of two classes, the positive one comes first."""
    labels = [*roles.classes, "the other class", "the other class"][: model.classes]
    return labels[::-1] if model.classes == 2 else labels


def _plan_rule(readout: Readout, model: Model, roles: Roles) -> _Program:
    found = [(rule.label, rule.formula) for rule in readout.rules if rule.formula]
    missing = [rule for rule in readout.rules if not rule.formula]
    if not found or len(missing) > 1:
        raise InputError(f"{missing[0].text} Export the whole network instead.")
    if model.classes <= 2:
        return _Program(model.inputs, [found[0][1].expression], _list_labels(model, roles))
    scores = [formula.score for _, formula in found if formula.score]
    if len(scores) == model.classes:
        return _Program(model.inputs, scores, _list_labels(model, roles), is_contest=True)
    # One class is whatever the others leave, so it can be the one with no formula or the longest.
    found.sort(key=lambda pair: pair[1].size)
    labels = [label for label, _ in found] + [rule.label for rule in missing]
    return _Program(model.inputs, [formula.expression for _, formula in found][: len(labels) - 1], labels)


def _plan_network(model: Model, roles: Roles) -> _Program:
    labels, is_contest = _list_labels(model, roles), model.classes > 2
    if not isinstance(model, Network):
        return _Program(model.inputs, model.expressions(), labels)
    if not all(abs(value) < float("inf") for value in model.parameters.tolist()):
        raise InputError("Some weights aren't finite numbers. Optimize the network again.")
    outputs = model.wiring.layers[-1]
    # Column names are stripped, so a leading space keeps a node's name apart from all of them.
    names = [f" {name_node(index)}" for index in range(outputs.start)]
    nodes, formulas = [Variable(name) for name in names], model.input_expressions()
    formulas += [model.node_expression(index, nodes) for index in range(len(formulas), outputs.start)]
    results = [model.sum_expression(index, nodes) for index in outputs]
    return _Program(model.inputs, results, labels, is_contest, list(zip(names, formulas, strict=True)))


def _require_notation(notation: str) -> None:
    if notation not in NOTATIONS:
        raise InputError(f"{notation!r} is not a notation. Use one of: {', '.join(NOTATIONS)}.")


def export_rule(readout: Readout, model: Model, roles: Roles, notation: str) -> str:
    """The short formula. Python and Excel give the class as the table spells it, or the number."""
    _require_notation(notation)
    if notation in ("python", "excel"):
        program = _plan_rule(readout, model, roles)
        return _write_python(program, roles.target) if notation == "python" else _write_excel(program)
    formulas = [rule.formula for rule in readout.rules if rule.formula]
    if not formulas:
        raise InputError(f"{readout.rules[0].text} Export the whole network instead.")
    if notation == "latex":
        return _stack([formula.latex for formula in formulas])
    return "\n".join(_plot_formula(formula, model) for formula in formulas)


def export_network(model: Model, roles: Roles, notation: str) -> str:
    """The whole model, with every digit of its weights."""
    _require_notation(notation)
    program = _plan_network(model, roles)
    if notation == "python":
        return _write_python(program, roles.target)
    if notation == "excel":
        return _write_excel(program)
    if notation == "desmos":
        return _plot_program(program, model)
    if isinstance(model, Network):
        return _stack(node_equations(model, digits=None))
    return f"{LATEX.name(roles.target)} = {write(program.results[0], LATEX)}"


def node_equations(model: Network, digits: int | None = 4) -> list[str]:
    """What each node computes, in LaTeX, with the weights to `digits` significant digits or in full."""
    if digits:
        weights = [float(f"{weight:.{digits}g}") for weight in model.parameters.tolist()]
        model = model.with_parameters(model.parameters * 0 + weights)
    symbols = {f" {index}": f"B_{{{index + 1}}}" for index in range(len(model.wiring.nodes))}
    notation = replace(LATEX, name=lambda name: symbols.get(name) or LATEX.name(name))
    nodes, formulas = [Variable(name) for name in symbols], model.input_expressions()
    formulas += [model.node_expression(index, nodes) for index in range(len(formulas), len(nodes))]
    return [f"{symbol} = {write(f, notation)}" for symbol, f in zip(symbols.values(), formulas, strict=True)]


def _stack(lines: Sequence[str]) -> str:
    body = " \\\\\n".join(f"& {line}" for line in lines)
    return lines[0] if len(lines) == 1 else f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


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


def _write_python(program: _Program, target: str) -> str:
    arguments = _name_arguments(program.inputs)
    notation = with_names(PYTHON, {**{name: name.strip().lower() for name, _ in program.steps}, **arguments})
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


def _name_cell_column(index: int) -> str:
    return (_name_cell_column(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _quote_for_excel(text: str) -> str:
    """Text in a formula can't pass 255 characters in one piece."""
    text = re.sub(r"[\x00-\x1f]", " ", text)
    pieces = [text[start : start + 120].replace('"', '""') for start in range(0, len(text) or 1, 120)]
    return "&".join(f'"{piece}"' for piece in pieces)


def _write_excel(program: _Program, row: str = "2") -> str:
    """One formula, for inputs in the cells A2, B2 and so on."""
    cells = {name: _name_cell_column(index) + row for index, name in enumerate(program.inputs)}
    notation = with_names(_EXCEL, cells)

    def compact(expression: Expression) -> str:
        # A node that is too long is kept just long enough to spoil any formula that uses it.
        return write(expression, notation).replace(" ", "").upper()[: _EXCEL_CHARACTERS + 1]

    for name, expression in program.steps:
        is_cell = isinstance(expression, Variable)
        cells[name] = compact(expression) if is_cell else f"({compact(expression)})"
    results, labels = list(map(compact, program.results)), list(map(_quote_for_excel, program.labels))
    tests = [f"{result}>0" for result in results]
    if program.is_contest:
        tests = [f"{results[k]}>=MAX({','.join(results[k + 1 :])})" for k in range(len(results) - 1)]
    formula = labels[-1] if labels else results[0]
    for test, label in reversed(list(zip(tests, labels, strict=False))):
        formula = f"IF({test},{label},{formula})"
    if len(formula) >= _EXCEL_CHARACTERS:
        raise InputError(
            f"An Excel formula holds {_EXCEL_CHARACTERS:,} characters, too few for this. Use Python."
        )
    opened: list[bool] = []
    for token in re.findall(r'"[^"]*"|[A-Z]?\(|\)', formula):
        opened = opened[:-1] if token == ")" else opened if token[0] == '"' else [*opened, token != "("]
        if sum(opened) > _EXCEL_LEVELS:
            raise InputError(f"Excel nests functions {_EXCEL_LEVELS} deep, too few for this. Use Python.")
    return "=" + formula


def write_workbook(readout: Readout, model: Model, roles: Roles, samples: Samples) -> bytes:
    """An xlsx file of the rows with a live formula: the rule, or the whole model if there is no rule.

    A long formula is filled down only as far as keeps the file a reasonable size.
    """
    import xlsxwriter

    try:
        program, title = _plan_rule(readout, model, roles), "rule"
    except InputError:
        program, title = _plan_network(model, roles), "network"
    _write_excel(program, str(len(samples) + 1))
    pieces = _write_excel(program, "\0").split("\0")
    live = samples.take(slice(_WORKBOOK_CHARACTERS // sum(map(len, pieces))))  # type: ignore[arg-type]
    answers, width, file = _run(program, live), len(model.inputs), io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Rows"), workbook.add_format({"bold": True})
        for column, name in enumerate([*model.inputs, roles.target, f"{roles.target} by the {title}"]):
            sheet.write_string(0, column, name, bold)
            sheet.set_column(column, column, min(max(len(name) + 2, 10), 40))
        sheet.freeze_panes(1, 0)
        for row, (point, target) in enumerate(
            zip(samples.inputs.tolist(), samples.targets.tolist(), strict=True), 1
        ):
            for column, value in enumerate(point if model.classes else [*point, target]):
                sheet.write_number(row, column, value)
            if model.classes:
                sheet.write_string(row, width, roles.classes[target])
            if row <= len(answers):
                sheet.write_formula(row, width + 1, str(row + 1).join(pieces), None, answers[row - 1])
        about = workbook.add_worksheet("About")
        notes = [f"The formula fills the first {len(live):,} rows. Copy it down."] * (
            len(live) < len(samples)
        )
        for row, line in enumerate([*readout.text.splitlines(), *notes]):
            about.write_string(row, 0, line)
    return file.getvalue()


def _run(program: _Program, samples: Samples) -> list[str | float]:
    """The program's answers, for viewers that show a formula's stored value without working it out."""
    values = dict(zip(program.inputs, samples.inputs.T, strict=True))
    for name, expression in program.steps:
        values[name] = evaluate(expression, values)
    rows = zip(*(evaluate(result, values).tolist() for result in program.results), strict=True)
    if not program.labels:
        return [row[0] if abs(row[0]) < float("inf") else "#NUM!" for row in rows]
    if program.is_contest:
        return [program.labels[row.index(max(row))] for row in rows]
    return [program.labels[[*(value > 0 for value in row), True].index(True)] for row in rows]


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


def _plot_formula(formula: Formula, model: Model) -> str:
    notation, curve = with_names(_DESMOS, _name_axes(model)), formula.curve
    if not model.classes or formula.score or curve.left == formula.expression:
        return _plot(formula.expression, model, notation)
    sign = ">" if formula.expression == curve.difference else "<"
    return f"{write(curve.left, notation)} {sign} {write(curve.right, notation)}"


def _plot_program(program: _Program, model: Model) -> str:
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
