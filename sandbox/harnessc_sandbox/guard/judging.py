"""The verdict on a call: the strictest that any layer of the policy gives to any of its effects."""

import os
import re
from collections import namedtuple
from collections.abc import Iterable, Iterator, Sequence

from harnessc_sandbox import sensitive
from harnessc_sandbox.guard import Data, levels
from harnessc_sandbox.paths import is_within, within
from harnessc_sandbox.shell.arguments import MAYBE, NO, YES, is_option, matches, program_of
from harnessc_sandbox.shell.effects import UNKNOWN, Effect

STRICTNESS = ("allow", "ask", "deny")
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")


class Verdict(namedtuple("Verdict", "action reason subject layer", defaults=("allow", "", "", ""))):
    """An `allow` only means that the policy has no objection. `subject` is what the verdict is about."""


class Judge:
    """`policy` is the compiled one, and `layers` are further ones, such as the user's."""

    def __init__(self, policy: Data, root: str, layers: Sequence[Data] = (), harness: str = "") -> None:
        self.root, self.home, self.harness = os.path.realpath(root), os.path.realpath(os.path.expanduser("~")), harness
        self.layers, self.protected = [*policy["layers"], *layers], policy["protected"]

    def verdict(self, effects: Iterable[Effect]) -> Verdict:
        verdicts = (verdict for effect in effects for verdict in self._verdicts(effect))
        return max(
            verdicts,
            key=lambda one: (STRICTNESS.index(one.action), "cannot be told" not in one.reason),
            default=Verdict(),
        )

    def _verdicts(self, effect: Effect) -> Iterator[Verdict]:
        is_path = effect.kind in ("read", "write")
        if is_path and (effect.text in _STREAMS or os.path.dirname(effect.text) == "/dev/fd"):
            return
        paths = self._forms(effect.text) if is_path else []
        shown = (within(paths[0], self.root) or paths[0] if is_path else effect.text).replace(UNKNOWN, "...")[:200]
        subject = f"{effect.kind} {shown}" if effect.kind != "doubt" else "this command"
        if reason := self._always_denied(effect, paths):
            yield Verdict("deny", reason, subject, "every level")
        for layer in self.layers:
            folder = os.path.join(self.root, layer.get("folder", ""))
            if "folder" not in layer or any(is_within(path, folder) for path in paths or [effect.folder]):
                action, reason = self._by_layer(layer, effect, paths)
                if action == "ask" and layer["autonomy"] == "autonomous":
                    action, reason = "deny", f"{reason.rstrip('.')}, and the level autonomous never asks"
                yield Verdict(action, reason, subject, layer["name"])

    def _forms(self, path: str) -> list[str]:
        """A path as it is written, and where its links lead."""
        path = path.replace(UNKNOWN, "...")
        folder, name = os.path.split(os.path.normpath(path))
        return list(
            dict.fromkeys(
                [os.path.join(os.path.realpath(folder), name), os.path.realpath(path), os.path.normpath(path)]
            )
        )

    def _always_denied(self, effect: Effect, paths: list[str]) -> str:
        if effect.kind == "read" and any(sensitive.is_secret(path, self.home) for path in paths):
            return "it holds credentials"
        if effect.kind == "write":
            own = [
                os.path.realpath(folder) for folder in (sensitive.user_folder("CONFIG"), sensitive.user_folder("STATE"))
            ]
            is_own = any(is_within(path, one) or (effect.deep and _holds(path, one)) for path in paths for one in own)
            if is_own or any(self._on_path(rule, effect, paths) for rule in self.protected):
                return "only a person may change the policy, the config, workflows, hook settings and ledgers"
        return (
            "only a person may loosen the policy or pass a gate"
            if effect.kind == "shell" and levels.loosens(effect.words)
            else ""
        )

    def _by_layer(self, layer: Data, effect: Effect, paths: list[str]) -> tuple[str, str]:
        level, found = layer["autonomy"], []
        for rule in layer["rules"]:
            is_for_us = "targets" not in rule or self.harness in rule["targets"]
            if rule["subject"] == effect.kind and is_for_us and (certainty := self.match(rule, effect, paths)):
                said = f'the rule "{rule["action"]} {rule["text"]}"'
                if certainty == MAYBE:
                    found.append(("ask", f"it cannot be told whether {said} applies; write the command out"))
                else:
                    found.append((rule["action"], f"{said} applies" + f": {rule['reason']}" * bool(rule["reason"])))
        ruled = max(found, key=lambda one: STRICTNESS.index(one[0]), default=None)
        changes = effect.kind in ("write", "doubt") or (effect.kind == "mcp" and not ruled)
        if level == "plan" and (changes or (effect.kind == "shell" and not levels.only_reads(effect.words))):
            return ruled if ruled and ruled[0] == "deny" else ("deny", "the level plan changes nothing")
        if ruled:
            return ruled
        if effect.kind == "doubt":
            return (
                ("ask", f"it cannot be told what this runs, as {effect.text}; write it more plainly")
                if level
                else ("allow", "")
            )
        if level == "supervised" and effect.kind in ("shell", "write", "mcp"):
            return "ask", "the level supervised asks for every edit and command"
        if level == "standard" and effect.kind == "shell" and (kind := levels.careful_about(effect.words)):
            return "ask", f"the level standard asks before {kind}"
        return "allow", ""

    def match(self, rule: Data, effect: Effect, paths: list[str] | None = None) -> int:
        """An allow rule must match to the letter, and a deny or ask rule in any spelling."""
        is_allow = rule["action"] == "allow"
        if effect.kind in ("read", "write"):
            paths = paths or self._forms(effect.text)
            return YES * (
                all(self._on_path(rule, effect, [one]) for one in paths[:2])
                if is_allow
                else self._on_path(rule, effect, paths)
            )
        if effect.kind == "web":
            host = re.sub(r"(?s)^(?:\w+://)?(?:[^/?#\\]*@)?([^/:?#\\]*).*", r"\1", effect.text).rstrip(".")
            return YES * bool(re.fullmatch(rule["regex"], host, re.IGNORECASE))
        if "words" in rule:
            return _starts_as(rule["words"], effect.words) if is_allow else matches(rule["words"], effect.words)
        forms = [
            effect.text,
            *([" ".join([program_of(effect.words[0]), *effect.words[1:]])] if effect.words and not is_allow else ()),
        ]
        return YES if any(re.fullmatch(rule["regex"], form, re.DOTALL) for form in forms) else NO

    def _on_path(self, rule: Data, effect: Effect, paths: list[str]) -> bool:
        """Case is ignored in what a rule forbids, as macOS and Windows ignore it."""
        base = {"project": self.root, "home": self.home}.get(rule["base"], os.sep)
        flags = re.DOTALL | (re.IGNORECASE if rule["action"] != "allow" else 0)
        for path in paths:
            inner = within(path, base)
            if (
                inner is None
                and rule["base"] == "project"
                and rule["anywhere"]
                and effect.kind == "read"
                and rule["action"] != "allow"
            ):
                inner = os.path.basename(path)
            if effect.kind == "read" and rule["action"] != "allow" and inner and inner == rule["start"]:
                return True
            if inner and rule["word"] in inner.lower() and re.fullmatch(rule["regex"], inner, flags):
                return True
            if (
                effect.deep
                and rule["start"]
                and rule["action"] != "allow"
                and _holds(path, os.path.join(base, rule["start"]))
            ):
                return True
        return False


def _starts_as(allowed: list[str], words: list[str]) -> int:
    """To allow removing one folder is not to allow removing others with it."""
    is_closed = allowed[0] == "rm" and not is_option(allowed[-1]) and len(allowed) > 1
    return YES * (words == allowed if is_closed else words[: len(allowed)] == allowed)


def _holds(folder: str, path: str) -> bool:
    return is_within(path, folder) and os.path.lexists(path)
