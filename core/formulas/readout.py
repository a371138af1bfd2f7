"""Reading a short formula out of a model, and checking it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType

import numpy as np

from ..expressions.printing import write
from ..expressions.tree import shifted
from ..models.model import Model
from ..shared_types import Progress, ignore_progress
from ..tables.roles import Roles
from ..tables.samples import Samples
from .bench import Bench
from .exact import read_exact
from .fitted import rank_inputs, read_fitted
from .formatting import Formula
from .probes import ENOUGH, Probes, Space

__all__ = ["ENOUGH", "Formula", "Readout", "Rule", "format_agreement", "read_formula"]


@dataclass(frozen=True)
class Rule:
    """The formulas for a number or for one class, shortest first, and the one to show.

    `formula` is None only if there is nothing to check one on. Unless it `is_good`, it is merely the best.
    """

    label: str
    formula: Formula | None
    choices: tuple[Formula, ...]
    describe: Callable[[Formula | None], tuple[str, ...]] = field(compare=False, repr=False)

    @property
    def is_good(self) -> bool:
        return self.formula is not None and self.formula.agreement >= ENOUGH

    @property
    def notes(self) -> tuple[str, ...]:
        return self.describe(self.formula)

    @property
    def text(self) -> str:
        return "\n".join([self.formula.text, *self.notes] if self.formula else self.notes)

    @property
    def closest(self) -> Formula | None:
        return self.formula

    @property
    def ladder(self) -> tuple[Formula, ...]:
        return self.choices

    def within(self, terms: int) -> "Rule":
        """With the most accurate formula of at most so many terms, or else the shortest."""
        fitting = [formula for formula in self.choices if formula.terms <= terms] or self.choices[:1]
        return replace(self, formula=max(fitting, key=lambda formula: formula.agreement, default=None))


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
    model: Model,
    samples: Samples,
    roles: Roles,
    origin: Mapping[str, float] = MappingProxyType({}),
    progress: Progress = ignore_progress,
) -> Readout:
    """The model's formula: exact if its weights multiply out, or else fitted. x and y start at `origin`."""
    names = [*roles.classes, "the other class", "the other class"]
    chosen: list[int | None] = (
        list(range(model.classes)) if model.classes > 2 else [model.classes // 2 or None]
    )
    labels = [roles.target if index is None else names[index] for index in chosen]
    with np.errstate(all="ignore"):
        rows = Probes.of_rows(model, samples)
        if not len(rows.rows):
            cause = "The model has no finite answer for any row" if len(samples) else "There are no rows"
            notes = (f"{cause}, so no formula can be checked.",)
            return Readout(tuple(Rule(label, None, (), lambda _: notes) for label in labels))
        bench, rules, inputs = Bench(model, rows, origin), [], None
        leads = [label if _is_wordy(label) else f"{roles.target} is {label}" for label in labels]
        leads = leads if model.classes else labels
        exact = read_exact(bench, samples, leads)
        for done, (index, label, lead) in enumerate(zip(chosen, labels, leads, strict=True)):
            progress(done / len(labels), f"Reading the formula for {label}")
            ladder = exact[done : done + 1]
            if not ladder or ladder[0].agreement < ENOUGH:
                inputs = inputs or rank_inputs(bench)
                ladder += read_fitted(bench, inputs, index, lead)
            agreeing = [rung for rung in ladder if rung.agreement >= ENOUGH]
            closest = max(ladder, key=lambda rung: rung.agreement)
            formula = min(agreeing, key=lambda rung: (rung.size, -rung.agreement), default=closest)
            warning = _warn_of_poor_fit(model, rows, samples) if done == len(labels) - 1 else ""
            describe = partial(_describe, space=bench.space, warning=warning, is_number=index is None)
            rules.append(Rule(label, formula, tuple(sorted(ladder, key=lambda rung: rung.terms)), describe))
    return Readout(tuple(rules))


def _warn_of_poor_fit(model: Model, rows: Probes, samples: Samples) -> str:
    """A line that agrees perfectly with a model that missed a spiral must not pass for the spiral's rule."""
    targets = samples.targets[np.isin(samples.rows, rows.rows)]
    if model.classes:
        wrong = int((rows.answers != targets).sum())
        is_poor, fault = wrong > len(targets) / 4, f"gets {wrong:,} of {len(targets):,} rows wrong"
    else:
        is_poor = np.mean((rows.answers - targets) ** 2) > targets.var() / 2 > 0
        fault = "explains less than half of the target's variance"
    return f"The model itself {fault}, so this describes the model, not the table." if is_poor else ""


def _is_wordy(label: str) -> bool:
    """Other labels need an introduction: "1 when b > 2" would read as arithmetic."""
    return any(map(str.isalpha, label))


def _describe(formula: Formula | None, space: Space, warning: str, *, is_number: bool) -> tuple[str, ...]:
    assert formula
    lines, whole = [], formula.whole_number_text
    if formula.agreement < ENOUGH:
        lines.append("No short formula describes this model well.")
    if space.origin.any() and formula.curve.columns and formula.score is None:
        axes = zip("xy", space.inputs, space.origin.tolist(), strict=False)
        meanings = " and ".join(f"{letter} = {write(shifted(name, center))}" for letter, name, center in axes)
        lines.append(f"With {meanings}: {formula.centered_text}" + (f", or {whole}" if whole else ""))
    elif whole:
        lines.append(f"In whole numbers: {whole}")
    source = (
        "Exact: read from the weights, then rounded" if formula.exact else "Fitted to the model's answers"
    )
    agreement = format_agreement(formula.agreement, is_number=is_number)
    lines.append(f"{source} ({formula.form}). Agreement on and near the rows: {agreement}.")
    if count := len(formula.differing):
        listed = ", ".join(str(row + 1) for row in formula.differing[:8])
        more = f" and {count - 8:,} more" if count > 8 else ""
        lines.append(f"It differs from the model on row{'s' * (count > 1)} {listed}{more}.")
    return (*lines, warning) if warning else tuple(lines)
