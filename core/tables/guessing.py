"""Guessing what each column is for, and checking that there is something to learn."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import limits
from ..errors import InputError
from ..shared_types import Array
from .cells import ROWS_PER_CATEGORY, are_categories
from .formats.grid import fold, quote, split_words
from .formats.numerals import read_number
from .leaks import find_leaks
from .outliers import find_wild_values
from .redundancy import find_redundant
from .roles import Kind, Roles, find_incomplete_rows, select_samples
from .table import Column, Table

# These match a name as `_split_name` gives it: lowercase words with single spaces.
_CLASS_NAME = re.compile(r"(.* )?(class|classes|label|species|category|diagnosis|survived|passed|pass fail)")
_TARGET_NAME = re.compile(r"target|outcome|result|response|output")
_OUTCOME_NAME = re.compile(r"(.* )?(label|diagnosis|survived|passed|pass fail)")
_REMARK_NAME = re.compile(r"(.* )?(notes?|remarks?|comments?|description)")
_ASIDE_NAME = re.compile(r"(.* )?(name|notes?|remarks?|comments?|source|units?|date|operator)")
_ID_NAME = re.compile(r"(.* )?(id|uuid|identifier)|id .*|serial( no| number)?")
_ROW_NAME = re.compile(r"unnamed \d+|#|index|idx|row( ?names?| no| num| number)?")
_COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|#)|number|sno"
    r"|(sample|obs|observation|case|record|subject|patient|participant|student|item|part|run|trial)( number)?"
)
_POSITIVE = re.compile(r"1|\+|t|true|y|yes|pass(ed)?|pos(itive)?|ok|good|accept(ed)?|success|on|present")
_NEGATIVE = re.compile(
    r"0|-1?|false|n|none|fail(ed)?|neg(ative)?|bad|reject(ed)?|off|absent|no[nt]?([-_ ].*)?"
)
_LONGEST_LOOKUP = 12  # rows that may each be a category of their own, as the months are
_LEAST_FILLED, _FEWEST_FILLED = 0.05, 5  # a share of the rows, and a count, for a column that is mostly blank


def guess_roles(
    table: Table,
    *,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    kind: Kind | None = None,
    positive: str | None = None,
    keep_outliers: bool = False,
) -> tuple[Roles, tuple[str, ...]]:
    """Roles for `table`, guessing those that aren't given, and notes on the columns left out."""
    if len(table.columns) < 2:
        raise InputError("A table needs at least two columns, an input and a target. Check the delimiter.")
    chosen = tuple(find_column(table, name).name for name in inputs or ())
    free = [column for column in table.columns if column.name not in chosen]
    if target is None and not free:
        raise InputError("Every column is an input. Leave one to be the target.")
    goal = _guess_target(free) if target is None else find_column(table, target)
    others = [column for column in free if column is not goal]
    reasons: dict[str, str] = {}
    wild = tuple((column.name, value) for column in table.columns for value in find_wild_values(column))
    kind = kind or ("classes" if positive is not None or holds_classes(goal) else "number")
    if not chosen:
        reasons = _find_reasons(table, others, goal, kind)
        chosen = _guess_inputs(others, goal, reasons)
    name = _guess_name([column for column in others if column.name not in chosen])
    roles = Roles(chosen, goal.name, kind, name=name, set_aside=() if keep_outliers else wild)
    roles = roles.checked_against(table)
    if positive is not None or len(roles.classes) == 2:
        roles = replace(roles, classes=_order_classes(roles, goal, positive))
    return roles, _word_reasons(table, roles, reasons)


def change_target(table: Table, old: Roles, target: str) -> Roles:
    """The former target doesn't become an input, unless no other is left. Inputs that leak are dropped."""
    kept = [name for name in old.inputs if name != target]
    leaks = find_leaks(table, kept, target, has_classes=holds_classes(table[target]))
    inputs = [name for name in kept if not (name in leaks and leaks[name].is_certain)]
    return replace(guess_roles(table, target=target, inputs=inputs)[0], set_aside=old.set_aside)


def explain_unused(table: Table, roles: Roles) -> tuple[str, ...]:
    """Notes on the columns that are no inputs, and wouldn't be by default either."""
    others = [column for column in table.columns if column.name != roles.target]
    return _word_reasons(table, roles, _find_reasons(table, others, table[roles.target], roles.kind))


def _word_reasons(table: Table, roles: Roles, reasons: dict[str, str]) -> tuple[str, ...]:
    return tuple(
        f"{name} is not an input: it {reasons[name]}."
        for name in table.names
        if name in reasons and name not in roles.inputs and (name != roles.name or table[name].is_numeric)
    )


