"""The search as a whole: formulas for a table, each with its error on rows that were left out of its fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...caching import remember
from ...expressions.tree import Expression, Variable
from ...shared_types import Array, Progress, ignore_progress
from ...tables.encoding import Encoder
from ...tables.samples import Samples
from ...threads import limit_threads
from .beam import Beam, Candidate
from .laws import has_pattern, search_laws
from .regression import Fit, fit_form, leave_out, regress
from .selecting import Sum
from .simplifying import NEARLY_EXACT, is_sensible, shorten
from .sums import Features, Product, select_sums
from .targets import Meter, Target
from .writing import count_terms, express

MOST_TERMS = 12

_LEAST_ROWS, _LEAST_CLASS_ROWS = 5, 30  # for a search on the table, and for errors on rows left out
_FOLDS = 5
_COMPLETE_ROWS = 100
_SHRINKAGE = 1.0  # a term seldom moves a logit by much more than 1 for each of its standard deviations
_FEW_CELLS = 20  # combinations of inputs: so few repeat without being copies
_ENOUGH_TESTED = 400  # rows: no further fold is run once so many have been left out
_MOST_SELECTING = 4_000
_MOST_ROWS = 20_000
# Budgets of arithmetic, in about nanoseconds. The more a table looks like a law, the longer the search.
_GLANCE, _LOOK, SEARCH = 0.05e9, 0.2e9, 3e9


@dataclass(frozen=True, eq=False)
class Found:
    """A formula for a number, or for the logit of a class. `guesses` are its values on the tested rows, each
    from a fit that left that row out. A law comes from the whole grammar, and any other is an ordinary
    sum."""

    fit: Fit
    guesses: Array
    is_law: bool

    @cached_property
    def terms(self) -> int:
        return count_terms(express(self.fit)) if self.is_law else len(self.fit.form.owners)

    @cached_property
    def expression(self) -> Expression:
        """With its numbers fitted to all the rows, and cut to the digits that those can tell."""
        with np.errstate(all="ignore"):
            return express(shorten(replace(self.fit, target=replace(self.fit.target, meter=Meter()))))

    @property
    def is_exact(self) -> bool:
        return self.fit.is_exact

    @cached_property
    def is_complete(self) -> bool:
        """Whether it is a short law that many rows bear out, and leaves only a little noise."""
        fit, sample = self.fit, self.fit.target.thin(_COMPLETE_ROWS * 4)
        if (
            not self.is_law
            or len(sample) < _COMPLETE_ROWS
            or len(fit.form.owners) > 5
            or fit.cost > NEARLY_EXACT * fit.target.spread
        ):
            return False
        refit = fit_form(fit.form, sample, 0)
        return refit is not None and not has_pattern(refit)

    @property
    def is_relative(self) -> bool:
        """Whether its errors grow with the target, and were weighed so."""
        return self.fit.target.floor < math.inf


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows in an order that doesn't depend on its own. Copies of a row share a group."""

    table: Target
    groups: Array

    @classmethod
    def of(cls, samples: Samples, inputs: Sequence[str], encoder: Encoder, chosen: int) -> "Rows":
        random, filled = np.random.default_rng(0), encoder.fill(samples.inputs)
        shares = (filled - filled.min(axis=0)) / (np.ptp(filled, axis=0) + 1e-300)
        distinct, groups = np.unique((shares * random.random(len(inputs))).sum(axis=1), return_inverse=True)
        pairs, by_pair = np.unique(np.column_stack([groups, samples.targets]), axis=0, return_inverse=True)
        if len(distinct) < _FEW_CELLS or len(pairs) > 1.2 * len(distinct):
            # Rows that share their inputs, but not their target, were measured apart. Copies never differ.
            groups = np.argsort(np.argsort(by_pair.ravel(), kind="stable"))
        groups = random.permutation(groups.max() + 1)[groups]
        order = np.lexsort((samples.targets, groups))[:_MOST_ROWS]
        wanted = np.where(samples.targets == chosen, 1.0, -1.0) if samples.classes else samples.targets
        columns = dict(zip(inputs, np.ascontiguousarray(samples.inputs[order].T), strict=True))
        weights = samples.weights[order] / samples.weights[order].mean()
        return cls(Target(columns, wanted[order], weights, bool(samples.classes)), groups[order])

    @property
    def folds(self) -> int:
        """How many of the folds are run."""
        return min(_FOLDS, math.ceil(_ENOUGH_TESTED * _FOLDS / len(self.table)))

    @cached_property
    def is_tested(self) -> Array:
        return self.groups % _FOLDS < self.folds

    @cached_property
    def tested(self) -> Target:
        return self.table.take(self.is_tested)

    @property
    def can_test(self) -> bool:
        """Whether there are rows enough to learn from and to leave out."""
        if self.table.is_sides:
            return len(self.table) >= _LEAST_CLASS_ROWS and abs(self.table.wanted.sum()) < len(self.table)
        return bool(self.groups.max() + 1 >= _LEAST_ROWS)

    def guess_constant(self) -> Array:
        ones = np.ones((1, len(self.table)))
        values = regress(ones, self.table).dot(ones)
        guesses: Array = leave_out(self.table.linearize(values)[0][None], values, self.table, self.groups)
        return guesses[self.is_tested]


