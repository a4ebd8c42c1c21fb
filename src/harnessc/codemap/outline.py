"""Write ranked definitions as an outline that fits a budget."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from harnessc.codemap.facts import Facts
from harnessc_base.secrets import redact

MAX_MISSES = 50

_PIECE = re.compile(rb"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,3}|[\x80-\xff]{1,2}|[^\sA-Za-z\d]{1,2}|^ +|\n")


class RepoMap(NamedTuple):
    """`tokens` is an estimate for `text`, and `files` are those in it, the most important first."""

    text: str
    tokens: int
    files: list[str]


def count_tokens(line: str) -> int:
    """Code has more tokens a byte than prose, so this counts parts of words and punctuation, and errs upwards."""
    data = line.encode(errors="replace") + b"\n"
    return max(len(_PIECE.findall(data)), -(-len(data) // 4))


def fit(facts: Mapping[str, Facts], ranked: Iterable[tuple[str, int]], budget: int) -> RepoMap:
    """Take definitions in order while they fit, each with its file's name and the types around it."""
    chosen: dict[str, dict[int, str]] = {}
    spent = misses = 0
    for path, at in ranked:
        shown, lines, definitions = chosen.get(path, {}), {}, facts[path].definitions
        chain = [at]
        while (parent := definitions[chain[0]].parent) >= 0:
            chain.insert(0, parent)
        if not shown:
            lines[-1] = _printable(redact(path)) + ":"
        for depth, index in enumerate(chain, 1):
            if index not in shown:
                lines[index] = "  " * depth + _printable(definitions[index].signature)
        cost = sum(map(count_tokens, lines.values()))
        if spent + cost <= budget:
            spent += cost
            chosen.setdefault(path, shown).update(lines)
        elif (misses := misses + 1) > MAX_MISSES:
            break
    text = "".join(f"{line}\n" for lines in chosen.values() for _, line in sorted(lines.items()))
    return RepoMap(text, spent, list(chosen))


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(one if one.isprintable() else "?" for one in text)
