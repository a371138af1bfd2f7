"""Reference curves against a scan and against the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..expressions.curves import Curve
from ..shared_types import Array
from ..tables.samples import Samples
from .sides import find_curve_sides
from .tracing import trace_zeros
from .view import View, space_evenly

_SPACING = 5e-4


def trace_curve(curve: Curve, columns: Sequence[str], view: View) -> list[Array]:
    """The curve's branches within `view`, as (x, y) pairs in table units. `columns` names `view.anchor`."""

    def field(shares: Array) -> Array:
        return curve.evaluate(dict(zip(columns, view.to_points(shares).T, strict=True)))[:, None]

    return list(map(view.to_positions, trace_zeros(field, has_poles=True)[0]))


def resample(lines: Sequence[Array], view: View, spacing: float = _SPACING) -> Array:
    """Evenly spaced points along `lines`, as shares of the view."""
    return space_evenly(list(map(view.to_shares, lines)), spacing)


def measure_distance(first: Sequence[Array], second: Sequence[Array], view: View) -> float:
    """The worst gap between two sets of lines, measured both ways, as a share of the view.

    It is 1 if either has no part in view.
    """
    from scipy.spatial import KDTree

    if not first or not second:
        return 1.0
    pairs = ((first, second), (second, first))
    return max(
        float(KDTree(resample(a, view)).query(resample(b, view, 4 * _SPACING))[0].max()) for a, b in pairs
    )


@dataclass(frozen=True)
class FormulaCheck:
    """The direct formula check. `above` holds the classes taken to lie on the curve's positive side.

    `wrong` marks the samples on the other side than their class, on the curve, or outside its domain.
    `blank` marks those that can't be judged, since they lack an input that the curve uses.
    """

    above: tuple[int, ...]
    wrong: Array
    blank: Array


def check_formula(curve: Curve, columns: Sequence[str], samples: Samples) -> FormulaCheck:
    """Classify each row by its side of `curve`, with no network.

    A curve has two sides, so it parts the classes into two groups: those that leave the fewest rows wrong.
    """
    # With a lone input, the plot's other axis is the class.
    values = dict(zip(columns, np.column_stack([samples.inputs, samples.targets]).T, strict=False))
    sides, targets = find_curve_sides(curve, values), samples.targets
    over, under = (np.bincount(targets[sides == side], minlength=samples.classes) for side in (1, -1))
    order = np.argsort(under - over, kind="stable")
    above = order[: np.clip((over > under).sum(), 1, samples.classes - 1)]
    blank = (sides == 0) & np.isnan([values[name] for name in curve.columns]).any(axis=0)
    wrong = (sides != np.where(np.isin(targets, above), 1, -1)) & ~blank
    return FormulaCheck(tuple(sorted(above.tolist())), wrong, blank)
