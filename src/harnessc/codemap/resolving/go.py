"""Go: an import names a folder. A file depends on those files, there and beside it, that define names that it uses."""

import re
from collections.abc import Iterator

from harnessc.codemap.facts import folder_of, folders_above
from harnessc.codemap.resolving import Code
from harnessc.codemap.resolving.paths import join

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)


class Resolver:
    def __init__(self, code: Code) -> None:
        self.facts = code.facts
        declared = ((folder, _MODULE.search(text)) for folder, text in code.manifests_named("go.mod").items())
        self.modules = {match[1]: folder for folder, match in declared if match}
        self.files: dict[str, list[str]] = {}
        self.definers: dict[str, dict[str, list[str]]] = {}
        methods: dict[str, dict[str, list[str]]] = {}
        for path, facts in code.facts.items():
            self.files.setdefault(folder_of(path), []).append(path)
            names = self.definers.setdefault(folder_of(path), {})
            for definition in facts.definitions:
                if definition.parent < 0 and definition.name not in ("init", "main"):
                    is_method = definition.signature.startswith("func (")
                    table = methods.setdefault(folder_of(path), {}) if is_method else names
                    table.setdefault(definition.name, []).append(path)
        for folder, table in methods.items():  # Without types, a method's name shows its file only if it has no twin.
            self.definers[folder] = {name: at for name, at in table.items() if len(at) == 1} | self.definers[folder]

    def resolve(self, path: str) -> Iterator[str]:
        facts = self.facts[path]
        words = set(facts.words.split())
        for other in self._used(folder_of(path), words - {one.name for one in facts.definitions if one.parent < 0}):
            is_visible = path.endswith("_test.go") or not other.endswith("_test.go")
            if is_visible and self.facts[other].namespaces == facts.namespaces:
                yield other
        exported = {word for word in words if word[0].isupper()}
        for imported in facts.imports:
            module = next((name for name in folders_above(f"{imported}/") if name in self.modules), None)
            if module is not None:
                folder = join(self.modules[module], imported[len(module) + 1 :])
                used = [other for other in self._used(folder, exported) if not other.endswith("_test.go")]
                yield from used or (other for other in self.files.get(folder, ()) if not other.endswith("_test.go"))

    def _used(self, folder: str, words: set[str]) -> list[str]:
        names = self.definers.get(folder, {})
        return [path for word in words if word in names for path in names[word]]
