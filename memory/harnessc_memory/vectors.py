"""Vectors: checked on the way in, stored whole, and scanned as one byte per dimension."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harnessc_memory.errors import InvalidInput, invalid

Vector = NDArray[np.float32]
Array = NDArray[Any]
MAX_WIDTH = 8192
_BLOCK = 1 << 17  # Floats that stay in the processor's cache.


def checked(value: object) -> Vector:
    """Only direction counts, so the vector comes back with length 1."""
    try:
        vector = np.asarray(value)
    except (ValueError, TypeError):
        vector = np.empty(0)
    if vector.dtype.kind not in "fiu" or vector.ndim != 1 or not 0 < len(vector) <= MAX_WIDTH:
        raise invalid(f"a vector must be a flat list of 1 to {MAX_WIDTH:,} numbers")
    vector = vector.astype(np.float64)
    largest = float(np.abs(vector).max())
    if not 0 < largest < np.inf:
        raise invalid("a vector holds NaN or infinity, or only zeros, so it has no direction; check what made it")
    vector /= largest
    length = float(vector @ vector) ** 0.5
    # Scaling a unit vector again would change its last bits, and an export would not come back equal.
    return np.array(value if abs(length * largest - 1) < 1e-6 else vector / length, np.float32)


def require_width(vector: Vector, width: int | None) -> None:
    if width is not None and len(vector) != width:
        message = f"a vector has {len(vector)} dimensions, and this memory has {width}; use the model that made it"
        raise InvalidInput.of("wrong-embedder", message)


def quantized(vector: Vector | None) -> tuple[float, bytes | None]:
    """A scale, and the bytes that give the vector when multiplied by it."""
    if vector is None:
        return 0.0, None
    scale = float(np.abs(vector).max()) / 127
    return scale, np.rint(vector / scale).astype(np.int8).tobytes()


def products(codes: Array, query: Vector) -> Vector:
    """By blocks: bytes are widened within the cache, and BLAS starts no threads, which stall on a busy machine."""
    step, result = _BLOCK // len(query), np.empty(len(codes), np.float32)
    for start in range(0, len(codes), step):
        rows = slice(start, start + step)
        np.dot(codes[rows].astype(np.float32, copy=False), query, out=result[rows])
    return result
