"""Reading a short formula out of a model, and checking it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    """`formula` is the simplest of `ladder` that agrees well enough, if any does. `text` tells all of it."""

    label: str
    formula: Formula | None
    ladder: tuple[Formula, ...]
    text: str

    @property
    def closest(self) -> Formula | None:
        return self.formula or max(self.ladder, key=lambda formula: formula.agreement, default=None)


@dataclass(frozen=True)
class Readout:
    """One rule, or one for each of many classes. `agreement` is that of the worst rule's closest formula."""

    rules: tuple[Rule, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(dict.fromkeys(rule.text for rule in self.rules))

    @property
    def exact(self) -> bool:
        return all(rule.formula and rule.formula.exact for rule in self.rules)

    @property
    def agreement(self) -> float:
        return min(rule.closest.agreement if rule.closest else 0.0 for rule in self.rules)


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
            return Readout(
                tuple(Rule(label, None, (), f"{cause}, so no formula can be checked.") for label in labels)
            )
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
            formula = min(agreeing, key=lambda rung: (rung.size, -rung.agreement), default=None)
            rule = Rule(label, formula, tuple(ladder), "")
            rules.append(replace(rule, text=_describe(rule, bench.space, is_number=index is None)))
        if any(rule.formula for rule in rules) and (warning := _warn_of_poor_fit(model, rows, samples)):
            rules[-1] = replace(rules[-1], text=f"{rules[-1].text}\n{warning}")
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


def _describe(rule: Rule, space: Space, *, is_number: bool) -> str:
    formula, closest = rule.formula, rule.closest
    if formula is None:
        wanted = format_agreement(ENOUGH, is_number=is_number)
        name = rule.label if is_number or _is_wordy(rule.label) else f"class {rule.label}"
        text = f"No short formula for {name} agrees with the model well enough ({wanted} or more)."
        if closest:
            reached = format_agreement(closest.agreement, is_number=is_number)
            text += f" The closest ({closest.form}) reaches {reached}."
        return text
    lines, whole = [formula.text], formula.whole_number_text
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
    return "\n".join(lines)
