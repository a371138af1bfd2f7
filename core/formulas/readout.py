"""Reading short formulas out of a model and its table, and saying how far each can be trusted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from ..expressions.printing import write
from ..expressions.tree import Call, Expression, Number, Variable, find_variables, shifted
from ..models.predictor import Predictor
from ..shared_types import Progress, ignore_progress
from ..tables.roles import Roles
from ..tables.samples import Samples
from ..threads import limit_threads
from .bench import Bench
from .choosing import Chooser
from .corrections import correct
from .exact import read_exact
from .formatting import Formula
from .probes import ENOUGH, Probes

__all__ = ["ENOUGH", "Formula", "Readout", "Rule", "format_agreement", "read_formula"]


@dataclass(frozen=True)
class Rule:
    """The formulas for a number or for one class, shortest first, and the one to show.

    `formula` is None only if there is nothing to check one on, and `fault` then says why.
    """

    label: str
    formula: Formula | None
    choices: tuple[Formula, ...]
    fault: str = ""

    @property
    def is_good(self) -> bool:
        return self.formula is not None and self.formula.is_good

    @property
    def notes(self) -> tuple[str, ...]:
        return self.formula.notes if self.formula else (self.fault,)

    @property
    def text(self) -> str:
        return "\n".join([self.formula.text, *self.notes] if self.formula else self.notes)

    def within(self, terms: int) -> "Rule":
        """With the most accurate formula of at most so many terms, or else the shortest."""

        def rank(formula: Formula) -> tuple[float, ...]:
            return math.inf if formula.error is None else formula.error, formula.loss, -formula.agreement

        fitting = [formula for formula in self.choices if formula.terms <= terms] or self.choices[:1]
        return replace(self, formula=min(fitting, key=rank, default=None))


@dataclass(frozen=True)
class Readout:
    """One rule, or one for each of many classes. `agreement` is that of the worst rule."""

    rules: tuple[Rule, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(dict.fromkeys(rule.text for rule in self.rules))

    @property
    def exact(self) -> bool:
        return all(rule.formula and rule.formula.exact for rule in self.rules)

    @property
    def is_good(self) -> bool:
        return all(rule.is_good for rule in self.rules)

    @property
    def agreement(self) -> float:
        return min(rule.formula.agreement if rule.formula else 0.0 for rule in self.rules)

    def within(self, terms: int) -> "Readout":
        return Readout(tuple(rule.within(terms) for rule in self.rules))

    def choosing(self, formula: Formula) -> "Readout":
        """With `formula` shown by the rule that offers it."""
        return Readout(
            tuple(replace(rule, formula=formula) if formula in rule.choices else rule for rule in self.rules)
        )


def format_agreement(agreement: float, *, is_number: bool = False) -> str:
    """Rounded down, so that 97.99% never reads as 98%."""
    if is_number:
        return f"R² {math.floor(agreement * 1e4 + 1e-5) / 1e4:g}"
    return f"{math.floor(agreement * 1e3 + 1e-9) / 10:g}%"


def read_formula(
    model: Predictor,
    samples: Samples,
    roles: Roles,
    origin: Mapping[str, float] = MappingProxyType({}),
    progress: Progress = ignore_progress,
    *,
    against: Predictor | None = None,
    bumps: Sequence[Expression] = (),
    evidence: Samples | None = None,
    is_foreign: bool = False,
    is_quick: bool = False,
) -> Readout:
    """Formulas for `model`: read from its weights, fitted to its answers, or fitted to the rows `evidence`.

    Those are by default all the `samples`. x and y start at `origin`. Agreement is measured `against` another
    model if one is given, and if that is `model` grown by `bumps`, each formula gains them. A model that
    `is_foreign` was trained elsewhere, and only its own answers are described. `is_quick` gives
    the same recommended formulas, and may leave out the other choices.
    """
    names = [*roles.classes, "the other class", "the other class"]
    chosen: list[int | None] = (
        list(range(model.classes)) if model.classes > 2 else [model.classes // 2 or None]
    )
    labels = [roles.target if index is None else names[index] for index in chosen]
    with np.errstate(all="ignore"), limit_threads():
        rows = Probes.of_rows(model, samples)
        if not len(rows.rows):
            cause = "The model has no finite answer for any row" if len(samples) else "There are no rows"
            return Readout(
                tuple(Rule(label, None, (), f"{cause}, so no formula can be checked.") for label in labels)
            )
        bench = shown = Bench(model, rows, origin)
        if against is not None:
            shown = Bench(against, Probes.of_rows(against, samples), origin)
        leads = [
            label if _is_wordy(label) or not model.classes else f"{roles.target} is {label}"
            for label in labels
        ]
        exact, rules = read_exact(bench, samples, leads), []
        for done, (index, label, lead) in enumerate(zip(chosen, labels, leads, strict=True)):

            def report(share: float, doing: str, done: int = done) -> None:
                progress((done + share) / len(labels), doing)

            report(0.0, f"Reading the formula for {label}")
            chooser = Chooser(
                bench, evidence or samples, index, lead, exact[done] if exact else None, is_foreign, report
            )
            recommended, choices = chooser.choose(is_quick=is_quick)
            place = choices.index(recommended)
            if against is not None:
                choices = [
                    correct(f, model, shown, bumps, index, lead) if bumps else shown.check(f, index)
                    for f in choices
                ]
            warning = _warn_of_poor_fit(shown.model, shown.rows, samples) if done == len(labels) - 1 else ""
            choices = [
                replace(f, notes=_describe(f, choices, shown, warning, is_recommended=f is choices[place]))
                for f in choices
            ]
            rules.append(Rule(label, choices[place], tuple(choices)))
    return Readout(tuple(rules))


def _warn_of_poor_fit(model: Predictor, rows: Probes, samples: Samples) -> str:
    """A line that agrees perfectly with a model that missed a spiral must not pass for the spiral's rule."""
    targets = samples.targets[np.isin(samples.rows, rows.rows)]
    if model.classes:
        wrong = int((rows.answers != targets).sum())
        is_poor, fault = wrong > len(targets) / 4, f"gets {wrong:,} of {len(targets):,} rows wrong"
    else:
        is_poor = np.mean((rows.answers - targets) ** 2) > targets.var() / 2 > 0
        fault = "explains less than half of the target's variance"
    return f"The model itself {fault}, so this describes the model, not the table." if is_poor else ""


