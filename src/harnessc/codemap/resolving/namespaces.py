"""Java and C#: an import makes names visible, and a file depends on the files that declare those that it uses."""

import re
from collections.abc import Iterator

from harnessc.codemap.facts import folder_of, folders_above, shared_depth
from harnessc.codemap.resolving import Code

_PROJECT_USING = re.compile(r'<Using\s+Include="([\w.]+)"')


class Resolver:
    def __init__(self, code: Code) -> None:
        self.facts = code.facts
        self.global_imports = {
            folder_of(path): [f"{name}.*" for name in _PROJECT_USING.findall(text)]
            for path, text in code.manifests.items()
            if path.endswith(".csproj")
        }
        self.global_imports.setdefault("", [])
        self.declared: dict[str, dict[str, list[str]]] = {}
        for path, facts in code.facts.items():
            self._project_imports(path).extend(one.removeprefix("global ") for one in facts.imports if " " in one)
            # An extension method is called without its class's name, and an attribute is used without its suffix.
            names = {one.name for one in facts.definitions if one.parent < 0 or "(this " in one.signature}
            names |= {name.removesuffix("Attribute") for name in names if path.endswith(".cs")}
            for namespace in facts.namespaces:
                for name in names:
                    self.declared.setdefault(namespace, {}).setdefault(name, []).append(path)

    def _project_imports(self, path: str) -> list[str]:
        return next(self.global_imports[folder] for folder in folders_above(path) if folder in self.global_imports)

    def resolve(self, path: str) -> Iterator[str]:
        facts, is_csharp = self.facts[path], path.endswith(".cs")
        imports = [*facts.imports, *self._project_imports(path)]
        own = [*facts.namespaces]
        if is_csharp:  # It also sees into every namespace around its own.
            own += [one.replace("/", ".") for name in own for one in folders_above(name.replace(".", "/"))]
        words = set(facts.words.split())
        for imported in imports:
            parts = imported.split(".")
            for end in range(len(parts) - 1, 0, -1):  # What follows the type is a member of it.
                if found := self.declared.get(".".join(parts[:end]), {}).get(parts[end]):
                    yield from _nearest(path, found)
                    words.discard(parts[end])
                    break
        for namespace in (*own, *(one[:-2] for one in imports if one.endswith(".*"))):
            names = self.declared.get(namespace, {})
            used = {word for word in words if word in names}
            for word in used:
                yield from _nearest(path, names[word])
            words -= used if namespace in own and not is_csharp else set()


def _nearest(path: str, candidates: list[str]) -> list[str]:
    """Modules of one repository can each declare a name. The parts of a partial class stay together."""
    if len(candidates) == 1 or path.endswith(".cs"):
        return candidates
    return [max(candidates, key=lambda other: shared_depth(path, other))]
