"""Making a formula as simple as its rows allow: fewer terms, round exponents and short numbers.

Every part has a price. A simpler formula is "no worse" when it saves more in price than it loses in misfit.
That loss is the chi-squared of a likelihood-ratio test, so a price of 4 buys a move of two standard errors.
On rows without noise it buys nothing beyond rounding.
"""

import math
from dataclasses import replace

import numpy as np

from ...expressions.tree import Variable
from ...shared_types import Array
from ..digits import find_divisor, propose, to_digits
from .forms import DENOMINATORS, ROOT, Form, find_round
from .regression import Circuit, Fit, Slack, fit_form
from .targets import EXACT, Target

_TERM = 6.0
_NODES = {"sum": 2.0, "exp": 4.0, "log": 6.0, "tanh": 9.0, "sin": 9.0, "cos": 9.0}
_RARE_NODE = 12.0
_ABSOLUTE = 8.0  # for a power that can only be written with an absolute value
_COMPOUND = 6.0  # for a leaf that is more than an input
_MOST_TRIES = 10
NEARLY_EXACT = 1e-3  # of the variance: a law, measured with errors of a percent or two
_LARGEST_POWER = 150.0  # of e: beyond this on every row, it only cancels against its coefficient
_STEEPEST = 40.0  # a higher power only imitates an exponential
_CANCELLING = 6.0
_DIGITS_COST = 1e-12  # a formula that is exact gets about six digits


def price_numbers(form: Form, numbers: Array, terms: Array, bases: Array, rows: int) -> Array:
    """The price of each of `numbers`, of shape (..., places), in the form's places (`terms`, `bases`).

    A fitted number costs log(rows), as in the Bayesian information criterion. An exponent costs more, since
    the search looked for it far and wide. Fine fractions save little: some such fraction is always near.
    """
    fitted, sizes = math.log(rows), np.abs(numbers)
    is_round = find_round(numbers)
    # It is a coincidence, and so unlikely, for an exponent to lie very near a round one and not be it.
    nearness = np.clip(-4 * np.log(np.abs(numbers - np.round(2 * numbers) / 2) / 0.03 + 1e-9), 0, 20)
    exponents = np.where(
        is_round, [0.0, 2.0, fitted + 2, fitted + 3, fitted + 3.95], (fitted + 4 + nearness)[..., None]
    )
    # A steep power can fit the noise of a single row. Among many inputs, one will match it by luck.
    steepness = np.maximum(np.log2(sizes + 1e-9), 0) + 4 * np.log(np.maximum(sizes / 4, 1.0))
    luck = 2 + 2 * math.log(max(1, len(form.bases) - int(form.is_node.sum())))
    exponents = (
        exponents.min(axis=-1) + steepness + np.where(form.is_node[bases], 1.0, luck) + 0.1 * (numbers < 0)
    )
    is_plain = is_round[..., 1] & (sizes <= 2) & (form.owners[terms] != ROOT)
    coefficients = _TERM + np.where(is_plain, np.where(sizes == 1, -_TERM / 2, 0.6 * fitted), fitted)
    # A term whose exponents are all locked was asked for, and goes only if it does nothing.
    is_asked = form.locked[terms, 1:].all(axis=1) & form.locked[terms].any(axis=1)
    coefficients = np.where(is_asked, 1e-3, coefficients)
    prices: Array = (
        np.where(bases == 0, coefficients, exponents) * (numbers != 0) * ~form.locked[terms, bases]
    )
    return prices


def _price_terms(form: Form, rows: int) -> Array:
    terms, bases = np.nonzero(form.numbers)
    prices = price_numbers(form, form.numbers[terms, bases], terms, bases, rows)
    prices += _COMPOUND * np.array([not isinstance(base, str | Variable) for base in form.bases])[bases]
    return np.bincount(terms, prices, len(form.owners))


def price(fit: Fit) -> float:
    """That of the whole formula, which rises steeply as its numbers near the count of rows."""
    form, rows = fit.form, len(fit.target)
    total = float(_price_terms(form, rows).sum()) + sum(
        _NODES.get(str(form.bases[node]), _RARE_NODE) for node in form.nodes
    )
    total += _ABSOLUTE * int(find_absolutes(fit).sum())
    fit.target.meter.spend(200_000)
    return total * rows / max(rows - _count_numbers(form) - 1, 0.5)


def _count_numbers(form: Form) -> int:
    """The numbers that were fitted, even if they came out round: a bracket's scale is not one of them."""
    brackets = sum(form.bases[node] == "sum" for node in form.nodes) - 1
    return int((~form.locked[:, 0]).sum() + form.free[:, 1:].sum()) - brackets


