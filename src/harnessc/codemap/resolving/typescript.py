"""TypeScript and JavaScript: relative paths, tsconfig's `paths` and `baseUrl`, and the packages of a workspace."""

import re
from collections.abc import Iterator
from typing import Any

from harnessc.codemap import jsonc
from harnessc.codemap.facts import folder_of, folders_above
from harnessc.codemap.resolving import Code
from harnessc.codemap.resolving.paths import join

MAX_DEPTH = 16

_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
_COMPILED = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_OUTPUT_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)(?:/(?:esm|cjs|types|src))?/")


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _load(text: str) -> dict[str, Any]:
    try:
        return _table(jsonc.loads(text))
    except (ValueError, RecursionError):
        return {}


def _strings(value: Any, depth: int = 0) -> list[str]:
    """Every target of an entry, under whatever conditions."""
    if isinstance(value, dict | list) and depth < MAX_DEPTH:
        return [
            one for item in (value.values() if isinstance(value, dict) else value) for one in _strings(item, depth + 1)
        ]
    return [value] if isinstance(value, str) else []


def _mapped(table: dict[str, Any], name: str) -> Iterator[str]:
    """What a table with `*` patterns makes of `name`. The longest prefix comes first."""
    yield from _strings(table.get(name))
    for pattern in sorted((key for key in table if "*" in key), key=lambda key: -key.index("*")):
        start, _, end = pattern.partition("*")
        if name.startswith(start) and name[len(start) :].endswith(end):
            yield from (
                target.replace("*", name[len(start) :].removesuffix(end)) for target in _strings(table[pattern])
            )


class Resolver:
    def __init__(self, code: Code) -> None:
        self.facts = code.facts
        self.manifests = {path: _load(text) for path, text in code.manifests.items() if path.endswith(".json")}
        self.packages = {
            folder: self.manifests[join(folder, "package.json")] for folder in code.manifests_named("package.json")
        }
        deepest_first = sorted(self.packages, key=lambda folder: -len(folder))
        self.named = {str(self.packages[folder].get("name")): folder for folder in deepest_first}
        self.options: dict[str, list[dict[str, Any]]] = {}
        for path in self.manifests:
            if not path.endswith("package.json"):
                self.options.setdefault(folder_of(path), []).append(self._options(path, set()))

    def _options(self, path: str, seen: set[str]) -> dict[str, Any]:
        """`baseUrl`, `paths` and the folder that gave them, with what the file extends."""
        options: dict[str, Any] = {}
        if path in seen or len(seen) > MAX_DEPTH or path not in self.manifests:
            return options
        seen.add(path)
        folder, config = folder_of(path), self.manifests[path]
        for base in _strings(config.get("extends")):
            package, rest = self._package_of(base)
            target = join(folder, base) if package is None else join(package, rest or "tsconfig")
            options |= self._options(target.removesuffix(".json") + ".json", seen)
        own = _table(config.get("compilerOptions"))
        if isinstance(own.get("baseUrl"), str):
            options["baseUrl"] = join(folder, own["baseUrl"])
        return options | ({"paths": _table(own["paths"]), "folder": folder} if "paths" in own else {})

    def resolve(self, path: str) -> Iterator[str]:
        for name in self.facts[path].imports:
            if found := next(filter(None, map(self._file, self._stems(path, name.partition("?")[0]))), None):
                yield found

    def _package_of(self, name: str) -> tuple[str | None, str]:
        parts, length = name.split("/"), 1 + name.startswith("@")
        return self.named.get("/".join(parts[:length])), "/".join(parts[length:])

    def _stems(self, path: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield (stem := join(folder_of(path), name))
            yield from self._entries(stem, "") if stem in self.packages else ()
            return
        above = folders_above(path)
        for options in next((self.options[folder] for folder in above if folder in self.options), ()):
            base = options.get("baseUrl", options.get("folder", ""))
            yield from (join(base, target) for target in _mapped(options.get("paths", {}), name))
            yield from [join(base, name)] * ("baseUrl" in options)
        if name.startswith("#"):
            for folder in [folder for folder in above if folder in self.packages][:1]:
                yield from _with_sources(folder, [*_mapped(_table(self.packages[folder].get("imports")), name)])
        package, rest = self._package_of(name)
        yield from self._entries(package, rest) if package is not None else ()

    def _entries(self, folder: str, rest: str) -> Iterator[str]:
        package = self.packages[folder]
        exports = package.get("exports")
        table = exports if any(key.startswith(".") for key in _table(exports)) else {".": exports}
        targets = [*_mapped(_table(table), f"./{rest}" if rest else ".")]
        targets += [] if rest else _strings([package.get(key) for key in ("source", "module", "main", "types")])
        return _with_sources(folder, [*targets, rest, f"src/{rest}"])

    def _file(self, stem: str) -> str | None:
        if stem in self.facts:
            return stem
        starts = (stem, _COMPILED.sub("", stem), join(stem, "index"))
        return next((start + end for start in starts for end in _ENDINGS if start + end in self.facts), None)


def _with_sources(folder: str, targets: list[str]) -> Iterator[str]:
    """A package names what it builds, which is seldom in the repository."""
    for target in targets:
        yield join(folder, _OUTPUT_FOLDER.sub("src/", target))
        yield join(folder, target)
