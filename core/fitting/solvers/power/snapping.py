"""Making a power sum as simple as its rows allow: fewer terms, and exponents that are round numbers.

Every term and every exponent has a price. A simpler sum is "no worse" when it saves more in price than it
loses in rows · log(cost). That loss is the chi-squared of a likelihood-ratio test, so a price of 4 buys a
move of two standard errors. On rows without noise it buys nothing beyond rounding.
"""

import math
from collections.abc import Iterator

import numpy as np

from ....shared_types import Array
from .rows import EXACT, Fit, Rows
from .variable_projection import descend

_DENOMINATORS = np.array([1.0, 2.0, 3.0, 4.0, 10.0])
_CHOSEN_TERM = 1e-3  # a term with no exponent to search for was asked for: it goes only if it does nothing
_MOST_TRIES = 24


def _list_prices(rows: Rows) -> tuple[Array, float]:
    """An exponent's price for each denominator, and as any other number. An exponent of 0 is free.

    A fitted number costs log(rows), as in the Bayesian information criterion. An exponent costs more, since
    the search looked for it far and wide. Fine fractions save little: some such fraction is always near.
    Among many inputs, one will match the noise by luck, so using any of them costs more.
    """
    full, luck = math.log(rows.count) + 4, 2 * math.log(len(rows.logarithms))
    return np.array([2.0, 3.0, full - 0.5, full - 0.4, full - 0.01]) + luck, full + luck


def _price_exponents(rows: Rows, exponents: Array) -> Array:
    multiples = exponents[..., None] * _DENOMINATORS
    prices = np.where(np.round(multiples) / _DENOMINATORS == exponents[..., None], *_list_prices(rows))
    # A steep power can fit the noise of a single row, so it costs extra.
    steepness = 0.01 * np.abs(exponents) + 4 * np.log(np.maximum(np.abs(exponents) / 4, 1.0))
    total: Array = prices.min(axis=-1) * (exponents != 0) + steepness
    return total


def _price_terms(rows: Rows, fit: Fit) -> Array:
    exponents = (_price_exponents(rows, fit.exponents) * rows.slots.free[fit.slots]).sum(axis=1)
    prices: Array = exponents + np.where(
        rows.slots.is_searched[fit.slots], math.log(rows.count), _CHOSEN_TERM
    )
    return prices


def score(rows: Rows, fit: Fit, cost: float | None = None) -> float:
    """Misfit plus price: lower is better. A `cost` measured on other rows may stand in for the fit's own."""
    misfit = rows.count * math.log(max(fit.cost if cost is None else cost, EXACT))
    return misfit + float(_price_terms(rows, fit).sum())


def find_unsnapped(rows: Rows, fit: Fit) -> Array:
    """A mask of the free exponents that aren't round numbers."""
    exponents = fit.exponents[..., None]
    is_round = (np.round(exponents * _DENOMINATORS) / _DENOMINATORS == exponents).any(axis=-1)
    unsnapped: Array = rows.slots.free[fit.slots] & ~is_round
    return unsnapped


def refit(rows: Rows, slots: Array, exponents: Array) -> Fit | None:
    """The best fit that keeps the round exponents as they are."""
    fit = rows.solve(slots, exponents)
    return fit and descend(rows, fit, find_unsnapped(rows, fit), 12, 0.01 / rows.count)


def simplify(rows: Rows, fit: Fit) -> Iterator[Fit]:
    """Yield the simplest fit so far after each try, starting with `fit` itself."""
    yield fit
    lowest, tries = score(rows, fit), _MOST_TRIES
    while tries:
        for slots, exponents in _propose(rows, fit):
            trial, tries = refit(rows, slots, exponents), tries - 1
            is_better = trial is not None and score(rows, trial) < lowest - 1e-6
            if trial and is_better:
                fit, lowest = trial, score(rows, trial)
            yield fit
            if is_better or not tries:
                break
        else:
            return


def _propose(rows: Rows, fit: Fit) -> Iterator[tuple[Array, Array]]:
    """Simpler slots and exponents that might be no worse, boldest first."""
    loose, (prices, full) = find_unsnapped(rows, fit), _list_prices(rows)
    for denominator in (1, 2) if loose.any() else ():
        rounded = np.where(loose, np.round(fit.exponents * denominator) / denominator, fit.exponents)
        trial = rows.solve(fit.slots, rounded)
        # A saving shared among many exponents could pay for one bad snap, so each must be close.
        if trial and _loss(rows, fit, trial.cost) < full - prices[denominator - 1]:
            yield fit.slots, rounded
    yield from _propose_drops(rows, fit, loose)
    snaps = _plan_snaps(rows, fit)
    while snaps:
        yield fit.slots, snaps[-1]
        snaps = snaps[: len(snaps) // 2]


def _loss(rows: Rows, fit: Fit, cost: float) -> float:
    return rows.count * math.log(max(cost, EXACT) / max(fit.cost, EXACT))


def _propose_drops(rows: Rows, fit: Fit, loose: Array) -> Iterator[tuple[Array, Array]]:
    """The sum without one term, where a step of the other exponents should nearly make up for it."""
    prices = _price_terms(rows, fit)
    for term in np.argsort(np.vecdot(fit.parts, fit.parts)):
        kept = np.arange(len(fit.slots)) != term
        rest = (
            rows.solve(fit.slots[kept], fit.exponents[kept]) if rows.slots.optional[fit.slots[term]] else None
        )
        if rest and _loss(rows, fit, descend(rows, rest, loose[kept], 2, 0.01).cost) < 2 * prices[term]:
            yield rest.slots, rest.exponents


def _plan_snaps(rows: Rows, fit: Fit) -> list[Array]:
    """The exponents after each of a series of snaps that should pay, going by the cost's curvature.

    Moving exponent i by d, while the others adjust, adds d² / inverse[i, i] to the cost.
    """
    terms, columns = np.nonzero(find_unsnapped(rows, fit))
    if not len(terms):
        return []
    slopes = rows.find_slopes(fit, terms, columns)
    levels, axes = np.linalg.eigh(slopes.dot(slopes.T))
    inverse = (axes / (np.abs(levels) + 1e-15 * levels[-1] + 1e-3 * EXACT)).dot(axes.T)
    exponents, is_open, plan = fit.exponents.copy(), np.ones(len(terms), bool), []
    prices, full = _list_prices(rows)
    while is_open.any():
        values = exponents[terms, columns][:, None]
        options = np.hstack([np.zeros_like(values), np.round(values * _DENOMINATORS) / _DENOMINATORS])
        rises = (options - values) ** 2 / np.maximum(inverse.diagonal(), 1e-300)[:, None]
        losses = rows.count * np.log(np.maximum(fit.cost + rises, EXACT) / max(fit.cost, EXACT))
        savings = np.where(is_open[:, None], full - np.append(0.0, prices) - losses, -np.inf)
        index, option = np.unravel_index(savings.argmax(), savings.shape)
        if not savings[index, option] > 0:
            break
        response = inverse[index] / inverse[index, index] * is_open
        exponents[terms, columns] += response * (options[index, option] - values[index])
        exponents[terms[index], columns[index]], is_open[index] = options[index, option], False
        inverse = inverse - np.outer(response, inverse[index])
        rows.work += 40_000 + 3 * inverse.size
        plan.append(exponents.copy())
    return plan
