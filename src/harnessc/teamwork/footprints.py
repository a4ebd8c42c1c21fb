"""Whether two tasks could touch one file. Paths may be files, folders or globs, and case is ignored."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from harnessc.syntax.globs import matcher

_WILD = re.compile(r"[*?]")  # Brackets are more often part of a name, as in pages/[id].tsx.


class Footprints:
    """Paths by their owners. A look-up takes time by a path's depth and the globs above it, not by their number."""

    def __init__(self) -> None:
        self._whole: dict[str, str] = {}
        self._globs: dict[str, list[tuple[str, str]]] = {}
        self._below: dict[str, list[tuple[str, str]]] = {}

    def add(self, repository: str, paths: Iterable[str], owner: str) -> None:
        for path in _keys(repository, paths):
            folders = list(_folders(path))
            if _WILD.search(path):
                self._globs.setdefault(folders[-1], []).append((path, owner))
            else:
                self._whole[path] = owner
            for folder in folders:
                self._below.setdefault(folder, []).append((path, owner))

    def owner(self, repository: str, paths: Iterable[str]) -> str:
        """Someone whose paths overlap these, or nothing."""
        for path in _keys(repository, paths):
            folders = list(_folders(path))
            if found := next(filter(None, map(self._whole.get, (*folders, path))), None):
                return found
            near = [pair for folder in folders for pair in self._globs.get(folder, ())]
            if _WILD.search(path):
                near += self._below.get(folders[-1], ())
            elif path in self._below:
                return self._below[path][0][1]
            if found := next((owner for other, owner in near if _overlap(path, other)), None):
                return found
        return ""


def _keys(repository: str, paths: Iterable[str]) -> Iterator[str]:
    return (f"{repository}:/{path}".casefold() for path in paths)


def _folders(path: str) -> Iterator[str]:
    """Those above it, up to its first wildcard."""
    plain = _WILD.split(path, 1)[0]
    return (plain[: slash.start()] for slash in re.finditer("/", plain))


@lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str], bool]:
    escaped = re.sub(r"[\[\]{}()]", r"\\\g<0>", glob)
    return matcher([escaped, f"{escaped}/**"])


def _overlap(one: str, other: str) -> bool:
    """In doubt they do. A name with no dot may be a folder."""
    first, second = _WILD.split(one), _WILD.split(other)
    if not (first[0].startswith(second[0]) or second[0].startswith(first[0])):
        return False
    if len(first) > 1 and len(second) > 1:
        are_files = "." in first[-1] and "." in second[-1]
        return not are_files or first[-1].endswith(second[-1]) or second[-1].endswith(first[-1])
    glob, path = (one, other) if len(first) > 1 else (other, one)
    may_hold = "." not in path.rpartition("/")[2] and ("**" in glob or glob.count("/") > path.count("/"))
    return may_hold or _matcher(glob)(path)
