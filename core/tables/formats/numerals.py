"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

import math
import re
from collections.abc import Iterable

from ... import limits
from ...errors import InputError
from .grid import fold, quote

OTHER_MARK = {".": ",", ",": "."}
MARKERS = frozenset(
    {
        "na",
        "n/a",
        "n.a.",
        "nan",
        "nat",
        "<na>",
        "null",
        "\\n",
        "?",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "...",
    }
    | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""What stands for a missing value among labels too. There, "none" is more likely an answer."""
MISSING = MARKERS | {"", "none", "nil", "missing", "nd", "n.d."}
_NARROW = {0xFF0E: ".", 0xFF0D: "-", 0x2212: "-", 0x2013: "-"}  # Full-width signs, minus and dash.
_DOUBTFUL = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")
_OWED = re.compile(r"\(([^-+()a-zA-Z]+)\)|([^-+()a-zA-Z]+)-")
_WRITTEN = {
    mark: re.compile(
        r"(?P<sign>[-+]?)(?:[$€£¥₹]\s?(?P<late_sign>-?))?(?=[.,]?\d)"
        # Groups are of three digits, or of two and a last three as in India.
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d+)|\s?(?P<unit>[%$€£¥₹]))?"
    )
    for mark, other in OTHER_MARK.items()
}


class StoredNumber(str):
    """A number that a workbook holds as a number, so that its point is never in doubt."""

    __slots__ = ()


def read_number(text: str, decimal: str) -> float | None:
    """The value of `text` if `decimal` is its decimal mark, or None if it is then no number."""
    if (OTHER_MARK[decimal] not in text and "_" not in text) or type(text) is StoredNumber:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            pass
    parts = _WRITTEN[decimal].fullmatch(text if text.isascii() else text.translate(_NARROW))
    if not parts:
        # Accountants write -5 as (5) or 5-.
        size = _OWED.fullmatch(text)
        value = read_number(size[1] or size[2], decimal) if size else None
        return None if value is None else -value
    whole = re.sub(r"\D", "", parts["whole"])
    exponent = parts["exponent"] or (-2 if parts["unit"] == "%" else 0)
    value = float(f"{whole}.{parts['fraction'] or ''}e{exponent}")
    return -value if parts["sign"] not in "+" or parts["late_sign"] else value


def is_missing(text: str) -> bool:
    return fold(text) in MISSING


def is_number(text: str) -> bool:
    """True if `text` is a number with either decimal mark."""
    if not text or text.isalpha():
        return text.lower() in ("inf", "infinity")
    return read_number(text, ".") is not None or read_number(text, ",") is not None


def is_word(text: str) -> bool:
    """True if `text` could not stand in a column of numbers."""
    return not is_number(text) and not is_missing(text)


def is_doubtful(text: str) -> bool:
    """True for the likes of 1,234, whose value depends on the decimal mark."""
    return bool(_DOUBTFUL.fullmatch(text)) and type(text) is not StoredNumber and is_number(text)


def prove_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark shown by the first cell that can be read in only one way."""
    for cell in cells:
        if ("." in cell or "," in cell) and type(cell) is not StoredNumber:
            marks = [mark for mark in OTHER_MARK if read_number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None


def describe_doubt(text: str) -> str:
    smaller, larger = sorted((read_number(text, mark) or 0.0 for mark in OTHER_MARK), key=abs)
    return f"{quote(text)} could mean {larger:g} or {smaller:g}"


def parse_typed_number(text: str) -> float:
    """One typed cell, with a decimal point or a decimal comma. NaN for a blank."""
    text = text.strip()
    limits.require_at_most(len(text), limits.CELL_CHARACTERS, "characters")
    if is_missing(text):
        return math.nan
    if "," in text and is_doubtful(text):
        raise InputError(f"{describe_doubt(text)}. Type the one that you mean.")
    value = read_number(text, prove_decimal([text]) or ".")
    if value is None:
        raise InputError(f"{quote(text)} is not a number.")
    if not abs(value) <= limits.LARGEST_NUMBER:
        raise InputError(f"Numbers must lie within ±{limits.LARGEST_NUMBER:g}.")
    return value + 0.0
