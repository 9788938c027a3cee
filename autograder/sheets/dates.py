"""Read a column of submission times, in Moodle's languages or as a spreadsheet rewrote it."""

import re
from collections import defaultdict
from datetime import datetime, tzinfo
from functools import cache

from autograder.entities import naive_utc
from autograder.names import words
from autograder.sheets.table import Table

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "ca", "sv", "da", "nb", "pl", "cs", "tr")
_NO_TIME = {"", "-", "–", "—", "n/a", "na"}
_CLOCK = re.compile(
    r"(?i)(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\b\.?|uhr|h\b)?\s*(?P<zone>.*)"
)
_OFFSET = re.compile(r"(?i)(?:z|utc|gmt)?\s*([+-]\d\d(?::?\d\d)?)?")
_YEAR_LAST = re.compile(
    r"\s*(?P<first>\d\d?)(?P<mark>[-/.])\s?(?P<second>\d\d?)(?P=mark)\s?(\d\d|\d{4})\b"
)


def read_times(table: Table, column: int, timezone: tzinfo | None) -> list[datetime | None]:
    """Return each row's time in naive UTC. Refuse whatever could be read in two ways."""
    texts = [row.text(column) for row in table.rows]
    day_first = _is_day_first(texts)
    times: list[datetime | None] = []
    for row, text in zip(table.rows, texts, strict=True):
        try:
            times.append(None if text.lower() in _NO_TIME else _time(text, day_first, timezone))
        except (ValueError, OverflowError) as error:
            advice = "Write it like 2026-01-31 14:05."
            raise table.error(row, f"cannot use the time {text!r}: {error}. {advice}") from None
    return times


def _is_day_first(texts: list[str]) -> bool | None:
    """In dates like 05/01/2026. None if the column does not show it, or shows both."""
    dates = [match for text in texts if (match := _YEAR_LAST.match(text))]
    day_first = any(int(date["first"]) > 12 or date["mark"] == "." for date in dates)
    month_first = any(int(date["second"]) > 12 for date in dates)
    return None if day_first == month_first else day_first


def _time(text: str, day_first: bool | None, timezone: tzinfo | None) -> datetime:
    clock = _CLOCK.search(text)
    if not clock:
        raise ValueError("it has no time of day")
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    if clock["zone"]:
        offset = _OFFSET.fullmatch(clock["zone"])
        if not offset:
            raise ValueError(f"{clock['zone']!r} is no offset from UTC, such as +01:00")
        timezone = datetime.fromisoformat(f"2000-01-01T00:00{offset[1] or 'Z'}").tzinfo
    year, month, day = _date(text[: clock.start()], day_first)
    minute, second = int(clock["minute"]), int(clock["second"] or 0)
    moment = datetime(year + 2000 if year < 100 else year, month, day, hour, minute, second)
    return naive_utc(moment, timezone)


def _date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if len(numbers) == 3 and numbers[0] > 1000:
        return numbers[0], numbers[1], numbers[2]
    if len(numbers) == 3 and _YEAR_LAST.match(text):
        first, second, year = numbers
        if day_first is None and first != second:
            raise ValueError("the column does not show whether the day or the month comes first")
        return (year, second, first) if day_first else (year, first, second)
    # The last such word, since a weekday comes first and may be spelled like a month.
    months = [_months()[word] for word in words(text) if word in _months()]
    if len(numbers) != 2 or not months:
        raise ValueError("it has no day, month and year")
    day, year = reversed(numbers) if numbers[0] > 1000 else numbers
    return year, months[-1], day


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    meanings = defaultdict(set)
    for language in _LANGUAGES:
        for names in (
            get_month_names("wide", "format", language),
            get_month_names("wide", "stand-alone", language),
            get_month_names("abbreviated", "format", language),
        ):
            for month, name in names.items():
                meanings[words(name)[-1]].add(month)
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}
