"""Writing a rule, or a whole model, for other programs. People's text stays text in each of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..expressions.printing import LATEX, escape_latex, write
from ..expressions.tree import Variable
from ..models.formula import FormulaModel
from ..models.model import Model
from ..models.network import Network
from ..models.typed_formula import STEEPNESS, split_sides
from ..tables.roles import Roles
from .digits import to_digits
from .formats.desmos import plot_formula, plot_program
from .formats.python_code import write_python
from .formats.spreadsheets import write_excel, write_workbook
from .programs import plan_network, plan_rule
from .readout import Readout

__all__ = ["NOTATIONS", "export_network", "export_rule", "node_equations", "write_form", "write_workbook"]

NOTATIONS = ("latex", "python", "excel", "desmos")


def _require_notation(notation: str) -> None:
    if notation not in NOTATIONS:
        raise InputError(f"{notation!r} is not a notation. Use one of: {', '.join(NOTATIONS)}.")


def export_rule(readout: Readout, model: Model, roles: Roles, notation: str) -> str:
    """The short formula. Python and Excel give the class as the table spells it, or the number."""
    _require_notation(notation)
    if notation in ("python", "excel"):
        program = plan_rule(readout, model, roles)
        return write_python(program, roles.target) if notation == "python" else write_excel(program)
    formulas = [rule.formula for rule in readout.rules if rule.formula]
    if not formulas:
        raise InputError(f"{readout.rules[0].text} Export the whole network instead.")
    if notation == "latex":
        return _stack([formula.latex for formula in formulas])
    if len(formulas) == model.classes and all(formula.score for formula in formulas):
        return plot_program(plan_rule(readout, model, roles), model)
    return "\n".join(plot_formula(formula, model) for formula in formulas)


def export_network(model: Model, roles: Roles, notation: str) -> str:
    """The whole model, with every digit of its weights."""
    _require_notation(notation)
    program = plan_network(model, roles)
    if notation == "python":
        return write_python(program, roles.target)
    if notation == "excel":
        return write_excel(program)
    if notation == "desmos":
        return plot_program(program, model)
    if isinstance(model, Network):
        return _stack(node_equations(model, digits=None))
    return f"{LATEX.name(roles.target)} = {write(program.results[0], LATEX)}"


def write_form(model: FormulaModel, roles: Roles) -> str:
    """A formula model in LaTeX, with its constants by name."""
    if not model.classes or STEEPNESS in model.constants:
        return " = ".join(write(side, LATEX) for side in split_sides(model, roles.target))
    labels = roles.classes[1:] if model.classes == 2 else roles.classes
    pairs = zip(labels, model.formulas, strict=False)
    return _stack([f"{escape_latex(f'score of {label}')} = {write(score, LATEX)}" for label, score in pairs])


def node_equations(model: Network, digits: int | None = 4) -> list[str]:
    """What each node computes, in LaTeX, with the weights to `digits` significant digits or in full."""
    if digits:
        model = model.with_parameters(np.array([to_digits(w, digits) for w in model.parameters.tolist()]))
    symbols = {f" {index}": f"B_{{{index + 1}}}" for index in range(len(model.graph.nodes))}
    notation = replace(LATEX, name=lambda name: symbols.get(name) or LATEX.name(name))
    nodes, formulas = [Variable(name) for name in symbols], model.input_expressions()
    formulas += [model.node_expression(index, nodes) for index in range(len(formulas), len(nodes))]
    return [f"{symbol} = {write(f, notation)}" for symbol, f in zip(symbols.values(), formulas, strict=True)]


def _stack(lines: Sequence[str]) -> str:
    body = " \\\\\n".join(f"& {line}" for line in lines)
    return lines[0] if len(lines) == 1 else f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
