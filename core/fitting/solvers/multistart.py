"""The optimizer that needs no tuning: go downhill from random starts, then settle."""

import math
from collections import deque
from collections.abc import Generator
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from ...models.formula import FormulaModel
from ...models.network import Network
from ...shared_types import Array
from ..budget import estimate_step_seconds
from ..initialization import TIMID, initialize_weights
from ..max_margin import settle, sharpen
from ..objective import Objective
from ..problem import Iterate, Iterates, Problem
from .annealing import harden
from .constants.search import fit_constants
from .minimize import is_held_back, minimize
from .power_sum import search_power_sum

_MOST_STARTS = 64
_BOLDNESS = (1.0, 0.6, 1.5, 1.0, 2.5)
_SETTLING_SECONDS = 0.004
_POLISHING_WINDOW, _POLISHING_GAIN = 2, 4  # past the goal, so many steps must cut the MSE so many times


class _End(NamedTuple):
    """Where one start led."""

    cost: float
    steps: int
    vector: Array
    is_at_goal: bool


_Attempt: TypeAlias = Generator[Iterate, None, _End]


class _Patience(NamedTuple):
    """Restarts end after so many `steps` or `seconds`, or when a `quorum` agrees on the lowest cost."""

    steps: int
    seconds: float
    quorum: int
    tolerance: float

    def has_ended(self, problem: Problem, ends: list[_End]) -> bool:
        lowest = min(end.cost for end in ends)
        agreeing = sum(end.cost <= lowest * (1 + self.tolerance) for end in ends)
        allowance = min(self.steps, _count_steps(problem, self.seconds))
        return agreeing >= self.quorum or sum(end.steps for end in ends) > allowance


# A penalty smooths most side valleys away. Without one, a numeric fit has many, and the deepest is narrow.
_PENALIZED = _Patience(150, 0.1, 2, 1e-3)
_SEPARATING = _Patience(3_000, 2.0, 12, 1e-3)
_NUMERIC = _Patience(8_000, 0.8, 8, 1e-7)


def _count_steps(problem: Problem, seconds: float) -> int:
    return int(seconds / estimate_step_seconds(problem.model, len(problem.samples)))


def choose_budget(problem: Problem) -> int:
    return min(10_000, max(300, _count_steps(problem, 4.0)))


def optimize(problem: Problem) -> Iterates:
    model = problem.model
    if isinstance(model, FormulaModel):
        return fit_constants(problem, model)
    if not isinstance(model, Network):
        return search_power_sum(problem)
    if any(node.activation == "step" for node in model.graph.nodes):
        return harden(problem, model, _fit_smooth, choose_budget(problem))
    return _fit_smooth(problem, model)


def _fit_smooth(problem: Problem, model: Network) -> Iterates:
    """Start again and again, until the goal is met or patience ends."""
    samples, settings = problem.samples, problem.settings
    objective = _build_objective(problem, model)
    random = np.random.default_rng(settings.seed)
    is_separating = samples.classes and not settings.penalty
    # Without hidden nodes the cost is one bowl, and a second start would find nothing new.
    is_timid = is_held_back(len(objective.start), settings.penalty)
    starts = 1 if len(model.graph.layers) == 2 or is_timid or not problem.fresh else _MOST_STARTS
    patience = _PENALIZED if settings.penalty else _SEPARATING if samples.classes else _NUMERIC
    ends: list[_End] = []
    for attempt in range(starts):
        if problem.fresh:
            boldness = TIMID if is_timid else _BOLDNESS[attempt % len(_BOLDNESS)]
            vector = initialize_weights(objective, random, boldness)
            vector = _warm_up(objective, vector, settings.penalty, random)
        else:
            vector = objective.start
        if is_separating:
            end = yield from _separate(problem, objective, vector, random)
        else:
            smooth = attempt % 2 == 0 and problem.fresh
            end = yield from _converge(problem, objective, vector, random, smooth=smooth)
        if end.is_at_goal:
            return (yield from _finish(problem, objective, end, random)) if is_separating else None
        ends.append(end)
        if patience.has_ended(problem, ends):
            break
    return None


