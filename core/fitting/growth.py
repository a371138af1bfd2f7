"""Meeting every row that was placed on purpose, while the function stays put far away from them.

The design takes as many of those rows as it can without moving elsewhere. Each of the others gets a bump.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..caching import remember
from ..models.model import Model
from ..models.network import Network
from ..models.terms import Term, add_terms
from ..shared_types import Array
from ..tables.samples import Samples
from .bumps import WIDEST, Box, measure_margins, place_bumps
from .driver import KEPT, Frame, Mark, Run, Watcher
from .duplicates import sort_rows
from .max_margin import sharpen
from .metrics import find_wrong, measure_errors, measure_mse
from .objective import Objective
from .problem import Iterate
from .sample_weights import find_ignored, fit_weighted
from .settings import Settings

MOST_BUMPS = 40
"""More rows than this against the design are new data, which the design fits as it can."""
_NEAR = 2 * WIDEST  # the reach of a placed row, as a share of the rows' box
_MOST_MOVED = 0.04  # beyond that reach: the share that may change class, or the RMS shift over the range
_PROBES = 1_024
_LEAST_PATIENCE = 60  # steps for a short run
_OVERSHOOT = 1.5  # the largest shift of a curve anywhere, over the largest at a placed row


class _Stopped(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run


def fit_growing(
    model: Model,
    samples: Samples,
    placed: Array,
    settings: Settings,
    watch: Watcher | None,
    *,
    is_noisy: bool,
) -> tuple[Run, list[Term]]:
    """The run of the design, and the terms to add to its model so that the mask `placed` is met."""

    def fit_with(chosen: Array, start: Model | None = None, **changes: Any) -> Run:
        part, tried = samples.take(chosen), replace(settings, **changes)
        run = fit_weighted(
            start or model,
            part,
            placed[chosen],
            tried,
            fresh=not start,
            watch=watch,
            insist=is_noisy,
            tries=2,
        )
        if run.stop == "stopped":
            raise _Stopped(run)
        return replace(run, settings=settings)

    def try_with(chosen: Array, first: Run) -> Run:
        """Most tries fail, so each begins as a short run that doesn't settle."""
        if not isinstance(model, Network):
            # A search for other exponents or constants is slow, and what it found would be far from `first`.
            return fit_with(chosen, first.model)
        if is_noisy:
            return fit_with(chosen)
        run = fit_with(chosen, settle=False, budget=max(_LEAST_PATIENCE, first.steps // 2))
        return fit_with(chosen) if run.stop in ("goal", "converged", "conflict") else run

    if not is_noisy:
        # No exact fit can meet a row that contradicts another outright. That is reported as a conflict.
        placed = placed & ~np.isin(
            samples.rows, [row for rows in sort_rows(samples)[1].groups for row in rows]
        )
    everything, others = np.ones(len(samples), bool), samples.take(~placed)
    try:
        if len(np.unique(others.targets)) < 2 or not placed.any():  # There is no earlier function to keep.
            base = whole = fit_with(everything)
        else:
            # Every click starts from this same fit, so it is kept, without its frames and their memory.
            key = ("unforced", _describe(model), others.digest, settings, is_noisy)
            first = remember(key, lambda: replace(fit_with(~placed), frames=()))
            base, whole, order = first, try_with(everything, first), _rank(first.model, samples, placed)
            for count in _list_counts(len(order)):
                chosen = ~placed | np.isin(np.arange(len(samples)), order[:count])
                run = whole if count == len(order) else try_with(chosen, first)
                if _is_calm(run, first, samples.take(chosen), placed[chosen], is_noisy=is_noisy):
                    base = run
                    break
    except _Stopped as stopped:
        return stopped.run, []
    # The loss curve shows the design's try at all the rows, and then the growth.
    base = replace(base, frames=whole.frames, steps=whole.steps, marks=whole.marks, conflicts=whole.conflicts)
    terms = meet_rows(base.model, samples, placed, is_noisy=is_noisy)
    return (whole, []) if terms is None else (base, terms)


def keep_weights(model: Model, samples: Samples, settings: Settings) -> Run:
    """A run of no steps, for weights that came from elsewhere."""
    mse = measure_mse(model, samples)
    start = Frame(0, Iterate(lambda: model, mse, mse))
    return Run(model, mse, "converged", 0, 0.0, (start,), sort_rows(samples)[1], settings)


def meet_rows(model: Model, samples: Samples, placed: Array, *, is_noisy: bool) -> list[Term] | None:
    """Bumps for the `placed` rows that `model` misses, or None if that would take too many."""
    missed = find_ignored(model, samples, placed)
    if missed.sum() > MOST_BUMPS:
        return None
    return place_bumps(model, samples, missed, placed, is_noisy=is_noisy) if missed.any() else []


def finish_growth(run: Run, terms: list[Term], samples: Samples, *, is_exact: bool) -> Run:
    """`run` with `terms` added to its model, and its error and stop on all of `samples`."""
    model, settings, conflicts = (
        add_terms(run.model, terms) if terms else run.model,
        run.settings,
        run.conflicts,
    )
    goal = settings.goal * (1.0 if samples.classes else float(samples.targets.var()))
    if is_exact and samples.classes and isinstance(model, Network) and not model.has_step_output:
        objective = Objective(model, samples, "cross-entropy", standardize=False)
        objective.measure(objective.start)
        if (
            objective.mse >= goal
            and (sharp := sharpen(objective, objective.start, goal, sure=0.5)) is not None
        ):
            model = objective.restore(sharp)
    mse, stop = measure_mse(model, samples), run.stop
    if mse < goal:
        stop = "goal"
    elif stop in ("goal", "conflict"):
        stop = "conflict" if conflicts.groups else "stalled" if samples.classes else "converged"
    number = run.steps + 1 if terms else run.steps
    frames = [frame for frame in run.frames if frame.number < number]
    frames.append(Frame(number, Iterate(lambda: model, mse, mse, "growing" if terms else KEPT)))
    marks = (*run.marks, Mark(number, "growing")) if terms else run.marks
    return replace(run, model=model, mse=mse, stop=stop, steps=number, frames=tuple(frames), marks=marks)


def _describe(model: Model) -> bytes:
    """What a fresh fit depends on. A network's free weights are drawn anew, so they don't count."""
    if isinstance(model, Network):
        model = model.with_parameters(np.where(model.locked, model.parameters, 0.0))
    return model.digest


def _rank(model: Model, samples: Samples, placed: Array) -> Array:
    """The indices of the `placed` rows, from the one that `model` is nearest to meeting."""
    rows = np.flatnonzero(placed)
    own = samples.take(rows)
    if own.classes:
        gaps = -measure_margins(model.scores(own.inputs), own.targets)
    else:
        gaps = measure_errors(model, own)
    return rows[np.lexsort((own.targets, *own.inputs.T, gaps))]


def _list_counts(placed: int) -> list[int]:
    """How many placed rows to offer the design: all, all but the hardest, then ever half as many."""
    halves = [placed >> shift for shift in range(1, placed.bit_length())]
    return [count for count in dict.fromkeys([placed, placed - 1, *halves]) if count]


def _is_calm(run: Run, first: Run, samples: Samples, placed: Array, *, is_noisy: bool) -> bool:
    """Whether `run` meets the `placed` rows, and keeps to `first` on the others and far away."""
    others, spread = samples.take(~placed), float(np.ptp(samples.targets[~placed]))
    if run.stop == "budget" or find_ignored(run.model, samples, placed).any():
        return False
    if samples.classes:
        lost = find_wrong(run.model, others).mean() - find_wrong(first.model, others).mean()
        is_harmful = lost > (_MOST_MOVED / 2 if is_noisy else 0)
    else:
        is_harmful = (
            math.sqrt(measure_mse(run.model, others)) > math.sqrt(first.mse) + _MOST_MOVED / 4 * spread
        )
    if is_harmful:
        return False
    probes = lay_probes(run.model, samples)
    distances = Box(run.model, samples).measure_distances(probes, samples.inputs[placed])
    is_far = distances.min(axis=1) > _NEAR**2
    before, after = first.model.predict(probes), run.model.predict(probes)
    if samples.classes:
        return bool((is_far & (before != after)).mean() <= _MOST_MOVED)
    with np.errstate(all="ignore"):
        shifts = np.abs(np.nan_to_num(after - before)).clip(0, 1e100)
    asked = float(measure_errors(first.model, samples.take(placed)).max())
    is_smooth = shifts.max() <= _OVERSHOOT * asked + _MOST_MOVED * spread
    return bool(is_smooth and math.sqrt(np.square(shifts * is_far).mean()) <= _MOST_MOVED * spread)


def lay_probes(model: Model, samples: Samples) -> Array:
    """Points all over the rows' box."""
    points = model.encoder.fill(samples.inputs)
    probes = np.random.default_rng(0).uniform(
        points.min(axis=0), points.max(axis=0), (_PROBES, points.shape[1])
    )
    return np.where([model.encoder[at].is_category for at in range(points.shape[1])], probes.round(), probes)
