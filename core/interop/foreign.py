"""What boxscan needs to know about a model from another library."""

import copy
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError
from ..shared_types import Array
from ..tables.roles import Kind
from .sums import Sums
from .trees import Trees

Form: TypeAlias = Literal["number", "labels", "probabilities", "logits", "margins"]
"""What a model's answers are. Margins rank the classes as logits do, but stand for no probability."""

Call: TypeAlias = Callable[[pd.DataFrame], Any]

Follow: TypeAlias = Callable[[Callable[[pd.DataFrame], Array]], Sums]
"""Turns a transformation of the rows into sums of the input nodes.

It must be a sum of one part for each column, and that part must be linear for a column of numbers.
"""

T = TypeVar("T")

_MOST_QUOTED = 300  # characters of another library's message


class Vocabulary(NamedTuple):
    """All the categories that a model knows in one column, and whether it has an answer for any other."""

    values: Sequence[Hashable]
    takes_others: bool


class Splits(NamedTuple):
    """A sum of trees on a linear `transform` of the rows. Boosted ones sum to scores, less a constant."""

    read: Callable[[], Trees]
    transform: Call
    is_boosted: bool


@dataclass(frozen=True)
class Foreign:
    """`answer` gives the model's own verdict on some rows. `scorers` may tell more, such as probabilities.

    `trace` follows its weights to its outputs, or raises `InputError` to say why it is no plain network.
    The rest is what the model knows about itself, if anything: the `columns` that it takes, or else their
    number and whether their order matters; the positions of those that it leaves `unused`; the
    `vocabularies` of some; what `form` its answers have; and its class `labels`.
    """

    title: str
    answer: Call
    scorers: Sequence[tuple[Form, Call]] = ()
    trace: Callable[[Follow], Sums] | None = None
    splits: Splits | None = None
    columns: Sequence[str] | None = None
    width: int | None = None
    goes_by_position: bool = True
    unused: frozenset[int] = frozenset()
    vocabularies: Mapping[int, Vocabulary] = field(default_factory=dict)
    kind: Kind | None = None
    form: Form | None = None
    labels: Sequence[Hashable] | None = None


def take_numbers(frame: pd.DataFrame) -> Array:
    """The rows as one matrix, for a model that takes nothing else."""
    for label, dtype in frame.dtypes.items():
        if not pd.api.types.is_numeric_dtype(getattr(dtype, "categories", dtype)) and (
            pd.api.types.infer_dtype(frame[label]) not in ("floating", "integer", "boolean")
        ):
            raise InputError(f"The model takes only numbers, and the column {label} holds something else.")
    numbers: Array = frame.to_numpy(float, na_value=float("nan"))
    return numbers


def snapshot(model: T, shared: Iterable[object] = ()) -> T:
    """A copy, so that training the original further can't change a result. Not every model can be copied."""
    with suppress(Exception):
        return copy.deepcopy(model, {id(part): part for part in shared})
    return model


def ask(call: Call, frame: pd.DataFrame) -> pd.DataFrame:
    """The model's answers, with a row for each of `frame`'s. Whatever goes wrong becomes an `InputError`."""
    try:
        # Most of these rows are made up, so warnings about them would only puzzle.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            given = call(frame.copy())
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The model raised {type(error).__name__}: {str(error)[:_MOST_QUOTED]}") from error
    if isinstance(given, tuple | dict):
        raise InputError(f"The model returned a {type(given).__name__}. Pass a function that picks one part.")
    is_records = isinstance(given, list) and given and isinstance(given[0], dict)
    try:
        answers = given if isinstance(given, pd.DataFrame) or is_records else np.asarray(given)
        shape = (len(given), len(given[0])) if is_records else np.shape(answers)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"The model's answer can't be made an array: {error}") from error
    if len(shape) not in (1, 2) or shape[0] != len(frame) or not all(shape):
        what = f"an array of shape {shape}" if shape else f"a single {type(given).__name__}"
        raise InputError(
            f"Given {len(frame):,} rows, the model returned {what}. "
            "It must return one answer for each row, or one row of scores."
        )
    return pd.DataFrame(answers).infer_objects()
