"""Taking terms out of a fitted rule and fitting the rest anew, which rounding's small moves can't do."""

from dataclasses import replace

import numpy as np

from ..probes import ENOUGH, Goal
from .regression import measure_pull, polish, regress, solve
from .sketches import Sketch
from .walls import Draft

_ALLOWANCE = 0.01  # the agreement that doing without terms may cost
_LEAST_AGREEMENT = ENOUGH + 0.006
_MOST_TERMS = 16


def prune(draft: Draft, goal: Goal) -> Draft:
    """Drop the least needed terms for as long as the rule agrees well and loses no more rows."""
    values = draft.evaluate(goal.points)
    floor = max(_LEAST_AGREEMENT, goal.measure_agreement(values) - _ALLOWANCE)
    most_rows = goal.measure_losses(values)[-1]
    for place, (sketch, task) in enumerate(draft.parts):
        while 2 < len(sketch.terms) <= _MOST_TERMS:
            sketch = regress(_without_weakest(sketch, task), task, steps=6)
            if task.measure_agreement(sketch.evaluate(task.points)) < floor - 0.01:
                break
            sketch = polish(sketch, task)
            trial = replace(draft, parts=(*draft.parts[:place], (sketch, task), *draft.parts[place + 1 :]))
            values = trial.evaluate(goal.points)
            if goal.measure_agreement(values) < floor or goal.measure_losses(values)[-1] > most_rows:
                break
            draft = trial
    return draft


def _without_weakest(sketch: Sketch, goal: Goal) -> Sketch:
    """Leave out the term, other than the constant, that the rest can best make up for."""
    columns, coefficients = sketch.columns(goal.points), sketch.coefficients
    bends = measure_pull(goal, coefficients @ columns, goal.weights)[2]
    slack = solve((columns * bends) @ columns.T, np.eye(len(columns)))
    needs = np.nan_to_num(coefficients**2 / np.abs(slack.diagonal()))
    weakest = min((index for index, term in enumerate(sketch.terms) if term), key=needs.__getitem__)
    moved = coefficients - np.nan_to_num(slack[weakest] * coefficients[weakest] / slack[weakest, weakest])
    # Gentler numbers let every point near the boundary have its say in the next fit.
    return replace(sketch, coefficients=moved / 2).keeping(np.arange(len(columns)) != weakest)
