"""Which records a search may return. This is settled before ranking, so a filter never leaves a search short."""

import json
from collections.abc import Iterable, Mapping
from time import time as now
from typing import Any, TypedDict

import numpy as np

from harnessc_base.errors import did_you_mean
from harnessc_memory import records, times
from harnessc_memory.driver import Connection
from harnessc_memory.errors import InvalidInput
from harnessc_memory.sketches import Sketches, key
from harnessc_memory.vectors import Array


class Filters(TypedDict, total=False):
    """Any of the authors and threads, all of the tags and metadata. `since` is included and `until` is not."""

    author: str | Iterable[str] | None
    thread: str | Iterable[str] | None
    tags: str | Iterable[str] | None
    metadata: Mapping[str, Any] | None
    since: times.Time | None
    until: times.Time | None


def allowed_rows(connection: Connection, sketches: Sketches, filters: Filters) -> Array:
    known = Filters.__annotations__
    for name in filters.keys() - known.keys():
        advice = did_you_mean(name, known, f"there are {', '.join(known)}")
        raise InvalidInput.of("unknown-key", f'no filter is called "{name}"{advice}')
    allowed: Array = sketches["expires"] > now()
    for column, wanted in (("author", filters.get("author")), ("thread", filters.get("thread"))):
        if wanted is not None:
            allowed &= np.isin(sketches[column], [key(label) for label in records.labels(wanted, column)])
    if (since := filters.get("since")) is not None:
        allowed &= sketches["time"] >= times.seconds(since, "since")
    if (until := filters.get("until")) is not None:
        allowed &= sketches["time"] < times.seconds(until, "until")

    def require(condition: str, *values: str) -> None:
        def find() -> Array:
            [(numbers,)] = connection.execute(f"SELECT json_group_array(n) FROM records WHERE {condition}", values)
            fits = np.zeros(sketches.size, bool)
            fits[sketches.rows_of(np.array(json.loads(numbers), np.int64))] = True
            return fits

        np.logical_and(allowed, sketches.memo((condition, *values), find), out=allowed)

    for tag in records.labels(filters.get("tags"), "tags"):
        require("instr(tags, ?) AND ? IN (SELECT value FROM json_each(tags))", _json(tag), tag)
    for name, value in records.clean_metadata(filters.get("metadata")).items():
        equal = "EXISTS (SELECT 1 FROM json_each(metadata) WHERE key = ? AND value IS json_extract(?, '$'))"
        require(f"instr(metadata, ?) AND {equal}", _json(name), name, _json(value))
    return allowed


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
