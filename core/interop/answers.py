"""What a model's answers are (numbers, labels, probabilities or logits), and for which classes."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from ..tables.guessing import holds_classes
from ..tables.roles import Kind
from ..tables.table import Column
from .columns import spell_values
from .foreign import Foreign, Form

LEAST_PROBABILITY = 1e-12
"""A probability of 0 counts as this, which keeps logits finite."""
_SURE = -math.log(LEAST_PROBABILITY)  # the logit of a class that is given outright
_ROUNDING = 1e-4  # by how much probabilities in single precision can miss a total of 1
_CLEAR_GAIN = 0.25  # of the rows: what another pairing of outputs and classes must gain to be believed


@dataclass(frozen=True)
class Meaning:
    """`classes` names the outputs in the model's order. `labels` are its own names for them."""

    form: Form
    classes: tuple[str, ...] = ()
    labels: tuple[Hashable, ...] = ()

    @property
    def has_probabilities(self) -> bool:
        return self.form in ("probabilities", "logits")

    def to_scores(self, answers: pd.DataFrame) -> Array:
        """The answers as a `Predictor` gives them."""
        if answers.shape[1] not in self._list_widths():
            raise InputError(f"The model returned {answers.shape[1]} columns, which it didn't do at first.")
        is_labels = self.form == "labels"
        return self.convert(self._score_labels(answers.iloc[:, 0]) if is_labels else _to_numbers(answers))

    def convert(self, scores: Array) -> Array:
        """`to_scores`, for answers that are numbers."""
        if self.form == "probabilities":
            scores = np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores
            scores = np.log(np.maximum(scores, LEAST_PROBABILITY))
        return scores[:, 1:] - scores[:, :1] if len(self.classes) == scores.shape[1] == 2 else scores

    def to_choices(self, answers: pd.DataFrame) -> Array:
        """Each row's class index."""
        scores = self.to_scores(answers)
        choices: Array = scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)
        return choices

    def fits(self, answers: pd.DataFrame) -> bool:
        """Whether `answers` can be scores of this form."""
        is_shaped = answers.shape[1] in self._list_widths() and _are_numbers(answers)
        return is_shaped and (self.form != "probabilities" or _are_probabilities(_to_numbers(answers)))

    def _list_widths(self) -> tuple[int, ...]:
        count = len(self.classes)
        return (1,) if self.form in ("number", "labels") else (1, 2) if count == 2 else (count,)

    def _score_labels(self, answers: pd.Series) -> Array:
        codes, distinct = pd.factorize(answers)
        indices = {label: index for index, label in enumerate(self.labels)}
        if strange := [label for label in distinct if label not in indices]:
            raise InputError(
                f"The model answered {strange[0]!r}, which isn't among its classes, "
                f"{', '.join(self.classes)}. List them all in classes=."
            )
        scores = _SURE * np.eye(len(self.classes))[[indices[label] for label in distinct]]
        picked: Array = np.vstack([scores, np.full(len(self.classes), np.nan)])[codes]
        return picked


def interpret(
    foreign: Foreign,
    answers: pd.DataFrame,
    target: Column | None,
    kind: Kind | None = None,
    classes: Sequence[Hashable] | None = None,
) -> tuple[Meaning, list[str]]:
    """What `answers` mean, and notes. The first of them are for the rows of `target`, and the rest nearby."""
    has_classes = classes is not None or foreign.labels is not None
    kind = kind or ("classes" if has_classes else foreign.kind)
    form = _guess_form(foreign, answers, target, kind)
    if form == "number":
        if target is not None and not target.is_numeric:
            raise InputError(f"The model predicts a number, and the column {target.name} holds text.")
        return Meaning(form), []
    known = [] if target is None else _list_classes(target)
    own = foreign.labels
    if own is None and form == "labels":
        own = sorted(answers.iloc[:, 0].dropna().unique().tolist(), key=lambda label: (_key(label), label))
    elif own is None and all(isinstance(name, str) for name in answers.columns) and answers.shape[1] > 1:
        own = list(answers.columns)
    is_complete = form != "labels" or foreign.labels is not None
    given = None if classes is None else spell_values(classes).tolist()
    labels: list[Hashable] = list(range(max(2, answers.shape[1])) if own is None else own)
    meaning, is_guess = _name_classes(form, labels, is_complete, known, given)
    limits.require_at_most(len(meaning.classes), limits.CLASSES, "classes")
    if len(meaning.classes) < 2:
        raise InputError(f"The model answers {meaning.classes[0]} everywhere, so there is nothing to scan.")
    if strange := [label for label in known if label not in meaning.classes]:
        raise InputError(
            f"The model's classes are {', '.join(meaning.classes)}, and the target also has {strange[0]}."
        )
    if not is_guess or target is None:
        return meaning, []
    if not target.is_numeric:
        meaning = _pair_by_rows(meaning, answers.iloc[: len(target.values)], target)
    order = ", ".join(meaning.classes)
    return meaning, [f"The model's classes are taken to be, in its order: {order}."]


