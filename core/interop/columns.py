"""From boxscan's points back to the DataFrame that a model expects, with its own labels and types."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import InputError
from ..expressions.tree import BLANK
from ..shared_types import Array
from ..tables.encoding import UNSEEN, Encoder, Encoding
from ..tables.table import Column, Table, spell_number
from .foreign import Foreign, Vocabulary

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal")
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Codec:
    """One of the model's columns: as the person gave it (`series`), and as boxscan holds it (`column`)."""

    series: pd.Series
    column: Column
    vocabulary: Vocabulary | None = None

    @classmethod
    def of(cls, series: pd.Series, column: Column, vocabulary: Vocabulary | None) -> "Codec":
        """Text stays text, even if it looks like numbers or dates, since the model was trained on text."""
        is_ordered = series.dtype.kind in "iufmM" or (
            series.dtype == object and types.infer_dtype(series) in _NUMBERS
        )
        codec = cls(series, column, vocabulary)
        return codec if is_ordered and vocabulary is None else codec.as_categories()

    def as_categories(self) -> "Codec":
        return replace(self, column=Column(self.column.name, spell_values(self.series)))

    @cached_property
    def encoding(self) -> Encoding:
        """Every category and every blank gets a node of its own, for a network to treat in its own way."""
        rows = len(self.series)
        table = Table((self.column,), np.zeros(rows, int), np.zeros(rows, bool))
        encoding = Encoder.fit(table, [self.column.name])[0]
        if not encoding.is_category:
            return encoding
        known = spell_values(self.vocabulary.values) if self.vocabulary else ()
        categories = tuple(dict.fromkeys([*encoding.categories, *filter(None, known)]))
        indices = [*range(len(categories)), *([BLANK] if self.column.blank.any() else [])]
        groups = [(index,) for index in indices if index != encoding.usual or self.takes_unseen]
        return replace(encoding, categories=categories, groups=tuple(groups) or encoding.groups)

    @property
    def takes_unseen(self) -> bool:
        return self.vocabulary is not None and self.vocabulary.takes_others and self.series.dtype.kind != "b"

    def find_answerable(self, values: Array) -> Array:
        """Where there is an original value to hand to the model."""
        is_lost = np.isnan(values) & ~self.column.blank.any()
        if self.encoding.is_category and not self.takes_unseen:
            is_lost |= values == UNSEEN
        answerable: Array = ~is_lost & ~np.isinf(values)
        return answerable

    def decode(self, values: Array) -> pd.Series:
        dtype = self.series.dtype
        if self.encoding.is_category:
            count = len(self.encoding.categories)
            codes = np.where(np.isnan(values), count, np.round(values).clip(0, count - 1))
            codes = np.where(values == UNSEEN, -1, codes).astype(int)
            return self._originals.take(codes).reset_index(drop=True)
        if dtype.kind == "M":
            moments = pd.Series(pd.to_datetime(np.round(values * _SECONDS_PER_DAY * 1e3), unit="ms"))
            zone = self.series.dt.tz
            return moments if zone is None else moments.dt.tz_localize("UTC").dt.tz_convert(zone)
        if dtype.kind == "m":
            return pd.Series(pd.to_timedelta(values, unit="s"))
        is_whole = dtype.kind in "iu" and bool((values == np.round(values)).all())
        return pd.Series(values.astype(int) if is_whole else values)

    @cached_property
    def _originals(self) -> pd.Series:
        """A value for each category, then for a blank if the table has one, then for an unseen category."""
        series = self.series
        if self.vocabulary and series.dtype.kind != "b":
            known: list[Any] = [value for value in self.vocabulary.values if not pd.isna(value)]
            stranger = min(known) - 1 if types.infer_dtype(known) in _NUMBERS else "\N{REPLACEMENT CHARACTER}"
            series = pd.Series([*series.drop_duplicates(), *known, stranger])
        labels, first = np.unique(spell_values(series), return_index=True)
        rows = dict(zip(labels, first, strict=True))
        picked = [rows[label] for label in (*self.encoding.categories, "") if label in rows]
        return series.iloc[[*picked, len(series) - 1]]


@dataclass(frozen=True, eq=False)
class Decoder:
    """Rebuilds the model's columns. Those at the positions `held` are no inputs, and never vary."""

    codecs: tuple[Codec, ...]
    held: frozenset[int] = frozenset()

    @cached_property
    def inputs(self) -> tuple[Codec, ...]:
        return tuple(codec for at, codec in enumerate(self.codecs) if at not in self.held)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(codec.column.name for codec in self.inputs)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.of([codec.encoding for codec in self.inputs])

    @cached_property
    def points(self) -> Array:
        """The table's rows."""
        return np.column_stack([codec.encoding.encode(codec.column) for codec in self.inputs])

    def find_answerable(self, points: Array) -> Array:
        masks = [codec.find_answerable(values) for codec, values in zip(self.inputs, points.T, strict=True)]
        answerable: Array = np.all(masks, axis=0)
        return answerable

    def to_frame(self, points: Array) -> pd.DataFrame:
        values, zeros = iter(points.T), np.zeros(len(points), int)
        columns = {
            codec.series.name: (
                codec.series.take(zeros).reset_index(drop=True)
                if at in self.held
                else codec.decode(next(values))
            )
            for at, codec in enumerate(self.codecs)
        }
        return pd.DataFrame(columns, copy=False)


def spell_values(values: Iterable[Hashable]) -> Array:
    """Each value as the text that stands for it in a table, and "" for a blank."""
    codes, distinct = pd.factorize(pd.Series(list(values), dtype=object))
    labels = [spell_number(value) if types.is_float(value) else str(value).strip() for value in distinct]
    spelled: Array = np.array([*labels, ""], object)[codes]
    return spelled


def match_columns(foreign: Foreign, names: Sequence[str], target: str | None) -> list[str]:
    """The table's columns for those that the model names. Exporters respell names, as in a_b for "a b"."""
    matched, missing = [], []
    for wanted in foreign.columns or ():
        alike = [name for name in names if name == wanted.strip()]
        alike = alike or [name for name in names if _squash(name) == _squash(wanted)]
        matched += alike[:1] if len(alike) == 1 else []
        missing += [] if len(alike) == 1 else [wanted]
    if missing:
        raise InputError(
            f"The model needs columns that the table lacks: {', '.join(missing)}. "
            f"The table has: {', '.join(names)}."
        )
    if target in matched:
        raise InputError(f"{target} is one of the model's inputs, so it can't be the target.")
    return matched


def _squash(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
