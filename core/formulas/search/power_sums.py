"""The search, held to a power sum: so many terms, no functions, and whatever is locked in the model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...expressions.tree import Variable
from ...models.power_sum import PowerSum
from ...shared_types import Array
from .beam import Beam
from .forms import ROOT, Form, find_round
from .growing import fit_product, list_factors
from .pools import Stock, rate_terms
from .regression import Fit, fit_form, solve
from .seeds import list_polynomial_sums, select_from
from .simplifying import NEARLY_EXACT, judge, loosen, round_exponents, shorten, simplify
from .targets import Target

_SEARCH_ROWS = 400
_MOST_CELLS = 2_000_000
_MOST_WORK = 0.4e9
_FEW_INPUTS = 6  # with more, only those that are in a term may change their exponents


def _tabulate(values: Array, width: int) -> Array:
    """A power sum's parameters as a line for each term. The constant is the last, with ones for its
    exponents."""
    return np.append(values, np.ones(width, values.dtype)).reshape(-1, width + 1)


def _build_form(inputs: tuple[str, ...], numbers: Array, locked: Array) -> Form:
    free = ~locked & (~find_round(numbers).any(axis=-1) | (np.arange(numbers.shape[1]) == 0))
    odd = (numbers % 2 == 1) & (np.arange(numbers.shape[1]) > 0)
    return Form(("sum", *map(Variable, inputs)), np.full(len(numbers), ROOT), numbers, free, odd, locked)


def to_form(model: PowerSum) -> Form:
    numbers = _tabulate(model.parameters, len(model.inputs))
    numbers[:-1, 1:], numbers[-1, 1:] = np.where(np.abs(numbers[:-1, 1:]) < 1e-13, 0.0, numbers[:-1, 1:]), 0.0
    return _build_form(model.inputs, numbers, np.zeros(numbers.shape, bool)).tidy()


class PowerSearch:
    """Moves know nothing of locks. Each result is put into the model's slots, where it takes theirs on."""

    def __init__(self, model: PowerSum, table: Target) -> None:
        self.model, self.table, width = model, table, len(model.inputs)
        self.target = table.thin(_SEARCH_ROWS + 10 * width)
        self.stock = Stock([Variable(name) for name in model.inputs], self.target)
        self.values, self.locked = _tabulate(model.parameters, width), _tabulate(model.locked, width)
        self.values[-1, 1:] = 0.0
        self.slots = np.flatnonzero(~self.locked[:, 0] | (self.values[:, 0] != 0))
        # A slot has to be filled if its coefficient is locked, or if there is nothing to search for in it.
        self.is_needed = (self.locked[:, 0] | self.locked[:, 1:].all(axis=1))[self.slots]
        self._closest: Fit | None = None
        leaves = [table.leaf(leaf) for leaf in self.stock.inputs]
        self.has_zero, self.has_negative = np.array([leaf[2:] for leaf in leaves]).T
        self.is_whole = np.append(False, self.has_zero | self.has_negative)
        exponents = self.values[self.slots, 1:]
        is_undefined = (self.has_zero & (exponents < 0)) | (self.has_negative & (exponents % 1 != 0))
        for slot, column in np.argwhere(is_undefined & self.locked[self.slots, 1:]):
            name, exponent = model.inputs[column], exponents[slot, column]
            value = "0" if self.has_zero[column] and exponent < 0 else "negative"
            raise InputError(
                f"Term {self.slots[slot] + 1} has the exponent of {name} locked at {exponent:g}, which has "
                f"no value where {name} is {value}. Change or unlock that exponent, or remove those rows."
            )

    def run(self, *, fresh: bool) -> Iterator[tuple[PowerSum, bool]]:
        """The best sum after each try, and whether the search is over and the sum is being refined."""
        beam = Beam(lambda fit: True, is_floor_open=False)
        for proposals in self._list_tries(beam, fresh):
            beam.offer(fit for numbers in proposals for fit in self._fit(numbers))
            if beam.best:
                yield self._build(beam.best.fit), False
            if beam.is_exact:
                break
        if not beam.best:
            raise InputError(
                "The locked terms are too large to compute on these rows. Change or unlock them."
            )
        best, closest = beam.best.fit, self._closest or beam.best.fit
        # Simplicity never excuses a fit that is plainly worse. On rows that follow no power law, many odd
        # terms together make a good curve. With few rows to spare, though, a small variance may be luck.
        spares = [max(len(self.target) - int(fit.form.free.sum()), 1e-9) for fit in (best, closest)]
        is_law = best.cost < NEARLY_EXACT * self.target.spread
        if not is_law and best.cost / spares[0] > closest.cost / spares[1] * (1.5 + (10 / spares[1]) ** 2):
            yield self._build(fit_form(closest.form, self.table, 0) or closest), True
            return
        # A snap that looked harmless on a sample needn't be, so the best is also tried with its exponents
        # loose.
        rows = self.table.thin(_MOST_CELLS // (4 + int(np.count_nonzero(best.form.numbers))))
        fits = [fit_form(best.form, rows, 25, 0.01 / len(rows))]
        if not (fits[0] and fits[0].is_exact):
            yield self._build(best), True
            fits.append(fit_form(self._loosen(best.form), rows, 25, 0.01 / len(rows)))
        best = min(map(simplify, filter(None, fits)), key=judge, default=best)
        yield self._build(best), True
        best = fit_form(best.form, self.table, 50 if rows is self.table else 0, 1e-15) or best
        yield self._build(shorten(best, 1e-26) if best.is_exact else best), True

    def _list_tries(self, beam: Beam, fresh: bool) -> Iterator[Iterator[Array]]:
        """Lists of sums to try, each with a line for each term: its coefficient and exponents."""
        count = len(self.slots)
        yield self._list_seeds(fresh)
        # The more terms, the more false bottoms there are to climb out of.
        patience, grown = min(40, 2 * count**2), -1
        while beam.grown > grown:
            grown = beam.grown
            for parent in beam.dive():
                yield self._vary(parent)
                if beam.grown - beam.grown_at_best >= patience or self.target.meter.work > _MOST_WORK:
                    return

    def _list_seeds(self, fresh: bool) -> Iterator[Array]:
        target, count, inputs = self.target, len(self.slots), self.stock.inputs
        if not fresh:
            yield self.values[self.values[:, 0] != 0]
        constant = Form.of(inputs).with_term(ROOT, 1.0, {})
        relative = replace(target, floor=target.floors[-1])
        yield fit_product(constant, relative, *list_factors(inputs, target)).numbers
        if count > 1:
            sums = select_from(pool := self.stock.monomials, target, min(count + 3, len(target)))
            yield from (pool.tabulate(sums[size], target) for size in sorted(sums)[:count][:-3:-1])
            pool, sums = list_polynomial_sums(inputs, target)
            yield pool.tabulate(sums[min(count, len(sums))], target)
        yield constant.numbers

    def _vary(self, fit: Fit) -> Iterator[Array]:
        """The sum with one more term from the pool, if there is room, and with one in place of each of its
        own."""
        count, pool, roots = len(fit.form.owners), self.stock.monomials, self.target.roots
        for dropped in range(-1 if count < len(self.slots) else 0, count):
            kept = fit.form.keeping(np.arange(count) != dropped)
            rest = fit if dropped < 0 else fit_form(kept, self.target, 3)
            residuals = self.target.linearize(rest.values if rest else 0 * roots)[1]
            picks = set()
            # A new term is rated beside the others as they are, and beside all that their exponents could do.
            for form in (rest.form, self._loosen(rest.form)) if rest else (None,):
                lines = (
                    replace(rest, form=form).jacobian(form.free)
                    if rest and form
                    else np.zeros((0, len(roots)))
                )
                gains = rate_terms(
                    roots[None], pool.lines, solve(lines, residuals)[1], residuals, self.target
                )[0]
                gains[(np.abs(pool.exponents - fit.form.numbers[dropped, 1:]) < 0.3).all(axis=1)] = 0.0
                picks.add(int((gains * (1 - 1e-9 * pool.oddities)).argmax()))
            for pick in sorted(picks):
                yield np.vstack([(rest.form if rest else kept).numbers, np.append(1.0, pool.exponents[pick])])

    def _fit(self, numbers: Array) -> Iterator[Fit | None]:
        """A proposed sum within the locks: as it is, with its exponents moved, and with those rounded
        again."""
        numbers[:, 1:] = np.where(self.has_zero, np.maximum(numbers[:, 1:], 0), numbers[:, 1:])
        numbers = np.where(self.is_whole, numbers.round(), numbers)
        terms, slots = self._assign(numbers, self.is_needed)
        placed, is_used = np.zeros((len(self.slots), numbers.shape[1])), self.is_needed.copy()
        placed[slots], is_used[slots] = numbers[terms], True
        locked = self.locked[self.slots]
        form = _build_form(
            self.model.inputs, np.where(locked, self.values[self.slots], placed)[is_used], locked[is_used]
        )
        fit = fit_form(form, self.target, 0)
        yield fit
        if fit and not fit.is_exact and (loose := self._relax(fit)):
            self._closest = min(loose, self._closest or loose, key=lambda fit: fit.cost)
            yield loose
            yield round_exponents(loose)

    def _relax(self, fit: Fit) -> Fit | None:
        """A whole exponent may pass through fractions. Its term keeps its signs, so an odd one stays odd."""
        if self.has_negative.any() and (
            moved := fit_form(loosen(fit.form, self.target), self.target, 12, 0.03)
        ):
            steps = 2 * np.round((moved.form.numbers - fit.form.numbers) / 2)
            landed = replace(
                fit.form, numbers=np.where(self.is_whole, fit.form.numbers + steps, moved.form.numbers)
            )
            fit = min(fit, fit_form(landed, self.target, 0) or fit, key=lambda fit: fit.cost)
        return fit_form(self._loosen(fit.form), self.target, 30, 0.01)

    def _assign(self, numbers: Array, is_first: Array, locked: Array | None = None) -> tuple[Array, Array]:
        """Terms and slots, paired so that the terms are nearest to the slots' locks."""
        from scipy.optimize import linear_sum_assignment

        values, locks = self.values[self.slots], self.locked[self.slots]
        gaps = np.abs(numbers[:, None] - values)
        gaps[..., 0] /= np.abs(numbers[:, :1]) + np.abs(values[:, 0]) + 1e-300
        costs = (gaps * locks).sum(axis=2) - 0.2 * is_first - 1e-3 * locks.sum(axis=1)
        if locked is not None:
            costs += 1e3 * (locked[:, None] != locks).sum(axis=2)
        terms, slots = linear_sum_assignment(np.nan_to_num(costs))
        return terms, slots

    def _loosen(self, form: Form) -> Form:
        joining = np.full(form.free.shape, len(self.model.inputs) <= _FEW_INPUTS)
        loose = loosen(form, self.target, joining)
        return replace(loose, free=loose.free & ~self.is_whole)

    def _build(self, fit: Fit) -> PowerSum:
        """The model with these terms. In the other slots, whatever isn't locked is 0."""
        values, numbers = np.zeros_like(self.values), fit.form.numbers
        terms, slots = self._assign(numbers, self.is_needed, fit.form.locked)
        values[self.slots[slots]] = numbers[terms]
        # Terms that could trade places go highest degree first, as a person would write them.
        lines = values[alike := np.flatnonzero(~self.locked.any(axis=1))]
        values[alike] = lines[np.lexsort((*-lines[:, :0:-1].T, -lines[:, 1:].sum(axis=1), lines[:, 0] == 0))]
        parameters = values.ravel()[: len(self.model.parameters)] + 0.0
        return self.model.with_parameters(np.where(self.model.locked, self.model.parameters, parameters))
