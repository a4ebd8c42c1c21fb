"""Times as callers give them, and as seconds since 1970."""

import time
from datetime import UTC, date, datetime, timedelta
from numbers import Real

from harnessc_memory.errors import invalid

Time = datetime | date | str | float
DAY = 86400.0


def seconds(value: object, field: str) -> float:
    """A time without a zone is local, as elsewhere in Python."""
    try:
        moment = datetime.fromisoformat(value.strip().upper()) if isinstance(value, str) else value
        if isinstance(moment, date) and not isinstance(moment, datetime):
            moment = datetime(moment.year, moment.month, moment.day)
        if isinstance(moment, Real) and not isinstance(moment, bool):
            moment = as_datetime(float(moment))
        if isinstance(moment, datetime):
            return as_datetime(moment.timestamp()).timestamp()
    except (ValueError, OverflowError, OSError):
        pass
    raise invalid(f"{field} is no time; give a datetime, a date, ISO text like 2025-03-01T09:30, or seconds since 1970")


def expiry(value: object) -> float:
    if isinstance(value, timedelta):
        return seconds(time.time() + value.total_seconds(), "expires")
    if isinstance(value, int | float) and 0 < value < 1e8:  # Meant as a duration, it would lose the record at once.
        raise invalid(f"expires={value} would be a time in the early 1970s; give a time, or a timedelta from now")
    return seconds(value, "expires")


def as_datetime(stamp: float) -> datetime:
    return datetime.fromtimestamp(stamp, UTC)
