"""Gathering one rule's formulas from the model and from the table, and choosing the one to recommend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expressions.tree import evaluate
from ..shared_types import Array, Progress
from ..tables.samples import Samples
from .bench import Bench
from .fitted import rate, read_class, read_number
from .formatting import Formula, phrase_expression, phrase_logit
from .held_out import measure_error, with_guesses
from .probes import ENOUGH
from .search.finding import MOST_TERMS, Found, Rows, find_formulas, is_as_good
from .search.targets import Meter

_FAIR = 0.95  # an agreement at which a rule still tells what the model does
_NEARLY = 1.3  # times the model's error on its own training rows, which flatters it
_FEW_INPUTS = 8
_DESCRIBING = 0.15e9  # the budget of a search on the model's answers, which follow no law exactly
_BETTER = 0.99  # of a shorter formula's loss, for a longer one to be listed


@dataclass(frozen=True, eq=False)
class Chooser:
    """For the class `chosen`, or the number. `own` is the formula read from the weights, if there is one."""

    bench: Bench
    samples: Samples
    chosen: int | None
    label: str
    own: Formula | None
    progress: Progress

    def choose(self, *, is_quick: bool) -> tuple[Formula, list[Formula]]:
        """The recommended formula, and the list. With `is_quick`, no search is run that only lengthens the
        list.

        What describes the model comes first, if it is short. Failing that, it is what predicts the table.
        """
        model, own = self.bench.model, self.own
        rows = Rows.of(self.samples, model.inputs, model.encoder, self.chosen or 0)
        is_own_short = own is not None and (
            self.bench.is_formula or (own.terms <= MOST_TERMS and own.agreement >= ENOUGH)
        )
        described = [own] if own else []
        is_drawn = self.chosen is not None and len(model.inputs) <= _FEW_INPUTS
        is_searched = rows.can_test and not (own and model.classes > _FEW_INPUTS)
        if not is_own_short and (is_drawn or not (is_searched or own)):
            described += self._describe()
        measured = dict(measure_error(formula, rows) for formula in described)
        best = self._pick(list(measured), is_own_short)
        is_telling = best is not None and self._is_telling(best, measured[best], rows)
        is_settled = best is not None and (
            self.bench.is_formula
            or (is_telling and (is_own_short or (best.agreement >= ENOUGH and best.form != "constant")))
        )
        if best and (not is_searched or (is_quick and is_settled)):
            return self._list(best, list(measured), rows)
        findings = find_formulas(self.samples, model.inputs, model.encoder, self.chosen or 0, self.progress)
        losses = [float(findings.measure_losses(found).mean()) for found in findings.formulas]
        # Writing and checking a formula takes time, so only those are that may be listed.
        shown = [found for at, found in enumerate(findings.formulas) if losses[at] <= min(losses[: at + 1])]
        found = {each: self._phrase(each, rows) for each in dict.fromkeys([findings.recommended, *shown])}
        predicting, everything = found[findings.recommended], [*measured, *found.values()]
        if best and is_settled:
            return self._list(best, everything, rows)
        is_astray = predicting.agreement < _FAIR and self._measure_model() > _NEARLY * (
            predicting.error or 0.0
        )
        if is_astray and not is_own_short and not is_drawn:
            everything += [measure_error(formula, rows)[0] for formula in self._describe()]
        best = self._pick(everything, is_own_short)
        assert best
        if is_astray or (predicting.form != "constant" and is_own_short):
            return self._list(best, everything, rows)
        is_fair = (
            self.chosen is not None
            and best.agreement >= _FAIR
            and (is_telling or predicting.form != "constant")
        )
        is_closer = best.exact and best.loss < predicting.loss / _NEARLY and predicting.agreement < ENOUGH
        return self._list(best if is_fair or is_closer else predicting, everything, rows)

    def _is_telling(self, formula: Formula, guesses: Array, rows: Rows) -> bool:
        """Whether it clearly beats a constant, on rows left out or by far on all, or claims no more than
        one."""
        constant = rows.tested.measure_losses(rows.guess_constant())
        values = evaluate(formula.logit or formula.expression, rows.tested.columns)
        if formula.form == "constant" or rows.tested.measure_losses(values).mean() < 0.4 * constant.mean():
            return True
        return not is_as_good(constant, rows.tested.measure_losses(guesses), 2)

    def _describe(self) -> list[Formula]:
        meter = Meter(_DESCRIBING, self.progress)
        if self.chosen is None:
            return read_number(self.bench, self.label, meter)
        return read_class(self.bench, self.chosen, self.label, meter)

    def _pick(self, formulas: Sequence[Formula], is_own_short: bool) -> Formula | None:
        """The one that describes the model best for its size. Each row on which they differ counts a
        little."""
        if is_own_short:
            return formulas[0]
        if self.chosen is None:
            return min(formulas, key=lambda f: rate(1 - 100 * (1 - f.agreement), 4 * f.size), default=None)
        return min(
            formulas, key=lambda f: rate(f.agreement, f.size) + 0.01 * min(len(f.differing), 5), default=None
        )

    def _phrase(self, found: Found, rows: Rows) -> Formula:
        if self.chosen is None:
            formula = phrase_expression(found.expression, self.bench.space, self.label)
        else:
            formula = phrase_logit(found.expression, self.bench.space, self.label)
        return with_guesses(
            replace(self.bench.check(formula, self.chosen), source="table"), found.guesses, rows
        )

    def _measure_model(self) -> float:
        """The model's own error on the rows, which it was most likely trained on."""
        probes = self.bench.rows
        targets = self.samples.targets[np.isin(self.samples.rows, probes.rows)]
        answers = probes.answers[np.isin(probes.rows, self.samples.rows)]
        if self.chosen is None:
            return math.sqrt(np.mean((answers - targets) ** 2))
        return float(np.mean((answers == self.chosen) != (targets == self.chosen)))

    def _list(
        self, recommended: Formula, formulas: Sequence[Formula], rows: Rows
    ) -> tuple[Formula, list[Formula]]:
        """Those that beat every shorter one, with the model's own and the recommended one."""
        listed: list[Formula] = []
        for formula in sorted(formulas, key=lambda f: (f.terms, f is not recommended, f.loss, -f.agreement)):
            if rows.can_test:
                is_better = all(
                    formula.loss < _BETTER * f.loss and (formula.error or 0) <= (f.error or 0) for f in listed
                )
            else:
                is_better = all(formula.agreement > f.agreement for f in listed)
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
                or (f.error is not None and f.error <= limit and f.form != "constant"),
            )
            for f in listed
        ]
        return judged[listed.index(recommended)], judged