def _find_shift(expression: Expression, name: str) -> float:
    """The number that the column `name` is first measured from, or 0."""
    match expression:
        case Call("add", (Variable(found), Number(value))) if found == name:
            return -value
        case Call(_, parts):
            return next(filter(None, (_find_shift(part, name) for part in parts)), 0.0)
    return 0.0


def _is_wordy(label: str) -> bool:
    """Other labels need an introduction: "1 when b > 2" would read as arithmetic."""
    return any(map(str.isalpha, label))


def _describe(
    formula: Formula, choices: Sequence[Formula], bench: Bench, warning: str, *, is_recommended: bool
) -> tuple[str, ...]:
    lines, whole, space = [], formula.whole_number_text, bench.space
    is_number = not bench.model.classes
    if is_recommended and formula.form == "constant" and formula.source == "table" and formula.error:
        lines.append("No formula that was found predicts clearly better than a constant.")
    elif not any(choice.is_good for choice in choices):
        lines.append("No short formula describes this model well.")
    elif not formula.is_good:
        lines.append("This formula is only a rough account of the model.")
    if space.origin.any() and formula.curve.columns and formula.score is None:
        axes = zip("xy", space.inputs, space.origin.tolist(), strict=False)
        meanings = " and ".join(f"{letter} = {write(shifted(name, center))}" for letter, name, center in axes)
        lines.append(f"With {meanings}: {formula.centered_text}" + (f", or {whole}" if whole else ""))
    elif whole:
        lines.append(f"In whole numbers: {whole}")
    for at, name in enumerate(space.inputs):
        if bench.model.encoder[at].kind == "date" and name in find_variables(formula.expression):
            day = _find_shift(formula.expression, name)
            start = bench.model.encoder[at].spell(day)
            lines.append(f"{write(shifted(name, day))} is the number of days since {start}.")
    source = "Fitted to the table" if formula.source == "table" else "Fitted to the model's answers"
    own = "the model's own formula, rounded" if bench.is_formula else "read from the weights, then rounded"
    source = f"Exact: {own}" if formula.exact else source
    agreement = format_agreement(formula.agreement, is_number=is_number)
    lines.append(f"{source} ({formula.form}). Agreement on and near the rows: {agreement}.")
    if formula.source == "table" and formula.error is not None:
        error = f"{formula.error:.3g} (RMS)" if is_number else f"{formula.error:.1%}"
        lines.append(f"Error on rows left out of its fit: {error}.")
    if count := len(formula.differing):
        listed = ", ".join(str(row + 1) for row in formula.differing[:8])
        more = f" and {count - 8:,} more" if count > 8 else ""
        lines.append(f"It differs from the model on row{'s' if count > 1 else ''} {listed}{more}.")
    return (*lines, warning) if warning and formula.source == "model" else tuple(lines)
