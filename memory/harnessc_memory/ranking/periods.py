"""The day, month or year that a query names, and how well a record's time fits it."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from harnessc_memory.english import MONTHS
from harnessc_memory.times import DAY
from harnessc_memory.vectors import Array

_MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact first. A bare month needs a preposition, since "may" and "march" are also verbs.
_FORMS = (
    rf"\b{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b",
    rf"\b(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"\b(?P<either>\d\d?)/(?P<other>\d\d?)/{_YEAR}",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|of|during|since|last|early|late|mid|around)[ -]{_MONTH}",
    rf"\b(?:in|of|during|since|early|late|mid|around|spring|summer|autumn|fall|winter)[ -]{_YEAR}",
)
_SIGN = re.compile(r"\b(?:\d|" + "|".join(name[:3] for name in MONTHS) + ")", re.IGNORECASE)


class Period(NamedTuple):
    """0 stands for a part that is not named."""

    year: int
    month: int
    day: int

    def fit(self, times: Array) -> Array:
        """1 inside. People tell of things afterwards, so it fades slowly after the end and quickly before the start."""
        first, last = (int(1970 + moment / DAY / 365.25) for moment in (times.min(), times.max()))
        best = np.zeros(len(times), np.float32)
        for year in [self.year] if self.year else range(max(first - 1, last - 30), last + 2):
            try:
                start = datetime(year, self.month or 1, self.day or 1)
                later = start + timedelta(1 if self.day else 31 if self.month else 366)
                begin, end = start.timestamp(), (later if self.day else later.replace(day=1)).timestamp()
            except (ValueError, OverflowError, OSError):  # Such as 29 February.
                continue
            near = np.flatnonzero((times > begin - 7 * DAY) & (times < end + 28 * DAY))
            halvings = np.maximum((begin - times[near]) / (2 * DAY), (times[near] - end) / (7 * DAY))
            best[near] = np.maximum(best[near], np.where(halvings <= 0, 1, 0.7 * 0.5 ** np.abs(halvings)))
        return best if self.month else best / 2


def named_in(text: str) -> tuple[list[Period], str]:
    """The periods, and the text without them."""
    found: list[Period] = []

    def take(match: re.Match[str]) -> str:
        parts = {name: value for name, value in match.groupdict().items() if value}
        year, month = int(parts.get("year", 0)), parts.get("month", "0").lower()
        if "either" in parts:  # Day and month stand in either order, so both readings count.
            either, other = int(parts["either"]), int(parts["other"])
            found.extend((Period(year, either, other), Period(year, other, either)))
        else:
            number = int(month) if month.isdecimal() else [name[:3] for name in MONTHS].index(month[:3]) + 1
            found.append(Period(year, number, int(parts.get("day", 0))))
        return " "

    if _SIGN.search(text):
        for form in _FORMS:
            text = re.sub(form, take, text, flags=re.IGNORECASE | re.ASCII)
    for word, days_ago in (("today", 0), ("yesterday", 1)):
        if word in text.lower():
            found.append(Period(*(date.today() - timedelta(days_ago)).timetuple()[:3]))
    return found[:8], text
