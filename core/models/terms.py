"""Adding weighted formulas to a model's scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..expressions.tree import Expression, add, scale
from .editing import with_derived
from .formula import FormulaModel
from .model import Model
from .network import Network


class Term(NamedTuple):
    """`weight` times `formula`, for the score numbered `output`."""

    weight: float
    formula: Expression
    output: int = 0


def add_terms(model: Model, terms: Sequence[Term]) -> Model:
    """A network gains a derived input for each term. Any other model becomes a formula."""
    if isinstance(model, Network):
        return _add_inputs(model, terms)
    if not isinstance(model, FormulaModel):
        model = FormulaModel.from_numbers(model.inputs, model.classes, model.expressions(), model.encoder)
    formulas = (
        add([score, *(scale(term.weight, term.formula) for term in terms if term.output == output)])
        for output, score in enumerate(model.formulas)
    )
    return replace(model, formulas=tuple(formulas))


def _add_inputs(network: Network, terms: Sequence[Term]) -> Network:
    """Each is linked straight to its output, and to nothing else."""
    first = len(network.graph.layers[0])
    network = with_derived(network, [*network.derived, *(term.formula for term in terms)])
    sources = network.graph.ends[0]
    network = network.trimmed(np.flatnonzero((first <= sources) & (sources < first + len(terms))).tolist())
    for source, term in enumerate(terms, start=first):
        target = network.graph.layers[-1][term.output]
        network = network.with_link(source, target)
        weight = term.weight / network.graph.nodes[target].steepness
        network = network.with_parameter(network.graph.positions[source, target], weight)
    return network
