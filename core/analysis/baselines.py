"""Baselines simpler than a network: can a threshold, a quadrant, a line, a parabola or a cubic do?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expressions.curves import Curve
from ..expressions.tree import Expression, Number, Variable, add, power, scale, shifted
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .certificate import shrink_certificate
from .separability import find_sides, separate

_TRIAL_ROWS = 2_000
_THRESHOLD, _QUADRANT = "One cut on one input", "Two cuts, with one class in the corner"
_POLYNOMIALS = ("A straight line", "A parabola in one input", "A cubic in one input")


@dataclass(frozen=True)
class Baseline:
    """Where it `separates` the rows, `example` shows how, and `curve` is that example if it is one curve.

    For an impossible line, `certificate` holds table rows that no line separates. `is_smallest` is false if
    the table was too large to rule out every smaller set; the certificate still has no row to spare.
    """

    title: str
    separates: bool
    example: str = ""
    curve: Curve | None = None
    certificate: tuple[int, ...] = ()
    is_smallest: bool = True


def rule_out(
    samples: Samples, names: Sequence[str], progress: Progress = ignore_progress
) -> tuple[Baseline, ...]:
    """Try each baseline on two classes. `names` names the inputs."""
    sides, points = find_sides(samples), samples.inputs
    names = list(names)[: points.shape[1]]
    threshold = _try_threshold(points, sides, names)
    baselines = [threshold, _try_quadrant(points, sides, names) or replace(threshold, title=_QUADRANT)]
    curve = threshold.curve
    for degree, title in enumerate(_POLYNOMIALS, start=1):
        for bent in range(len(names) if degree > 1 else 1):
            progress((degree - 1 + bent / len(names)) / 3, f"Trying {title.lower()}")
            # A simpler curve is a special case of this one, so it stands if no other is found.
            found, support = _try_polynomial(points, sides, names, bent, degree)
            if curve := found or curve:
                break
        baseline = Baseline(title, curve is not None, curve.write() if curve else "", curve)
        if degree == 1 and not curve:
            certificate, is_smallest = shrink_certificate(
                points, sides, support, lambda share, doing: progress(share / 3, doing)
            )
            baseline = replace(
                baseline,
                certificate=tuple(sorted(samples.rows[certificate].tolist())),
                is_smallest=is_smallest,
            )
        baselines.append(baseline)
    return tuple(baselines)


def _pick_between(low: float, high: float) -> float:
    """A number with few digits, near the middle."""
    first = -math.floor(math.log10(max(abs(low), abs(high))))
    rounded = (round((low + high) / 2, digits) + 0.0 for digits in range(first, first + 17))
    return next((value for value in rounded if low < value < high), (low + high) / 2)


def _try_threshold(points: Array, sides: Array, names: Sequence[str]) -> Baseline:
    for side in (1, -1):
        lows, highs = points[sides == side].max(axis=0), points[sides != side].min(axis=0)
        for name, low, high in zip(names, lows.tolist(), highs.tolist(), strict=True):
            if low < high:
                curve = Curve(Variable(name), Number(_pick_between(low, high)))
                return Baseline(_THRESHOLD, True, curve.write(), replace(curve, label=curve.write()))
    return Baseline(_THRESHOLD, False)


def _try_quadrant(points: Array, sides: Array, names: Sequence[str]) -> Baseline | None:
    """The tightest quadrant around one class either holds a row of the other, or is the answer."""
    count = len(names)
    for side in (1, -1):
        own, others = (np.hstack([part, -part]) for part in (points[sides == side], points[sides != side]))
        edges = own.max(axis=0)
        is_within = others <= edges
        overlaps = is_within.T.astype(np.float32) @ is_within.astype(np.float32)
        for pair in np.argwhere(overlaps == 0).tolist():
            if pair[0] % count < pair[1] % count:
                conditions = []
                for limit in pair:
                    edge = float(edges[limit])
                    beyond = float(others[~is_within[:, limit], limit].min(initial=math.inf))
                    cut = _pick_between(edge, beyond if beyond < math.inf else edge + (abs(edge) or 1.0))
                    relation, cut = ("<", cut) if limit < count else (">", 0.0 - cut)
                    conditions.append(f"{names[limit % count]} {relation} {cut:.15g}")
                return Baseline(_QUADRANT, True, " and ".join(conditions))
    return None


def _try_polynomial(
    points: Array, sides: Array, names: Sequence[str], bent: int, degree: int
) -> tuple[Curve | None, Array]:
    """A separating curve with powers of the input `bent` and straight in the rest, and the deciding rows."""
    powers = [(bent, exponent) for exponent in range(degree, 0, -1)]
    powers += [(other, 1) for other in range(len(names)) if other != bent]
    # What fails on a sample of the rows fails on them all.
    for stride in sorted({1 + len(points) // _TRIAL_ROWS, 1}, reverse=True):
        part = points[::stride]
        low, high = np.quantile(part[:: 1 + len(part) // _TRIAL_ROWS], [0.25, 0.75], axis=0).tolist()
        center = [_pick_between(a, b) if a < b else a for a, b in zip(low, high, strict=True)]
        moved = part - center
        units = np.where(moved.any(axis=0), np.abs(moved).max(axis=0), 1.0)
        columns = [(moved[:, index] / units[index]) ** exponent for index, exponent in powers]
        signed = np.column_stack([*columns, np.ones(len(part))]) * sides[::stride, None]
        weights, support = separate(signed)
        if weights is None:
            return None, support * stride
    assert weights is not None
    # The last input gets a side of the equation to itself, so its weight mustn't be 0.
    subject = len(powers) - 1 if len(names) > 1 or degree == 1 else int(np.abs(weights[:-1]).argmax())
    if abs(weights[subject]) < (room := (signed @ weights).min() / 4):
        weights[subject] = math.copysign(room, weights[subject])
    to_table = np.array([*(units[index] ** -exponent for index, exponent in powers), 1.0])
    lead = weights[subject] * to_table[subject]
    exact = weights * to_table / lead
    for digits in range(1, 18):
        rounded = np.array([float(f"{value:.{digits}g}") for value in exact.tolist()])
        rounded[
            (np.abs(weights) < 0.1**digits * abs(weights[subject])) & (np.arange(len(exact)) != subject)
        ] = 0
        if (signed @ (rounded * lead / to_table)).min() > 1e-3 * room:
            break
    terms: list[Expression] = [power(shifted(names[i], center[i]), exponent) for i, exponent in powers]
    terms.append(Number(1.0))
    rest = [scale(-value, term) for value, term in zip(rounded.tolist(), terms, strict=True)]
    curve = Curve(terms[subject], add(rest[:subject] + rest[subject + 1 :]))
    return replace(curve, label=curve.write()), support
