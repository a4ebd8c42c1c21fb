"""The seam between a memory and whatever turns text into vectors."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from harnessc_base.extras import MissingExtra
from harnessc_memory import vectors
from harnessc_memory.errors import EmbedderError, InvalidInput, invalid
from harnessc_memory.vectors import Vector

Progress = Callable[[int, int], object]  # How many are done, and of how many.
OWN_VECTORS = "the caller's vectors"
BATCH = 64


class Model:
    """An embedder of any accepted shape, behind one interface that checks what comes back.

    An optional one that cannot be used gives no vectors, and `problem` says why.
    """

    def __init__(self, given: Any) -> None:
        self.is_optional = isinstance(given, str) and given == "auto"
        self.problem: str | None = None
        if isinstance(given, str | os.PathLike):
            from harnessc_memory.embedders.local import LocalEmbedder

            given = LocalEmbedder(None if given in ("default", "auto") else given)
        methods = (getattr(given, name, None) for name in ("embed", "embed_documents", "encode"))
        embed = next(filter(callable, (*methods, given)), None)
        if embed is None:
            raise invalid('an embedder is "default", a folder, a function from texts to vectors, or has embed(texts)')
        self._embed, self._embed_query = embed, getattr(given, "embed_query", None)
        names = (getattr(given, name, None) for name in ("name", "model_name", "model", "__qualname__"))
        self.name = next((name for name in names if isinstance(name, str) and name), type(given).__qualname__)
        self.dim: int | None = dim if isinstance(dim := getattr(given, "dim", None), int) else None
        self.wants_topic = bool(getattr(given, "wants_topic", False))

    def passages(self, texts: Sequence[str], progress: Progress | None = None) -> Sequence[Vector | None]:
        found: list[Vector | None] = []
        for start in range(0, len(texts), BATCH):
            if (batch := self._ask(self._embed, list(texts[start : start + BATCH]))) is None:
                return [None] * len(texts)
            found += batch
            if progress:
                progress(len(found), len(texts))
        return found

    def query(self, text: str) -> Vector | None:
        special = self._embed_query
        answer = self._ask((lambda texts: [special(texts[0])]) if special else self._embed, [text])
        return answer[0] if answer else None

    def _ask(self, embed: Callable[[list[str]], Any], texts: list[str]) -> list[Vector | None] | None:
        try:
            answer = embed(texts)
        except (EmbedderError, MissingExtra) as error:
            if not self.is_optional:
                raise
            self.problem = error.diagnostics[0].message
            return None
        self.problem = None
        rows = list(answer) if isinstance(answer, Iterable) else []
        if len(rows) != len(texts):
            message = f"{self.name} gave {len(rows)} results for {len(texts)} texts; it must give a vector for each"
            raise InvalidInput.of("embedder", message)
        return [_checked(row) for row in rows]


def _checked(row: Any) -> Vector | None:
    """A model that knows none of a text's words may answer with zeros. That text is left to keywords."""
    return None if isinstance(row, list | tuple | np.ndarray) and len(row) and not np.any(row) else vectors.checked(row)