def find_column(table: Table, name: str) -> Column:
    """The column called `name`, or else the only one that differs from it just in case or spacing."""
    alike = [column for column in table.columns if fold(column.name) == fold(name)]
    return alike[0] if len(alike) == 1 else table[name.strip()]


def require_trainable(table: Table, roles: Roles) -> None:
    """Refuse a table from which nothing can be learned, saying why."""
    samples = select_samples(table, roles)
    if not len(samples):
        reasons = find_incomplete_rows(table, roles)
        detail = f" The first has {reasons[0]}." if reasons else ""
        raise InputError(f"There are no complete rows to learn from.{detail}")
    if len(samples) == 1:
        raise InputError("There is only one complete row. Add at least one more.")
    if np.ptp(samples.targets) == 0:
        label = quote(table[roles.target].labels[samples.rows[0]])
        if roles.kind == "classes":
            raise InputError(f"{roles.target} has only one class, {label}. Add rows of another class.")
        raise InputError(f"{roles.target} is constant, {label} in every row. Choose another target.")
    for column in (table[name] for name in roles.inputs if not table[name].is_numeric):
        if len(_find_distinct(column)[0]) == len(table) > _LONGEST_LOOKUP:
            raise InputError(
                f"{column.name} has another label in every row, so it says nothing about new rows."
            )
    if all(len(np.unique(values)) == 1 for values in samples.inputs.T):
        raise InputError(f"Every input is constant ({', '.join(roles.inputs)}). Choose one that varies.")


def _split_name(column: Column) -> str:
    return " ".join(split_words(column.name))


def _find_distinct(column: Column) -> tuple[Array, int]:
    """The distinct values, and how many cells aren't blank."""
    filled = column.values[~column.blank]
    return np.unique(filled) if column.is_numeric else np.array(list(set(filled)), object), len(filled)


def _is_identifier(column: Column) -> bool:
    """Counting up is never enough, since a year or a grid does that too: the name must agree."""
    name = _split_name(column)
    if not (_ID_NAME.fullmatch(name) or _ROW_NAME.fullmatch(name) or _COUNTER_NAME.fullmatch(name)):
        return False
    distinct, filled = _find_distinct(column)
    if not column.is_numeric:
        return len(distinct) == filled
    if not filled or (distinct != distinct.round()).any():
        return False
    if _ID_NAME.fullmatch(name):
        return True
    # A counter may have lost some of its rows.
    return len(distinct) == filled and bool(_ROW_NAME.fullmatch(name) or np.ptp(distinct) < 1.5 * filled)


def holds_classes(column: Column) -> bool:
    """Whether `column`, as a target, is classes rather than a number."""
    if not column.is_numeric or column.date_order:
        return not column.is_numeric
    distinct, filled = _find_distinct(column)
    if not 0 < len(distinct) <= limits.CLASSES or (distinct != distinct.round()).any():
        return False
    distinct = np.setdiff1d(distinct, find_wild_values(column))  # 0, 1 and 999 are still codes
    if _CLASS_NAME.fullmatch(_split_name(column)):
        return True
    if len(distinct) <= 2:
        return set(distinct.tolist()) <= {-1, 0, 1} or (len(distinct) == 2 and filled > 3)
    return (
        len(distinct) <= min(10, filled / 5)
        and distinct[0] in (-1, 0, 1)
        and np.ptp(distinct) < len(distinct)
    )


def _guess_target(columns: list[Column]) -> Column:
    """The first of: a telling name, a last column of classes, y, a lone first one, the last number."""
    has_dates = any(column.date_order for column in columns)
    columns = [column for column in columns if not column.date_order] or columns
    columns = [c for c in columns if c.is_numeric or not _ASIDE_NAME.fullmatch(_split_name(c))] or columns
    usable, labeled = [], []
    for column in columns:
        distinct, filled = _find_distinct(column)
        few = len(distinct) <= min(limits.CLASSES, max(2, 2 * filled / 3))
        named = any(pattern.fullmatch(_split_name(column)) for pattern in (_CLASS_NAME, _TARGET_NAME))
        if named and filled and (column.is_numeric or len(distinct) <= limits.CLASSES):
            labeled.append(column)
        varies = len(distinct) > 1 and 2 * filled >= len(column.values)
        if varies and (column.is_numeric or few) and not _is_identifier(column):
            usable.append(column)
    if labeled or not usable:
        # A class or a category may be just another input, as on a ship.
        plain = [
            c for c in labeled if any(p.fullmatch(_split_name(c)) for p in (_OUTCOME_NAME, _TARGET_NAME))
        ]
        return (plain or labeled or columns)[-1]
    if holds_classes(usable[-1]):
        return usable[-1]
    names = [fold(column.name) for column in usable]
    # After an x and before something else, y is a coordinate.
    if "y" in names and ("x" not in names or names[-1] in ("x", "y")):
        return usable[names.index("y")]
    # Labels before a run of measurements are their classes. Labels among other things are more likely inputs.
    is_led_by_labels = [column for column in usable if not column.is_numeric] == usable[:1]
    if is_led_by_labels and len(usable) > 2 and not has_dates:
        return usable[0]
    # A table with one class so far should be told so, and a lone number is needed as the input.
    last = columns[-1]
    return last if len(usable) == 1 or (not last.is_numeric and len(set(last.values)) == 1) else usable[-1]


