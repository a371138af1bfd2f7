"""Trimming: removing the links and terms that a fit doesn't need, re-optimizing on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..fitting.driver import fit
from ..fitting.growth import lay_probes
from ..fitting.metrics import find_wrong, measure_differences, measure_mse
from ..fitting.settings import Settings
from ..models.activations import ACTIVATIONS
from ..models.graph import BIAS
from ..models.model import Model
from ..models.network import Network
from ..models.power_sum import PowerSum
from ..shared_types import Array, Progress, ignore_progress
from ..tables.samples import Samples

_MOST_ROWS = 2_000
_TOLERANCE = 0.03  # the share by which trimming may raise an MSE that is above the goal
_MOST_NOISE = 0.002  # the most MSE that is put down to the luck of the sample
_REFIT_STEPS = 60
_MOST_MOVED = 0.015  # of the probes: a circle that becomes a rounded square moves about 5%


@dataclass(frozen=True)
class Trimming:
    """`removed` holds parameter names. The counts are of the weights, coefficients and exponents in use."""

    model: Model
    removed: tuple[str, ...]
    count_before: int
    count_after: int
    mse_before: float
    mse_after: float


def trim(
    model: Model, samples: Samples, settings: Settings, progress: Progress = ignore_progress
) -> Trimming:
    """Remove what can go while the fit stays at its goal, or about as good as it was. Locked values stay.

    The least needed parts are tried first, several at a time for as long as that works.
    """
    if not len(samples):
        raise InputError("There are no complete rows to trim by. Add some rows first.")
    before = measure_mse(model, samples)
    if not np.isfinite(before):
        raise InputError("The model has no finite answer for some rows. Optimize it before trimming.")
    with np.errstate(all="ignore"):
        trimmer = _Trimmer(model, samples, settings)
        trimmed = trimmer.run(progress)
    if isinstance(trimmed, Network):
        sources = trimmed.graph.ends[0]
        trimmed = trimmed.trimmed(np.flatnonzero(_find_gone(trimmed) & (sources != BIAS)).tolist())
    is_removed = _find_gone(trimmer.model) & ~_find_gone(model)
    removed = [name for name, flag in zip(model.parameter_names(), is_removed, strict=True) if flag]
    if isinstance(trimmed, PowerSum):
        is_kept = trimmed.terms[:, 0] != 0
        is_kept[0] |= not is_kept.any()
        mask = np.append(np.repeat(is_kept, trimmed.terms.shape[1]), True)
        trimmed = replace(trimmed, parameters=trimmed.parameters[mask], locked=trimmed.locked[mask])
    count = int((~_find_gone(model)).sum())
    return Trimming(
        trimmed, tuple(removed), count, count - len(removed), before, measure_mse(trimmed, samples)
    )


def _find_gone(model: Model) -> Array:
    gone: Array = model.locked & (model.parameters == 0)
    return gone


def _remove(model: Model, indices: Sequence[int]) -> Model:
    """Lock `indices` at 0, and with them whatever no longer reaches the output."""
    gone = _find_gone(model)
    gone[list(indices)] = True
    if isinstance(model, Network):
        sources, targets = model.graph.ends
        for layer in model.graph.layers[-2:0:-1]:
            gone |= np.isin(targets, np.setdiff1d(layer, sources[~gone])) & ~model.locked
    elif isinstance(model, PowerSum):
        terms = gone[:-1].reshape(-1, len(model.inputs) + 1)
        terms |= terms[:, :1]
    return replace(model, parameters=np.where(gone, 0.0, model.parameters), locked=model.locked | gone)


def _count_step_layers(model: Model) -> int:
    """Hidden layers with step nodes. For these, one step of the optimizer is a whole fit of its own."""
    hidden = model.graph.nodes[: model.graph.layers[-1].start] if isinstance(model, Network) else ()
    return len({node.layer for node in hidden if node.activation == "step"})


def _has_exact_formula(model: Model) -> bool:
    hidden = model.graph.nodes[: model.graph.layers[-1].start] if isinstance(model, Network) else ()
    return all(ACTIVATIONS[node.activation].degree for node in hidden)


def _label_probes(model: Model, samples: Samples) -> Samples:
    """Points all over the rows' box, with the model's own classes."""
    points = lay_probes(model, samples)
    points = points[model.predict(points) >= 0]
    return Samples(points, model.predict(points), model.classes, np.ones(len(points)), np.arange(len(points)))


def _join(first: Samples, second: Samples) -> Samples:
    inputs, targets = np.vstack([first.inputs, second.inputs]), np.append(first.targets, second.targets)
    return Samples(
        inputs, targets, first.classes, np.append(first.weights, second.weights), np.arange(len(targets))
    )


def _count_tries(model: Model, sample: Samples, rows: int) -> int:
    """The refits that take a few seconds. Counting work, not time, gives every machine the same result."""
    size, outputs = int((~model.locked).sum()), model.classes if model.classes > 2 else 1
    step = 1e-4 + (2e-11 * min(size, 400) ** 2 * outputs + 1e-9 * size) * len(sample)
    steps = 2_000 if _count_step_layers(model) else _REFIT_STEPS / 2
    return int(np.clip(4.0 / (steps * step + 1e-9 * (size + 100) * rows), 4, 150))


class _Trimmer:
    """`model` is the smallest so far that keeps within `most_error` and `most_wrong`.

    A boundary with no exact formula must also keep its shape, on the `probes`, which join the rows in
    each refit. Its fitted formula would otherwise go on describing the old shape.
    Where the formula is exact, a simpler shape is the point.
    """

    def __init__(self, model: Model, samples: Samples, settings: Settings) -> None:
        self.model, self.samples = model, samples
        self.sample, self.settles, self.has_refitted = samples, settings.settle, False
        if len(samples) > _MOST_ROWS:
            self.sample = samples.take(samples.deal(settings.seed)[:: len(samples) // _MOST_ROWS + 1])
        has_shape = bool(model.classes) and not _has_exact_formula(model)
        self.probes = _label_probes(model, samples) if has_shape else None
        self.step_layers = _count_step_layers(model)
        self.settings = replace(
            settings,
            optimizer="auto",
            budget=self.step_layers or _REFIT_STEPS,
            settle=not samples.classes,
            penalty=settings.penalty * len(self.sample) / len(samples),
        )
        if self.probes:
            self.sample = _join(self.sample, self.probes)
        goal, error = settings.goal, self._measure(model)
        if not samples.classes:
            unit = 1.0 if settings.relative else float(samples.targets.var()) or 1.0
            # Noise-free numbers can be met far below the goal, and then their small terms are real.
            goal = unit * min(goal, max(1e4 * error / unit, 1e-20))
        self.most_error = error * (1 + _TOLERANCE) if error >= goal else goal
        if samples.classes and settings.penalty:
            # A few rows at the boundary make up a tiny MSE, so 3% of it is far less than its own noise.
            errors = np.square(measure_differences(model, samples)).mean(axis=1)
            noise = float(errors.std()) / len(samples) ** 0.5
            self.most_error = max(self.most_error, error + min(noise, _MOST_NOISE))
        wrong = self._count_wrong(model)
        self.most_wrong = wrong + (wrong // 10 if settings.penalty else 0)
        self.tries = float(_count_tries(model, self.sample, len(samples)))

    def _measure(self, model: Model) -> float:
        if self.settings.relative and not model.classes:
            return float(np.mean((model.predict(self.samples.inputs) / self.samples.targets - 1) ** 2))
        return measure_mse(model, self.samples)

    def _count_wrong(self, model: Model) -> Array:
        """The wrong rows of each class, so that a rare class can't be traded away."""
        if not model.classes:
            return np.zeros(0, int)
        return np.bincount(self.samples.targets[find_wrong(model, self.samples)], minlength=model.classes)

    def _accepts(self, model: Model) -> bool:
        if not self._measure(model) <= self.most_error or (self._count_wrong(model) > self.most_wrong).any():
            return False
        return not self.probes or bool(find_wrong(model, self.probes).mean() <= _MOST_MOVED)

    def _attempt(self, indices: Sequence[int]) -> bool:
        smaller = _remove(self.model, indices)
        if self._accepts(smaller):
            self.model, self.tries = smaller, self.tries - 0.2
            return True
        self.tries -= 1
        if self._refit(smaller, self.settings, fresh=False):
            return True
        # Saturated nodes have no slope to follow, and a small model is quick to fit anew.
        anew = replace(self.settings, budget=3 * _REFIT_STEPS)
        return self._is_small and not self.step_layers and self._refit(smaller, anew, fresh=True)

    def _refit(self, model: Model, settings: Settings, *, fresh: bool) -> bool:
        """Optimize `model`, and adopt it if it is then good enough."""
        try:
            model = fit(model, self.sample, settings, fresh=fresh).model
        except InputError:
            return False
        if not self._accepts(model):
            return False
        self.model, self.has_refitted = model, True
        return True

    @property
    def _is_small(self) -> bool:
        return int((~self.model.locked).sum()) * len(self.sample) <= 2_000

    def _rank(self) -> list[int]:
        """The free parameters, those first whose loss the others could best make up for."""
        model, free = self.model, np.flatnonzero(~self.model.locked)
        points = self.sample.inputs[:: len(self.sample) // 500 + 1]
        evaluator = model.evaluator(model.features(points))
        scores = evaluator.forward(model.parameters)
        slopes = np.random.default_rng(0).choice([-1.0, 1.0], scores.shape)
        if model.classes:
            # Only rows near a boundary feel a change in their scores.
            margins = (
                np.abs(scores[0]) if model.classes == 2 else np.diff(np.sort(scores, axis=0)[-2:], axis=0)[0]
            )
            slopes /= 1 + (margins / (np.quantile(margins, 0.2) + 1e-300)) ** 2
        effects = np.nan_to_num(
            evaluator.jacobian(slopes)[free] * model.parameters[free, None], posinf=0, neginf=0
        )
        needs = np.square(effects).sum(axis=1)
        if len(free) <= 400 and np.isfinite(needs.sum()):
            effects /= np.sqrt(needs + 1e-300)[:, None]
            needs /= np.linalg.inv(effects @ effects.T + 1e-3 * np.eye(len(free))).diagonal()
        order: list[int] = free[needs.argsort(kind="stable")].tolist()
        return order

    def run(self, progress: Progress) -> Model:
        allowed, needed = self.tries, set[int]()
        batch = max(1, int((~self.model.locked).sum()) // 4 * (not self._is_small))
        order = self._rank()
        while self.tries > 0 and (untried := [index for index in order if index not in needed]):
            progress(
                1 - self.tries / allowed, f"Trimming: {int((~self.model.locked).sum()):,} parameters left"
            )
            if self._attempt(untried[:batch]):
                order = self._rank()
                batch = min(batch, max(1, len(order) // 4))
            elif batch > 1:
                batch //= 2
            else:
                needed.add(untried[0])
        if self.has_refitted and self.settles and self.samples.classes and not self.step_layers:
            # The refits stopped at the first weights that were good enough, whose boundary is arbitrary.
            self._refit(self.model, replace(self.settings, settle=True, budget=5 * _REFIT_STEPS), fresh=False)
        return self.model
