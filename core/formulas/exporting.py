"""Writing a rule, or a whole model, for other programs. People's text stays text in each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..expressions.printing import LATEX, escape_latex, write
from ..expressions.tree import Expression, Variable
from ..models.formula import FormulaModel
from ..models.network import Network
from ..models.predictor import Predictor
from ..models.typed_formula import STEEPNESS, split_sides
from ..scanning.contours import choose_round_levels
from ..tables.roles import Roles
from ..tables.table import Column, Table
from .digits import to_digits
from .formats.desmos import Graph, describe_graph, write_desmos
from .formats.excel import Sheet, describe_placing, with_semicolons, write_answer, write_scores
from .formats.python_code import write_python
from .formats.workbook import write_workbook
from .programs import Program, list_answers, plan_network, plan_rule
from .readout import Readout

NOTATIONS = ("latex", "python", "excel", "desmos")


class Export(NamedTuple):
    """`notes` say how to use `text`."""

    text: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Exporter:
    """Writes the formulas of `readout`, or without one the whole model, with every digit of its weights.

    Excel formulas read the columns of `table`. Desmos draws the inputs in `axes`, with the others at
    `slice_at`.
    """

    model: Predictor
    roles: Roles
    table: Table
    readout: Readout | None = None
    axes: Sequence[str] = ()
    slice_at: Mapping[str, float] = field(default_factory=dict)

    @property
    def program(self) -> Program:
        return (
            plan_rule(self.readout, self.model, self.roles)
            if self.readout
            else plan_network(self.model, self.roles)
        )

    def write(self, notation: str, *, score: bool = False, semicolons: bool = False) -> Export:
        """For Excel, `score` gives the scores in place of the class, with tabs between."""
        if notation not in NOTATIONS:
            raise InputError(f"{notation!r} is not a notation. Use one of: {', '.join(NOTATIONS)}.")
        program = self.program
        formulas = [rule.formula for rule in self.readout.rules if rule.formula] if self.readout else []
        if notation == "python":
            return Export(write_python(program, list_answers(program, self.table)))
        if notation == "excel":
            sheet = Sheet.of(self.table)
            text = "\t".join(write_scores(program, sheet)) if score else write_answer(program, sheet)
            notes = _describe_scores(program) if score else []
            return Export(
                with_semicolons(text) if semicolons else text, [*describe_placing(program, sheet), *notes]
            )
        if notation == "desmos":
            if program.labels and formulas and not program.is_contest:
                program = replace(program, results=[formula.expression for formula in formulas])
            graph = self._lay_out_graph(program)
            return Export(write_desmos(program, graph, formulas), describe_graph(program, graph))
        if formulas:
            return Export(_stack([formula.latex for formula in formulas]))
        if isinstance(self.model, Network):
            return Export(_stack(node_equations(self.model, digits=None)))
        return Export(_write_scores(program.results, self.roles))

    def write_workbook(self) -> bytes:
        """An xlsx file of the table, with live formulas beside the rows."""
        return write_workbook(
            self.program, self.table, self.readout.text.splitlines() if self.readout else ()
        )

    def _lay_out_graph(self, program: Program) -> Graph:
        """On the plot's axes, as far as the formula uses them."""
        inputs, used = program.inputs, program.used
        order = dict.fromkeys([*(name for name in self.axes if name in inputs), *inputs])
        axes = (
            list(order)
            if len(inputs) <= 2
            else [name for name in order if name in used][:2] or list(order)[:1]
        )
        target = self.table[self.roles.target]
        levels = choose_round_levels(target.values) if target.is_numeric else []
        return Graph(axes, self.slice_at, levels or [0.0])


def _describe_scores(program: Program) -> list[str]:
    labels = ", ".join(program.labels[: len(program.results)])
    if len(program.labels) <= 2:
        return [f"A positive score means {labels}."] if labels else []
    winner = "highest" if program.is_contest else f"first above 0, or else {program.labels[-1]},"
    return [f"It fills a column each for {labels}. The {winner} wins."]


def export_rule(
    readout: Readout, model: Predictor, roles: Roles, notation: str, table: Table | None = None
) -> str:
    """The short formula. Without a `table`, Excel reads the inputs from A2, B2 and so on."""
    return (
        Exporter(model, roles, _outline(model, roles) if table is None else table, readout)
        .write(notation)
        .text
    )


def export_network(model: Predictor, roles: Roles, notation: str, table: Table | None = None) -> str:
    """The same for the whole model."""
    return Exporter(model, roles, _outline(model, roles) if table is None else table).write(notation).text


def _outline(model: Predictor, roles: Roles) -> Table:
    """A table of no rows, with the inputs and then the target."""
    columns = [
        Column(name, np.empty(0), date_order="ymd" if model.encoder[at].kind == "date" else None)
        for at, name in enumerate(model.inputs)
    ]
    return Table((*columns, Column(roles.target, np.empty(0, object))), np.empty(0, int), np.empty(0, bool))


def write_form(model: FormulaModel, roles: Roles) -> str:
    """A formula model in LaTeX, with its constants by name."""
    if STEEPNESS in model.constants:
        return " = ".join(write(side, LATEX) for side in split_sides(model, roles.target))
    return _write_scores(model.formulas, roles)


def _write_scores(scores: Sequence[Expression], roles: Roles) -> str:
    labels = roles.classes[-1:] if len(scores) == 1 else roles.classes
    names = [escape_latex(f"score of {label}") for label in labels] or [LATEX.name(roles.target)]
    return _stack([f"{name} = {write(score, LATEX)}" for name, score in zip(names, scores, strict=False)])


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