def _explain_leaving_out(column: Column) -> str | None:
    distinct, filled = _find_distinct(column)
    blanks = len(column.values) - filled
    if not filled:
        return "is empty"
    if not column.date_order and _is_identifier(column):
        return "looks like a row number or an ID"
    if filled < blanks and filled < max(_FEWEST_FILLED, _LEAST_FILLED * len(column.values)):
        return "is mostly blank"
    # A column of ticks has one value, and says as much by its blanks.
    if len(distinct) == 1 and blanks < max(_FEWEST_FILLED, _LEAST_FILLED * len(column.values)):
        return "has the same value in every row"
    if column.is_numeric:
        return None
    name = _split_name(column)
    is_name = name.endswith("name") and ROWS_PER_CATEGORY * len(distinct) > filled
    recurs = are_categories(len(distinct), filled) and not is_name
    return None if recurs and not _REMARK_NAME.fullmatch(name) else "holds names or free text"


def _find_reasons(table: Table, columns: list[Column], target: Column, kind: Kind) -> dict[str, str]:
    """Why some of `columns` are no inputs by default."""
    reasons = {column.name: reason for column in columns if (reason := _explain_leaving_out(column))}
    usable = [column.name for column in columns if column.name not in reasons]
    leaks = find_leaks(table, usable, target.name, has_classes=kind == "classes")
    if certain := {name: leak.reason for name, leak in leaks.items() if leak.is_certain}:
        reasons |= certain if len(certain) < len(usable) else {}
    return reasons | find_redundant([column for column in columns if column.name not in reasons])


def _guess_inputs(columns: list[Column], target: Column, reasons: dict[str, str]) -> tuple[str, ...]:
    inputs = [column for column in columns if column.name not in reasons]
    if not inputs:
        numeric = [column for column in columns if column.is_numeric and not column.blank.all()]
        varying = [column for column in numeric if len(_find_distinct(column)[0]) > 1]
        inputs = varying[-1:] or [column for column in numeric if not _is_identifier(column)] or numeric
    if not inputs:
        why = "; ".join(f"{name} {reason}" for name, reason in list(reasons.items())[:5])
        raise InputError(f"No column is left as an input for the target {target.name}: {why}.")
    return tuple(column.name for column in inputs)


def _guess_name(columns: list[Column]) -> str | None:
    """The column that best tells rows apart: one called a name, other text that seldom repeats, or an ID."""
    texts = [column for column in columns if not column.is_numeric]
    candidates = [
        *(column for column in texts if "name" in _split_name(column).split()),
        *(column for column in texts if len(_find_distinct(column)[0]) > 0.8 * len(column.values)),
        *(column for column in columns if _ID_NAME.fullmatch(_split_name(column)) and _is_identifier(column)),
    ]
    return candidates[0].name if candidates else None


def _order_classes(roles: Roles, target: Column, positive: str | None) -> tuple[str, ...]:
    """The classes with the positive one last."""
    classes = roles.classes
    if positive is None:
        return classes if target.is_numeric else tuple(sorted(classes, key=_rank_positive, reverse=True))
    if roles.kind == "number" or len(classes) > 2:
        has = f"has {len(classes)}" if classes else "is fitted as a number"
        raise InputError(f"A positive class needs a target with two classes, and {roles.target} {has}.")
    value = read_number(positive.strip(), ".")
    alike = [
        label
        for label in classes
        if fold(label) == fold(positive) or (value is not None and read_number(label, ".") == value)
    ]
    if not alike:
        raise InputError(f"{roles.target} has no class {quote(positive)}. It has: {', '.join(classes)}.")
    return tuple(sorted(classes, key=(positive if positive in classes else alike[0]).__eq__))


def _rank_positive(label: str) -> tuple[int, str]:
    """Lowest for the label most fit to be positive: by its meaning, then by the alphabet."""
    word = label.casefold()
    return bool(_NEGATIVE.fullmatch(word)) - bool(_POSITIVE.fullmatch(word)), word
