"""Random starting values for a formula's constants, at the sizes that the table's units call for."""

import math
from collections.abc import Sequence

import numpy as np

from ....expressions.tree import Call, Expression, Variable, evaluate, find_variables
from ....models.formula import FormulaModel
from ....shared_types import Array

_NEGATIVE_SHARE = 0.35  # people write their formulas so that most constants come out positive
_PLACE_SHARE = 0.4
_NEAR = math.log(4)  # a constant this close to a feature's size may be a place along it
_WIDTHS = (1.0, 1.0, 2.0, 3.0)  # standard deviations of a draw's logarithm: mostly near, sometimes far


def infer_sizes(model: FormulaModel, feature_sizes: Sequence[float], score_size: float) -> Array:
    """The logarithm of each constant's likely size, by dimensional analysis.

    The terms of a sum are alike in size, and what goes into a function or an exponent is near 1. In
    logarithms those are linear equations. A size is held as its factors: one for each constant, then 1.
    """
    basis = np.eye(len(model.constants) + 1)
    known: dict[Expression, Array] = dict(zip(map(Variable, model.constants), basis, strict=False))
    known |= {part: size * basis[-1] for part, size in zip(model.tape.features, feature_sizes, strict=True)}
    equations: list[Array] = []

    def visit(part: Expression) -> Array:
        if part in known:
            return known[part]
        if not find_variables(part):
            size: Array = math.log(abs(float(evaluate(part, {}))) or 1.0) * basis[-1]
            return size
        assert isinstance(part, Call)
        first, *rest = map(visit, part.arguments)
        match part.operation:
            case "multiply":
                return sum(rest, first)
            case "divide":
                size = first - rest[0]
            case "add" | "max" | "min" | "abs":
                equations.extend(first - other for other in rest)
                size = first
            case "sqrt" | "cbrt":
                size = first / (2 if part.operation == "sqrt" else 3)
            case "power" if not find_variables(part.arguments[1]):
                size = first * float(evaluate(part.arguments[1], {}))
            case "power":
                # An unknown exponent leaves the size open, unless the base is a ratio near 1.
                equations.extend([rest[0], 0.1 * first])
                size = 0 * first
            case _:
                equations.append(first)
                size = 0 * first
        return size

    scores = [visit(formula) - score_size * basis[-1] for formula in model.formulas]
    # What is inside the formula counts for more than the score, which a coefficient can always make up.
    system = np.array([*equations, *(0.01 * score for score in scores)])
    sizes: Array = np.linalg.lstsq(system[:, :-1], -system[:, -1], rcond=None)[0].clip(-200, 200)
    return sizes


class StartSampler:
    """Draws vectors of constants. `sizes` holds the logarithm of each one's likely size."""

    def __init__(self, model: FormulaModel, features: Array, targets: Array) -> None:
        lines = np.nan_to_num(np.vstack([features, targets[:1]]), posinf=0.0, neginf=0.0)
        magnitudes = np.abs(lines).mean(axis=1)
        magnitudes[magnitudes == 0] = 1.0
        # A column far from 0, such as the year, has two sizes: that of its values and that of their spread.
        spreads = np.where(np.ptp(lines, axis=1) > 0, lines.std(axis=1), magnitudes)
        self._sizes = np.array([infer_sizes(model, s[:-1], s[-1]) for s in np.log([magnitudes, spreads])])
        self.sizes: Array = self._sizes[0]
        gaps = np.abs(self.sizes[:, None] - np.log(magnitudes))
        self._places, self._is_place = lines[gaps.argmin(axis=1)], gaps.min(axis=1) < _NEAR

    def draw(self, count: int, random: np.random.Generator) -> Array:
        """Shape (count, constants)."""
        shape = (count, len(self.sizes))
        logarithms = self._sizes[random.integers(2, size=count)]
        values = np.exp(logarithms + random.choice(_WIDTHS, (count, 1)) * random.standard_normal(shape))
        places = self._places[np.arange(shape[1]), random.integers(self._places.shape[1], size=shape)]
        values = np.where(self._is_place & (random.random(shape) < _PLACE_SHARE), places, values)
        signed: Array = np.where(random.random(shape) < _NEGATIVE_SHARE, -values, values)
        return signed