def find_absolutes(fit: Fit) -> Array:
    """A mask of the powers of signed bases that are neither whole powers nor cube roots."""
    thirds = 3 * fit.form.numbers
    is_natural = (np.abs(thirds - np.round(thirds)) < 1e-12) & ((np.round(thirds) % 2 == 1) == fit.form.odd)
    absolutes: Array = fit.circuit.is_signed & ~is_natural & (thirds != 0)
    return absolutes


def judge(fit: Fit) -> float:
    """Misfit plus price: lower is better. It compares fits to one target."""
    return fit.target.misfit(fit.cost) + price(fit)


def is_sensible(fit: Fit) -> bool:
    """Whether the formula is free of what only imitates: poles among the rows, terms that nearly cancel, and
    waves that don't repeat or lack rows to show it, and more numbers than the rows can check. A law that is
    nearly exact may have poles, and part of a wave."""
    form, circuit, target = fit.form, fit.circuit, fit.target
    is_law = not target.is_sides and fit.cost < NEARLY_EXACT * target.spread
    count = _count_numbers(form)
    if np.abs(form.numbers[:, 1:]).max(initial=0.0) > _STEEPEST:
        return False
    if count > 1 and len(target) < (count + 2 if fit.is_exact else min(2 * count, count + 6)):
        return False
    for node, terms in form.nodes.items():
        sums, exponents = circuit.sums[node], form.numbers[terms, 1:]
        if form.bases[node] in ("sin", "cos") and not (0 if is_law else 3 * math.pi) < np.ptp(sums) < len(
            target
        ):
            return False
        if form.bases[node] == "exp" and np.abs(sums).min() > _LARGEST_POWER:
            return False
        sizes = np.abs(circuit.values[node])
        has_pole = node and (circuit.is_signed[node] or sizes.min() < 0.02 * np.median(sizes))
        if has_pole and form.bases[node] == "sum" and form.numbers[:, node].min() < 0 and not is_law:
            return False
        parts = circuit.numbers[terms, :1] * circuit.terms[terms]
        # A line that starts far from zero needs a large constant, and cancels nothing.
        is_curved = (np.abs(exponents).sum(axis=1) != exponents.any(axis=1)) | (
            exponents * form.is_node[1:]
        ).any(1)
        is_cancelling = (
            parts.std(axis=1).max(initial=0) > _CANCELLING * sums.std() + 1e-12 * np.abs(sums).max()
        )
        is_cancelling |= (
            np.abs(parts[is_curved]).mean(axis=1).max(initial=0) > 3 * _CANCELLING * np.abs(sums).mean()
        )
        if is_cancelling and not (fit.is_exact and not (exponents % 0.5).any()):
            return False
    return True


def loosen(form: Form, target: Target, joining: Array | None = None) -> Form:
    """With every number free that can usefully move, including the exponents of 0 in the mask `joining`."""
    free = form.numbers != 0 if joining is None else (form.numbers != 0) | joining
    free[:, 0] = True
    for base, leaf in enumerate(form.bases):
        if isinstance(leaf, str):
            if base and base in form.nodes and leaf == "exp":
                free[:, base] = False
            elif base and base in form.nodes and leaf == "sum":
                # The term that uses a sum holds its scale already.
                free[form.nodes[base][0], 0] = False
        elif free[:, base].any() and (target.leaf(leaf).has_zero or target.leaf(leaf).has_negative):
            # There is no slope to follow from 0⁰, which is 1, to any other power of 0.
            free[:, base] &= (form.numbers[:, base] != 0) & (not target.leaf(leaf).has_zero)
    return replace(form, free=free & ~form.locked)


def round_exponents(fit: Fit) -> Fit | None:
    """With each exponent fixed at the nearest whole number, or at a half if it is very near one."""
    form = fit.form
    halves = np.round(2 * form.numbers) / 2
    numbers = np.where(np.abs(halves - form.numbers) < 0.15, halves, np.round(form.numbers))
    numbers = np.where(form.free, numbers, form.numbers)
    if (numbers == form.numbers)[:, 1:].all():
        return None
    numbers[:, 0] = fit.circuit.numbers[:, 0]
    form = replace(fit.circuit.restore(numbers), free=form.free & (np.arange(len(form.bases)) == 0))
    return fit_form(form.tidy(), fit.target, 10, 0.05)


