"""Spans and moments as people type them."""

import re
from argparse import ArgumentTypeError
from datetime import datetime, timedelta

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def span(text: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdw])", text.strip().lower())):
        raise ArgumentTypeError("give a number and one of s, m, h, d and w, as in 30d")
    return timedelta(**{_UNITS[found[2]]: float(found[1])})


def span_or_time(text: str) -> timedelta | datetime:
    """A moment with no zone is local."""
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        return span(text)
