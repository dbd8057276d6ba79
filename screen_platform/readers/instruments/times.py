"""Elapsed times as instruments print them."""

import re
from collections.abc import Sequence

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.sheets import Sheet

SECONDS_IN = {"ms": 0.001, "s": 1, "sec": 1, "min": 60, "h": 3600, "d": 86_400}
NUMBER = r"\d{1,9}(?:[.,]\d+)?"
BARE = re.compile(NUMBER)
GROUPED = re.compile(r"[1-9]\d{0,2}([.,\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
EXCEL_DATE = re.compile(r"(?:(1899|1900)-(\d\d)-(\d\d)|1/(\d\d?)/1900)(?:[ T]|$)")
"""Excel shows a duration of a day or more as a date in 1900."""
CLOCK = (
    r"(?:(?P<days>\d{1,4})(?: days?, |\.(?=\d+:\d+:)))?"
    rf"(?:(?P<h>\d{{1,5}}):)?(?P<min>\d{{1,5}}):(?P<s>{NUMBER})(?: (?P<half>[AP])M)?"
)
PART = rf"({NUMBER}) *(ms|sec|s|min|h|d)\b *"


def in_hours(seconds: float) -> float:
    return round(seconds / 3600, 8)


def hours(text: str, unit: str = "") -> float | None:
    """Of `1:04:22`, `4:22.5`, `1 h 15 min` or `600s`, or of a bare number if its unit is given."""
    if date := EXCEL_DATE.match(text):
        days = 0 if date[1] == "1899" else int(date[3] or date[4]) + 31 * (date[2] == "02")
        clock_time = text[date.end() :] or "0:00"
        time_h = hours(f"{clock_time}:00" if clock_time.count(":") == 1 else clock_time)
        return None if time_h is None else round(24 * days + time_h, 8)
    if clock := re.fullmatch(CLOCK, text):
        hour = int(clock["h"] or 0)
        hour = hour % 12 + 12 * (clock["half"] == "P") if clock["half"] else hour
        parts = [(clock["days"] or "0", "d"), (str(hour), "h")]
        parts += [(clock[key], key) for key in ("min", "s")]
    elif unit in SECONDS_IN and BARE.fullmatch(text):
        parts = [(text, unit)]
    elif re.fullmatch(f"(?:{PART}){{1,4}}", text):
        parts = re.findall(PART, text)
    else:
        return None
    return in_hours(sum(float(number.replace(",", ".")) * SECONDS_IN[of] for number, of in parts))


def unit_of(header: str) -> str:
    """`s` for `Time [s]`."""
    return match[1].lower() if (match := re.search(r"[\[(](\w+)[\])]", header)) else ""


def _without_thousands(text: str, sheet: Sheet) -> str:
    """5,400 seconds are an hour and a half, unless the sheet's values have a decimal comma."""
    if not (match := GROUPED.fullmatch(text)) or sheet.decimal_mark in (match[1], None):
        return text
    return text.replace(match[1], "")


def required_hours(text: str, unit: str, sheet: Sheet, line: int) -> float:
    if (time_h := hours(_without_thousands(text, sheet), unit)) is None:
        message = f"{text!r} is not an elapsed time. Export the file again, without editing it."
        raise InputError(Problem(message, sheet.file, line))
    return time_h


def hours_in(cells: Sequence[str], unit: str, sheet: Sheet, lines: Sequence[int]) -> list[float]:
    """A whole column of times."""
    distinct = set(cells)
    if unit in SECONDS_IN and all(map(BARE.fullmatch, distinct)):
        grouped = {
            cell: _without_thousands(cell, sheet) for cell in filter(GROUPED.fullmatch, distinct)
        }
        factor = SECONDS_IN[unit]
        known = {c: in_hours(float(grouped.get(c, c).replace(",", ".")) * factor) for c in distinct}
        return list(map(known.__getitem__, cells))
    return [
        required_hours(text, unit, sheet, line) for text, line in zip(cells, lines, strict=True)
    ]