def _build_objective(problem: Problem, model: Network) -> Objective:
    """Single precision doubles the speed of large products, so it is used where its rounding can't show."""
    samples, settings = problem.samples, problem.settings
    is_coarse = samples.classes or settings.penalty >= 1e-3 or settings.goal > 1e-4
    precision = np.float32 if is_coarse and len(samples) * len(model.parameters) > 20_000 else np.float64
    return Objective(
        model,
        samples,
        "cross-entropy" if samples.classes else "mse",
        precision=precision,
        pulse=problem.pulse,
    )


def _warm_up(objective: Objective, vector: Array, penalty: float, random: np.random.Generator) -> Array:
    """On a large table, get close on a sample first. The rows are in hash order, so a stride is fair."""
    if objective.rows < 8 * max(400, 4 * len(vector)):
        return vector
    sample = objective.thin(8)
    vector = _warm_up(sample, vector, penalty, random)
    path = minimize(sample, vector, penalty / 8 + 0.1, random, window=2, gain=0.05)
    return list(islice(path, 100))[-1][0]


def _least_gain(problem: Problem) -> float:
    """Conflicting rows leave a cost that no step can remove, which makes real gains look small."""
    return 1e-5 if problem.floor else 0.02


def _separate(problem: Problem, objective: Objective, start: Array, random: np.random.Generator) -> _Attempt:
    """One try at the goal for classes."""
    path = minimize(objective, start, 0.0, random, window=8 + len(start) // 8, gain=_least_gain(problem))
    for steps, (vector, cost) in enumerate(path, start=1):
        mse = objective.mse
        yield Iterate(partial(objective.restore, vector), mse, mse, provisional=True, is_restart=steps == 1)
        if mse < problem.goal:
            return _End(cost, steps, vector, True)
        if mse < 0.2 and (sharp := sharpen(objective, vector, problem.goal)) is not None:
            yield Iterate(partial(objective.restore, sharp), objective.mse, objective.mse, "sharpening", True)
            return _End(cost, steps, vector, True)
    return _End(cost, steps, vector, False)


def _finish(problem: Problem, objective: Objective, end: _End, random: np.random.Generator) -> Iterates:
    """Settle a fit that has met its goal. If it can't get back to the goal from there, that fit stands."""
    # Under a loose goal rows may stay on the wrong side, and then there is no margin to settle in.
    if not problem.settings.settle or (np.abs(objective.errors).max() >= 0.5 and not problem.floor):
        return None
    allowance = max(_count_steps(problem, _SETTLING_SECONDS), end.steps * 3 // 2)
    settled = yield from settle(objective, end.vector, random, allowance, may_restart=problem.fresh)
    for vector, _ in minimize(objective, settled, 0.0, random, window=5, gain=_least_gain(problem)):
        sharp = sharpen(objective, vector, problem.goal)
        yield Iterate(
            partial(objective.restore, vector if sharp is None else sharp), objective.mse, 1, "sharpening"
        )
        if sharp is not None:
            break
    return None


def _converge(
    problem: Problem, objective: Objective, vector: Array, random: np.random.Generator, *, smooth: bool
) -> _Attempt:
    """One run to the bottom, for a numeric target or under a penalty."""
    settings, steps = problem.settings, 0
    if settings.penalty:
        stages = [(settings.penalty, 3, 1e-3)]
    elif smooth and settings.settle:
        # A first pass under a light penalty picks a smooth curve from the many that fit.
        stages = [(1e-4, 3, 0.05), (0.0, 10, 2e-3)]
    else:
        stages = [(0.0, 10, 2e-3)]
    for penalty, window, gain in stages:
        earlier = deque([math.inf] * _POLISHING_WINDOW, _POLISHING_WINDOW)
        for vector, cost in minimize(objective, vector, penalty, random, window=window, gain=gain):  # noqa: B020
            steps, mse = steps + 1, objective.mse
            # Near an exact fit the error plunges on past the goal. A few more steps turn 2.9996 into 3.
            is_plunging = 1e-18 * problem.goal < mse < earlier[0] / _POLISHING_GAIN
            earlier.append(mse)
            goes_on = settings.settle and (penalty > 0 or is_plunging)
            yield Iterate(partial(objective.restore, vector), mse, cost, "searching", goes_on, steps == 1)
            if mse < problem.goal and penalty and not settings.penalty:
                break
    return _End(cost, steps, vector, objective.mse < problem.goal)
