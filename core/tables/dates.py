"""Dates as people spell them. A date's value is days since 1970-01-01, with the time as a fraction."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
"""How to read the likes of 03/04/05. With "ymd", a date whose year comes last must speak for itself."""

ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
EPOCH = datetime(1970, 1, 1)
_FIRST_DAY, _LAST_DAY = (datetime.min - EPOCH).days, (datetime.max - EPOCH).days
_WEEK = 7
_PIVOT = 69  # as in POSIX, the year 68 is 2068 and 69 is 1969
_MONTH_NAMES = (  # English, German, French, Spanish, Italian, Portuguese and Dutch
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:z|utc|gmt)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_THREE_NUMBERS = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_SHORT_YEAR, _NAME, _GAP = r"'?(?P<year>\d{4}|\d\d)", r"(?P<name>[^\W\d_]{3,10})", r"(?:[-/., ]+(?:of |de )?)"
_PLAIN_FORMS = [
    re.compile(form)
    for form in (
        rf"{_DAY}{_GAP}?{_NAME}{_GAP}?{_SHORT_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_SHORT_YEAR}",
        rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
        rf"{_NAME}{_GAP}{_SHORT_YEAR}",
        rf"{_YEAR}[-/m](?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
    )
]


def read_date(text: str, order: DateOrder = "ymd") -> float | None:
    """The value of `text`, or None if it is no date in that `order`. A month stands for its first day."""
    text, time = _WEEKDAY.sub("", text.strip().lower()), 0.0
    if clock := _TIME.search(text):
        if int(clock["hour"]) > (12 if clock["half"] else 24):
            return None
        text, time = text[: clock.start()], _count_seconds(clock) / 86_400
    day = _read_day(text, order)
    return None if day is None else day + time


@lru_cache(2**13)  # Times of day differ in every row, but days recur.
def _read_day(text: str, order: DateOrder) -> int | None:
    parts = _split(text, order)
    if parts is None:
        return None
    year, month, day = int(parts[0]), *parts[1:]
    if len(parts[0]) == 2:
        year += 2000 if year < _PIVOT else 1900
    try:
        return (datetime(year, month, day) - EPOCH).days
    except ValueError:
        return None


def _split(text: str, order: DateOrder) -> tuple[str, int, int] | None:
    """The year as it is written, the month and the day."""
    if found := _THREE_NUMBERS.fullmatch(text):
        first, second, third = found[1], int(found[3]), found[4]
        if len(first) == 4 or (order == "ymd" and len(first) == 2 >= len(third)):
            return first, second, int(third)
        if len(third) == 1 or (order == "ymd" and int(first) != second and max(int(first), second) <= 12):
            return None
        is_day_first = order == "dmy" or (order == "ymd" and int(first) > 12)
        return (third, second, int(first)) if is_day_first else (third, int(first), second)
    for form in _PLAIN_FORMS:
        if found := form.fullmatch(text):
            parts = found.groupdict()
            month = 3 * int(parts["quarter"]) - 2 if "quarter" in parts else int(parts.get("month", 0))
            return parts["year"], month or _MONTHS.get(parts.get("name", ""), 0), int(parts.get("day") or 1)
    return None


def _count_seconds(clock: re.Match[str]) -> float:
    """Since midnight, in UTC if a zone is given."""
    hour, minute = int(clock["hour"]), int(clock["minute"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if zone := clock["zone"]:
        hour, minute = hour - int(zone), minute - int(zone[0] + (clock["zone_minute"] or "0"))
    return 3_600 * hour + 60 * minute + float((clock["second"] or "0").replace(",", "."))


def depends_on_order(texts: Iterable[str]) -> list[str]:
    """Those of `texts` that are three numbers with no four-digit year in front."""
    starts = ((text, _THREE_NUMBERS.match(_WEEKDAY.sub("", text.lower()))) for text in texts)
    return [text for text, found in starts if found and len(found[1]) < 4]


def to_datetime(days: float) -> datetime:
    """To the millisecond, and within the years 1 to 9999."""
    return EPOCH + timedelta(milliseconds=round(min(max(days, _FIRST_DAY), _LAST_DAY) * 86_400_000))


def spell_date(days: float) -> str:
    """In ISO 8601, with as much of the time as it has. Blank for NaN."""
    if days != days:
        return ""
    text = to_datetime(days).isoformat(" ", "milliseconds")
    return text.removesuffix(" 00:00:00.000").removesuffix(":00.000").removesuffix(".000")


def snap_date(days: float, span: float) -> float:
    """A place that was pointed at within a `span` of days: to the day, or for a short span to the second."""
    parts = 1 if span > _WEEK else 1_440 if span > 1 / 24 else 86_400
    return round(days * parts) / parts
