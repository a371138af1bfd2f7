"""What the data permits: an ensemble of models that all suit the table, and where they part."""

from dataclasses import dataclass, replace

import numpy as np

from ..fitting.budget import estimate_seconds, has_hidden_steps
from ..fitting.driver import Run, fit, watch_by
from ..fitting.settings import Settings
from ..models.model import Model
from ..models.network import Network
from ..scanning.boundary import measure_leads
from ..scanning.sampling import round_points, sketch_lines
from ..scanning.view import View, lay_grid
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples

MOST_MODELS = 32
_FEWEST_MODELS = 6
_SECONDS = 1.5
_TICKS = 97
_UNEVENNESS = 2.0  # the spread of the logarithms of the rows' random weights
_MOST_UNEVEN_ROWS = 2_000  # a longer table leaves no room to explore, and uneven weights only slow its fits
_PRECISIONS = (2e-2, 2e-3, 2e-4)  # of the view: how coarsely a suggested point may be rounded
_MARGIN = 0.02  # of the view: a suggested point any nearer its edge would be half hidden
_FALLBACK_PENALTY = 0.1
_AGREEMENT = 0.005  # of the target's range: fits that stop at the goal can differ by this much


@dataclass(frozen=True)
class Ensemble:
    """`boundaries` holds every model's lines, as (x, y) pairs in table units.

    `disagreement` has shape (up, across), from the lower left: 0 where the models agree, and 1 where they
    split evenly, or where their numbers range as widely as the target's. `share` is the part of the view in
    which any two pick different classes; for a numeric target it is the mean disagreement.
    """

    models: tuple[Model, ...]
    boundaries: tuple[Array, ...]
    disagreement: Array
    share: float
    suggestion: Array | None
    method: str


