"""Formulas that come from a model's own weights: multiplied out, and then only rounded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..expressions.tree import Expression, subtract
from ..models.formula import FormulaModel
from ..models.power_sum import PowerSum
from ..shared_types import Array
from ..tables.samples import Samples
from .bench import Bench
from .digits import find_divisor, propose, to_digits
from .formatting import (
    Formula,
    express,
    nest,
    phrase_constant,
    phrase_expression,
    phrase_logit,
    phrase_number,
    phrase_rule,
    phrase_scores,
)
from .polynomials import combine
from .probes import FAR, Goal
from .rounding import round_sketch
from .search.power_sums import to_form
from .search.regression import Slack, fit_form
from .search.simplifying import shorten
from .search.targets import Target
from .search.writing import express as express_fit
from .sketches import Sketch

_ALLOWANCE = 0.002  # the agreement that rounding may cost
_MOST_RIVAL_TERMS = 60


def read_exact(bench: Bench, samples: Samples, labels: Sequence[str]) -> list[Formula]:
    """A formula for each label, or none at all. Of two classes, only the positive one has a label."""
    if isinstance(bench.model, PowerSum):
        return _read_power_sum(bench, bench.model, samples, labels[0])
    if isinstance(bench.model, FormulaModel):
        return _read_constants(bench, bench.model, samples, labels)
    if not bench.scores:
        return []
    whole = [express(score, bench.space) for score in bench.scores]
    if not bench.model.classes:
        return [replace(bench.check(_read_number(bench, samples, labels[0]), None), unrounded=whole[0])]
    if len(whole) == 1:
        return [replace(_read_class(bench, 1, labels[0]), unrounded=whole[0])]
    if (len(whole) - 1) * max(len(score.terms) for score in bench.scores) <= _MOST_RIVAL_TERMS:
        formulas = [_read_class(bench, k, label) for k, label in enumerate(labels)]
    else:
        formulas = phrase_scores([express(score, bench.space) for score in _round_scores(bench)], labels)
        # Each expression holds every score, so working out each score once is far quicker.
        scores = np.array([bench.evaluate(formula.curve.left) for formula in formulas])
        runner_up, best = np.sort(scores, axis=0)[-2:]
        formulas = [
            bench.check(formula, k, scores[k] - np.where(scores[k] == best, runner_up, best))
            for k, formula in enumerate(formulas)
        ]
    return [replace(formula, unrounded=_find_lead(whole, k)) for k, formula in enumerate(formulas)]


def _find_allowance(bench: Bench, samples: Samples) -> float:
    """The share of a number's variance that rounding may cost. It should vanish beside the model's own
    error."""
    answers, targets = bench.rows.answers, samples.targets[np.isin(samples.rows, bench.rows.rows)]
    error = float(np.nan_to_num(np.mean((answers - targets) ** 2) / answers.var(), nan=0.0))
    return min(max(error / 1000, 1e-13), 1e-4)


def _read_number(bench: Bench, samples: Samples, label: str) -> Formula:
    goal = Goal.of_numbers(bench.points, bench.working.answers)
    sketch = round_sketch(
        bench.scores[0], bench.space, goal, _find_allowance(bench, samples), is_equation=False
    )
    return phrase_number(sketch, bench.space, label)


def _read_power_sum(bench: Bench, model: PowerSum, samples: Samples, label: str) -> list[Formula]:
    probes = bench.working
    target = Target(
        dict(zip(model.inputs, probes.columns, strict=True)), probes.answers, np.ones(len(probes.answers))
    ).thin(500)
    fit = fit_form(to_form(model), replace(target, floor=target.floors[-1]), 0)
    formula = phrase_expression(model.expressions()[0], bench.space, label)
    if fit:
        fit = shorten(fit, _find_allowance(bench, samples) * (fit.target.spread + 1e-6))
        formula = phrase_expression(express_fit(fit), bench.space, label)
    return [replace(bench.check(formula, None), unrounded=model.expressions()[0])]


def _read_constants(
    bench: Bench, model: FormulaModel, samples: Samples, labels: Sequence[str]
) -> list[Formula]:
    """A formula keeps its form, and its free constants are cut to the digits that matter."""
    points = bench.working.columns[:, :: bench.working.columns.shape[1] // 500 + 1].T
    evaluator, free = model.evaluator(model.features(points)), np.flatnonzero(~model.locked)
    values = evaluator.forward(model.parameters).copy()
    # Where the numbers span decades, the small ones have a say too.
    sizes = (
        np.minimum(values.std(), 10 * np.abs(values))
        if values.min() * values.max() > 0 and not model.classes
        else values.std()
    )
    roots = np.ones_like(values) / (sizes + 1e-10 * np.abs(values).max() + 1e-300)
    slack = Slack(evaluator.jacobian(roots)[free], model.parameters[free])
    allowance, parameters = (
        1e-5 if model.classes else _find_allowance(bench, samples),
        model.parameters.copy(),
    )

    def accepts(numbers: Array) -> bool:
        parameters[free] = numbers
        return bool(np.mean(((evaluator.forward(parameters) - values) * roots) ** 2) <= allowance)

    for index in np.argsort(slack.measure_rises(0.0)).tolist():
        value = float(slack.numbers[index])
        if not slack.settle(
            index, (p for p in propose(value, is_fraction=False) if not find_divisor(p)), accepts
        ):
            slack.pin(index, to_digits(value, 10))
    parameters[free] = slack.numbers
    scores = model.with_parameters(parameters).expressions()
    phrase = phrase_logit if model.classes else phrase_expression
    formulas = phrase_scores(scores, labels) if scores[1:] else [phrase(scores[0], bench.space, labels[0])]
    return [
        replace(
            bench.check(formula, k if scores[1:] else model.classes // 2 or None),
            unrounded=_find_lead(model.expressions(), k),
        )
        for k, formula in enumerate(formulas)
    ]


def _find_lead(scores: list[Expression], chosen: int) -> Expression:
    return (
        subtract(scores[chosen], nest("max", scores[:chosen] + scores[chosen + 1 :]))
        if scores[1:]
        else scores[0]
    )


def _read_sides(bench: Bench, chosen: int, label: str, allowance: float) -> Formula:
    goal = Goal.of_class(bench.points, bench.working, chosen)
    if goal.counted < 2:
        # With no boundary in sight any formula would agree, so hold on to the score itself.
        goal, allowance = Goal.of_numbers(bench.points, bench.working.scores[:, 0]), 1e-5
    sketch = round_sketch(bench.scores[0], bench.space, goal, allowance, is_equation=True)
    return phrase_rule([sketch], bench.space, label)


def _read_rivals(bench: Bench, chosen: int, label: str, allowance: float) -> Formula:
    """The class must beat each rival that it borders on, the most telling first."""
    probes, goal = bench.working, Goal.of_class(bench.points, bench.working, chosen)
    is_inside = probes.answers == chosen
    if not is_inside.any():
        return phrase_constant(label, holds=False)
    beats, is_open, facets = probes.scores[:, chosen] <= probes.scores.T, ~is_inside, []
    beats[chosen] = False
    rivals: list[int] = []
    while (beats & is_open).any():
        rivals.append(int((beats & is_open).sum(axis=1).argmax()))
        is_open &= ~beats[rivals[-1]]
    for rival in list(rivals):
        alone = beats[rival] & (beats[rivals].sum(axis=0) == 1) & ~is_inside
        if not (alone & (probes.places != FAR)).any() and alone.sum() < 4:
            rivals.remove(rival)
    is_open = ~is_inside
    for position, rival in enumerate(rivals):
        # This facet answers for whatever the rounded facets let in and the later ones won't keep out.
        is_owned = is_open & beats[rival] & ~beats[rivals[position + 1 :]].any(axis=0)
        task = goal.taking(np.flatnonzero(is_inside | is_owned | (probes.answers == rival)))
        sketch = _subtract_scores(bench, chosen, rival)
        facets.append(round_sketch(sketch, bench.space, task, allowance, is_equation=True))
        is_open &= facets[-1].evaluate(bench.points) > 0
    return phrase_rule(facets, bench.space, label)


def _subtract_scores(bench: Bench, chosen: int, rival: int) -> Sketch:
    lead = combine([(1, bench.scores[chosen].polynomial), (-1, bench.scores[rival].polynomial)])
    return Sketch.of(lead, bench.space.middle)


def _to_digits(sketches: Sequence[Sketch], digits: int) -> list[Sketch]:
    return [
        sketch.with_numbers(np.array([to_digits(value, digits) for value in sketch.numbers.tolist()]))
        for sketch in sketches
    ]


def _read_class(bench: Bench, chosen: int, label: str) -> Formula:
    """If the check finds a loss that the working points missed, round more gently, or keep every term."""
    read = _read_rivals if bench.scores[1:] else _read_sides
    for allowance in (_ALLOWANCE, 0.0):
        best = bench.check(read(bench, chosen, label, allowance), chosen)
        if best.agreement >= 1 - 5 * _ALLOWANCE:
            return best
    rivals = [rival for rival in range(len(bench.scores)) if rival != chosen]
    leads = [_subtract_scores(bench, chosen, rival) for rival in rivals] if bench.scores[1:] else bench.scores
    for digits in (3, 5, 8, 12):
        longer = bench.check(phrase_rule(_to_digits(leads, digits), bench.space, label), chosen)
        if longer.agreement >= 1 - _ALLOWANCE:
            return longer
    return best


def _round_scores(bench: Bench) -> list[Sketch]:
    for digits in range(3, 16):
        rounded = _to_digits(bench.scores, digits)
        winners = np.argmax([score.evaluate(bench.points) for score in rounded], axis=0)
        moved = (winners != bench.working.answers) * bench.working.weights
        if (np.bincount(bench.working.answers, moved) <= _ALLOWANCE * bench.working.totals).all():
            break
    return rounded
