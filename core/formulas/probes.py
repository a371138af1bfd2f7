"""The points on which a formula is fitted, rounded and checked against the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..expressions.tree import Expression, evaluate
from ..models.predictor import Predictor
from ..scanning.view import span_of
from ..shared_types import Array
from ..tables.samples import Samples

ENOUGH = 0.98
"""The agreement at which a formula may stand in for the model."""

ROW, NEAR, FAR = range(3)
_NEARNESS = 0.1  # of a column's standard deviation
_LEAST_SHARE = 0.05
_FEW_VALUES = 12


def shorten(value: float, span: float) -> float:
    """A round number within about a sixth of `span` from `value`."""
    return round(value, -math.floor(math.log10(span / 3))) + 0.0


@dataclass(frozen=True, eq=False)
class Space:
    """A sketch's variables: the inputs, measured from `origin`, and then the `extras`, formulas of them."""

    inputs: tuple[str, ...]
    origin: Array
    low: Array
    high: Array
    extras: tuple[Expression, ...] = ()

    @classmethod
    def around(cls, inputs: tuple[str, ...], columns: Array, origin: Mapping[str, float]) -> "Space":
        zero = np.array([origin.get(name, 0.0) for name in inputs], float)
        low, high = np.array([span_of(column) for column in columns]).T - zero
        return cls(inputs, zero, low, high)

    @cached_property
    def span(self) -> Array:
        return np.concatenate([self.high - self.low, np.ones(len(self.extras))])

    @cached_property
    def middle(self) -> Array:
        """A round number near the middle of each variable's range."""
        middles = map(shorten, ((self.low + self.high) / 2).tolist(), self.span.tolist())
        return np.array([*middles, *[0.0] * len(self.extras)])

    def place(self, columns: Array) -> Array:
        """From table units, shape (inputs, count), to the variables."""
        named = dict(zip(self.inputs, columns, strict=True))
        return np.vstack([columns - self.origin[:, None], *(evaluate(extra, named) for extra in self.extras)])


@dataclass(frozen=True, eq=False)
class Probes:
    """Points in table units, shape (inputs, count), with the model's scores and answers there.

    `places` tells each as a ROW, NEAR one or FAR from any. `rows` holds the table indices of the leading
    points, where these are all of the rows.
    """

    columns: Array
    scores: Array
    answers: Array
    weights: Array
    places: Array
    rows: Array

    @classmethod
    def at(cls, model: Predictor, columns: Array, weights: Array, places: Array, rows: Array) -> "Probes":
        """Leave out the points at which the model has no answer."""
        scores = model.scores(columns.T)
        kept: Array = np.asarray(np.isfinite(scores).all(axis=1))
        if not kept.all():
            columns, scores, weights, places = columns[:, kept], scores[kept], weights[kept], places[kept]
            rows = rows[kept[: len(rows)]]
        answers = scores.argmax(axis=1) if model.classes > 2 else scores[:, 0]
        return cls(
            columns, scores, (answers > 0) * 1 if model.classes == 2 else answers, weights, places, rows
        )

    @classmethod
    def of_rows(cls, model: Predictor, samples: Samples) -> "Probes":
        columns = np.ascontiguousarray(samples.inputs.T, float)
        return cls.at(model, columns, np.ones(len(samples)), np.full(len(samples), ROW), samples.rows)

    def joined(self, other: "Probes") -> "Probes":
        parts = ("scores", "answers", "weights", "places")
        joined = (np.concatenate([getattr(self, part), getattr(other, part)]) for part in parts)
        return Probes(np.hstack([self.columns, other.columns]), *joined, self.rows)  # type: ignore[call-arg]

    def compare(self, values: Array, chosen: int | None) -> tuple[float, tuple[int, ...]]:
        """The agreement of a formula for class `chosen`, or for the number, and the rows where it differs."""
        if chosen is None:
            mean = np.average(self.answers, weights=self.weights)
            missed = float(self.weights @ (values - self.answers) ** 2)
            spread = float(self.weights @ ((self.answers - mean) ** 2 + 1e-20 * mean**2))
            return (1 - missed / spread if missed < spread else float(missed == 0)), ()
        wrong = np.flatnonzero(((values > 0) != (self.answers == chosen)) | np.isnan(values))
        shares = np.bincount(self.answers[wrong], self.weights[wrong], len(self.totals)) / self.totals
        differing = self.rows[wrong[wrong < len(self.rows)]]
        return max(0.0, 1 - float(shares.max())), tuple(differing.tolist())

    @cached_property
    def totals(self) -> Array:
        """Each class's weight. One that wins at no row has a floor, or a stray point or two would decide."""
        totals = np.bincount(self.answers, self.weights)
        has_rows = np.bincount(self.answers, self.places == ROW) > 0
        return np.where(has_rows, totals, np.maximum(totals, _LEAST_SHARE * totals.sum()))


