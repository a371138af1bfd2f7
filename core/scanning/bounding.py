"""Bounds on a network's scores over square cells of a view: forward propagation, on enclosures."""

import numpy as np

from ..expressions.intervals import Enclosure, enclose
from ..expressions.tree import Variable
from ..models.activations import ACTIVATIONS
from ..models.network import Network
from ..shared_types import Array
from .view import View


def enclose_scores(network: Network, view: View, middles: Array, half: float) -> Enclosure:
    """Arrays of shape (outputs, cells). Cells reach `half` from their `middles`, in shares of the view."""
    wiring, plan = network.wiring, network.wiring.plan
    # One sheet, as `Layer` describes, for each of an enclosure's four numbers.
    sheets = np.empty((4, plan[-1].writes.start, len(middles)))

    def write(lines: int | slice, value: Enclosure) -> None:
        for sheet, part in zip(sheets, value[:4], strict=True):
            sheet[lines] = part

    for line in (0, *(layer.writes.start - 1 for layer in plan)):
        write(line, Enclosure(1.0).rounded_outward())
    is_void = np.zeros(len(middles), bool)
    for line, feature in enumerate(_enclose_features(network, view, middles, half), start=1):
        write(line, feature)
        is_void |= feature.is_void
    weights = np.zeros(plan[-1].weights.stop)
    weights[wiring.slots] = network.parameters * (1.0 if wiring.steepness is None else wiring.steepness)
    for layer in plan:
        matrix = weights[layer.weights].reshape(layer.shape)
        sums = (*(matrix @ sheets[:3, layer.reads]), np.abs(matrix) @ sheets[3, layer.reads])
        for name, lines in layer.runs if layer is not plan[-1] else ():
            own = slice(lines.start - layer.writes.start, lines.stop - layer.writes.start)
            formula = ACTIVATIONS[name].symbolic(Variable("sum"))
            value = enclose(formula, {"sum": Enclosure(*(part[own] for part in sums))})
            write(lines, value.rounded_outward() if isinstance(formula, Variable) else value)
    return Enclosure(*sums)._replace(is_void=is_void)


def _enclose_features(network: Network, view: View, middles: Array, half: float) -> list[Enclosure]:
    points, (width, height) = view.to_points(middles), half * view.size
    columns, features = {}, []
    for index, (name, center) in enumerate(zip(network.inputs, network.center, strict=True)):
        across, up = width * (index == view.axes[0]), height * (index == view.axes[1])
        # A cell's place is only as exact as the view's own coordinates, however near the center it is.
        blur = 4 * np.spacing(np.abs(view.x if across else view.y if up else view.anchor[index]).max())
        columns[name] = Enclosure(points[:, index], across, up, blur).rounded_outward()
        features.append(Enclosure(points[:, index] - center, across, up, blur).rounded_outward())
    return features + [enclose(formula, columns) for formula in network.derived]
