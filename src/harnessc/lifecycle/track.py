"""A track's state, derived from its entries. Moves and decisions are judged again as they are read."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from harnessc.diagnostics import Diagnostic, HarnesscError
from harnessc.lifecycle import chain
from harnessc.lifecycle.chain import Entry
from harnessc.lifecycle.ledger import LEDGER_VERSION
from harnessc.workflows import Transition, Workflow

Data = dict[str, Any]
DECISIONS = ("confirmed", "excepted", "repinned")
CHECKED = "checked"
# What other code relies on in each type of entry, beside the time.
_KEYS = {
    "created": "track title size parent workflow approvers bases wanted",
    "moved": "from to evidence",
    "joined": "phase",
    "verified": "gate passed files criteria is_red seconds attempt",
    "confirmed": "gate files criteria",
    "excepted": "gate files criteria reason scope expires until",
    "repinned": "workflow approvers size wanted",
    "spent": "usage",
    "context": "phase level read",
    "completed": "task repository commits",
    "reopened": "task",
    "claimed": "task who expires repository files clone",
    "released": "task",
    "landed": "repository commit",
    "handoff": "to",
    "compared": "files regressions",
    "story": "story",
    "reviewed": "commits reviewer findings blockers",
    "flagged": "reason task is_cleared",
}
_NEEDED = {kind: {*keys.split()} for kind, keys in _KEYS.items()}


class Step(NamedTuple):
    """A phase on the way to the current one, and the gates that were passed to enter it."""

    phase: str
    gates: tuple[str, ...] = ()


Route = tuple[Step, ...]
Judge = Callable[["Track", Entry], str]


class Track:
    """`forgeries` are the entries that do not count. `judge` says why a person's decision is one, or nothing."""

    def __init__(self, name: str, entries: Sequence[Entry], path: str, judge: Judge) -> None:
        self.id, self.path, self._judge = name, path, judge
        self.entries: list[Entry] = []
        self.forgeries: list[Diagnostic] = []
        self.tips: dict[str, Entry] = {}
        self.route: Route = ()
        self.routes: dict[str, Route] = {}
        self.approvers: list[str] = []
        self.pinned: Data = {}
        self._counted: dict[str, Entry] = {}
        self._by_type: dict[str, list[Entry]] = {}
        # Two clones can hold the sides of a fork in either order.
        is_forked = bool(entries) and entries[-1]["seq"] != len(entries) - 1
        for entry in sorted(entries, key=lambda one: (one["seq"], one["hash"])) if is_forked else entries:
            self.apply(entry)

    @property
    def created(self) -> Data:
        payload: Data = self.entries[0]["payload"]
        return payload

    @property
    def workflow(self) -> Workflow:
        return self._workflow

    @property
    def phase(self) -> str:
        return self.route[-1].phase

    @property
    def is_closed(self) -> bool:
        return not self.workflow.ways_out(self.phase)

    @property
    def updated(self) -> str:
        return str(self.entries[-1]["payload"]["time"])

    @property
    def is_given_up(self) -> bool:
        """It was closed by a move that checks nothing."""
        ways = self.workflow.ways_out(self.route[-2].phase) if self.is_closed and len(self.route) > 1 else []
        return any(way.to == self.phase and not way.recheck for way in ways)

    def of(self, *types: str) -> list[Entry]:
        """The entries of these types that count, oldest first."""
        found = [entry for kind in types for entry in self._by_type.get(kind, ())]
        return sorted(found, key=lambda entry: entry["seq"]) if len(types) > 1 else found

    def said(self, *types: str) -> list[Data]:
        return [entry["payload"] for entry in self.of(*types)]

    def needs(self, way: Transition, route: Route | None = None) -> list[str]:
        """The gates of a move: its own, after those that led here."""
        route = route or self.route
        is_back = any(step.phase == way.to for step in route)
        earlier = [name for step in route for name in step.gates] if way.recheck and not is_back else []
        return [name for name in dict.fromkeys([*earlier, *way.gates]) if name in self.workflow.gates]

    def apply(self, entry: Entry) -> None:
        try:
            fault = self._take(entry, entry["payload"])
        except (KeyError, TypeError, ValueError, AttributeError, IndexError):
            message = "this entry lacks what its type needs; take the ledger from git, or start a new track"
            raise HarnesscError.of("damaged", message, self.path, len(self.entries) + 1) from None
        self.entries.append(entry)
        self.routes[entry["hash"]] = self.route
        for parent in entry["parents"]:
            self.tips.pop(parent, None)
        self.tips[entry["hash"]] = entry
        if fault:
            message = f"this entry does not count, as {fault}"
            self.forgeries.append(Diagnostic("tampered", message, self.path, len(self.entries)))
        else:
            self._counted[entry["hash"]] = entry
            self._by_type.setdefault(entry["payload"]["type"], []).append(entry)

    def _take(self, entry: Entry, payload: Data) -> str:
        if payload["version"] > LEDGER_VERSION:
            message = f"this ledger has version {payload['version']}, and this harnessc reads {LEDGER_VERSION}"
            raise HarnesscError.of("newer-format", f"{message}; upgrade harnessc", self.path, len(self.entries) + 1)
        kind = payload["type"]
        if not (payload["time"] and payload.keys() >= _NEEDED.get(kind, set())) or (kind == "created") == bool(
            self.entries
        ):
            raise KeyError(kind)
        if kind == "created":
            if payload["track"] != self.id:
                message = f"this is the ledger of {payload['track']}; rename the folder back, or start a new track"
                raise HarnesscError.of("tampered", message, self.path, 1)
            self._pin(payload)
            self.route = (Step(self.workflow.phases[0].name),)
            return ""
        routes = [self.routes[parent] for parent in entry["parents"]]
        self.route = routes[0]
        if kind == "joined":
            self.route = next((route for route in routes if route[-1].phase == payload["phase"]), routes[0])
        elif kind == "moved":
            return self._move(payload)
        elif kind in DECISIONS:
            if (fault := self._judge(self, entry)) or kind != "repinned":
                return fault
            self._pin(payload)
        return ""

    def _pin(self, payload: Data) -> None:
        self.pinned, self.approvers = payload["workflow"], payload["approvers"]
        self._workflow = _workflow_of(json.dumps(self.pinned))

    def _move(self, move: Data) -> str:
        way = next((way for way in self.workflow.ways_out(self.phase) if way.to == move["to"]), None)
        if way is None or move["from"] != self.phase:
            return f"the track could not move from {self.phase} to {move['to']}"
        for name in self.needs(way):
            gate, cited = self.workflow.gates[name], move["evidence"].get(name)
            proof = self._counted[cited]["payload"] if cited in self._counted else {}
            kinds = ("excepted", "confirmed" if gate.human else "verified")
            is_backed = proof.get("gate") == name and proof["type"] in kinds and proof.get("passed", True)
            if not (is_backed or (gate.check and cited == CHECKED)):
                return f"its move to {way.to} had no evidence for {name}"
        at = next((at for at, step in enumerate(self.route) if step.phase == way.to), None)
        self.route = (*self.route, Step(way.to, (*way.gates,))) if at is None else self.route[: at + 1]
        return ""

    def pin_hash(self) -> str:
        return chain.digest(self.pinned)


@lru_cache(maxsize=64)
def _workflow_of(text: str) -> Workflow:
    return Workflow.model_validate_json(text)


def pinned_form(workflow: Workflow) -> Data:
    """With every default spelt out, so that a later release cannot read it otherwise."""
    return workflow.model_dump(mode="json", by_alias=True, exclude={"targets", "native"})