def _draw_rows(rows: Probes, classes: int, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """About `count` picks, and how many rows each stands for. A rare class gets as many as a common one."""
    # An order of the rows' own keeps the table's order from changing the formula.
    columns = np.nan_to_num(rows.columns)
    order = np.argsort(random.random(len(columns)) / (np.ptp(columns, axis=1) + 1e-300) @ columns)
    answers = rows.answers[order]
    groups = [order[answers == answer] for answer in np.unique(answers)] if classes else [order]
    each = max(400, count // len(groups))
    picks = [group[np.arange(each) * len(group) // each] for group in groups]
    return np.concatenate(picks), np.repeat([len(group) / each for group in groups], each)


def _find_stepped(model: Predictor, rows: Probes) -> Array:
    """A mask of the inputs that take only a few values, such as categories, with nothing between them."""
    sample = rows.columns[:, :: rows.columns.shape[1] // 500 + 1]
    return np.array(
        [
            model.encoder[at].is_category or 1 < len(np.unique(column)) <= min(_FEW_VALUES, len(column) // 20)
            for at, column in enumerate(sample)
        ]
    )


def _scatter(
    rows: Probes, picks: Array, space: Space, is_stepped: Array, random: np.random.Generator
) -> Array:
    """A point near each picked row, folded back into the rows' box, since beyond it the model guesses."""
    known = np.ma.masked_invalid(rows.columns[:, :: rows.columns.shape[1] // 5_000 + 1])
    spread = (known.std(axis=1) * (known.max(axis=1) > known.min(axis=1))).filled(0.0)
    spread = (spread if spread.any() else space.high - space.low) * ~is_stepped
    points = rows.columns[:, picks] + _NEARNESS * spread[:, None] * random.normal(
        size=(len(spread), len(picks))
    )
    low, high = (space.low + space.origin)[:, None], (space.high + space.origin)[:, None]
    folded: Array = np.where(
        points < low, 2 * low - points, np.where(points > high, 2 * high - points, points)
    )
    return folded


def lay_probes(model: Predictor, rows: Probes, space: Space, *, whole_box: bool) -> tuple[Probes, Probes]:
    """The points to work on, and the points to check on: every row, and other points near the rows.

    The points near a row together count as much as the row itself. The working points also cover the gaps
    between rows, or the `whole_box`, so that a formula follows the boundary there too, where it can.
    """
    random, nothing = np.random.default_rng(0), rows.rows[:0]
    is_stepped = _find_stepped(model, rows)
    picks, shares = _draw_rows(rows, model.classes, 3200, random)
    near = _scatter(rows, picks, space, is_stepped, random)
    checking = rows.joined(Probes.at(model, near, shares, np.full(len(picks), NEAR), nothing))
    picks, shares = _draw_rows(rows, model.classes, 1600, random)
    own, which = np.unique(picks, return_inverse=True)
    ends = rows.columns[:, random.choice(picks, (2, 400))]
    # Between rows that lie in a line there is only more of that line, which leaves a formula's tilt open.
    is_flat = (
        len(space.inputs) == 2
        and np.linalg.cond(np.cov(np.nan_to_num(ends[:, 0]) / space.span[:2, None])) > 200
    )
    if whole_box or is_flat:
        low, high = (
            np.fmin.reduce(rows.columns, 1, keepdims=True),
            np.fmax.reduce(rows.columns, 1, keepdims=True),
        )
        far = low + (high - low) * random.random(ends[:, 0].shape)
    else:
        far = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * random.random(400)
    far = np.where(is_stepped[:, None] | np.isnan(ends[:, 0]), ends[:, 0], far)
    columns = np.hstack([rows.columns[:, own], _scatter(rows, picks, space, is_stepped, random), far])
    weights = np.concatenate([np.bincount(which, shares), shares, np.zeros(400)])
    places = np.repeat([ROW, NEAR, FAR], [len(own), len(picks), 400])
    return Probes.at(model, columns, weights, places, nothing), checking


@dataclass(frozen=True, eq=False)
class Goal:
    """What a sketch should give at `points`: the numbers `wanted`, or with `is_sides` only their signs, ±1.

    Each line of `groups` weighs the errors into one loss. The first `counted` make up the agreement. For
    sides, the last two are the share of far points, and the number of rows, on the wrong side.
    """

    points: Array
    wanted: Array
    is_sides: bool
    groups: Array
    counted: int

    @classmethod
    def of_numbers(cls, points: Array, wanted: Array) -> "Goal":
        groups = [np.full(len(wanted), 1 / (wanted.var() + 1e-20 * wanted.mean() ** 2 + 1e-300))]
        if wanted.min() * wanted.max() > 0:
            # Where the numbers span decades, the small ones have no say in R².
            groups.append(0.01 / wanted**2)
        return cls(points, wanted, False, np.array(groups) / len(wanted), 1)

    @classmethod
    def of_class(cls, points: Array, probes: Probes, chosen: int) -> "Goal":
        is_far = probes.places == FAR
        members = [
            probes.weights * (probes.answers == answer) / probes.totals[answer]
            for answer in np.unique(probes.answers[~is_far])
        ]
        groups = [
            *members,
            is_far / max(1, is_far.sum()),
            probes.places == ROW,
        ]
        return cls(
            points, np.where(probes.answers == chosen, 1.0, -1.0), True, np.array(groups), len(members)
        )

    def taking(self, which: Array) -> "Goal":
        groups = self.groups.take(which, axis=1)
        is_kept = groups.any(axis=1) | (np.arange(len(groups)) >= self.counted)
        counted = int(is_kept[: self.counted].sum())
        points, wanted = self.points.take(which, axis=1), self.wanted[which]
        return replace(self, points=points, wanted=wanted, groups=groups[is_kept], counted=counted)

    @cached_property
    def weights(self) -> Array:
        """How much each point counts in a fit."""
        weights: Array = self.groups[: self.counted].sum(axis=0)
        return weights + 0.1 * self.groups[-2] if self.is_sides else weights

    def measure_losses(self, values: Array, margin: float = 0.0) -> Array:
        errors = ~(values * self.wanted > margin) if self.is_sides else (values - self.wanted) ** 2
        losses: Array = self.groups @ errors
        return losses

    def measure_agreement(self, values: Array) -> float:
        agreement = 1 - float(self.measure_losses(values)[: self.counted].max(initial=0.0))
        return agreement if agreement > 0 else 0.0
