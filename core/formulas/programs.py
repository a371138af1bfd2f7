"""A rule or a whole model as a few named steps and a decision, ready to be written in any notation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..expressions.tree import Expression, Variable, evaluate
from ..models.graph import name_node
from ..models.model import Model
from ..models.network import Network
from ..tables.roles import Roles
from ..tables.samples import Samples
from .readout import Readout


@dataclass(frozen=True)
class Program:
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


def plan_rule(readout: Readout, model: Model, roles: Roles) -> Program:
    """The read-out's formulas, or an error if they leave more than one class without any."""
    found = [(rule.label, rule.formula) for rule in readout.rules if rule.formula]
    missing = [rule for rule in readout.rules if not rule.formula]
    if not found or len(missing) > 1:
        raise InputError(f"{missing[0].text} Export the whole network instead.")
    if model.classes <= 2:
        return Program(model.inputs, [found[0][1].expression], _list_labels(model, roles))
    scores = [formula.score for _, formula in found if formula.score]
    if len(scores) == model.classes:
        return Program(model.inputs, scores, _list_labels(model, roles), is_contest=True)
    # One class is whatever the others leave, so it can be the one with no formula or the longest.
    found.sort(key=lambda pair: pair[1].size)
    labels = [label for label, _ in found] + [rule.label for rule in missing]
    return Program(model.inputs, [formula.expression for _, formula in found][: len(labels) - 1], labels)


def plan_network(model: Model, roles: Roles) -> Program:
    labels, is_contest = _list_labels(model, roles), model.classes > 2
    if not all(map(math.isfinite, model.parameters.tolist())):
        raise InputError("Some weights aren't finite numbers. Optimize the model again.")
    if not isinstance(model, Network):
        return Program(model.inputs, model.expressions(), labels, is_contest)
    outputs = model.graph.layers[-1]
    # Column names are stripped, so a leading space keeps a node's name apart from all of them.
    names = [f" {name_node(index)}" for index in range(outputs.start)]
    nodes, formulas = [Variable(name) for name in names], model.input_expressions()
    formulas += [model.node_expression(index, nodes) for index in range(len(formulas), outputs.start)]
    results = [model.sum_expression(index, nodes) for index in outputs]
    return Program(model.inputs, results, labels, is_contest, list(zip(names, formulas, strict=True)))


def run_program(program: Program, samples: Samples, *, with_steps: bool) -> list[list[str | float]]:
    """Each row's answer, for viewers that show a formula's stored value without working it out.

    `with_steps`, the value of each step and each result follows the answer.
    """
    values = dict(zip(program.inputs, samples.inputs.T, strict=True))
    for name, expression in program.steps:
        values[name] = evaluate(expression, values)
    results = np.array([evaluate(result, values) for result in program.results])
    shown = [*(values[name] for name, _ in program.steps), *results] if with_steps else []
    columns: list[list[str | float]] = [
        [value if math.isfinite(value) else "#NUM!" for value in column.tolist()]
        for column in (shown if program.labels else [results[0], *shown])
    ]
    if program.labels:
        votes = results if program.is_contest else np.vstack([results > 0, np.ones(len(samples))])
        columns.insert(0, [program.labels[winner] for winner in votes.argmax(axis=0)])
    return [list(row) for row in zip(*columns, strict=True)]
