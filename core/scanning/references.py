"""Reference curves against a scan and against the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..expressions.curves import Curve
from ..shared_types import Array
from ..tables.samples import Samples
from .contours import TICKS
from .tracing import trace
from .view import View, lay_grid

_SPACING = 5e-4


def trace_curve(curve: Curve, columns: Sequence[str], view: View) -> list[Array]:
    """The curve's branches within `view`, as (x, y) pairs in table units. `columns` names `view.anchor`."""

    def field(shares: Array) -> Array:
        return curve.evaluate(dict(zip(columns, view.to_points(shares).T, strict=True)))[:, None]

    ticks = np.linspace(0, 1, TICKS)
    grid = field(lay_grid(ticks, ticks)).reshape(TICKS, TICKS, 1)
    return [
        view.to_positions(line) for line in trace(field, ticks, ticks, grid, [(0, 0.0)], has_poles=True)[0]
    ]


def resample(lines: Sequence[Array], view: View, spacing: float = _SPACING) -> Array:
    """Evenly spaced points along `lines`, as shares of the view."""
    pieces = [np.empty((0, 2))]
    for line in map(view.to_shares, lines):
        reach = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        stops = np.linspace(0, reach[-1], 2 + int(reach[-1] / spacing))
        pieces.append(np.column_stack([np.interp(stops, reach, coordinate) for coordinate in line.T]))
    return np.concatenate(pieces)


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
    """The direct formula check. `above` is the class taken to lie where the left side is the greater.

    `wrong` marks the samples on the other side than their class, on the curve, or outside its domain.
    """

    above: int
    sides: Array
    wrong: Array


def check_formula(curve: Curve, columns: Sequence[str], samples: Samples) -> FormulaCheck:
    """Classify each row by its side of `curve`, with no network. Each side goes to the class it suits."""
    # With a lone input, the plot's other axis is the class.
    points = np.column_stack([samples.inputs, samples.targets])
    sides = np.nan_to_num(np.sign(curve.evaluate(dict(zip(columns, points.T, strict=False)))))
    classes, targets = range(samples.classes), samples.targets
    counts = np.array([np.bincount(targets[sides == side], minlength=samples.classes) for side in (1, -1)])
    above, below = max(
        ((a, b) for a in classes for b in classes if a != b), key=lambda p: counts[0, p[0]] + counts[1, p[1]]
    )
    return FormulaCheck(
        above, sides, ~(((sides > 0) & (targets == above)) | ((sides < 0) & (targets == below)))
    )
