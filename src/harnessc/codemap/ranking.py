"""Order definitions by PageRank over who uses whose names.

A name counts for the definitions that its user can see through imports. Otherwise every local `value` or `get`
would vote for each method of that name.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from operator import mul

from harnessc.codemap.facts import TEST_FOLDER, Definition, language_of, stem_of, subject_of
from harnessc.codemap.resolving import Code

DAMPING = 0.7  # Below the usual 0.85, at which rank pools in small helpers that import nothing.
ROUNDS = 16
FOCUS_SHARE = 0.95
BASE, FOCUSED_BASE = 0.002, 1.0  # The share of its file's rank that a definition has before anyone uses it.
ASIDE_WEIGHT = 0.1
UNSEEN_WEIGHT = 0.2
MAX_UNSEEN_DEFINERS = 2
MAX_REEXPORT_STEPS = 3
CROWDING = 0.85  # Each further definition of a file counts for less, so that the map covers more files.

_REEXPORTERS = frozenset({"__init__", "index", "mod", "lib", "prelude"})
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]")
_ASIDE = re.compile(r"(?:^|/)(?:examples?|samples?|docs?|bench(?:es|marks?)?|fixtures|migrations)/")


def _weight(definition: Definition) -> float:
    """How surely a use of this name means this definition, and how much a reader wants to see it."""
    name = definition.name
    if definition.parent >= 0 or definition.signature.startswith("func ("):
        weight = 0.4 if _COMPOUND.search(name) else 0.04
    else:
        weight = 1.0 if name[:1].isupper() or _COMPOUND.search(name) else 0.4
        is_value = definition.signature.startswith((name, "var ", "let ")) or name.isupper()
        weight *= 0.25 if is_value else 1.0
    is_private = name.startswith(("_", "#")) or definition.signature.startswith("private ")
    return weight * (0.1 if is_private else 1.0)


class Ranker:
    def __init__(self, code: Code) -> None:
        self.paths = sorted(code.facts)
        self.numbers = {path: number for number, path in enumerate(self.paths)}
        self.facts = [code.facts[path] for path in self.paths]
        self.worth = [
            ASIDE_WEIGHT if TEST_FOLDER.search(path) or _ASIDE.search(path) or subject_of(path) is not None else 1.0
            for path in self.paths
        ]
        self.imports = [{self.numbers[other] for other in code.dependencies[path]} for path in self.paths]
        self.reexporters = {number for number, path in enumerate(self.paths) if stem_of(path) in _REEXPORTERS}
        # A target is one name in one file: the weightiest definition, if there are several.
        self.targets: list[tuple[int, int, float]] = []
        self.definers: dict[str | None, dict[str, dict[int, int]]] = {}
        for file, facts in enumerate(self.facts):
            names = self.definers.setdefault(language_of(self.paths[file]), {})
            best: dict[str, tuple[int, int, float]] = {}
            for at, definition in enumerate(facts.definitions):
                weight = _weight(definition) * self.worth[file]
                if definition.name and (definition.name not in best or weight > best[definition.name][2]):
                    best[definition.name] = file, at, weight
            for name, target in best.items():
                names.setdefault(name, {})[file] = len(self.targets)
                self.targets.append(target)
        self.votes = [self._votes_of(file) for file in range(len(self.paths))]
        inflows: list[dict[int, float]] = [{} for _ in self.paths]
        for file, votes in enumerate(self.votes):
            for number, share in votes:
                inflow = inflows[self.targets[number][0]]
                inflow[file] = inflow.get(file, 0.0) + share
        self.inflows = [([*inflow], [*inflow.values()]) for inflow in inflows]

    def _visible(self, file: int) -> set[int]:
        seen, fresh = set(self.imports[file]), self.imports[file]
        for _ in range(MAX_REEXPORT_STEPS):
            fresh = {other for one in fresh & self.reexporters for other in self.imports[one]} - seen
            seen |= fresh
        return seen - {file}

    def _votes_of(self, file: int) -> list[tuple[int, float]]:
        """The targets that a file uses, each with its share of the file's rank."""
        names, visible = self.definers[language_of(self.paths[file])], self._visible(file)
        votes = []
        for word in filter(names.__contains__, self.facts[file].words.split()):
            definers = names[word]
            if file in definers:
                continue
            if seen := visible.intersection(definers) if len(definers) < len(visible) else definers.keys() & visible:
                votes += [(definers[one], self.targets[definers[one]][2] / len(seen)) for one in sorted(seen)]
            elif len(definers) <= MAX_UNSEEN_DEFINERS and _COMPOUND.search(word):
                votes += [(one, self.targets[one][2] * UNSEEN_WEIGHT / len(definers)) for one in definers.values()]
        total = sum(weight for _, weight in votes) + 2  # A file that uses little passes on little.
        return [(target, weight / total) for target, weight in votes]

    def _file_ranks(self, focused: set[int]) -> list[float]:
        rest = (1 - FOCUS_SHARE if focused else 1) / sum(self.worth)
        ranks = start = [
            rest * worth + (FOCUS_SHARE / len(focused) if file in focused else 0)
            for file, worth in enumerate(self.worth)
        ]
        for _ in range(ROUNDS):
            ranks = [
                own + DAMPING * sum(map(mul, map(ranks.__getitem__, users), shares))
                for own, (users, shares) in zip(start, self.inflows, strict=True)
            ]
        return ranks

    def ranked(self, paths: Collection[str], names: Collection[str]) -> Iterator[tuple[str, int]]:
        """Each definition as its file and its index there, the most important first."""
        if not self.paths:
            return
        named = {one for table in self.definers.values() for name in names for one in table.get(name, {}).values()}
        focused = {self.numbers[path] for path in paths} | {self.targets[one][0] for one in named}
        ranks = self._file_ranks(focused)
        scores = [
            ranks[file] * weight * (FOCUSED_BASE if file in focused else BASE) for file, _, weight in self.targets
        ]
        for rank, votes in zip(ranks, self.votes, strict=True):
            for target, share in votes:
                scores[target] += rank * share
        taken: Counter[int] = Counter()
        for target in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            file = self.targets[target][0]
            scores[target] *= CROWDING ** min(taken[file], 20)
            taken[file] += 1
        for target in named:
            scores[target] += 1000
        for target in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            yield self.paths[self.targets[target][0]], self.targets[target][1]
