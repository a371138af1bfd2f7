"""Choosing a design and a penalty by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ..errors import InputError
from ..models.designs import count_free_parameters
from ..models.model import Model
from ..models.network import Network
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples
from .driver import fit
from .metrics import count_confusion
from .settings import Settings

Aim: TypeAlias = Literal["exact", "general"]

_SEARCH_ROWS = 3_000
_FOLD_BUDGET = 120
_CLASS_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
_NUMBER_PENALTIES = (10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-9)


@dataclass(frozen=True)
class Trial:
    """A design at its best penalty. `error` is the cross-validated share of rows wrong, or RMS error.

    `misses` counts the wrong rows of each class.
    """

    design: str
    parameters: int
    penalty: float
    error: float
    misses: tuple[int, ...]


@dataclass(frozen=True)
class Choice:
    """What a search found. `counts` holds the rows of each class that it tested, out of `rows` in all.

    `digest` is that of the samples, to tell when the figures belong to an earlier table.
    """

    chosen: Trial
    baseline: Trial
    trials: tuple[Trial, ...]
    rows: int
    counts: tuple[int, ...]
    digest: str


def list_designs(samples: Samples) -> list[str]:
    """The designs that `auto` tries, simplest first."""
    inputs = samples.inputs.shape[1]
    simple = ["line", *["power:1"] * (not samples.classes and inputs <= 4), *["quadratic"] * (inputs <= 6)]
    simple += ["cubic"] * (inputs == (2 if samples.classes else 1) and samples.classes <= 2)
    simple += ["power:2"] * (not samples.classes and inputs <= 2)
    return [*simple, "3:tanh", "8:tanh", "16:tanh", "16,16:tanh"]


class _Validator:
    """Scores models on rows that they weren't trained on, always over the same folds."""

    def __init__(self, samples: Samples, settings: Settings, tick: Callable[[], None]) -> None:
        self.samples = samples = _thin(samples, settings.seed)
        self.settings = Settings(seed=settings.seed, goal=settings.goal, relative=settings.relative)
        self._tick = tick
        count = min(len(samples), 5 if len(samples) <= 1_000 else 3)
        self.folds = np.empty(len(samples), int)
        self.folds[samples.deal(settings.seed)] = np.arange(len(samples)) % count

    def score(self, design: str, model: Model, penalty: float) -> tuple[Trial, Array]:
        """The trial, and each row's loss. The loss tells close rivals apart better than a count of misses."""
        samples = self.samples
        settings = replace(
            self.settings, penalty=penalty, budget=_FOLD_BUDGET if penalty else 3 * _FOLD_BUDGET
        )
        losses, predicted = np.empty(len(samples)), np.empty(len(samples))
        for fold in range(self.folds.max() + 1):
            self._tick()
            held, fitted = (
                samples.take(self.folds == fold),
                fit(model, samples.take(self.folds != fold), settings).model,
            )
            predicted[self.folds == fold] = fitted.predict(held.inputs)
            if samples.classes:
                chances = fitted.outputs(held.inputs)
                chances = chances if samples.classes > 2 else np.column_stack([1 - chances, chances])
                own = np.nan_to_num(chances[np.arange(len(held)), held.targets])
                losses[self.folds == fold] = -np.log(np.maximum(own, 0.01))
        misses: tuple[int, ...] = ()
        if samples.classes:
            right = count_confusion(samples.targets, predicted.astype(int), samples.classes).diagonal()
            misses = tuple((np.bincount(samples.targets, minlength=samples.classes) - right).tolist())
            error = sum(misses) / len(samples)
        else:
            spread = float(samples.targets.std()) or 1.0
            losses = np.nan_to_num(np.abs(predicted - samples.targets) / spread, nan=10.0).clip(0, 1e6) ** 2
            error = spread * float(np.sqrt(losses.mean()))
        return Trial(design, count_free_parameters(model), penalty, error, misses), losses

    def tune(self, design: str, model: Model, first: float) -> tuple[Trial, Array]:
        """Walk the penalties from `first` in whichever direction helps. A power sum takes none."""
        if not isinstance(model, Network):
            return self.score(design, model, 0.0)
        ladder = _CLASS_PENALTIES if self.samples.classes else _NUMBER_PENALTIES
        at = start = ladder.index(first) if first in ladder else 3
        best = self.score(design, model, ladder[at])
        for direction in (1, -1):
            while 0 <= at + direction < len(ladder) and (direction == 1 or at <= start):
                rival = self.score(design, model, ladder[at + direction])
                if not rival[1].mean() < 0.998 * best[1].mean():
                    break
                at, best = at + direction, rival
        return best


