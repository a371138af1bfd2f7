"""Moving a power sum's exponents downhill, with the coefficients solved anew at every point.

This is variable projection, with damped Gauss-Newton steps.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from ....shared_types import Array
from .rows import EXACT, Fit, Rows

_LARGEST_EXPONENT = 100.0
_LONGEST_MOVE = 2.0
_CLOSEST_TERMS = 0.01
_FEW_INPUTS = 6


def descend(rows: Rows, fit: Fit, loose: Array, steps: int, gain: float) -> Fit:
    """Move the exponents in the mask `loose`, until a step saves less than the share `gain` of the cost."""
    terms, columns = np.nonzero(loose)
    if not len(terms):
        return fit
    signs, damping = rows.find_signs(fit.exponents), 1e-3
    identity, close_pairs = np.eye(len(terms)), _count_close_pairs(fit.exponents)
    for _ in range(steps):
        if fit.cost < 1e-7 * EXACT:
            break
        slopes = rows.find_slopes(fit, terms, columns)
        curvature, pull = slopes.dot(slopes.T), slopes.dot(fit.residuals)
        for attempt in range(6):
            # Damping in step with the cost fades as an exact fit nears, so the last steps are Newton's own.
            _, move, failed = dposv(curvature + damping * fit.cost * identity, pull)
            if not failed:
                if move.dot(pull) < 0.1 * gain * fit.cost:
                    return fit
                exponents = fit.exponents.copy()
                exponents[terms, columns] += move * min(1.0, _LONGEST_MOVE / np.abs(move).max())
                is_sane = np.abs(exponents[terms, columns]).max() <= _LARGEST_EXPONENT
                is_sane = is_sane and _count_close_pairs(exponents) <= close_pairs
                trial = rows.solve(fit.slots, exponents, signs) if is_sane else None
                if trial and trial.cost < fit.cost:
                    break
            damping *= 8 * (1 + attempt)
        else:
            break
        before, fit, damping = fit.cost, trial, damping / 4
        if fit.cost > (1 - gain) * before:
            break
    return fit


def _count_close_pairs(exponents: Array) -> int:
    """Two terms that close in on each other imitate a logarithm, with huge coefficients that cancel."""
    gaps = np.abs(exponents[:, None] - exponents).max(axis=2)
    return (int(np.count_nonzero(gaps < _CLOSEST_TERMS)) - len(exponents)) // 2


def relax(rows: Rows, fit: Fit, steps: int = 40, gain: float = 2e-3) -> Fit:
    """Descend on all the exponents worth moving. Those that must be whole numbers end as whole numbers."""
    slots, loose = rows.slots, _choose_loose(rows, fit)
    moved = descend(rows, fit, loose, steps, gain)
    is_whole = loose & slots.whole
    if not is_whole.any():
        return moved
    # Each term kept its signs on the way, so under a negative input an odd exponent must stay odd.
    stride = np.where(slots.has_negative, 2.0, 1.0)
    rounded = fit.exponents + stride * np.round((moved.exponents - fit.exponents) / stride)
    landed = rows.solve(fit.slots, slots.allow(fit.slots, np.where(is_whole, rounded, moved.exponents)))
    return descend(rows, landed if landed and landed.cost < fit.cost else fit, loose & ~is_whole, steps, gain)


def _choose_loose(rows: Rows, fit: Fit) -> Array:
    """With many inputs, most have no part in a term. Only the few that promise most may join at a time."""
    is_absent = fit.exponents == 0
    # 0⁰ is 1, but any other power of 0 is not: there is no slope to follow from there.
    loose: Array = rows.slots.free[fit.slots] & ~(is_absent & rows.slots.has_zero)
    if loose.shape[1] <= _FEW_INPUTS:
        return loose
    spread = rows.logarithms - rows.logarithms.mean(axis=1, keepdims=True)
    promise = (fit.parts * fit.residuals).dot(spread.T) ** 2 / ((fit.parts**2).dot(spread.T**2) + 1e-300)
    promise *= loose & is_absent
    rows.work += 4 * spread.size
    loose &= ~is_absent | (promise > np.sort(promise, axis=1)[:, -4:-3])
    return loose
