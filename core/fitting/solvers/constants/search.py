"""The optimizer for a formula: find starting values where there are none, then descend to the bottom."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ....errors import InputError
from ....models.formula import FormulaModel
from ....shared_types import Array
from ...objective import Objective
from ...problem import Iterate, Iterates, Problem
from ...settings import LossName
from .descent import descend
from .projection import Projection, find_linear
from .starts import StartSampler

_SEARCH_ROWS = 300
_DRAWS = (256, 64, 256, 8)  # the best of many draws finds a narrow valley; the best of few, another valley
_IDLE_ROUNDS = 5  # for each searched constant, and once more: how long to go on without a gain
_MOST_ROUNDS = 120
_ROUGH_STEPS, _ROUGH_GAIN = 60, 1e-4
_FINE_GAIN, _CLASS_GAIN = 1e-13, 1e-7
# Many constants that nearly repeat each other can creep along a valley for ever, and gain nothing that shows.
_FINE_WORK, _LEAST_STEPS = 4e6, 60
_TIE = 1e-4  # rough descents into one valley end this close together
_ROUNDING = 1e-24  # a cost below this share of the target's squares is an exact fit
_CLASS_SCORE = 2.0  # the search treats classes as the numbers ±2, about the logit of 88%


def fit_constants(problem: Problem, model: FormulaModel) -> Iterates:
    """A step is a round of the search, or one of Gauss-Newton after it."""
    loss: LossName = "cross-entropy" if model.classes else "mse"
    objective = Objective(model, problem.samples, loss, pulse=problem.pulse)
    random = np.random.default_rng(problem.settings.seed)
    targets = _CLASS_SCORE * (2 * objective.targets - 1) if model.classes else objective.targets
    rows = _choose_rows(objective)
    sampler = StartSampler(model, objective.features[:, rows], targets[:, rows])
    sizes, free = np.exp(sampler.sizes), ~model.locked

    def report(parameters: Array) -> Iterate:
        cost = objective.measure(parameters[free])
        return Iterate(partial(model.with_parameters, parameters), objective.mse, cost, provisional=True)

    starts = np.array(model.starts if problem.fresh else model.parameters, float)
    is_open = np.isnan(starts) & free
    parameters = np.where(free, np.nan_to_num(starts, nan=1.0), model.parameters)
    yield (step := report(parameters))
    linear = find_linear(model) if model.output_count == 1 else []
    if (is_open.any() or not math.isfinite(step.merit)) and model.output_count == 1:
        sample = Projection(
            replace(model, threshold=0.5),
            objective.features[:, rows],
            targets[:, rows],
            objective.weights[rows],
            linear,
        )
        # Starts at which the formula has no value are of no use.
        given = np.where(is_open, np.nan, parameters) if is_open.any() else np.full(len(free), np.nan)
        floor = _ROUNDING * float(np.square(targets[0, rows]).dot(objective.weights[rows]))
        for parameters in _Search(sample, sampler, given, floor, random).run():
            yield (step := report(parameters))
    if not math.isfinite(step.merit):
        _refuse(problem, model.with_parameters(parameters))
    if model.classes:
        for vector, cost in descend(objective, parameters[free], sizes[free], _CLASS_GAIN, random):
            # Only classes that are wholly apart have no bottom to reach, and end at the goal instead.
            is_apart = objective.mse < problem.settings.goal
            yield Iterate(partial(objective.restore, vector), objective.mse, cost, provisional=not is_apart)
        return None
    whole = Projection(model, objective.features, targets, objective.weights, linear)
    steps = max(_LEAST_STEPS, int(_FINE_WORK / objective.rows / max(1, parameters[whole.searched].size) ** 2))
    path = descend(whole, parameters[whole.searched], sizes[whole.searched], _FINE_GAIN, random)
    for _ in islice(path, steps):
        yield (step := report(whole.parameters))
    # An earlier step may be lower by a rounding error, but have less plain constants.
    return step


def _choose_rows(objective: Objective) -> Array:
    """A fair sample, since rows are in hash order, with the extremes, where a formula's domain ends."""
    sample = np.arange(0, objective.rows, math.ceil(objective.rows / _SEARCH_ROWS))
    return np.unique([*sample, *objective.features.argmin(axis=1), *objective.features.argmax(axis=1)])