def fit_ensemble(
    model: Model, samples: Samples, settings: Settings, view: View, progress: Progress = ignore_progress
) -> Ensemble:
    """Fit the design of `model` many times over, and compare the results across `view`."""
    models, method = _gather(model, samples, settings, progress)
    ticks = np.linspace(0, 1, _TICKS)
    grid, inputs = lay_grid(ticks, ticks), len(model.inputs)
    if model.classes:
        lines = [
            line
            for member in models
            for leads in measure_leads(member, view, grid).T
            for line in sketch_lines(leads.reshape(_TICKS, _TICKS))
        ]
        # Points on the members' own boundaries still split an ensemble thinner than the grid.
        extra = np.concatenate([np.empty((0, 2)), *lines])
        shares = np.concatenate([grid, extra[:: 1 + len(extra) // 1500]])
    else:
        lines, shares = [], grid
    points = view.to_points(shares)[:, :inputs]
    points[len(grid) :] = round_points(shares[len(grid) :], view, _PRECISIONS[-1])[:, :inputs]
    progress(0.95, "Comparing the models")
    answers = np.array([member.predict(points) for member in models])
    if model.classes:
        values = np.array([answers == label for label in range(model.classes)], np.float32)
        votes = values[:, :, : len(grid)].sum(axis=1, dtype=float)
        disagreement = np.minimum(1.0, 2 * (votes.sum(axis=0) - votes.max(axis=0)) / len(models))
        share = float((disagreement > 0).mean())
    else:
        values = np.where(np.isfinite(answers).all(axis=0), answers, 0.0)[None]
        values = (values / (np.ptp(samples.targets) or np.abs(samples.targets).max() or 1.0)).clip(
            -1e30, 1e30
        )
        disagreement = np.minimum(1.0, np.ptp(values[0], axis=0))
        share = float(disagreement.mean())
    best = _choose_query(values, len(grid), (np.abs(shares - 0.5) < 0.5 - _MARGIN).all(axis=1))
    suggestion = None if best is None else _round_query(models, shares[best], view)
    boundaries = tuple(map(view.to_positions, lines))
    return Ensemble(
        tuple(models), boundaries, disagreement.reshape(_TICKS, _TICKS), share, suggestion, method
    )


def _round_query(models: list[Model], shares: Array, view: View) -> Array:
    """`shares` as a point, with the fewest digits that leave every model's class as it is."""
    points = round_points(np.tile(shares, (len(_PRECISIONS), 1)), view, np.array(_PRECISIONS))
    points = points[:, : len(models[0].inputs)]
    is_whole = [models[0].encoder[at].kind != "number" for at in range(points.shape[1])]
    points = np.where(is_whole, points.round(), points)
    answers = np.array([model.predict(points) for model in models])
    is_alike = (answers == answers[:, -1:]).all(axis=0) | (not models[0].classes)
    query: Array = points[is_alike.argmax()]
    return query


def _choose_query(values: Array, grid: int, is_allowed: Array) -> int | None:
    """The point whose answer would explain the most variance among the models, over the first `grid` points.

    `values` has shape (classes, models, points). None if the models agree wherever a point `is_allowed`.
    """
    is_open = (np.ptp(values, axis=1) > _AGREEMENT).any(axis=0)
    if not (is_open & is_allowed).any():
        return None
    spread = values[:, :, is_open].astype(float)
    spread -= spread.mean(axis=1, keepdims=True)
    # On a line, or for an ensemble thinner than the grid, the open points stand in for the whole view.
    judged = spread[:, :, : int(is_open[:grid].sum()) or None]
    likeness = (judged @ judged.transpose(0, 2, 1)).sum(axis=0)
    variance = np.square(spread).sum(axis=(0, 1))
    explained = ((likeness @ spread) * spread).sum(axis=(0, 1)) / (variance + 0.1 * variance.max())
    return int(np.flatnonzero(is_open)[np.where(is_allowed[is_open], explained, -1).argmax()])


def _gather(
    model: Model, samples: Samples, settings: Settings, progress: Progress
) -> tuple[list[Model], str]:
    """The ensemble's models, and how they were made. Teaching optimizers are too slow, so this uses auto."""
    random = np.random.default_rng(settings.seed)
    samples = samples.take(samples.deal(settings.seed))
    plain = Settings(seed=settings.seed, penalty=settings.penalty, relative=settings.relative, settle=False)
    spent, shown = 0.0, 0.0
    models: list[Model] = []

    def run_fit(start: Model, weights: Array, settings: Settings, *, fresh: bool = True) -> Run:
        nonlocal spent, shown
        share = 0.9 * max(len(models) / MOST_MODELS, min(spent / _SECONDS, len(models) / _FEWEST_MODELS, 1.0))
        shown = max(shown, share)
        watch = watch_by(progress, "Fitting many times over", shown, 0.0)
        weighted = replace(samples, weights=samples.weights * weights)
        seeded = replace(settings, seed=int(random.integers(2**32)))
        run = fit(start, weighted, seeded, fresh=fresh, watch=watch)
        spent += estimate_seconds(run.model, len(samples), run.steps)
        return run

    def has_enough() -> bool:
        return len(models) >= (_FEWEST_MODELS if spent > _SECONDS else MOST_MODELS)

    first = run_fit(model, np.ones(len(samples)), plain)
    is_exact = first.stop == "goal" and not settings.penalty
    if is_exact:
        models.append(first.model)
        # A fit stops as soon as every row is right, so with uneven weights it passes close by the light rows.
        unevenness = _UNEVENNESS if model.classes and len(samples) <= _MOST_UNEVEN_ROWS else 0.0
        for _ in range(2 * MOST_MODELS):
            if has_enough() or spent > 3 * _SECONDS:
                break
            weights = np.exp(random.normal(0, unevenness, len(samples)))
            run = run_fit(model, weights, replace(plain, budget=200 + 4 * first.steps))
            if run.stop == "goal":
                models.append(run.model)
        if len(models) > 1:
            return models, f"{len(models)} fits from different starts, each of which gets every row right"
        models.clear()
    if model.classes and not settings.penalty:
        plain = replace(plain, penalty=_FALLBACK_PENALTY)
    # A power sum's terms, or a long table's fit, would cost too much to find again for each resample.
    fresh, budget, spent = isinstance(model, Network) and spent < _SECONDS / MOST_MODELS, 150, 0.0
    if has_hidden_steps(model):  # Steps have no slope, so from the first fit they would never move.
        fresh, budget = True, 14
    while not has_enough():
        weights = random.exponential(size=len(samples))
        models.append(run_fit(first.model, weights, replace(plain, budget=budget), fresh=fresh).model)
    reason = "fits of every row are hard to find" if is_exact else "this design doesn't fit every row"
    reason = "the aim is to predict new rows" if settings.penalty else reason
    return models, f"{len(models)} fits to randomly resampled rows, since {reason}"
