"""Where a power sum's terms come from: first guesses at the whole sum, and a pool of terms to add."""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from ....shared_types import Array
from .rows import Fit, Rows

_HALVES = np.arange(-2.0, 4.5, 0.5)
_WHOLES = np.arange(-3.0, 7.0)
_POOL = 2_200
_MOST_MONOMIALS = 70
_HIGHEST_DEGREE = 8


def guess_power_law(rows: Rows) -> Array:
    """One term, from a straight line through the logarithms. Shape (1, inputs)."""
    usable = (rows.samples.targets != 0) & rows.samples.inputs.all(axis=1) & (rows.samples.weights > 0)
    if not usable.any():
        return np.zeros((1, len(rows.logarithms)))
    logarithms = rows.logarithms.T[usable]
    heights = np.log(np.abs(rows.samples.targets[usable]))
    spread = logarithms - logarithms[0]
    slopes: Array = np.linalg.lstsq(spread - spread.mean(axis=0), heights - heights.mean(), rcond=1e-9)[0]
    return slopes[None]


def guess_polynomials(rows: Rows, terms: int) -> Iterator[Array]:
    """Exponents of up to `terms` terms: those of lowest degree, and the most useful of a large polynomial."""
    width = len(rows.logarithms)
    most = max(terms, min(_MOST_MONOMIALS, rows.count * 2 // 3))
    degree = max(d for d in range(_HIGHEST_DEGREE + 1) if math.comb(width + d, d) <= most)
    exponents = _list_monomials(width, degree)
    if not rows.slots.optional[-1]:
        yield exponents[:terms]
    lines, _ = rows.raise_inputs(exponents, rows.find_signs(exponents))
    # A last line of its own for each term keeps the system solvable when terms repeat each other.
    system = np.vstack(
        [np.hstack([lines, 1e-13 * np.eye(len(lines))]), np.append(rows.targets, [0] * len(lines))]
    )
    triangle = np.asarray(np.linalg.qr(system.T, mode="r"))
    spread, wanted = np.linalg.inv(triangle[:-1, :-1]), triangle[:-1, -1]
    kept = np.ones(len(lines), bool)
    can_go = exponents.any(axis=1) | ~rows.slots.optional[-1]
    while (kept & can_go).sum() > terms:
        # Backward elimination: drop the term whose loss adds least to the cost, and let the rest adjust.
        lengths = np.vecdot(spread, spread) + 1e-300
        worst = np.where(kept & can_go, spread.dot(wanted) ** 2 / lengths, np.inf).argmin()
        spread -= np.outer(spread.dot(spread[worst]) / lengths[worst], spread[worst])
        kept[worst] = False
    yield exponents[kept & can_go]


def _list_monomials(width: int, degree: int) -> Array:
    """Every term up to a total degree, lowest first."""
    factors = np.array(list(combinations_with_replacement(range(width + 1), degree)), int)
    counts: Array = (factors[:, :, None] == np.arange(1, width + 1)).sum(axis=1)
    return counts.astype(float)


class Pool:
    """Terms with round exponents, from which to pick the next one for a sum."""

    def __init__(self, rows: Rows, random: np.random.Generator) -> None:
        self._rows, self._random = rows, random
        self._stocks: dict[bytes, tuple[Array, Array, Array]] = {}

    def pick(self, fit: Fit, slot: int, *, share: float = 1.0, bending: bool = False) -> Array:
        """The exponents for `slot` that would lower the cost most, among a random `share` of the pool.

        With `bending`, a term gets no credit for what a nudge to the present exponents could do instead.
        """
        rows, slots = self._rows, self._rows.slots
        exponents, lines, lengths = self._stock(slot)
        basis, residuals = fit.basis, fit.residuals
        terms, columns = np.nonzero(slots.free[fit.slots] & ((fit.exponents != 0) | (len(slots.whole) <= 3)))
        if bending and 0 < len(terms) < rows.count - len(basis) - 1:
            basis = np.vstack([basis, np.linalg.qr(rows.find_slopes(fit, terms, columns).T)[0].T])
            residuals = residuals - basis.dot(residuals).dot(basis)
        is_sparse = slots.free[slot].sum() > 3
        if is_sparse:
            near = slots.allow(slot, self._vary(fit))
            near_lines, near_lengths = rows.raise_inputs(near, rows.find_signs(near))
            exponents, lengths = np.vstack([exponents, near]), np.append(lengths, near_lengths)
        lenses = np.vstack([residuals, basis]).T
        products = np.vstack([lines.dot(lenses), near_lines.dot(lenses)]) if is_sparse else lines.dot(lenses)
        rows.work += 60_000 + lines.size * (0.5 + len(basis) / 20)
        pulls, novelty = products[:, 0], 1.0 - np.vecdot(products[:, 1:], products[:, 1:])
        if slots.fixed[slot]:
            sizes = slots.coefficients[slot] * lengths
            gains = sizes * (2 * pulls - sizes * novelty)
        else:
            gains = np.where(novelty > 1e-13, pulls**2 / novelty, 0.0)
            gains *= 1 - 1e-9 * np.abs(exponents).sum(axis=1)  # of equal terms, the plainest
        is_offered = np.isfinite(gains)
        if share < 1:
            is_offered &= self._random.random(len(gains)) < max(share, 4 / len(gains))
        best: Array = exponents[np.where(is_offered, gains, -np.inf).argmax()]
        return best

    def _stock(self, slot: int) -> tuple[Array, Array, Array]:
        """The pool's exponents, with their lines and lengths. Slots with the same locks share one stock."""
        rows, slots = self._rows, self._rows.slots
        key = np.where(slots.free[slot], np.inf, slots.exponents[slot]).tobytes()
        if key not in self._stocks:
            columns = np.flatnonzero(slots.free[slot])
            exponents = np.tile(slots.exponents[slot], (len(chosen := self._list(columns)), 1))
            exponents[:, columns] = chosen
            exponents = slots.allow(slot, exponents)
            self._stocks[key] = exponents, *rows.raise_inputs(exponents, rows.find_signs(exponents))
        return self._stocks[key]

    def _list(self, columns: Array) -> Array:
        """Every mix of round exponents for a few columns. For more, terms that use only a few of them."""
        slots, width = self._rows.slots, len(columns)
        if not width:
            return np.zeros((1, 0))
        if width <= 3:
            wholes = [_WHOLES[_WHOLES >= 0] if slots.has_zero[column] else _WHOLES for column in columns]
            axes = [wholes[i] if slots.whole[column] else _HALVES for i, column in enumerate(columns)]
            return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, width)
        singles = (np.eye(width)[:, None] * _HALVES[:, None]).reshape(-1, width)
        plain = np.vstack([singles, _list_monomials(width, 3 if width <= 12 else 2)])
        return np.vstack([plain, self._draw(_POOL - len(plain), width)])

    def _draw(self, count: int, width: int) -> Array:
        """Random terms of up to four inputs."""
        drawn = np.zeros((count, width))
        columns = self._random.integers(width, size=(count, 4))
        values = self._random.choice([-2, -1, -1, 0, 0, 0, 0.5, 1, 1, 1, 2, 2, 3], (count, 4))
        np.put_along_axis(drawn, columns, values, axis=1)
        return drawn

    def _vary(self, fit: Fit) -> Array:
        """What a stock can't hold for many inputs: the present terms times one more input, and new draws."""
        width = fit.exponents.shape[1]
        varied = fit.exponents[:, None] + np.vstack([np.eye(width), -np.eye(width)])
        return np.vstack([varied.reshape(-1, width), self._draw(100, width)])
