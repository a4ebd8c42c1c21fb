"""A SQLite that can load extensions, and its errors in our terms."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING

from harnessc_memory.errors import StoreError

if TYPE_CHECKING or not find_spec("pysqlite3"):  # It has no wheel for some platforms.
    import sqlite3
else:
    import pysqlite3 as sqlite3

Connection = sqlite3.Connection
BUSY_SECONDS = 120

_DAMAGED = "damaged", "restore a backup, or move the file away to start anew"
_CAUSES = {
    "out of memory": ("io", "free some memory and try again"),
    "lock": ("io", "another process has held it for too long; try again"),
    "full": ("io", "free some space and try again; what was written before is safe"),
    "I/O": ("io", "the disk may be full; mend that and try again; what was written before is safe"),
    "readonly": ("io", "make the file and its folder writable"),
    "unable to open": ("io", "check the permissions of the file and its folder, and the limit of open files"),
}


def connect(path: Path | None) -> Connection:
    """The file must exist."""
    if sqlite3.sqlite_version_info < (3, 42) or not hasattr(Connection, "enable_load_extension"):
        message = "memory needs SQLite 3.42 or later that can load extensions; install pysqlite3, or use uv's Python"
        raise StoreError.of("missing-extra", message)
    address = f"{path.as_uri()}?mode=rw" if path else ":memory:"
    return sqlite3.connect(address, BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False)


def load_vector_functions(connection: Connection) -> None:
    import sqlite_vec

    connection.enable_load_extension(True)
    sqlite_vec.load(connection)
    connection.enable_load_extension(False)


def damaged(cause: str, path: Path | None = None) -> StoreError:
    return StoreError.at(path, _DAMAGED[0], f"{cause}; {_DAMAGED[1]}")


@contextlib.contextmanager
def explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.InterfaceError):
        raise
    except (sqlite3.DatabaseError, JSONDecodeError, UnicodeDecodeError) as error:
        # SQLite's message for undecodable text quotes the text.
        cause = str(error).partition(" with text ")[0]
        code, way = next((known for sign, known in _CAUSES.items() if sign in cause), _DAMAGED)
        raise StoreError.at(path, code, f"{cause}; {way}") from error
    except OSError as error:
        raise StoreError.at(path, "io", f"{error.strerror}; mend that and try again") from error