def simplify(fit: Fit) -> Fit:
    """Drop terms and snap numbers for as long as the formula is no worse."""
    fit = _try(fit.form, fit, steps=0) or fit
    refused: set[tuple[int, int]] = set()
    best, tries = judge(fit), _MOST_TRIES
    while tries > 0 and (plan := _plan_snaps(fit, refused)):
        first = plan[0][0]
        while plan and tries > 0:
            trial, tries = _try(plan[-1][1], fit), tries - 1
            if trial and (score := judge(trial)) < best:
                fit, best, refused = trial, score, set()
                break
            plan = plan[: len(plan) // 2]
        else:
            refused.add(first)
    return fit


def _try(form: Form, like: Fit, steps: int = 8) -> Fit | None:
    return fit_form(form.tidy(), like.target, steps, 1 / len(like.target))


def _plan_snaps(fit: Fit, refused: set[tuple[int, int]]) -> list[tuple[tuple[int, int], Form]]:
    """The place and the form after each of a series of snaps that should pay, going by the cost's
    curvature."""
    form, target, (terms, bases) = fit.form, fit.target, np.nonzero(fit.form.free)
    if not len(terms):
        return []
    slack, numbers = (
        Slack(fit.jacobian(form.free), fit.circuit.numbers[terms, bases]),
        fit.circuit.numbers.copy(),
    )
    # While a term's exponents move, its coefficient is in other units, and only 0 means the same in both.
    can_snap = (bases > 0) | ((form.owners[terms] != ROOT) & ~form.free[terms, 1:].any(axis=1))
    is_allowed = np.array(
        [place not in refused for place in zip(terms.tolist(), bases.tolist(), strict=True)]
    )
    wholes = _price_terms(form, len(target))
    plan, cost = [], fit.cost
    while slack.is_open.any():
        values = slack.numbers
        rounded = np.round(values * DENOMINATORS[:, None]) / DENOMINATORS[:, None]
        options = np.vstack([0 * values, rounded, values])
        prices = price_numbers(form, options, terms, bases, len(target))
        savings = (prices[-1] + 1e-3 - prices[:-1]) * (prices[:-1] < prices[-1] + (bases > 0)) * can_snap
        savings[0] = np.where(bases == 0, wholes[terms], prices[-1] + 2e-3)
        rises = slack.measure_rises(options[:-1])
        losses = (
            rises
            if target.is_sides
            else len(target) * np.log(np.maximum(cost + rises, EXACT) / max(cost, EXACT))
        )
        # The surest snap goes first, since each one pins the others down further.
        doubts = np.where((savings > losses) & is_allowed, (losses + 0.1) / savings**2, np.inf)
        option, index = np.unravel_index(doubts.argmin(), doubts.shape)
        if doubts[option, index] == np.inf:
            break
        target.meter.spend(200_000)
        slack.pin(int(index), options[option, index])
        cost += rises[option, index]
        numbers[terms, bases], free = slack.numbers, form.free.copy()
        free[terms, bases] = slack.is_open
        is_dropped = bases[index] == 0 and option == 0
        plan.append(
            ((int(terms[index]), int(bases[index])), replace(fit.circuit.restore(numbers), free=free))
        )
        if is_dropped:
            break
    return plan


def shorten(fit: Fit, allowance: float | None = None) -> Fit:
    """Cut each number to the fewest digits that raise the cost by `allowance` at most, while the rest make up
    for it. By default that is about half a standard error."""
    target = fit.target
    if allowance is None:
        allowance = 0.3 if target.is_sides else 0.3 * fit.cost / len(target) + _DIGITS_COST * target.spread
    for is_exponents in (True, False):
        fit = _shorten_some(fit, allowance, is_exponents=is_exponents)
    return fit


def _shorten_some(fit: Fit, allowance: float, *, is_exponents: bool) -> Fit:
    form, target, (terms, bases) = fit.form, fit.target, np.nonzero(fit.form.free)
    if not (is_chosen := (bases > 0) == is_exponents).any():
        return fit
    circuit, is_root = Circuit(form, target), form.owners[terms] == ROOT
    numbers = circuit.numbers.copy()
    slack, most = Slack(fit.jacobian(form.free), numbers[terms, bases]), fit.cost + allowance * len(terms)

    def accepts(moved: Array) -> bool:
        numbers[terms, bases] = moved
        return target.measure(circuit.forward(numbers)) <= most

    # The inner numbers come first, and of the coefficients the least certain, as the rest can follow those.
    order = np.lexsort((slack.measure_rises(0.0), is_root))
    for index in order[is_chosen[order]].tolist():
        value = float(slack.numbers[index])
        options = [option for option in propose(value, is_fraction=False) if not find_divisor(option)]
        if fit.is_exact and not is_exponents and (divisor := find_divisor(value)):
            options.insert(0, math.copysign(1 / divisor, value))
        if fit.is_exact and form.bases[form.owners[terms[index]]] == "exp" and 0.5 < value < 2.5:
            options.insert(0, math.log(round(math.exp(value))))  # It will be written as a power of that.
        close = (option for option in options if slack.measure_rises(option)[index] <= allowance)
        is_linear = is_root[index] and not is_exponents
        if not slack.settle(index, close, (lambda _: True) if is_linear else accepts):
            slack.pin(index, to_digits(value, 12))
    numbers[terms, bases], free = slack.numbers, form.free.copy()
    free[terms, bases] = slack.is_open
    short = fit_form(replace(circuit.restore(numbers), free=free), target, 4)
    return short if short and short.cost <= 2 * most + EXACT else fit
