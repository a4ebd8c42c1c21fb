"""Where a track stands and what comes next, and the one line about the whole project."""

import json
from dataclasses import dataclass

from harnessc.diagnostics import Diagnostic, HarnesscError
from harnessc.lifecycle import budgets
from harnessc.lifecycle.book import Book
from harnessc.lifecycle.documents import PLAN, SPEC
from harnessc.lifecycle.evidence import Evidence, Standing
from harnessc.lifecycle.track import Data, Track
from harnessc.workflows import Transition

_MARKS = {"passed": "+", "excepted": "~"}


@dataclass
class TrackStatus:
    """`moves` has each legal phase with the gates that hold it up. `next` are commands less `harnessc`, or edits."""

    id: str
    title: str
    workflow: str
    pin: str
    size: str
    base: str
    phase: str
    closed: bool
    phases: list[str]
    passed: list[str]
    gates: list[Standing]
    moves: dict[str, list[str]]
    skills: list[str]
    agents: list[str]
    budgets: list[budgets.Budget]
    flags: list[str]
    folder: str
    next: list[str]
    problems: list[Diagnostic]

    def picture(self) -> list[str]:
        steps = (f"[{one}]" if one == self.phase else f"+{one}" if one in self.passed else one for one in self.phases)
        kind = ", ".join(filter(None, (self.workflow, self.size, "closed" * self.closed)))
        lines = [f"{self.id}{f': {self.title}' * (self.title != self.id)} ({kind})", "  " + " > ".join(steps)]
        lines += [
            f"  {_MARKS.get(one.state, '-')} {one.gate}: {one.state}" + f", {one.reason}" * bool(one.reason)
            for one in self.gates
        ]
        facts: Data = {"budget": self.budgets, "flagged": self.flags, "skills": self.skills, "agents": self.agents}
        lines += [f"  {label}: {', '.join(map(str, values))}" for label, values in facts.items() if values]
        steps_next = (f"next: {'harnessc ' * one.startswith('track ')}{one}" for one in self.next)
        return [*lines, f"  documents: {self.folder}", *steps_next]

    def to_json(self) -> Data:
        inner = {key: [one._asdict() for one in getattr(self, key)] for key in ("gates", "budgets")}
        return {key: value for key, value in vars(self).items() if key != "problems"} | inner


def flags(track: Track) -> dict[str, str]:
    """The reason for each flag that stands, by task. The whole track's is under ""."""
    last = {said["task"]: said for said in track.said("flagged")}
    return {task: said["reason"] for task, said in last.items() if not said["is_cleared"]}


def track_status(book: Book, track: Track) -> TrackStatus:
    look, course, passed = Evidence(book, track), track.workflow, [step.phase for step in track.route]
    ways = sorted(course.ways_out(track.phase), key=lambda way: way.to in passed or not way.recheck)
    gates = [look.standing(name) for name in dict.fromkeys(name for way in ways for name in track.needs(way))]
    gates += [one for one in [look.budget()] if one.state != "passed" and ways]
    usual = {way.to for way in course.transitions if way.recheck}
    return TrackStatus(
        id=track.id,
        title=track.created["title"],
        workflow=course.name,
        pin=track.pin_hash(),
        size=track.said("created", "repinned")[-1]["size"],
        base=track.created["bases"][""]["commit"],
        phase=track.phase,
        closed=not ways,
        phases=[phase.name for phase in course.phases if phase.name in usual or phase.name in passed],
        passed=passed[:-1],
        gates=gates,
        moves={way.to: [name for name in track.needs(way) if not look.standing(name).holds] for way in ways},
        skills=course.phase(track.phase).skills,
        agents=course.phase(track.phase).agents,
        budgets=[*budgets.budgets_of(track).values()],
        flags=[f"{task}{': ' * bool(task)}{reason}" for task, reason in flags(track).items()],
        folder=book.shown(track.id, ""),
        next=_next(look, ways[0]) if ways else [],
        problems=track.forgeries,
    )


def _next(look: Evidence, way: Transition) -> list[str]:
    track, commands = look.track, []
    for name in (name for name in track.needs(way) if not look.standing(name).holds):
        gate = track.workflow.gates[name]
        own = {
            "review": f"track review {track.id}",
            "tasks": f"track next {track.id}",
            "landed": f"track land {track.id}",
        }.get(gate.check)
        written = {"criteria": [SPEC], "plan": [PLAN], "documents": gate.documents}.get(gate.check, [])
        own = own or (f"edit {', '.join(look.book.shown(track.id, one) for one in written)}" if written else "")
        commands.append(own or f"track {'form' if gate.human else 'verify'} {track.id} {name}")
    return commands or [f"track advance {track.id} {way.to}"]


def health(book: Book, name: str = "") -> list[Diagnostic]:
    """Every ledger is held against its anchor. Evidence is judged for `name`, or else for the track last worked on.

    Other tracks' evidence goes stale as a matter of course while this one changes the files.
    """
    problems: list[Diagnostic] = []
    times: dict[str, str] = {}
    for one in book.store.tracks():
        try:
            times[one] = _last_time(book, one, problems)
        except HarnesscError as error:
            problems += [found for found in error.diagnostics if found.code != "elsewhere"]
    if problems or not (name or times):
        return problems
    track = book.open(name or max(times, key=times.__getitem__))
    status = track_status(book, track)
    behind = {gate for step in track.route for gate in step.gates}
    for gate in status.gates:
        if gate.state in ("stale", "expired") or (not gate.holds and gate.gate in (*behind, "budget")):
            problems.append(Diagnostic("gate", f"{track.id}: {gate.gate} is {gate.state}: {gate.reason}"))
    return [*track.forgeries, *problems]


def _last_time(book: Book, name: str, problems: list[Diagnostic]) -> str:
    """A ledger that equals its anchor was checked when that was written."""
    stored = book.store.read(name)
    if stored.ledger and stored.ledger == stored.anchor:
        try:
            last = json.loads(stored.ledger[stored.ledger.rfind(b"\n", 0, -1) + 1 :])
            if last["seq"] + 1 == stored.ledger.count(b"\n"):
                return str(last["payload"]["time"])
        except (ValueError, KeyError, TypeError):
            pass  # Opening it names the fault.
    problems += (track := book.open(name)).forgeries
    return track.updated
