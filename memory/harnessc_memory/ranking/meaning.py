"""Closeness to the query's vector. Every record is scanned, so the result is the same for any shape of data."""

import itertools
import json

import numpy as np

from harnessc_memory.driver import Connection
from harnessc_memory.sketches import Sketches
from harnessc_memory.vectors import Array, Vector, products

FULL_MARKS = 0.35  # The closest record counts fully only if it is this far on the way from the average to the query.
MAX_FLOATS = 6 << 20
SPARE = 500  # Rows beyond the top k that may be measured exactly.


class Meaning:
    """`scores` has a number from 0 to about 1 for every row, in the order of the cosines."""

    def __init__(self, connection: Connection, sketches: Sketches, vector: Vector, allowed: Array, k: int) -> None:
        self._sketches = sketches
        self.known = sketches["scale"] > 0
        cosines = _rough_cosines(sketches, vector)
        rows = np.flatnonzero(allowed & self.known)
        # Models differ in how alike they find unrelated texts, so the scale starts at this memory's average.
        average = float(cosines.sum()) / (np.count_nonzero(self.known) + 4)
        best = _make_exact(connection, sketches, vector, cosines, rows, k) if len(rows) else 1.0
        above = (cosines - np.float64(average)) / max(best - average, FULL_MARKS * (1 - average), 1e-6)
        self.scores = (0.98 * above.clip(0, 1) + 0.01 * (1.01 + cosines)) * self.known

    def likeness(self, rows: Array, shares: Array) -> Array:
        """How like a mix of these rows each of them is, leaving out what all records have in common."""
        centre = self._sketches.memo("centre", self._centre)
        own = (self._vectors(rows) - centre) * self.known[rows, None]
        own /= np.sqrt(np.einsum("ij,ij->i", own, own))[:, None] + 1e-9
        alike: Array = (own @ (shares.astype(np.float32) @ own)).clip(0)
        return alike / max(float(alike.max()), 1e-9)

    def _centre(self) -> Array:
        rows = np.flatnonzero(self.known)
        return np.asarray(self._vectors(rows[:: len(rows) // 512 + 1]).mean(axis=0))

    def _vectors(self, rows: Array) -> Array:
        return np.asarray(self._sketches["code"][rows] * self._sketches["scale"][rows, None])


def _rough_cosines(sketches: Sketches, vector: Vector) -> Array:
    """A small memory that is searched again and again is worth keeping as floats."""
    codes = sketches["code"]
    if codes.size <= MAX_FLOATS and next(sketches.memo("scans", itertools.count)) >= 2:
        codes = sketches.memo("floats", lambda: sketches["code"].astype(np.float32))
    return np.asarray(products(codes, vector) * sketches["scale"])


def _make_exact(
    connection: Connection, sketches: Sketches, vector: Vector, cosines: Array, rows: Array, k: int
) -> float:
    """Has sqlite-vec measure each row that rounding could have moved into or out of the top k. Returns the best."""
    rows = top(cosines, rows, k + SPARE)
    kth = np.sort(cosines[rows])[-min(k, len(rows))]
    rows = rows[cosines[rows] >= kth - 1.5 * sketches["scale"][rows]]  # Five times the rounding's standard error.
    exact = connection.execute(
        "SELECT n, 1 - vec_distance_cosine(vector, ?) FROM vectors WHERE n IN (SELECT value FROM json_each(?))",
        [vector.tobytes(), json.dumps(sketches["n"][rows].tolist())],
    ).fetchall()
    if exact:
        numbers, values = zip(*exact, strict=True)
        cosines[sketches.rows_of(np.array(numbers))] = values
    return float(cosines[rows].max())


def top(scores: Array, rows: Array, k: int) -> Array:
    """The best k of `rows`, in no order."""
    return rows if len(rows) <= k else rows[np.argpartition(scores[rows], -k)[-k:]]
