"""From what files import to the files that they mean. Each language has a `Resolver` that follows its own rules."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Protocol

from harnessc.codemap.facts import Facts, language_of

_MODULES = {"java": "namespaces", "csharp": "namespaces"}
_MANIFEST = re.compile(r"go\.mod|Cargo\.toml|package\.json|[tj]sconfig.*\.json|.*\.csproj|pyproject\.toml|setup\.cfg")


class Resolves(Protocol):
    def resolve(self, path: str) -> Iterable[str]: ...


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(path.rpartition("/")[2]))


class Code:
    """A project at one moment. `name` is its folder's, and `manifests` has the texts that steer resolution."""

    def __init__(self, name: str, facts: dict[str, Facts], manifests: Mapping[str, str]) -> None:
        self.name, self.facts, self.manifests = name, facts, manifests

    @cached_property
    def dependencies(self) -> dict[str, list[str]]:
        by_language: dict[str, dict[str, Facts]] = {}
        for path, facts in self.facts.items():
            by_language.setdefault(language_of(path) or "", {})[path] = facts
        found: dict[str, list[str]] = {}
        for language, files in by_language.items():
            module = import_module(f"{__name__}.{_MODULES.get(language, language)}")
            resolver: Resolves = module.Resolver(Code(self.name, files, self.manifests))
            found |= {path: sorted(set(resolver.resolve(path)) - {path}) for path in files}
        return dict(sorted(found.items()))

    def manifests_named(self, name: str) -> dict[str, str]:
        """The text of each manifest with this name, by its folder."""
        parts = ((*path.rpartition("/"), text) for path, text in self.manifests.items())
        return {folder: text for folder, _, found, text in parts if found == name}
