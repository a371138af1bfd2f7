"""The search for a law: grow the most promising formula of each size in turn, for as long as that helps."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from ...expressions.tree import Expression
from .beam import Beam, Candidate
from .forms import ROOT, Form
from .growing import Growth
from .pools import Stock
from .regression import Fit, fit_form, solve
from .seeds import list_first, list_power_sums, list_ratios, list_sums
from .simplifying import is_sensible, judge, round_exponents, simplify
from .targets import Target
from .writing import rebalance

_SEARCH_ROWS = 250
_FINAL_ROWS = 4_000
_LUCK = 26.0  # the chi-squared that the best of some hundred indices seldom reaches on noise


def _grow(growth: Growth, parent: Fit) -> Iterator[Fit | None]:
    """Each move as it was proposed, and then the best few with the exponents of their new terms free too."""
    fits = []
    for form in growth.grow(parent):
        parent.target.meter.report("Searching for a law")
        if fit := fit_form(form, parent.target, 12, 0.05):
            fits.append(fit)
            yield fit
            yield round_exponents(fit)
    # In noise, a bracket's exponent and the numbers inside it stand in for each other. Try the usual ones.
    for fit in [fit for fit in fits if fit.form.bases[-1] == "sum" and fit.form.free[:, -1].any()][:2]:
        term = int(fit.form.free[:, -1].argmax())
        for size in (1.0, 2.0, 0.5):
            exponent = math.copysign(size, fit.form.numbers[term, -1])
            if held := fit_form(
                fit.form.with_power(term, -1, exponent, free=False, odd=size == 1), fit.target, 8, 0.05
            ):
                yield round_exponents(held) or held
    for fit in sorted(fits, key=lambda fit: fit.cost)[:3]:
        terms = np.flatnonzero(fit.form.numbers[:, 1:].any(axis=1) | (fit.form.owners == ROOT))
        if loose := fit_form(growth.loosen(fit.form, fit.target, terms), fit.target, 40, 0.03):
            yield loose
            yield round_exponents(loose)


def has_pattern(fit: Fit) -> bool:
    """Whether neighboring rows have like errors, which noise would not give them."""
    residuals = fit.target.linearize(fit.values)[1]
    ranks = residuals.argsort().argsort()
    return bool(np.corrcoef(ranks, ranks[fit.target.neighbors])[0, 1] > 4 / math.sqrt(len(ranks)))


def _leaves_noise(fit: Fit, stock: Stock) -> bool:
    """Whether a plain sum of powers, on many rows, leaves nothing that a function of any index could
    explain."""
    if len(fit.form.nodes) > 1 or fit.form.free[:, 1:].any() or len(fit.target) < _SEARCH_ROWS / 2:
        return False
    roots, residuals = fit.target.linearize(fit.values)
    basis = solve(fit.jacobian(fit.form.free), residuals)[1]
    left = stock.measure_leftovers(roots * fit.values, basis, residuals).min(initial=1.0)
    return bool(len(fit.target) * (1 - left) < _LUCK) and not has_pattern(fit)


def search_laws(
    inputs: Sequence[Expression], table: Target, is_worthwhile: Callable[[Beam], bool]
) -> list[Candidate]:
    """The best formulas found, the very best first. The search goes on for as long as it `is_worthwhile`."""
    target, blank, beam = table.thin(_SEARCH_ROWS), Form.of(inputs), Beam(is_sensible)
    for seed in list_first(blank, inputs, target):
        beam.offer([seed])
    growth = Growth(Stock(inputs, target))

    def list_parents() -> Iterator[Fit]:
        if not beam.is_done:
            beam.offer(list_power_sums(blank, growth.stock, target))
        yield from beam.dive(1)
        yield from beam.dive(2)
        if not beam.is_done:
            beam.offer(list_sums(blank, growth.stock, target))
        if not beam.is_done:
            beam.offer(list_ratios(blank, inputs, target))
        # Most laws are short, and a long formula is slow to grow. The way to one may lead through a formula
        # that is close, or through one that is plain.
        for levels, trusted in cycle(((3, 10), (3, 3), (4, 10), (2, 3), (3, 5), (5, 10))):
            grown = beam.grown
            yield from beam.dive(levels, trusted)
            if beam.grown == grown and levels == 5:
                return

    is_open = is_worthwhile(beam) and not (
        beam.is_done or (beam.best and _leaves_noise(beam.best.fit, growth.stock))
    )
    for parent in list_parents() if is_open else ():
        beam.offer(_grow(growth, parent))
        if not is_worthwhile(beam):
            break
    return _finish(beam, table.thin(_FINAL_ROWS), growth)


def _finish(beam: Beam, table: Target, growth: Growth) -> list[Candidate]:
    """Fit the best finds, and the best of each smaller price, to more rows, where a snap may no longer
    hold."""
    distinct = {round(candidate.score, 1): candidate for candidate in beam.finds}
    finds = sorted(distinct.values(), key=lambda candidate: candidate.score)
    chosen, lowest = finds[: 1 if beam.is_exact else 3], math.inf
    for candidate in finds:
        if (cost := candidate.price) < 0.8 * lowest:
            chosen, lowest = chosen if candidate in chosen else [*chosen, candidate], cost
    finished = []
    for candidate in chosen:
        table.meter.report("Refining the formulas")
        target = replace(table, floor=candidate.floor)
        fit = fit_form(candidate.fit.form, target, 30, 0.1 / len(table))
        if (
            fit
            and not fit.is_exact
            and candidate in finds[:3]
            and not beam.is_exact
            and len(table) > _SEARCH_ROWS
        ):
            loose = fit_form(growth.loosen(fit.form, target), target, 30, 0.1 / len(table))
            fits = [rebalance(simplify(start)) for start in (fit, loose) if start]
            fit = min(filter(is_sensible, fits), key=judge, default=fit)
        finished += [Candidate.of(fit)] if fit else []
    return sorted(finished, key=lambda candidate: candidate.score)