def _refuse(problem: Problem, model: FormulaModel) -> None:
    samples = problem.samples
    is_gap = ~np.isfinite(model.scores(samples.inputs)).all(axis=1)
    where = f"row {samples.rows[is_gap].min() + 1}" if is_gap.any() else "some rows"
    raise InputError(
        f"No constants were found that give the formula a value for {where}. "
        "Change the formula or the table, or give starting values."
    )


class _Search:
    """Rounds of random starts. Those constants that aren't NaN in `given` always start there."""

    def __init__(
        self, cost: Projection, sampler: StartSampler, given: Array, floor: float, random: np.random.Generator
    ) -> None:
        self._cost, self._sampler, self._floor, self._random = cost, sampler, floor, random
        self._given, self._sizes = given[cost.searched], np.exp(sampler.sizes[cost.searched])
        self._best, self._lowest = np.nan_to_num(self._given, nan=1.0), math.inf

    def run(self) -> Iterator[Array]:
        """Yield all the constants, at their best so far, after each round."""
        count, idle = int(np.isnan(self._given).sum()), 0
        self._descend(self._best)
        for number in range(_MOST_ROUNDS if count else 0):
            before = self._lowest
            draws = self._draw(_DRAWS[number % len(_DRAWS)])
            self._descend(draws[self._cost.screen(draws).argmin()])
            if count > 1:
                self._redraw_some(_DRAWS[number % len(_DRAWS)])
            idle = 0 if self._is_lower(self._lowest, before) else idle + 1
            if idle >= _IDLE_ROUNDS * (count + 1):
                break
            yield self._complete(self._best)
        if count:
            self._simplify()
        yield self._complete(self._best)

    def _complete(self, vector: Array) -> Array:
        self._cost.measure(vector)
        return self._cost.parameters

    def _draw(self, count: int) -> Array:
        draws = self._sampler.draw(count, self._random)[:, self._cost.searched]
        return np.where(np.isnan(self._given), draws, self._given)

    def _redraw_some(self, count: int) -> None:
        """Keep most of the best fit, and look for a better place for one of its parts, such as a peak."""
        draws, size = self._draw(count), len(self._best)
        first, length = self._random.integers(size), self._random.integers(1, min(3, size - 1) + 1)
        draws = np.where((np.arange(size) - first) % size < length, draws, self._best)
        # The lowest draws lie beside the best fit itself, and would only lead back to it.
        is_far = (np.abs(draws - self._best) > 0.2 * np.abs(self._best)).any(axis=1)
        self._descend(draws[np.where(is_far, self._cost.screen(draws), np.inf).argmin()])

    def _descend(self, vector: Array) -> None:
        path = islice(descend(self._cost, vector, self._sizes, _ROUGH_GAIN, self._random), _ROUGH_STEPS)
        self._offer(*deque(path, maxlen=1)[0])

    def _is_lower(self, cost: float, other: float) -> bool:
        return cost + self._floor < (1 - _TIE) * other

    def _offer(self, vector: Array, cost: float) -> None:
        """Keep the lower. Of equals, such as a wave and its alias, keep the one with plainer constants."""
        if not math.isfinite(cost) or self._is_lower(self._lowest, cost):
            return
        if self._is_lower(cost, self._lowest) or self._measure_oddness(vector) < self._measure_oddness(
            self._best
        ):
            self._best = vector
        self._lowest = min(self._lowest, cost)

    def _measure_oddness(self, vector: Array) -> float:
        distance = np.abs(np.arcsinh(np.abs(vector) / self._sizes) - 1) + 0.1 * np.log1p(
            self._sizes / np.abs(vector)
        )
        return float(distance.sum() + 2 * (self._complete(vector) < 0).sum())

    def _simplify(self) -> None:
        """Try changes that often leave a formula as it is: signs, and half or whole turns of a phase."""
        picks = np.eye(len(self._best), dtype=bool)
        for own in (*picks, *picks):
            best, turned = self._best, self._best % math.pi
            trials = [np.where(own, changed, best) for changed in (-best, turned, turned - math.pi)]
            # Turning a frequency's sign turns that of its phase.
            flipped = trials[0]
            trials += [
                np.where(other, phase, flipped) for other in picks for phase in (-best, -best % math.pi)
            ]
            for trial in trials:
                self._offer(trial, self._cost.measure(trial))
