"""Python: modules by dotted name, from each folder that can be on the import path."""

import sys
from collections.abc import Iterator

from harnessc.codemap.facts import folder_of, folders_above, shared_depth
from harnessc.codemap.resolving import Code
from harnessc.codemap.resolving.paths import join

_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


class Resolver:
    def __init__(self, code: Code) -> None:
        self.facts = code.facts
        self.packages = {folder_of(path) for path in code.facts if f"/{path}".endswith(_ENDINGS[::2])}
        self.own_name = code.name if "" in self.packages else None
        projects = {*code.manifests_named("pyproject.toml"), *code.manifests_named("setup.cfg")}
        # For each top-level name, the folders from which an install would offer it.
        self.homes: dict[str, set[str]] = {}
        for path in code.facts:
            child = path.rpartition(".")[0]
            for folder in folders_above(path):
                is_home = child in self.packages or folder in projects or folder.rpartition("/")[2] in ("src", "lib")
                if is_home and self.packages.isdisjoint(folders_above(child)):
                    self.homes.setdefault(child.rpartition("/")[2], set()).add(folder)
                child = folder

    def resolve(self, path: str) -> Iterator[str]:
        # A script's folder is on the path, and so are those from which tests are run.
        near = [folder for folder in folders_above(path) if folder not in self.packages or not folder]
        for imported in self.facts[path].imports:
            module, _, name = imported.partition(":")
            for stem in self._stems(path, near, module):
                if found := (name and self._file(f"{stem}/{name}")) or self._file(stem):
                    yield found
                    break

    def _stems(self, path: str, near: list[str], module: str) -> list[str]:
        dotted = module.lstrip(".")
        rest, top = dotted.replace(".", "/"), dotted.partition(".")[0]
        if dots := len(module) - len(dotted):
            return [join(folder, rest) for folder in folders_above(path)[dots - 1 : dots]]
        if top == self.own_name:
            return [rest.partition("/")[2], rest]
        if top in sys.stdlib_module_names:
            near, homes = (
                [folder for folder in near[:1] if folder == folder_of(path) and folder not in self.packages],
                [],
            )
        else:
            homes = sorted(self.homes.get(top, ()), key=lambda home: (-shared_depth(f"{home}/", path), len(home), home))
        return [f"{folder}/{rest}" for folder in (*near, *homes)]

    def _file(self, stem: str) -> str | None:
        for ending in _ENDINGS:
            if (path := (stem + ending).lstrip("/")) in self.facts:
                return path
        return None