def _guess_form(foreign: Foreign, answers: pd.DataFrame, target: Column | None, kind: Kind | None) -> Form:
    width = answers.shape[1]
    if not _are_numbers(answers):
        if width > 1 or kind == "number":
            raise InputError("The model's answers should be numbers, and they are text or other things.")
        return "labels"
    values = _to_numbers(answers)
    # Separate sigmoids, one for each class, are neither probabilities nor logits.
    is_squashed = not ((values < 0) | (values > 1)).any()
    unsure: Form = "margins" if is_squashed else "logits"
    scored: Form = "probabilities" if _are_probabilities(values) else unsure
    # A network that ends in a softmax may give its logarithm, which only the values show.
    scored = foreign.form if foreign.form in ("logits", "margins") else scored
    if width > 1:
        if kind == "number" or (kind is None and target is not None and _is_measure(target, width)):
            raise InputError(
                f"The model gives {width} numbers for each row, and the target is one number. "
                "Pass a function that picks one of them."
            )
        return scored
    if kind == "number":
        return "number"
    distinct = np.unique(values[~np.isnan(values)])
    are_labels = len(distinct) <= limits.CLASSES and bool((distinct == distinct.round()).all())
    if foreign.labels is not None:
        return "labels" if set(distinct.tolist()) <= set(foreign.labels) else scored
    if kind is None and target is None and foreign.form == scored == "probabilities":
        return scored
    if kind is None and (target is None or not holds_classes(target)):
        is_whole = answers.dtypes.iloc[0].kind in "iub" or set(distinct.tolist()) == {0, 1}
        return "labels" if target is None and are_labels and is_whole else "number"
    if are_labels:
        return "labels"
    if kind is None and target is not None and target.is_numeric:
        # A regression on a few whole numbers, such as grades, comes near them. A logit doesn't.
        misses = values[: len(target.values), 0] - target.values
        is_near = scored != "probabilities" and np.nanmean(misses**2) < np.nanvar(target.values) / 2
        return "number" if is_near or len(_list_classes(target)) > 2 else scored
    return scored


def _is_measure(target: Column, width: int) -> bool:
    return target.is_numeric and not holds_classes(target) and len(_list_classes(target)) > width


def _name_classes(
    form: Form, labels: list[Hashable], is_complete: bool, known: list[str], given: list[str] | None
) -> tuple[Meaning, bool]:
    """Pair the model's `labels` with the classes that are `given`, or `known` from the target.

    Also says whether that took a guess. Unless they are complete, the model may have more labels than these.
    """
    spellings = {_key(name): name for name in known}
    wanted = known if given is None else [spellings.get(_key(name), name) for name in given]
    spellings |= {_key(name): name for name in wanted}
    names = [spellings.get(_key(name), name) for name in spell_values(labels)]
    are_indices = all(label in range(len(wanted)) for label in labels)
    is_named = set(wanted) <= set(names) or set(names) <= set(wanted) or not wanted
    if given is not None and form != "labels" and labels == list(range(len(labels))):
        is_named = False
    elif not are_indices and len(labels) != len(wanted):
        is_named |= bool(set(names) & set(wanted))
    if is_named:
        others = [] if is_complete else [name for name in wanted if name not in names]
        more = [value if isinstance(value := _key(name)[1], float) else name for name in others]
        return Meaning(form, (*names, *others), (*labels, *more)), False
    if are_indices and not is_complete:
        labels = list(range(len(wanted)))
    if len(labels) != len(wanted):
        raise InputError(
            f"The model has {len(labels)} classes, which don't match these {len(wanted)}: "
            f"{', '.join(wanted[: limits.CLASSES])}. Name the model's classes, in its order, in classes=."
        )
    return Meaning(form, tuple(wanted), tuple(labels)), given is None


def _pair_by_rows(meaning: Meaning, answers: pd.DataFrame, target: Column) -> Meaning:
    """Most libraries number classes in sorted order. Keep that, unless the rows clearly tell otherwise."""
    count, filled = len(meaning.classes), ~target.blank
    truths = pd.Index(meaning.classes).get_indexer(target.labels[filled])
    tallies = np.zeros((count, count))
    np.add.at(tallies, (meaning.to_choices(answers)[filled], truths), 1)
    outputs, best = linear_sum_assignment(tallies, maximize=True)
    if tallies[outputs, best].sum() - tallies.trace() < _CLEAR_GAIN * filled.sum():
        return meaning
    return replace(meaning, classes=tuple(meaning.classes[index] for index in best))


def _list_classes(target: Column) -> list[str]:
    return sorted(set(target.labels[~target.blank].tolist()), key=_key if target.is_numeric else str)


def _key(label: object) -> tuple[bool, float | str]:
    """Equal for spellings of one class, such as 1, "1.0" and True. Numbers sort by size."""
    try:
        number = float({"True": "1", "False": "0"}.get(str(label), str(label)))
    except ValueError:
        number = math.nan
    return (False, number) if math.isfinite(number) else (True, str(label))


def _are_numbers(answers: pd.DataFrame) -> bool:
    return all(dtype.kind in "iufb" for dtype in answers.dtypes)


def _to_numbers(answers: pd.DataFrame) -> Array:
    if not _are_numbers(answers):
        raise InputError("The model returned something other than numbers, which it didn't do at first.")
    numbers: Array = answers.to_numpy(float, na_value=np.nan)
    return numbers


def _are_probabilities(values: Array) -> bool:
    values = values[~np.isnan(values).any(axis=1)]
    is_whole = values.shape[1] == 1 or bool((np.abs(values.sum(axis=1) - 1) < _ROUNDING).all())
    return is_whole and bool(((values >= -_ROUNDING) & (values <= 1 + _ROUNDING)).all())