def _thin(samples: Samples, seed: int) -> Samples:
    """A fair sample of a large table, small enough to search quickly."""
    if len(samples) <= _SEARCH_ROWS:
        return samples
    return samples.take(samples.deal(seed)[np.linspace(0, len(samples) - 1, _SEARCH_ROWS).astype(int)])


def choose(
    models: Sequence[tuple[str, Model]],
    baseline: Model,
    samples: Samples,
    aim: Aim,
    settings: Settings,
    progress: Progress = ignore_progress,
) -> Choice:
    """Pick from named `models`, which come simplest first, and compare the pick with a straight line.

    For `general`: the simplest that predicts as well as the best. For `exact`: the simplest that fits every row.
    """
    if len(samples) < 2:
        raise InputError("Choosing a design needs at least two complete rows.")
    share, doing = 0.0, ""
    validator = _Validator(samples, settings, lambda: progress(share, doing))
    scored: list[tuple[Trial, Array]] = []
    if aim == "exact":
        fits = []
        for index, (design, model) in enumerate(models):
            share, doing = index / len(models), f"Trying {design}"
            quick = replace(validator.settings, settle=False)
            run = fit(model, validator.samples, quick, watch=lambda *_: bool(progress(share, doing)))  # type: ignore[func-returns-value]  # noqa: B023
            fits.append((run.mse, index))
            if run.stop in ("goal", "conflict"):
                break
        scored.append(validator.score(*models[min(fits)[1]], 0.0))
        chosen = scored[0][0]
    else:
        for index, (design, model) in enumerate(models):
            share, doing = index / len(models), f"Trying {design}"
            scored.append(validator.tune(design, model, scored[-1][0].penalty if index > 1 else 0.0))
            best = min(scored, key=lambda pair: pair[1].mean())
            chosen = next(trial for trial, losses in scored if _is_as_good(trial, losses, *best))
            is_perfect = not chosen.error if samples.classes else best[1].mean() < 1e-12
            # Depth is slow to try, and helps only where width was still helping.
            if is_perfect or (
                design == "16:tanh"
                and not chosen.design.endswith(("8:tanh", "16:tanh"))
                and best[1].mean() < 0.5
            ):
                break
    trials = tuple(trial for trial, _ in scored)
    line = (
        next((trial for trial in trials if trial.design == "line"), None)
        or validator.tune("line", baseline, 0.0)[0]
    )
    tested = validator.samples
    counts = tuple(np.bincount(tested.targets, minlength=tested.classes).tolist()) if tested.classes else ()
    return Choice(chosen, line, trials, len(tested), counts, samples.digest)


def _is_as_good(trial: Trial, losses: Array, best: Trial, best_losses: Array) -> bool:
    """Within a standard error of the best, row for row; or, for classes, with no more misses in any."""
    gaps = losses - best_losses
    standard_error = float(gaps.std()) / len(gaps) ** 0.5
    if trial.misses and max(np.subtract(trial.misses, best.misses)) <= 0 and best.error < 0.05:
        return True
    return bool(
        gaps.mean() <= min(standard_error, 0.5 * best_losses.mean()) + 0.01 * best_losses.mean() + 1e-12
    )