@dataclass(frozen=True, eq=False)
class Findings:
    """`formulas` come shortest first. `tested` holds the rows of their guesses."""

    formulas: tuple[Found, ...]
    recommended: Found
    tested: Target

    def measure_losses(self, found: Found) -> Array:
        return np.nan_to_num(self.tested.measure_losses(found.guesses), nan=math.inf)


def find_formulas(
    samples: Samples,
    inputs: Sequence[str],
    encoder: Encoder,
    chosen: int = 1,
    progress: Progress = ignore_progress,
    budget: float = SEARCH,
) -> Findings:
    """Formulas for a numeric target, or for the class `chosen` against the rest. It takes one row or more."""

    def search() -> Findings:
        rows = Rows.of(samples, inputs, encoder, chosen)
        rows.table.meter.budget, rows.table.meter.progress = budget, progress
        with np.errstate(all="ignore"), limit_threads():
            findings = _search(inputs, encoder, rows)
        rows.table.meter.progress = ignore_progress  # What is remembered mustn't hold on to the caller.
        return findings

    which = chosen if samples.classes else None
    return remember(("formulas", samples.digest, tuple(inputs), encoder, which, budget), search)


def _search(inputs: Sequence[str], encoder: Encoder, rows: Rows) -> Findings:
    table, laws = rows.table, []
    for candidate in [] if table.is_sides else _find_laws(inputs, encoder, table):
        # A law that has no value on one of all the rows is left out.
        if fit := fit_form(candidate.fit.form, replace(table, floor=candidate.floor), 2):
            guesses = leave_out(fit.jacobian(fit.form.free), fit.values, fit.target, rows.groups)
            laws.append(Found(fit, guesses[rows.is_tested], True))
    # A law in all the columns that leaves next to nothing needs no sums beside it.
    is_solved = bool(laws) and (laws[0].is_exact or (laws[0].is_complete and encoder.is_plain))
    most = 1 if is_solved else int(np.clip(len(table) // 4, 2, MOST_TERMS))
    sums = _find_sums(Features.of(inputs if most > 1 else (), encoder, table), rows, most)
    findings = Findings(tuple(sorted([*sums, *laws], key=lambda found: found.terms)), sums[0], rows.tested)
    findings = replace(findings, recommended=_recommend(findings, laws[0] if laws else None))
    for found in findings.formulas:
        vars(found.fit).pop("circuit", None)  # Its working arrays are too large to be remembered.
    return findings


def _find_laws(inputs: Sequence[str], encoder: Encoder, table: Target) -> list[Candidate]:
    """Laws in the columns that are numbers without blanks, the best first."""
    names = [
        name for at, name in enumerate(inputs) if not encoder[at].takes_blanks and np.ptp(table.columns[name])
    ]
    if not names:
        return []
    # Measurements of people and things repeat their values. Rows that were computed, or set up, seldom do.
    head = [table.columns[name][:200] for name in names]
    is_computed = len(table) >= 50 and all(len(np.unique(column)) > 0.8 * len(column) for column in head)
    is_computed &= len(names) == len(inputs) <= 12

    def is_worthwhile(beam: Beam) -> bool:
        if beam.best is None:
            return False
        left = beam.best.fit.cost / beam.best.fit.target.spread
        is_promising = is_computed and not beam.is_exact and has_pattern(beam.best.fit)
        # A few rows can be met closely by chance.
        doubt = 1.0 if len(table) >= 50 else 1e-3
        if left < 1e-3 * doubt or (is_promising and left < 0.1):
            budget = SEARCH
        elif is_promising or left < 0.05 * doubt:
            budget = 5 * _LOOK if is_promising else _LOOK
        else:
            budget = _GLANCE if len(names) == len(inputs) <= 5 or is_computed else 0.0
        # The longer the best formula, the likelier that it only imitates a shorter one.
        patience = beam.best.price / 25 if beam.is_exact else 2 + (beam.best.price / 30) ** 2
        is_patient = is_promising or beam.grown - beam.grown_at_best < patience
        return is_patient and table.meter.work < min(budget, table.meter.budget)

    return search_laws([Variable(name) for name in names], table, is_worthwhile)


def _find_sums(features: Features, rows: Rows, most: int) -> list[Found]:
    """The best sum of each size. Each fold chooses its own terms, so that the errors include that choice."""
    table, places = replace(rows.table, ridge=_SHRINKAGE), rows.groups % _FOLDS
    values, guesses = features.measure(table), np.zeros((most + 1, len(table)))

    def select(which: Array) -> dict[int, Sum[Product]]:
        which = which[:_MOST_SELECTING]
        return select_sums(features, values[:, which], table.take(which), most)

    def measure(keys: Sequence[Product]) -> Array:
        return np.array([values[list(key)].prod(axis=0) for key in keys])

    for fold in range(rows.folds):
        is_left = places == fold
        sums = select(np.flatnonzero(is_left if is_left.all() else ~is_left))
        for size, found in sums.items():
            guesses[size:, is_left] = found.coefficients.dot(measure(found.keys)[:, is_left])
    formulas = []
    for size, found in (select(np.arange(len(table))) if rows.folds > 1 else sums).items():
        lines = measure(found.keys)
        coefficients = regress(lines, table, found.coefficients)
        form, fitted = features.build(found._replace(coefficients=coefficients)), coefficients.dot(lines)
        fit = Fit(form, table, fitted, table.measure(fitted))
        if size == 1 or is_sensible(fit):
            formulas.append(Found(fit, guesses[size, rows.is_tested], False))
    return formulas


def is_as_good(losses: Array, best: Array, errors: float = 1.0) -> bool:
    """Whether `losses` are within so many standard errors of the `best`, row for row, or within 1%."""
    gaps = losses - best
    return bool(gaps.mean() <= errors * gaps.std() / math.sqrt(len(gaps)) + 0.01 * best.mean())


def _recommend(findings: Findings, law: Found | None) -> Found:
    """The shortest sum that is as good as the best one, unless the law is a better account of the rows."""
    sums = {found: findings.measure_losses(found) for found in findings.formulas if not found.is_law}
    best = min(sums.values(), key=np.mean)
    # To be more than a constant, a formula has to be clearly better.
    constant = next(iter(sums))
    plain = next(
        (f for f, losses in sums.items() if is_as_good(losses, best, 2 if f is constant else 0.7)), constant
    )
    if law is None:
        return plain
    losses = findings.measure_losses(law)
    is_likelier = Candidate.of(law.fit).score < Candidate.of(plain.fit).score
    return (
        law
        if law.is_exact or (is_as_good(losses, best, 2.5) if is_likelier else not is_as_good(best, losses))
        else plain
    )
