"""What a run tells its host, and what it asks of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Data = dict[str, Any]
Kind = Literal[
    "started", "text", "thinking", "tool", "result", "denied", "usage", "ended", "asked", "answered",
    "notice", "user", "delegated", "reported", "turn",
]  # fmt: skip
YES, NO = "yes", "no"


@dataclass(frozen=True)
class Event:
    """Secrets are redacted. `call` pairs a `tool` with its `result`, and a `delegated` with its `reported`.

    A `tool` has its name as `data["tool"]` and its subject as `text`. `usage` has the totals of all who run, as
    `data["cost"]` and `data["tokens"]`. `ended` has `data["status"]`. The last four kinds are a team's.
    """

    kind: Kind
    agent: str = ""
    text: str = ""
    call: str = ""
    ok: bool = True
    data: Data = field(default_factory=dict)
    time: float = 0

    def __str__(self) -> str:
        if self.kind in ("tool", "denied"):
            return f"{self.agent}: {'denied ' * (self.kind == 'denied')}{self.data['tool']} {self.text}"
        if self.kind == "delegated":
            return f"{self.agent} to {self.data['to']}: {self.text}"
        if self.kind == "reported":
            return f"{self.data['by']} to {self.agent}: {self.data['verdict']}: {self.text}"
        if self.kind in ("result", "ended") and not self.ok:
            return f"{self.agent}: failed {''.join(self.text.strip().splitlines()[-1:])[-200:]}"
        return f"{self.agent or 'harnessc'}: {self.text.strip()}" if self.kind in ("text", "user", "notice") else ""


@dataclass(frozen=True)
class Question:
    """An approval must be answered with one of its `options`. Any text answers another question."""

    agent: str
    text: str
    options: tuple[str, ...] = ()
    is_approval: bool = False


# None dismisses it: a call is denied, and an agent that asked is stopped.
Ask = Callable[[Question], str | None]
Listener = Callable[[Event], object]
