"""Gathering one rule's formulas from the model and from the table, and choosing the one to recommend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..expressions.tree import evaluate
from ..shared_types import Progress
from ..tables.samples import Samples
from .bench import Bench
from .fitted import rate, read_class
from .formatting import Formula, phrase_expression, phrase_logit
from .held_out import measure_error, with_guesses
from .probes import ENOUGH, FAR
from .search.finding import MOST_TERMS, SEARCH, Rows, find_formulas, is_as_good
from .search.targets import Meter

_FAIR = 0.95  # an agreement at which a rule still tells what the model does
_NEARLY = 1.3  # times the model's error on its own training rows, which flatters it
_FEW = 8  # inputs, for a boundary to be drawn, and classes, for each to be searched
_ANSWERS = 1_000
_DESCRIBING = {False: 0.15e9, True: 0.6e9}  # budgets for a model's answers, which seldom follow a law exactly
_UNSEEN = 1e-6  # a difference in R² that nobody would see
_HALVING = 0.8  # one more term has to remove over half of what a formula for a number misses
_BETTER = 0.99  # of a shorter formula's loss, for a longer one to be listed


@dataclass(frozen=True, eq=False)
class Chooser:
    """For the class `chosen`, or the number. `own` is the formula read from the weights, if there is one.

    A model that `is_foreign` was trained elsewhere. Only what it has learned is of interest, right or wrong.
    """

    bench: Bench
    samples: Samples
    chosen: int | None
    label: str
    own: Formula | None
    is_foreign: bool
    progress: Progress

    @cached_property
    def _rows(self) -> Rows:
        return Rows.of(self.samples, self.bench.model.inputs, self.bench.model.encoder, self.chosen or 0)

    @property
    def _is_own_short(self) -> bool:
        own = self.own
        return own is not None and (
            self.bench.is_formula or (own.terms <= MOST_TERMS and own.agreement >= ENOUGH)
        )

    def choose(self, *, is_quick: bool) -> tuple[Formula, list[Formula]]:
        """The recommended formula, and the list. `is_quick` skips a search that only lengthens the list.

        What describes the model comes first, if it is short. Failing that, it is what predicts the table.
        """
        model, is_short = self.bench.model, self._is_own_short
        is_searched = self._rows.can_test and not self.is_foreign and not (self.own and model.classes > _FEW)
        is_drawn = self.chosen is not None and len(model.inputs) <= _FEW
        formulas = [measure_error(self.own, self._rows)] if self.own else []
        if not is_short and (is_drawn or self.is_foreign or not (is_searched or formulas)):
            formulas += self._describe(is_drawn)
        best = self._pick(formulas) if formulas else None
        is_telling = best is not None and self._is_telling(best)
        is_clear = best is not None and best.agreement >= ENOUGH and 1 < best.terms <= MOST_TERMS
        is_settled = self.bench.is_formula or (is_telling and (is_short or is_clear))
        if best and (not is_searched or (is_quick and is_settled)):
            return self._list(best, formulas)
        predicting, *others = self._search(self.samples, SEARCH)
        formulas += [predicting, *others]
        if best and is_settled:
            return self._list(best, formulas)
        # A model that was set by hand, or is of too plain a design, does something else than the table.
        is_astray = predicting.agreement < _FAIR and self._measure_model() > _NEARLY * (predicting.error or 0)
        if is_astray and not is_short and not is_drawn:
            formulas += self._describe(is_drawn)
        best, is_noise = self._pick(formulas), predicting.form == "constant" and not is_telling
        is_fair = is_short or (self.chosen is not None and best.agreement >= _FAIR)
        is_closer = best.exact and best.loss < predicting.loss / _NEARLY and predicting.agreement < ENOUGH
        return self._list(
            best if is_astray or is_closer or (is_fair and not is_noise) else predicting, formulas
        )

    def _is_telling(self, formula: Formula) -> bool:
        """Whether it clearly beats a constant, or claims to be no more than one."""
        tested = self._rows.tested
        constant = tested.measure_losses(self._rows.guess_constant())
        losses = tested.measure_losses(evaluate(formula.logit or formula.expression, tested.columns))
        if formula.form == "constant" or losses.mean() < 0.4 * constant.mean():
            return True
        return math.isfinite(formula.loss) and not is_as_good(
            constant, losses + formula.loss - losses.mean(), 2
        )

    def _describe(self, is_drawn: bool) -> list[Formula]:
        """Formulas that are fitted to the model's answers, on and near the rows."""
        probes, formulas = self.bench.working, []
        if self.chosen is not None:
            formulas = read_class(self.bench, self.chosen, self.label, Meter(SEARCH, self.progress))
        if not is_drawn:
            near = np.flatnonzero(probes.places != FAR)
            answers = Samples(
                probes.columns.T, probes.answers, self.bench.model.classes, probes.weights, probes.places
            )
            found = self._search(
                answers.take(near[:: len(near) // _ANSWERS + 1]), _DESCRIBING[self.is_foreign]
            )
            formulas += [replace(formula, source="model", logit=None) for formula in found]
        return [measure_error(formula, self._rows) for formula in formulas]

    def _search(self, samples: Samples, budget: float) -> list[Formula]:
        """The recommended formula for `samples`, and then those that predict better than all shorter ones."""
        model, space = self.bench.model, self.bench.space
        findings = find_formulas(
            samples, model.inputs, model.encoder, self.chosen or 0, self.progress, budget
        )
        losses = [float(findings.measure_losses(found).mean()) for found in findings.formulas]
        shown = [found for at, found in enumerate(findings.formulas) if losses[at] <= min(losses[: at + 1])]
        phrase, formulas = phrase_expression if self.chosen is None else phrase_logit, []
        for found in dict.fromkeys([findings.recommended, *shown]):
            formula = self.bench.check(phrase(found.expression, space, self.label), self.chosen)
            formulas.append(with_guesses(replace(formula, source="table"), found.guesses, findings.tested))
        return formulas

    def _pick(self, formulas: Sequence[Formula]) -> Formula:
        """The one that describes the model best for its size. A row on which they differ counts a little."""
        if self._is_own_short:
            return formulas[0]
        if self.chosen is None:
            return min(formulas, key=lambda f: math.log(1 + _UNSEEN - f.agreement) + _HALVING * f.size)
        return min(formulas, key=lambda f: rate(f.agreement, f.size) + 0.01 * min(len(f.differing), 5))

    def _measure_model(self) -> float:
        """The model's own error on the rows, which it was most likely trained on."""
        probes = self.bench.rows
        targets = self.samples.targets[np.isin(self.samples.rows, probes.rows)]
        answers = probes.answers[np.isin(probes.rows, self.samples.rows)]
        if self.chosen is None:
            return math.sqrt(np.mean((answers - targets) ** 2))
        return float(np.mean((answers == self.chosen) != (targets == self.chosen)))

    def _list(self, recommended: Formula, formulas: Sequence[Formula]) -> tuple[Formula, list[Formula]]:
        """Those that beat every shorter one, with the model's own and the recommended one."""
        listed: list[Formula] = []
        for formula in sorted(formulas, key=lambda f: (f.terms, f is not recommended, f.loss, -f.agreement)):
            if self._rows.can_test and not self.is_foreign:
                is_better = all(
                    formula.loss < _BETTER * f.loss and (formula.error or 0) <= (f.error or 0) for f in listed
                )
            else:
                is_better = all(formula.agreement > f.agreement + _UNSEEN for f in listed)
            is_repeat = any(
                f.text == formula.text or (f.terms == formula.terms and not formula.exact) for f in listed
            )
            if formula is recommended or ((is_better or formula.exact) and not is_repeat):
                listed.append(formula)
        limit = _NEARLY * self._measure_model() + (0.0 if self.chosen is None else 0.01)
        judged = [
            replace(
                f,
                is_good=f.agreement >= _FAIR
                or (
                    not self.is_foreign and f.error is not None and f.error <= limit and f.form != "constant"
                ),
            )
            for f in listed
        ]
        return judged[listed.index(recommended)], judged
