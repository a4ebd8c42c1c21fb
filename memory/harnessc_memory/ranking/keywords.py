"""BM25 over FTS5's lists of places. FTS5's own bm25() is slower, and cannot count a word in a neighbouring turn."""

import contextlib
import math
import threading
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from harnessc_memory import driver
from harnessc_memory.sketches import Sketches
from harnessc_memory.vectors import Array
from harnessc_memory.words import TOKENIZER

K1, B = 1.2, 0.75
COMMON_SHARE, COMMON_COUNT = 0.2, 2000

_stemming = threading.Lock()


class Term(NamedTuple):
    word: str
    weight: float
    rows: Array
    frequencies: Array  # Relative to each record's length.


class Keywords:
    """`scores` has a number from 0 to about 1 for every row."""

    def __init__(self, connection: driver.Connection, sketches: Sketches, words: dict[str, float], allowed: Array):
        self._size = sketches.size
        stems = {_stem(word): word for word in sorted(words, key=words.__getitem__)}
        counts = {stem: sketches.memo(("count", stem), partial(_count, connection, stem)) for stem in stems}
        weights = {stem: words[stems[stem]] * self._rarity(count) for stem, count in counts.items()}
        self.terms: list[Term] = []
        self.scores = np.zeros(self._size, np.float32)
        for stem in sorted(filter(counts.__getitem__, stems), key=counts.__getitem__):
            # A word that most records have costs much to read, and says little beside a rarer one.
            if counts[stem] > max(COMMON_COUNT, COMMON_SHARE * self._size) and self._has_plenty(allowed):
                break
            rows, frequencies = sketches.memo(("places", stem), partial(_places, connection, sketches, stem))
            self.terms.append(Term(stems[stem], weights[stem], rows, frequencies))
            self.scores[rows] += weights[stem] * saturated(frequencies)
        # The best match counts fully only if it is as good as an average record that has each word once.
        self.least_best = sum(weights.values()) * saturated(1) or 1.0
        self.scores /= max(float((self.scores * allowed).max()), self.least_best)

    def _rarity(self, count: int) -> float:
        """A word that no record has may be a slip or a name, so it counts like a middling one."""
        count = count or math.isqrt(self._size)
        return math.log(1 + (max(self._size - count, 0) + 0.5) / (count + 0.5))

    def _has_plenty(self, allowed: Array) -> bool:
        return bool(np.count_nonzero(allowed & (self.scores > 0)) >= 100)

    def blended(self, rows: Array, shares: Array) -> Array:
        """BM25 of texts that are each made of some rows, in the given shares."""
        total, dense = np.zeros(len(rows), np.float32), np.zeros(self._size, np.float32)
        for term in self.terms:
            dense[term.rows] = term.frequencies
            total += term.weight * saturated(np.einsum("ij,ij->i", dense[rows], shares))
            dense[term.rows] = 0
        return total / max(float(total.max()), self.least_best / 2)  # People seldom say all of a question's words.

    def matched(self, rows: Array) -> list[tuple[str, ...]]:
        has = [(term.rows.take(term.rows.searchsorted(rows), mode="clip") == rows).tolist() for term in self.terms]
        return [tuple(t.word for t, one in zip(self.terms, has, strict=True) if one[at]) for at in range(len(rows))]


def saturated(frequency: Array | float) -> Array:
    return np.divide(frequency, frequency + K1)


def _count(connection: driver.Connection, stem: str) -> int:
    return int((connection.execute("SELECT doc FROM word_counts WHERE term = ?", [stem]).fetchone() or [0])[0])


def _places(connection: driver.Connection, sketches: Sketches, stem: str) -> tuple[Array, Array]:
    [(listed,)] = connection.execute("SELECT group_concat(doc, ' ') FROM word_places WHERE term = ?", [stem])
    if not listed:
        raise driver.damaged("the memory's keyword index disagrees with itself")
    numbers = np.fromstring(listed + " 0", np.int64, sep=" ")  # In order, and once for each use of the word.
    ends = np.flatnonzero(numbers[1:] != numbers[:-1])
    counts = ends + 1
    counts[1:] -= ends[:-1] + 1
    rows, lengths = sketches.rows_of(numbers[ends]), sketches["length"]
    usual = sketches.memo("usual length", lambda: max(float(lengths[sketches["expires"] > -np.inf].mean()), 1))
    return rows, (counts / (1 - B + B * lengths[rows] / usual)).astype(np.float32)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    """SQLite offers its stemmer only through an index, so a scratch one takes the word for a moment."""
    with _stemming, contextlib.closing(_stemmer().cursor()) as cursor:
        cursor.execute("BEGIN")
        try:
            cursor.execute("INSERT INTO scratch VALUES (?)", [word])
            return str((cursor.execute("SELECT term FROM stems").fetchall() or [[word]])[0][0])
        finally:
            cursor.execute("ROLLBACK")


@cache
def _stemmer() -> driver.Connection:
    connection = driver.connect(None)
    connection.execute(f"CREATE VIRTUAL TABLE scratch USING fts5(word, content='', tokenize=\"{TOKENIZER}\")")
    connection.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(scratch, row)")
    return connection
