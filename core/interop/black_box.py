"""A model that can only be asked for its answers."""

import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..models.predictor import Predictor
from ..scanning.tiles import Tiles
from ..scanning.view import View
from ..shared_types import Array
from ..tables.encoding import Encoder
from .answers import Meaning
from .columns import Decoder
from .foreign import Call, Splits, ask

_BATCH_CELLS = 2_000_000  # in one call: few enough that the model's working memory stays modest
_CHECKED_TILES = 200
_DIGITS = 4  # of a column's range: people see these points in an imitation's table
_JITTER = 0.1  # of a column's standard deviation


@dataclass(frozen=True, eq=False)
class BlackBox(Predictor):
    """It has no weights, so it is no `Model`: nothing can train, save or prove it."""

    call: Call
    meaning: Meaning
    decoder: Decoder
    splits: Splits | None = None
    token: bytes = field(default_factory=secrets.token_bytes)

    @classmethod
    def of(cls, call: Call, meaning: Meaning, decoder: Decoder, splits: Splits | None) -> "BlackBox":
        return cls(
            decoder.names, len(meaning.classes), call, meaning, decoder, splits, encoder=decoder.encoder
        )

    @property
    def digest(self) -> bytes:
        """There is no telling whether two black boxes are the same, so none shares another's results."""
        return self.token + repr(self.threshold).encode()

    @property
    def has_step_output(self) -> bool:
        return self.classes > 0 and not self.meaning.has_probabilities

    def explain_gap(self, point: Array) -> str:
        if self.decoder.find_answerable(point[None])[0]:
            return "the model has no answer here"
        return "the inspected table had no such category"

    def scores(self, points: Array) -> Array:
        scores = np.full((len(points), self.output_count), np.nan)
        rows, batch = np.flatnonzero(self.decoder.find_answerable(points)), _BATCH_CELLS // points.shape[1]
        for start in range(0, len(rows), batch):
            chunk = rows[start : start + batch]
            try:
                answers = ask(self.call, self.decoder.to_frame(points[chunk]))
            except InputError:
                # A plot's margin can leave a model's domain, as a negative price does a logarithm's.
                low, high = self._box
                is_outside = ((points[chunk] < low) | (points[chunk] > high)).any(axis=1)
                if not is_outside.any():
                    raise
                if not len(chunk := chunk[~is_outside]):
                    continue
                answers = ask(self.call, self.decoder.to_frame(points[chunk]))
            scores[chunk] = self.meaning.to_scores(answers) - self.cutoff
        return scores

    def tile(self, view: View) -> Tiles | None:
        """The view of a sum of trees, from its splits. Some tiles are checked against its own answers."""
        if self.splits is None or any(self.encoder[axis].kind != "number" for axis in view.axes):
            return None
        view = replace(view, anchor=view.anchor[: len(self.inputs)])
        corners = view.to_points(np.array([[0, 0], [1, 0], [0, 1]]))
        corner, *others = ask(self.splits.transform, self.decoder.to_frame(corners)).to_numpy(float)
        slopes = np.array(others) - corner
        if slopes.all(axis=0).any():
            return None  # A rotation, as by PCA, tilts the steps.
        across, up, sums = self.splits.read().paint(corner, slopes)
        flat = sums.reshape(-1, sums.shape[2])
        scores = flat if self.splits.is_boosted else self.meaning.convert(flat) - self.cutoff
        tiles = Tiles(across, up, scores.reshape(sums.shape))
        shares = np.random.default_rng(0).random((_CHECKED_TILES, 2))
        painted, own = tiles.look_up(shares), self.scores(view.to_points(shares))
        gaps = own - painted
        gaps -= gaps[:, :1] if self.classes > 2 else 0.0  # Only differences between logits matter.
        offset = np.median(gaps, axis=0) if self.splits.is_boosted else 0.0
        # Splits that moved to even steps explain a few misses. Another link function misses nearly all.
        if (np.abs(gaps - offset) <= 1e-6 * (np.abs(own).max() or 1.0)).all(axis=1).mean() < 0.5:
            return None
        return replace(tiles, scores=tiles.scores + offset)

    @cached_property
    def _box(self) -> tuple[Array, Array]:
        points = self.encoder.fill(self.decoder.points)
        is_category = [codec.encoding.is_category for codec in self.decoder.inputs]
        return np.where(is_category, -np.inf, points.min(axis=0)), np.where(
            is_category, np.inf, points.max(axis=0)
        )


def draw_nearby(points: Array, encoder: Encoder, count: int, seed: int) -> Array:
    """New points among the rows: each starts at one row and goes some of the way to another.

    Each keeps its first row's blanks, takes each category from one of the two, and stays in their box.
    """
    random = np.random.default_rng(seed)
    is_category = [encoder[at].is_category for at in range(points.shape[1])]
    first, second = points[random.integers(len(points), size=(2, count))]
    # Squared, so that with many columns the points don't all gather in the middle.
    share = random.random((count, 1)) ** 2
    known = np.ma.masked_invalid(points)
    noise = _JITTER * known.std(axis=0).filled(0.0) * random.standard_normal(first.shape)
    blended = first + share * np.nan_to_num(second - first) + noise
    low, high = known.min(axis=0).filled(0.0), known.max(axis=0).filled(0.0)
    digits = _DIGITS - np.ceil(np.log10(np.where(high > low, high - low, 1.0))).astype(int)
    blended = np.column_stack(list(map(np.round, blended.T, digits))).clip(low, high)
    drawn: Array = np.where(is_category, np.where(random.random(first.shape) < share, second, first), blended)
    return drawn
