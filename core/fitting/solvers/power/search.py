"""The `auto` optimizer for a power sum: build it term by term, then keep swapping in better terms."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....errors import InputError
from ....models.power_sum import PowerSum
from ....shared_types import Array
from ....tables.samples import Samples
from ...problem import Iterate, Iterates, Problem
from .candidates import Pool, guess_polynomials, guess_power_law
from .polish import polish
from .rows import EXACT, Fit, Rows, Slots
from .snapping import refit, score, simplify
from .variable_projection import relax

_SEARCH_ROWS = 400
_MOST_ROUNDS = 200
_MOST_WORK = 1.5e9


def find_whole_number_columns(inputs: Sequence[str], samples: Samples) -> list[str]:
    """The inputs with a zero or negative value, for which only whole-number exponents are tried."""
    return [name for name, column in zip(inputs, samples.inputs.T, strict=True) if (column <= 0).any()]


def search_power_sum(problem: Problem) -> Iterates:
    """Each step is one try at a better sum, and holds the best so far.

    The goal doesn't end the search: a wrong formula can meet it, and a small term can hide below it.
    """
    model, samples = problem.model, problem.samples
    assert isinstance(model, PowerSum)
    slots = Slots(model, samples)
    rows = Rows(slots, samples, _SEARCH_ROWS + 10 * len(model.inputs))
    table = rows if rows.count == len(samples) else Rows(slots, samples, len(samples))
    search = _Search(rows, problem.settings.seed)
    shown = None
    if not problem.fresh:
        mse, cost = table.measure(model)
        if np.isfinite(mse + cost):
            yield Iterate(lambda: model, mse, cost, provisional=True)
    for fit in search.run(fresh=problem.fresh):
        if fit is not shown:
            shown, step = fit, _show(table, fit, "searching")
        yield step
    if not (shown and search.best and search.closest):
        raise InputError("The locked terms are too large to compute on these rows. Change or unlock them.")
    for fit in polish(table, search.best, search.closest):
        if fit is not shown:
            shown, step = fit, _show(table, fit, "settling")
        yield step
    step = _finish(table, shown)
    yield step
    return step


class _Search:
    """`best` is the fit of lowest score so far. `closest` has the lowest cost, however odd its exponents."""

    def __init__(self, rows: Rows, seed: int) -> None:
        self.rows, self.slots = rows, rows.slots
        self.best: Fit | None = None
        self.closest: Fit | None = None
        self._lowest = np.inf
        self._random = np.random.default_rng(seed)
        self._pool = Pool(rows, self._random)

    def run(self, *, fresh: bool) -> Iterator[Fit]:
        """Yield the best fit after each try, until it is exact or has long stopped improving."""
        for fit in self._try_all(fresh):
            if fit:
                self._consider(fit)
            if self.best:
                yield self.best
                if self.best.cost < EXACT:
                    return

    def _try_all(self, fresh: bool) -> Iterator[Fit | None]:
        slots, rows = self.slots, self.rows
        searched = slots.usable[slots.is_searched[slots.usable]]
        if not fresh:
            present = self._place(slots.usable[slots.coefficients[slots.usable] != 0], slots.exponents)
            yield present
            yield present and relax(rows, present)
        guesses = [guess_power_law(rows), *guess_polynomials(rows, len(searched))] if len(searched) else []
        starts = []
        for guess in guesses:
            exponents = np.zeros_like(slots.exponents)
            exponents[searched[: len(guess)]] = guess
            is_used = slots.fixed[slots.usable] | ~np.isin(slots.usable, searched[len(guess) :])
            starts.append(self._place(slots.usable[is_used], exponents))
        yield from starts
        current = self._rebuild(None, 0, 1.0)
        yield current
        for start in starts:
            yield start and relax(rows, start)
        # The more terms, the more false bottoms there are to climb out of.
        patience, waited = min(80, 6 * len(searched) ** 2), 0
        for turn in range(_MOST_ROUNDS):
            if waited >= patience or rows.work > _MOST_WORK or not self.closest or not self.best:
                break
            before, waited = self.closest.cost, waited + 1
            share = 10 ** self._random.uniform(-3, 0.5)
            if turn % 4 == 3:
                yield self._rebuild(self.best, 1, 1.0 if turn < 8 * len(searched) else share, moving=False)
                continue
            if turn % 12 == 10:
                current = trial = self._rebuild(None, 0, share)
            else:
                base = self.closest if turn % 12 == 0 or not current else current
                trial = self._rebuild(base, int(self._random.choice([1, 1, 1, 2, 2, 3])), share)
                current = trial if trial and trial.cost < 1.5 * base.cost else base
            yield trial
            if self.closest.cost < 0.9 * before:
                waited = 0

    def _place(self, slots: Array, exponents: Array) -> Fit | None:
        """The fit with `exponents[slots]` in those slots, leaving out terms that repeat earlier ones."""
        allowed = self.slots.allow(slots, exponents[slots])
        if fit := self.rows.solve(slots, allowed):
            return fit
        kept = self.slots.fixed[slots]
        fit = self.rows.solve(slots[kept], allowed[kept])
        for term in np.flatnonzero(~kept):
            kept[term] = True
            larger = self.rows.solve(slots[kept], allowed[kept])
            fit, kept[term] = larger or fit, larger is not None
        return fit

    def _rebuild(self, base: Fit | None, count: int, share: float, *, moving: bool = True) -> Fit | None:
        """Take `count` random terms out of `base`, then fill the empty slots from the pool, one at a time."""
        rows, slots, random = self.rows, self.slots, self._random
        if base:
            kept = np.ones(len(base.slots), bool)
            kept[random.permutation(np.flatnonzero(slots.is_searched[base.slots]))[:count]] = False
            fit = rows.solve(base.slots[kept], base.exponents[kept])
        else:
            fit = self._place(slots.usable[~slots.is_searched[slots.usable]], slots.exponents)
        if not fit:
            return None
        empty = [slot for slot in random.permutation(slots.usable) if slot not in fit.slots]
        if not moving:
            empty = sorted(empty, key=lambda slot: not slots.fixed[slot])[: max(1, count)]
        for slot in empty:
            if fit.cost < EXACT and not slots.fixed[slot]:
                continue
            term = self._pool.pick(fit, slot, share=share, bending=moving and random.random() < 0.6)
            if larger := rows.solve(np.append(fit.slots, slot), np.vstack([fit.exponents, term])):
                fit, is_last = larger, slot == empty[-1]
                if moving:
                    fit = relax(rows, fit) if is_last else relax(rows, fit, 6, 0.02)
                share = 1.0 if random.random() < 0.7 else share
        is_complete = slots.fixed[fit.slots].sum() == slots.fixed.sum()
        return (fit if moving else refit(rows, fit.slots, fit.exponents)) if is_complete else None

    def _consider(self, fit: Fit) -> None:
        """Keep `fit` if it is a record. Simplifying takes time, so only records get that."""
        is_closest = not self.closest or fit.cost < 0.999 * self.closest.cost
        if is_closest:
            self.closest = fit
        if is_closest or score(self.rows, fit) < self._lowest - 1e-3:
            *_, fit = simplify(self.rows, fit)
            if score(self.rows, fit) < self._lowest or fit.cost < EXACT:
                self.best, self._lowest = fit, score(self.rows, fit)


def _show(table: Rows, fit: Fit, phase: str) -> Iterate:
    """A step for `fit`, measured on the whole table even if it was found on a sample."""
    model = table.slots.build(fit.slots, fit.coefficients, fit.exponents)
    return Iterate(lambda: model, *table.measure(model), phase, provisional=True)


def _finish(table: Rows, fit: Fit) -> Iterate:
    """The answer. In an exact fit, 2.9999999999999996 becomes 3 if that is exact too."""
    step = _show(table, fit, "settling")
    for digits in (3, 6, 9, 12) if step.merit < EXACT else ():
        rounded = np.array([float(f"{value:.{digits}g}") for value in fit.coefficients])
        trial = _show(table, fit._replace(coefficients=rounded), "settling")
        if trial.merit <= max(step.merit, 1e-30):
            return trial
    return step
