"""How to put a harness to work: its command line, how it calls our guard, and what its output means."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, Literal, NamedTuple

from harnessc.parts.place import part
from harnessc.parts.runner import Launch
from harnessc.parts.servers import Servers
from harnessc.parts.tools import ToolNames

Data = dict[str, Any]
OWN_TOOLS = "team"
PATIENCE_SECONDS = 86_400  # A hook may wait for a person, and a tool for a teammate.


class Job(NamedTuple):
    """One run. The prompt comes on standard input, and the files of its `Launch` are made in `own`.

    `hook` is a shell command, to which "start", "call", "permit" or "after" is added. `servers` are in the
    harness's own form. `tools` are portable names, or None for all. `share` is the most that it may spend.
    `secrets` are variables that the harness or a server needs, and that the agent's shell must not get.
    """

    own: str
    hook: str
    instructions: str
    servers: Data
    tools: Sequence[str] | None
    session: str
    model: str
    effort: str
    thinking: bool
    plugins: Sequence[str]
    share: float | None
    has_key: bool
    url: str
    secrets: Sequence[str]

    def may(self, *tools: str) -> bool:
        return self.tools is None or any(tool in self.tools for tool in tools)

    def hooks(self, step: str, units_per_second: int = 1) -> list[Data]:
        """In the form that Claude Code began, and others took over."""
        command = {"type": "command", "command": f"{self.hook} {step} || exit 2"}
        return [{"hooks": [command | {"timeout": PATIENCE_SECONDS * units_per_second}]}]


class Tokens(NamedTuple):
    """`cached` are among `input`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cost: float | None = None


class Signal(NamedTuple):
    """What a line of output says. By `ready`, the harness's start hook has run if it ever will.

    `tokens` is one request's, and `total` the whole session's. `capped` means that the share is spent.
    `failure` says that the command in `text` failed, whatever its result claims. A `retry` that is not `ok` is
    in vain.
    """

    kind: Literal[
        "session",
        "ready",
        "text",
        "thinking",
        "tool",
        "result",
        "failure",
        "retry",
        "tokens",
        "total",
        "capped",
        "done",
        "error",
    ]
    text: str = ""
    call: str = ""
    ok: bool = True
    input: Data | None = None
    tokens: Tokens = Tokens()
    is_transient: bool = False


@part
class Driver:
    """`key` is the variable that takes an API key, `other_keys` those that would bill one too, and `env` further
    ones that the harness reads. `state` are its files in the home folder, and `linked` those of them that `own` gets.

    `status` are arguments that exit with 0 when signed in; without them, `signed_in` looks at a home folder.
    `read` also gets the payloads of the start and after hooks, with the type "hook".
    `harmless` tools need no place in an agent's list. `summary` is a file in `own` that is read after its output.
    """

    launch: Callable[[Job], Launch]
    read: Callable[[Data], Iterable[Signal]]
    tools: ToolNames
    servers: Servers
    _: KW_ONLY
    key: str
    sign_in: str
    state: Sequence[str]
    other_keys: Sequence[str] = ()
    env: Sequence[str] = ()
    linked: Sequence[str] = ()
    status: Sequence[str] = ()
    signed_in: Callable[[str], bool] = lambda home: False
    harmless: Sequence[str] = ()
    answers: Mapping[str, Data] | None = None  # What a hook prints to let a call through, by step.
    summary: str = ""
    takes_instructions: bool = False  # Otherwise they go before the first prompt.
    reads_by_shell: bool = False
    lingers: bool = False  # Its session is saved when it says that it is done; then it waits for its servers to end.
    counts_cost: bool = False
    counts_per_session: bool = True


def is_transient(status: object) -> bool:
    """By the API's status, never by the words of a message."""
    return isinstance(status, int) and (status in (408, 429) or status >= 500)
