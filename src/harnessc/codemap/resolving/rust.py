"""Rust: the tree of modules that the files' places give, and the crates of a workspace."""

import tomllib
from collections.abc import Iterator

from harnessc.codemap.facts import folder_of, folders_above, stem_of
from harnessc.codemap.resolving import Code
from harnessc.codemap.resolving.paths import join

_TARGET_FOLDERS = ("tests", "examples", "benches", "src/bin")


class Resolver:
    def __init__(self, code: Code) -> None:
        self.facts = code.facts
        self.libraries: dict[str, str] = {}
        self.roots = {path for path in code.facts if stem_of(path) in ("lib", "main")}
        target_folders = set()
        for folder, text in code.manifests_named("Cargo.toml").items():
            target_folders |= {join(folder, name) for name in _TARGET_FOLDERS}
            try:
                manifest = tomllib.loads(text)
                library = manifest.get("lib", {})
                name = library.get("name") or manifest["package"]["name"]
                self.libraries[name.replace("-", "_")] = join(folder, library.get("path", "src/lib.rs"))
                self.roots |= {join(folder, one["path"]) for one in manifest.get("bin", ()) if "path" in one}
            except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
                continue  # A workspace's own manifest, or a broken one: its files still resolve by their places.
        self.roots |= {*self.libraries.values()} | {path for path in code.facts if folder_of(path) in target_folders}
        self.roots &= code.facts.keys()
        self.root_in = {folder_of(path): path for path in sorted(self.roots, key=lambda x: (stem_of(x) == "lib", x))}

    def resolve(self, path: str) -> Iterator[str]:
        above = (self.root_in[folder] for folder in folders_above(path) if folder in self.root_in)
        root = path if path in self.roots else next(above, path)
        own = folder_of(path) if path == root or stem_of(path) == "mod" else path.removesuffix(".rs")
        for imported in self.facts[path].imports:
            kind, within, what = imported.split("|", 2)
            if kind == "path":
                found: str | None = join(join(own, within) if within else folder_of(path), what)
            elif kind == "mod":
                found = self._file(join(own, within, what))
            else:
                found = self._used(root, join(own, within), what.split("::"))
            if found and found in self.facts:
                yield found

    def _used(self, root: str, module: str, parts: list[str]) -> str | None:
        if parts[0] == "crate":
            module, parts = folder_of(root), parts[1:]
        elif parts[0] not in ("self", "super") and not self._file(join(module, parts[0])):
            if parts[0] not in self.libraries:
                return None
            root = self.libraries[parts[0]]
            module, parts = folder_of(root), parts[1:]
        target = join(module, *({"self": ".", "super": ".."}.get(part, part) for part in parts))
        # The path ends in an item or an inline module, so the deepest module with a file holds it.
        for stem in (target, *folders_above(target)):
            if stem == folder_of(root):
                return root
            if found := self._file(stem):
                return found
        return None

    def _file(self, stem: str) -> str | None:
        return next((path for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in self.facts), None)
