"""Choosing a design and a penalty: the simplest that does as well as the best."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ...errors import InputError
from ...models.model import Model
from ...models.power_sum import PowerSum
from ...shared_types import Progress, ignore_progress
from ...tables.samples import Samples
from ..settings import Settings
from .cross_validation import Trial as Trial
from .cross_validation import Validation, Validator
from .power_terms import choose_terms

Aim: TypeAlias = Literal["exact", "general"]
AimSetting: TypeAlias = Literal["auto", "exact", "general"]

NETWORKS = ("3:tanh", "8:tanh", "16:tanh", "16,16:tanh")
LAW = 5e-3
"""A simple form that misses less than this share of a numeric target's variance may be its law."""
_LAST_RESORT_PENALTY = 0.1
_STEEPEST = 10
_STEADY = 0.01  # a cross-validated loss that no larger design need improve on


@dataclass(frozen=True)
class Selection:
    """What a search found. `counts` holds the rows of each class that it tested, out of `rows` in all.

    `digest` is that of the samples, to tell when the figures belong to an earlier table.
    """

    chosen: Trial
    baseline: Trial
    trials: tuple[Trial, ...]
    rows: int
    counts: tuple[int, ...]
    digest: str
    aim: Aim = "general"


def list_designs(samples: Samples, derived: int = 0) -> list[str]:
    """The designs that `auto` tries, simplest first, when there are also so many `derived` inputs.

    `power` stands for a sum of two terms or more.
    """
    inputs = samples.inputs.shape[1]
    takes_powers = not samples.classes and inputs <= 4 and not derived
    simple = {
        "line": True,
        "power:1": takes_powers,
        "quadratic": inputs + derived <= 6,
        "cubic": inputs == (2 if samples.classes else 1) and samples.classes <= 2,
        "power": takes_powers,
    }
    return [*(design for design, suits in simple.items() if suits), *NETWORKS]


def choose(
    designs: Sequence[str],
    build: Callable[[str], Model],
    baseline: Model,
    samples: Samples,
    aim: Aim,
    settings: Settings,
    progress: Progress = ignore_progress,
) -> Selection:
    """Pick from `designs`, which come simplest first, and compare the pick with the straight line `baseline`.

    For `general`: the simplest that predicts as well as the best. For `exact`: the simplest that fits every
    row, or else the closest.
    """
    if len(samples) < 2:
        raise InputError("Choosing a design needs at least two complete rows.")
    share, doing = 0.0, "Preparing the search"

    def report(*_: object) -> None:
        progress(share, doing)

    report()
    validator = Validator(samples, settings, report)

    def build_each() -> Iterator[tuple[str, Model]]:
        nonlocal share, doing
        for index, design in enumerate(designs):
            share, doing = index / len(designs), f"Trying {design}"
            if design == "power":
                terms = choose_terms(baseline.inputs, validator.studied, validator.settings, report)
                design = f"power:{max(2, terms)}"
            yield design, build(design)

    chosen, scores = (_choose_exact if aim == "exact" else _choose_general)(build_each(), validator)
    trials = tuple(score.trial for score in scores)
    line = next((t for t in trials if t.design == "line"), None) or validator.tune("line", baseline).trial
    tested = validator.tested
    counts = tuple(np.bincount(tested.targets, minlength=tested.classes).tolist()) if tested.classes else ()
    return Selection(chosen.trial, line, trials, len(tested), counts, samples.digest, aim)


def _choose_exact(
    models: Iterator[tuple[str, Model]], validator: Validator
) -> tuple[Validation, list[Validation]]:
    scores: list[Validation] = []
    missed: list[tuple[float, str, Model]] = []
    for design, model in models:
        run = validator.fit(model, validator.studied, replace(validator.settings, settle=False))
        if _has_spike(run.model):
            continue
        if run.stop not in ("goal", "conflict"):
            missed.append((run.mse, design, model))
            continue
        scores.append(validator.score(design, model, 0.0))
        # A network that can only just pass through noisy numbers swings wildly between them.
        if validator.tested.classes or design not in NETWORKS or scores[-1].loss < _STEADY:
            break
    if not scores:
        _, design, model = min(missed, key=lambda entry: entry[0])
        scores.append(validator.score(design, model, 0.0))
    if scores[0].trial.design in NETWORKS and not validator.tested.classes:
        # All that a network can add to a law is its measurement errors, and then it predicts no better.
        close = LAW * float(validator.studied.targets.var())
        laws = [(design, model) for mse, design, model in missed if mse < close and design not in NETWORKS]
        scores[:0] = [validator.score(design, model, 0.0) for design, model in laws]
    return _pick_simplest(scores), scores


def _has_spike(model: Model) -> bool:
    """Whether a power sum reaches an outer row with a term so steep that it would explode just beyond it."""
    if not isinstance(model, PowerSum):
        return False
    used = model.terms[model.terms[:, 0] != 0]
    return len(used) > 1 and float(np.abs(used[:, 1:]).max()) > _STEEPEST


def _choose_general(
    models: Iterator[tuple[str, Model]], validator: Validator
) -> tuple[Validation, list[Validation]]:
    tested = validator.tested
    scores: list[Validation] = []
    for design, model in models:
        scores.append(validator.tune(design, model, min((score.loss for score in scores), default=1.0)))
        chosen = _pick_simplest(scores)
        if not chosen.trial.error if tested.classes else chosen.loss < validator.settings.goal:
            break
        guessing = 1 - np.bincount(tested.targets).max() / len(tested) if tested.classes else 0.0
        is_lost = chosen.trial.error > 0.7 * guessing if tested.classes else chosen.loss > 0.5
        # Depth is slow to try, and helps only where width was still helping or nothing has.
        if design == NETWORKS[-2] and chosen.trial.design not in NETWORKS[1:] and not is_lost:
            break
        if design == NETWORKS[-1] and tested.classes and is_lost:
            # On a fine pattern, such as two spirals, confident misses outweigh all that a network gets right.
            bold = validator.score(design, model, _LAST_RESORT_PENALTY)
            luck = 2.5 * math.sqrt(guessing * (1 - guessing) / len(tested))
            if bold.trial.error < min(guessing, chosen.trial.error) - luck:
                chosen = scores[-1] = bold
    return chosen, scores


def _pick_simplest(scores: list[Validation]) -> Validation:
    best = min(scores, key=lambda score: score.loss)
    return next(score for score in scores if _is_as_good(score, best))


def _is_as_good(score: Validation, best: Validation) -> bool:
    """Within a standard error of the best, row for row; or, with few misses, no more of them in any class."""
    misses = score.trial.misses
    if misses and max(np.subtract(misses, best.trial.misses)) <= 0 and best.trial.error < 0.05:
        return True
    gaps = score.losses - best.losses
    standard_error = float(gaps.std()) / math.sqrt(len(gaps))
    return bool(gaps.mean() <= min(standard_error, 0.5 * best.loss) + 0.01 * best.loss + 1e-12)
