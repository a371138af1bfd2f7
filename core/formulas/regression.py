"""Fitting a sketch's numbers to a goal: least squares for numbers, logistic regression for sides."""

import numpy as np

from ..shared_types import Array
from .probes import ENOUGH, Goal
from .sketches import Sketch


def measure_pull(goal: Goal, values: Array, weights: Array) -> tuple[float, Array, Array]:
    """The cost of `values`, how hard each point pulls its value up, and the cost's curvature there."""
    if not goal.is_sides:
        misses = goal.wanted - values
        return float(weights @ misses**2) / 2, weights * misses, weights
    margins = goal.wanted * values
    small = np.exp(-np.minimum(np.abs(margins), 40.0))
    sure = 1 / (1 + small)
    cost = float(weights @ (np.maximum(-margins, 0.0) - np.log(sure)))
    doubt = small * sure
    return cost, weights * goal.wanted * np.where(margins > 0, doubt, sure), weights * doubt * sure


def solve(curvature: Array, slopes: Array) -> Array:
    """A Newton step, whatever the units, that survives terms that repeat each other."""
    sizes = np.sqrt(curvature.diagonal()) + 1e-150
    system = curvature / sizes / sizes[:, None] + 1e-10 * np.eye(len(sizes))
    step: Array = np.linalg.solve(system, (slopes.T / sizes).T)
    return (step.T / sizes).T  # type: ignore[no-any-return]


def regress(
    sketch: Sketch, goal: Goal, *, weights: Array | None = None, ties: Array | None = None, steps: int = 14
) -> Sketch:
    """Newton's method from the sketch's present numbers. With `ties`, they move only along its lines."""
    weights = goal.weights if weights is None else weights
    numbers, jacobian = sketch.numbers, sketch.jacobian(goal.points)
    terms = len(sketch.terms)
    values = numbers[:terms] @ jacobian[:terms]
    cost, pulls, bends = measure_pull(goal, values, weights)
    for _ in range(steps if goal.is_sides or sketch.loose else 1):
        lines = jacobian if ties is None else ties @ jacobian
        step = solve((lines * bends) @ lines.T, lines @ pulls)
        step = step if ties is None else step @ ties
        # Where the sides can be told apart, the best numbers lie far out and plain steps fall short.
        for length in (2.0, 1.0, 0.3, 0.08)[not goal.is_sides :]:
            moved = numbers + length * step
            columns = sketch.with_numbers(moved).columns(goal.points) if sketch.loose else jacobian
            trial = measure_pull(goal, moved[:terms] @ columns, weights)
            if trial[0] < cost:
                break
        else:
            break
        is_done = trial[0] > 0.99 * cost
        numbers, (cost, pulls, bends) = moved, trial
        if is_done:
            break
        jacobian = sketch.with_numbers(numbers).jacobian(goal.points) if sketch.loose else jacobian
    return sketch.with_numbers(numbers)


def win_over_rows(sketch: Sketch, goal: Goal) -> Sketch:
    """Bring stray rows back to the model's side, as far as that leaves enough agreement."""
    ties = None
    if not sketch.loose and len(distinct := np.unique(sketch.coefficients)) < len(sketch.terms):
        ties = (distinct[:, None] == sketch.coefficients) * 1.0
    values = sketch.evaluate(goal.points)
    best, fewest, weights = sketch, goal.measure_losses(values)[-1], goal.weights
    floor = max(ENOUGH + 0.003, goal.measure_agreement(values) - 0.005)
    for _ in range(4):
        if not 0 < fewest <= 12:
            break
        weights = np.where((values * goal.wanted <= 0) & (goal.groups[-1] > 0), 4 * weights, weights)
        sketch = regress(sketch, goal, weights=weights, ties=ties, steps=4)
        values = sketch.evaluate(goal.points)
        if (strays := goal.measure_losses(values)[-1]) < fewest and goal.measure_agreement(values) >= floor:
            best, fewest = sketch, strays
    return best
