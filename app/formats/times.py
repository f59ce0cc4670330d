"""When an attempt was handed in. Times only order attempts and tell them apart."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from app.formats.options import DateOrder

_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# dateutil reads "GMT+1" as POSIX does, an hour behind; Google means an hour ahead.
_GMT_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])")
_LONGEST_TIME = 80
_CLOCK_OR_YEAR = re.compile(r"\d[:.h]\d\d|\d{4}")


def possible_orders(texts: Iterable[str]) -> list[DateOrder]:
    """The orders that a column of dates allows: 31/1/2025 anywhere rules one out."""
    pairs = {match.groups() for text in texts if (match := _DAY_AND_MONTH.match(text))}
    day_first = any(int(first) > 12 for first, _ in pairs)
    month_first = any(int(second) > 12 for _, second in pairs)
    if day_first != month_first:
        return ["day-first" if day_first else "month-first"]
    return ["day-first", "month-first"] if pairs else ["day-first"]


def looks_like_time(text: str) -> bool:
    return len(text) <= _LONGEST_TIME and bool(_CLOCK_OR_YEAR.search(text))


def time_stamp(text: str) -> str:
    """Equal for one moment, however a spreadsheet respelt it. Those after "@" sort by time."""
    if (time := parse_time(text, "day-first")) is None:
        return "?" + " ".join(text.split())[:_LONGEST_TIME]
    return f"{'?' if _DAY_AND_MONTH.match(text) else '@'}{time:%Y-%m-%d %H:%M}"


@lru_cache(maxsize=4096)
def parse_worded_time(text: str) -> datetime | None:
    """A date whose month is a word in any language."""
    import dateparser  # Slow to load, and seldom needed.

    if not looks_like_time(text):
        return None
    time = dateparser.parse(text, settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True})
    return time and time.replace(tzinfo=UTC)


@lru_cache(maxsize=4096)
def parse_time(text: str, order: DateOrder) -> datetime | None:
    """None where the text is no time that can be read."""
    text = " ".join(text.split())
    if _SERIAL.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if len(text) > _LONGEST_TIME:
        return None
    try:
        time = parser.parse(
            _GMT_OFFSET.sub("", text),
            default=_SERIAL_EPOCH,
            dayfirst=order == "day-first" and bool(_DAY_AND_MONTH.match(text)),
            tzinfos=lambda _name, offset: offset or 0,
        )
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, ArithmeticError):
        return None
