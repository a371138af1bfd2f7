"""Wild values, such as the 999999 that stands for "no reading", told apart from a heavy tail."""

import re
from itertools import product

import numpy as np

from ..shared_types import Array
from .table import Column, spell_number

# Runs of nines, sevens or eights, and the ends of the integer types.
_CODE = re.compile(
    r"-?(9{2,}|9{2,}[78]|7{3,}|8{3,})(\.9+)?|-32768|32767|65535|-2147483648|2147483647|4294967295"
)
_MOST_PER_SIDE = 3  # a survey may have one code each for "refused", "unknown" and "not asked"
_FEWEST_ROWS = 6
_FEWEST_ROWS_UNCODED = 20  # fewer don't show whether the tails are light
_LIGHT_TAILS = 3  # the range, over that of the middle four fifths: a million normal values come to about 4
# How far a wild value lies from all the others, in multiples of their range.
_GAP_OF_CODE, _GAP_OF_CODE_IN_TAIL, _GAP_OF_ANY = 3, 20, 100


def find_wild_values(column: Column) -> tuple[float, ...]:
    """The values at either end of a column of numbers that can't belong with the rest."""
    if not column.is_numeric or column.date_order:
        return ()
    values = np.sort(column.values[~column.blank])
    distinct, starts = np.unique(values, return_index=True)
    starts, count = np.append(starts, len(values)), len(distinct)
    for low, high in sorted(product(range(_MOST_PER_SIDE + 1), repeat=2), key=sum, reverse=True):
        if count - low - high >= 2:
            rest, ends = (
                values[starts[low] : starts[count - high]],
                [*distinct[:low], *distinct[count - high :]],
            )
            if 2 * len(rest) > len(values) and all(_is_wild(float(value), rest) for value in ends):
                return tuple(map(float, ends))
    return ()


def _is_wild(value: float, rest: Array) -> bool:
    """`rest` is sorted, and `value` lies outside it."""
    least, most, tenth = float(rest[0]), float(rest[-1]), len(rest) // 10
    gap = max(least - value, value - most) / (most - least)
    is_light = most - least <= _LIGHT_TAILS * (rest[-1 - tenth] - rest[tenth])
    has_many = len(rest) >= _FEWEST_ROWS_UNCODED
    if not _CODE.fullmatch(spell_number(value)):
        return bool(has_many and is_light and gap > _GAP_OF_ANY)
    if has_many and value < 0 <= least:
        return True
    is_telling = has_many or (len(rest) >= _FEWEST_ROWS and abs(value) >= 999)
    return is_telling and gap > (_GAP_OF_CODE if is_light and has_many else _GAP_OF_CODE_IN_TAIL)
