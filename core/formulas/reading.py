"""Reading a short formula out of a model, and checking it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

import numpy as np

from ..expressions.printing import write
from ..expressions.tree import Expression, evaluate, shifted, subtract
from ..models.model import Model
from ..models.network import Network
from ..models.power_sum import PowerSum
from ..shared_types import Array, Progress, ignore_progress
from ..tables.roles import Roles
from ..tables.samples import Samples
from .ladder import Draft, Ladder
from .phrasing import Formula, express, nest, phrase_constant, phrase_number, phrase_rule, phrase_scores
from .polynomials import collapse, combine
from .probes import ENOUGH, FAR, Goal, Probes, Space, lay_probes
from .regression import win_over_rows
from .rounding import round_sketch, to_digits
from .sketches import Factor, Sketch

__all__ = ["ENOUGH", "Formula", "Readout", "Rule", "format_agreement", "read_formula"]

_FITTED_ALLOWANCE = 0.005
_EXACT_ALLOWANCE = 0.002
_MOST_LEADING = 6
_MOST_RIVAL_TERMS = 60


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
        reader, rules = _Reader(model, samples, rows, origin), []
        exact = reader.read_exact(chosen, labels)
        for done, (index, label) in enumerate(zip(chosen, labels, strict=True)):
            progress(done / len(labels), f"Reading the formula for {label}")
            ladder = exact[done : done + 1]
            if not ladder or ladder[0].agreement < ENOUGH:
                ladder += reader.climb(index, label)
            formula = next((rung for rung in ladder if rung.agreement >= ENOUGH), None)
            rule = Rule(label, formula, tuple(ladder), "")
            rules.append(replace(rule, text=_describe(rule, reader.space, is_number=index is None)))
    return Readout(tuple(rules))


def _describe(rule: Rule, space: Space, *, is_number: bool) -> str:
    formula, closest = rule.formula, rule.closest
    if formula is None:
        wanted = format_agreement(ENOUGH, is_number=is_number)
        text = f"No short formula for {rule.label} agrees with the model well enough ({wanted} or more)."
        if closest:
            text += f" The closest ({closest.form}) reaches {format_agreement(closest.agreement, is_number=is_number)}."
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


class _Reader:
    """The work that the rules of one model share."""

    def __init__(self, model: Model, samples: Samples, rows: Probes, origin: Mapping[str, float]) -> None:
        self.model, self.samples, self.rows = model, samples, rows
        self.scores: list[Sketch] = []
        if isinstance(model, PowerSum):
            self.space = Space.around(model.inputs, rows.columns, {})
            self.scores = [_sketch_power_sum(model)]
        else:
            assert isinstance(model, Network)
            space = Space.around(model.inputs, rows.columns, origin)
            found = collapse(model, (space.middle + space.origin).tolist())
            self.space = replace(space, extras=tuple(found[1]) if found else model.derived)
            self.scores = [Sketch.of(score, self.space.middle) for score in found[0]] if found else []
        self.working, self.checking = lay_probes(model, rows, self.space, whole_box=bool(self.scores))
        self.points = self.space.place(self.working.columns)
        self.named = dict(zip(model.inputs, self.checking.columns, strict=True))

    def check(self, formula: Formula, chosen: int | None, values: Array | None = None) -> Formula:
        values = evaluate(formula.expression, self.named) if values is None else values
        agreement, differing = self.checking.compare(values, chosen)
        return replace(formula, agreement=agreement, differing=differing)

    def read_exact(self, chosen: Sequence[int | None], labels: Sequence[str]) -> list[Formula]:
        """A formula for each label, or none at all."""
        if not self.scores or not len(self.working.answers):
            return []
        space, whole = self.space, [express(score, self.space) for score in self.scores]
        if len(whole) == 1:
            formula = self._read_sides(labels[0]) if chosen[0] else self._read_number(labels[0])
            return [replace(self.check(formula, chosen[0]), unrounded=whole[0])]
        if (len(whole) - 1) * max(len(score.terms) for score in self.scores) <= _MOST_RIVAL_TERMS:
            formulas = [
                self.check(self._read_rivals(index, label), index) for index, label in enumerate(labels)
            ]
        else:
            formulas = phrase_scores(self._round_scores(), space, labels)
            winners = np.argmax([evaluate(formula.curve.left, self.named) for formula in formulas], axis=0)
            formulas = [
                self.check(formula, index, winners == index) for index, formula in enumerate(formulas)
            ]
        leads: list[Expression] = [
            subtract(score, nest("max", whole[:index] + whole[index + 1 :]))
            for index, score in enumerate(whole)
        ]
        return [replace(formula, unrounded=lead) for formula, lead in zip(formulas, leads, strict=True)]

    def _read_number(self, label: str) -> Formula:
        rows, targets = self.rows, self.samples.targets[np.isin(self.samples.rows, self.rows.rows)]
        # Rounding should vanish beside the model's own error, however small that is.
        error = float(np.nan_to_num(np.mean((rows.answers - targets) ** 2) / rows.answers.var(), nan=0.0))
        goal, allowance = (
            Goal.of_numbers(self.points, self.working.answers),
            min(max(error / 30, 1e-14), 1e-4),
        )
        return phrase_number(
            round_sketch(self.scores[0], self.space, goal, allowance, is_equation=False), self.space, label
        )

    def _read_sides(self, label: str) -> Formula:
        goal, allowance = Goal.of_class(self.points, self.working, 1), _EXACT_ALLOWANCE
        if goal.counted < 2:
            # With no boundary in sight any formula would agree, so hold on to the score itself.
            goal, allowance = Goal.of_numbers(self.points, self.working.scores[:, 0]), 1e-5
        return phrase_rule(
            [round_sketch(self.scores[0], self.space, goal, allowance, is_equation=True)], self.space, label
        )

    def _read_rivals(self, chosen: int, label: str) -> Formula:
        """The class must beat each rival that it borders on, the most telling first."""
        probes, goal = self.working, Goal.of_class(self.points, self.working, chosen)
        is_inside = probes.answers == chosen
        if not is_inside.any():
            return phrase_constant(label, holds=False)
        beats, is_open, walls = probes.scores.T >= probes.scores[:, chosen], ~is_inside, []
        beats[chosen] = False
        rivals: list[int] = []
        while (beats & is_open).any():
            rivals.append(int((beats & is_open).sum(axis=1).argmax()))
            is_open &= ~beats[rivals[-1]]
        for rival in list(rivals):
            alone = beats[rival] & (beats[rivals].sum(axis=0) == 1)
            if not (alone & (probes.places != FAR)).any() and alone.sum() < 4:
                rivals.remove(rival)
        is_open = ~is_inside
        for position, rival in enumerate(rivals):
            # This wall answers for whatever the rounded walls let in and the later ones won't keep out.
            is_owned = is_open & beats[rival] & ~beats[rivals[position + 1 :]].any(axis=0)
            task = goal.taking(np.flatnonzero(is_inside | is_owned | (probes.answers == rival)))
            lead = combine([(1, self.scores[chosen].polynomial), (-1, self.scores[rival].polynomial)])
            sketch = Sketch.of(lead, self.space.middle)
            walls.append(round_sketch(sketch, self.space, task, _EXACT_ALLOWANCE, is_equation=True))
            is_open &= walls[-1].evaluate(self.points) > 0
        return phrase_rule(walls, self.space, label)

    def _round_scores(self) -> list[Sketch]:
        for digits in range(3, 16):
            rounded = [
                score.with_numbers(np.array([to_digits(value, digits) for value in score.numbers.tolist()]))
                for score in self.scores
            ]
            moved = (
                np.argmax([score.evaluate(self.points) for score in rounded], axis=0) != self.working.answers
            )
            if moved.mean() <= _EXACT_ALLOWANCE / 4:
                break
        return rounded

    @cached_property
    def _variables(self) -> tuple[list[int], list[int]]:
        """The inputs that vary, and the few of them that move the scores the most."""
        columns = self.working.columns
        varying = np.flatnonzero(np.ptp(columns, axis=1) > 0).tolist()
        if len(varying) <= _MOST_LEADING:
            return varying, varying
        points = columns[:, :: columns.shape[1] // 150 + 1].T
        scores, effects = self.model.scores(points), {}
        for variable in varying:
            mixed = points.copy()
            mixed[:, variable] = np.roll(points[:, variable], len(points) // 2)
            effects[variable] = float(np.nansum(np.abs(self.model.scores(mixed) - scores)))
        return varying, sorted(varying, key=effects.__getitem__)[-_MOST_LEADING:]

    def climb(self, chosen: int | None, label: str) -> list[Formula]:
        """The best fitted formula of each form, up to the first that agrees well enough."""
        probes, space, rivals = self.working, self.space, None
        if chosen is None:
            goal = Goal.of_numbers(self.points, probes.answers)
        elif (is_inside := probes.answers == chosen).all() or not is_inside.any():
            return [self.check(phrase_constant(label, holds=bool(is_inside.any())), chosen)]
        else:
            goal = Goal.of_class(self.points, probes, chosen)
        if chosen is not None and self.model.classes > 2:
            # Most points lie far from any one of many classes, and a few of those are enough.
            behind = probes.scores.max(axis=1) - probes.scores[:, chosen]
            is_kept = behind.argsort().argsort() < is_inside.sum() + 800
            kept = np.flatnonzero(is_kept | (np.arange(len(behind)) % (len(behind) // 500 + 1) == 0))
            goal, rivals = goal.taking(kept), probes.answers[kept]
        best: dict[str, Formula] = {}
        for drafts in Ladder(space, goal, *self._variables, rivals).climb(is_brief=self.model.classes > 6):
            rated = [(goal.measure_agreement(draft.evaluate(goal.points)), draft) for draft in drafts]
            rated.sort(key=lambda pair: -pair[0])
            for place, (agreement, draft) in enumerate(rated):
                is_hopeful = agreement >= ENOUGH - 0.006
                if place and not is_hopeful:
                    break
                formula = self._finish(draft, chosen, label, 1 - agreement, is_hopeful=is_hopeful)
                if formula.form not in best or formula.agreement > best[formula.form].agreement:
                    best.pop(formula.form, None)
                    best[formula.form] = formula
                if formula.agreement >= ENOUGH:
                    return list(best.values())
        return list(best.values())

    def _finish(
        self, draft: Draft, chosen: int | None, label: str, loss: float, *, is_hopeful: bool
    ) -> Formula:
        """Round and check a draft. If rounding takes it below the mark, round it more gently."""
        is_sides, space, parts = chosen is not None, self.space, draft.parts
        if is_sides and is_hopeful:
            parts = tuple((win_over_rows(sketch, goal), goal) for sketch, goal in parts)
        allowance = _FITTED_ALLOWANCE / len(parts) if is_sides else min(loss / 2 + 2e-5, 0.002)
        for share in (1.0, 0.1):
            sketches = [
                round_sketch(
                    sketch, space, goal, share * allowance, is_equation=is_sides, is_quick=not is_hopeful
                )
                for sketch, goal in parts
            ]
            if is_sides:
                formula = self.check(phrase_rule(sketches, space, label, is_either=draft.is_either), chosen)
            else:
                formula = self.check(phrase_number(sketches[0], space, label), None)
            if not is_hopeful or not ENOUGH - 0.008 < formula.agreement < ENOUGH:
                break
        return formula


def _sketch_power_sum(model: PowerSum) -> Sketch:
    """Terms with equal exponents are merged. An exponent that is a simple fraction stays as it is."""
    merged: dict[tuple[float, ...], float] = {}
    for coefficient, *exponents in [
        *model.terms.tolist(),
        [model.parameters[-1], *[0.0] * len(model.inputs)],
    ]:
        merged[tuple(exponents)] = merged.get(tuple(exponents), 0.0) + coefficient
    merged = {exponents: coefficient for exponents, coefficient in merged.items() if coefficient}
    inner, terms, loose = [0.0] * len(model.inputs), [], []
    for powers in merged:
        term = []
        for variable, exponent in enumerate(powers):
            if exponent:
                term.append(Factor(variable, "power", len(inner)))
                loose += [len(inner) + 1] * bool(exponent * 4 % 1)
                inner += [0.0, exponent]
        terms.append(tuple(term))
    return Sketch(tuple(terms), np.array(list(merged.values()), float), np.array(inner), tuple(loose))
