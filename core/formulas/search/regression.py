"""Fitting a sketch's numbers to a goal: least squares for numbers, logistic regression for sides."""

import numpy as np

from ...shared_types import Array
from ..probes import ENOUGH, Goal
from .sketches import Sketch

_RETREATS = ((0.35, 1e-10), (0.5, 1e-3), (0.5, 0.1), (0.1, 1.0))  # ever more careful (length, damping)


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


def solve(curvature: Array, slopes: Array, damping: float = 1e-10) -> Array:
    """A Newton step, whatever the units, that survives terms that repeat each other."""
    sizes = np.sqrt(curvature.diagonal()) + 1e-150
    system = curvature / sizes / sizes[:, None] + damping * np.eye(len(sizes))
    step: Array = (np.linalg.solve(system, (slopes.T / sizes).T).T / sizes).T
    return step


def tie_last_two(sketch: Sketch) -> Array:
    """The `ties` that keep the last two coefficients equal, as in a circle."""
    ties = np.eye(len(sketch.terms))[:-1]
    ties[-1, -1] = 1.0
    return ties


def regress(
    sketch: Sketch, goal: Goal, *, weights: Array | None = None, ties: Array | None = None, steps: int = 14
) -> Sketch:
    """Newton's method from the sketch's present numbers. With `ties`, they move only along its lines."""
    shares, terms = goal.weights if weights is None else weights, len(sketch.terms)
    numbers, jacobian = sketch.numbers, sketch.jacobian(goal.points)
    cost, pulls, bends = measure_pull(goal, numbers[:terms] @ jacobian[:terms], shares)

    def move(step: Array) -> tuple[Array, tuple[float, Array, Array]]:
        moved = numbers + (step if ties is None else step @ ties)
        columns = sketch.with_numbers(moved).columns(goal.points) if sketch.loose else jacobian
        return moved, measure_pull(goal, moved[:terms] @ columns, shares)

    for _ in range(steps if goal.is_sides or sketch.loose else 1):
        lines = jacobian if ties is None else ties @ jacobian
        curvature, slopes = (lines * bends) @ lines.T, lines @ pulls
        step = solve(curvature, slopes)
        promised = float(step @ slopes) / 2
        moved, trial = move(step)
        if goal.is_sides and cost - trial[0] > 1.15 * promised:
            # Where the sides can be told apart, the best numbers lie far out and plain steps fall short.
            moved, trial = min((moved, trial), move(2.5 * step), key=lambda pair: pair[1][0])
        for length, damping in _RETREATS:
            if trial[0] < cost:
                break
            moved, trial = move(length * solve(curvature, slopes, damping))
        if not trial[0] < cost:
            break
        is_done = promised < 0.01 * cost or trial[0] > 0.999 * cost
        numbers, (cost, pulls, bends) = moved, trial
        if is_done:
            break
        jacobian = sketch.with_numbers(numbers).jacobian(goal.points) if sketch.loose else jacobian
    return sketch.with_numbers(numbers)


def polish(sketch: Sketch, goal: Goal) -> Sketch:
    """Refit with more weight on stray rows, and on the class that fares worst, which sets the agreement.

    Bringing the rows back to the model's side comes first, as far as that leaves enough agreement.
    """
    ties = None
    if not sketch.loose and len(distinct := np.unique(sketch.coefficients)) < len(sketch.terms):
        ties = (distinct[:, None] == sketch.coefficients) * 1.0
    values, weights, classes = sketch.evaluate(goal.points), goal.weights, goal.groups[: goal.counted]
    floor = max(ENOUGH + 0.003, goal.measure_agreement(values) - 0.005)

    def rate(values: Array) -> tuple[bool, float, float]:
        agreement = goal.measure_agreement(values)
        return agreement >= floor, -goal.measure_losses(values)[-1] * (agreement >= floor), agreement

    best, best_rating = sketch, rate(values)
    for _ in range(4):
        losses = goal.measure_losses(values)
        if best_rating[0] and not 0 < -best_rating[1] <= 12:
            break
        misses = losses[: goal.counted] + 0.002
        weights = weights * (1 + (np.sqrt(misses / misses.mean()) - 1) @ (classes > 0))
        if losses[-1] <= 12:
            weights = np.where((values * goal.wanted <= 0) & (goal.groups[-1] > 0), 3 * weights, weights)
        sketch = regress(sketch, goal, weights=weights, ties=ties, steps=4)
        values = sketch.evaluate(goal.points)
        if (rating := rate(values)) > best_rating:
            best, best_rating = sketch, rating
    return best
