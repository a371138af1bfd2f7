"""A rule or a whole model as a few named steps and a decision, ready to be written in any notation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..expressions.tree import Expression, Number, Variable, add, call, evaluate, find_variables, scale
from ..models.formula import FormulaModel, find_bare_variables
from ..models.graph import name_node
from ..models.model import Model
from ..models.network import Network
from ..models.predictor import Predictor
from ..shared_types import Array
from ..tables.encoding import Encoder
from ..tables.roles import Roles
from ..tables.table import Table
from .readout import Readout

_SPREAD = 2.0  # the standard deviation of a typical model's logits


@dataclass(frozen=True)
class Program:
    """`steps` name values for later use. With no `labels`, the one result is the prediction.

    Otherwise the results are scores. The answer is the label of the first that is positive, or failing that
    the last label; or with `is_contest`, the label of the highest. If `logit` is known, it and `cutoff` add
    up to the log-odds of the first of two labels. The values in `set_aside`, such as -999, count as blanks.
    """

    inputs: tuple[str, ...]
    encoder: Encoder
    target: str
    results: Sequence[Expression]
    labels: Sequence[str]
    is_contest: bool = False
    steps: Sequence[tuple[str, Expression]] = ()
    logit: Expression | None = None
    cutoff: float = 0.0
    set_aside: Sequence[tuple[str, float]] = ()

    @property
    def expressions(self) -> list[Expression]:
        logit = [self.logit] if self.logit else []
        return [*(expression for _, expression in self.steps), *self.results, *logit]

    @property
    def used(self) -> list[str]:
        """The inputs that it reads."""
        names = set().union(*map(find_variables, self.expressions))
        return [name for name in self.inputs if name in names]

    @property
    def required(self) -> list[str]:
        """The inputs in which a blank leaves no answer."""
        names = set().union(*map(find_bare_variables, self.expressions))
        return [name for name in self.inputs if name in names]

    def list_set_aside(self, name: str) -> list[float]:
        return [value for column, value in self.set_aside if column == name]

    def express_probability(self, logit: Expression) -> Expression:
        """From `logit`, which may be a name for the program's own."""
        return call("sigmoid", add([logit, Number(self.cutoff)]))

    def run(self, points: Array) -> tuple[Array, Array]:
        """The values of the steps and of the results, each with a column for each point."""
        values = dict(zip(self.inputs, points.T, strict=True))
        for name, expression in self.steps:
            values[name] = evaluate(expression, values)
        steps = np.array([values[name] for name, _ in self.steps]).reshape(-1, len(points))
        return steps, np.array([evaluate(result, values) for result in self.results])

    def decide(self, results: Array) -> Array:
        """Each point's index in `labels`."""
        votes = results if self.is_contest else np.vstack([results > 0, np.ones(results.shape[1])])
        winners: Array = votes.argmax(axis=0)
        return winners


def list_answers(program: Program, table: Table) -> list[str | float]:
    """The labels as `table` has them: as numbers, if its target holds numbers."""
    target = table[program.target]
    values = dict(zip(target.labels.tolist(), target.values.tolist(), strict=True)) if program.labels else {}
    answers = [label if target.date_order else values.get(label, label) for label in program.labels]
    return [int(value) if isinstance(value, float) and value.is_integer() else value for value in answers]


def _list_labels(model: Predictor, roles: Roles) -> list[str]:
    """In the order of the results: of two classes, the positive one comes first."""
    labels = [*roles.classes, "the other class", "the other class"][: model.classes]
    return labels[::-1] if model.classes == 2 else labels


def plan_rule(readout: Readout, model: Predictor, roles: Roles) -> Program:
    """The read-out's formulas, exactly as printed."""
    found = [(rule.label, rule.formula) for rule in readout.rules if rule.formula]
    if len(found) < len(readout.rules):
        raise InputError(readout.text)
    first = found[0][1]
    program = Program(
        model.inputs,
        model.encoder,
        roles.target,
        [first.expression],
        _list_labels(model, roles),
        set_aside=roles.set_aside,
    )
    if model.classes <= 2:
        return replace(program, logit=first.logit if model.classes else None, cutoff=model.cutoff)
    scores = [formula.score for _, formula in found if formula.score]
    if len(scores) == model.classes:
        return replace(program, results=scores, is_contest=True)
    # One class is whatever the others leave, so it can be the one with the longest formula.
    found.sort(key=lambda pair: pair[1].terms)
    results = [formula.expression for _, formula in found[:-1]]
    return replace(program, results=results, labels=[label for label, _ in found])


def plan_network(model: Predictor, roles: Roles) -> Program:
    if not isinstance(model, Model):
        raise InputError("This model's weights can't be read, so only its formula can be exported.")
    if not all(map(math.isfinite, model.parameters.tolist())):
        raise InputError("Some weights aren't finite numbers. Optimize the model again.")
    steps: list[tuple[str, Expression]] = []
    if isinstance(model, Network):
        outputs = model.graph.layers[-1]
        # Column names are stripped, so a leading space keeps a node's name apart from all of them.
        names = [f" {name_node(index)}" for index in range(outputs.start)]
        nodes, formulas = [Variable(name) for name in names], model.input_expressions()
        formulas += [model.node_expression(index, nodes) for index in range(len(formulas), outputs.start)]
        results = [model.sum_expression(index, nodes) for index in outputs]
        steps = list(zip(names, formulas, strict=True))
    else:
        results = model.expressions()
    logit = results[0] if model.classes == 2 and not model.has_step_output else None
    labels, is_contest = _list_labels(model, roles), model.classes > 2
    return Program(
        model.inputs,
        model.encoder,
        roles.target,
        results,
        labels,
        is_contest,
        steps,
        logit,
        model.cutoff,
        roles.set_aside,
    )


def build_as_printed(readout: Readout, model: Predictor, roles: Roles) -> FormulaModel:
    """A model with nothing to fit, that answers as the read-out's formulas do."""
    program = plan_rule(readout, model, roles)
    scores = list(program.results)
    if model.classes > 2 and not program.is_contest:
        # The first rule that holds wins.
        votes = [scale(len(scores) - at, call("step", score)) for at, score in enumerate(scores)]
        by_label = dict(zip(program.labels, [*votes, Number(0.5)], strict=True))
        scores = [by_label[rule.label] for rule in readout.rules]
    return FormulaModel.of(model.inputs, model.classes, scores, {}, model.encoder)


def build_trainable(readout: Readout, model: Predictor, roles: Roles, points: Array) -> FormulaModel:
    """The read-out's formulas with their numbers free. Scores of unknown scale are sized for `points`."""
    program = plan_rule(readout, model, roles)
    scores = [program.logit] if program.logit else list(program.results)
    if model.classes and not program.logit and not program.is_contest:
        spreads = np.nan_to_num(program.run(points)[1], posinf=0, neginf=0).std(axis=1).tolist()
        scores = [scale(_SPREAD / (spread or _SPREAD), s) for s, spread in zip(scores, spreads, strict=True)]
        if model.classes > 2:  # The class that the others leave has the score 0.
            by_label = dict(zip(program.labels, [*scores, Number(0.0)], strict=True))
            scores = [by_label[rule.label] for rule in readout.rules]
    return FormulaModel.from_numbers(model.inputs, model.classes, scores, model.encoder)
