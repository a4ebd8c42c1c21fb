"""A token from the environment, or a GitHub App's tokens as they expire."""

import re
import threading
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from harnessc.forges.address import Address
from harnessc.forges.settings import APP_NUMBER, OWN_WORDS, AppSettings, variable_in, words_of
from harnessc.forges.transport import Transport
from harnessc.forges.values import ForgeError, Kind
from harnessc_base.extras import needing

with needing("forge"):
    import jwt

_USUAL: dict[Kind, tuple[str, ...]] = {
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "gitea": ("GITEA_TOKEN",),
}
_RENEW_BEFORE = 600  # A git process that is handed the token has to finish with it.


class Token:
    def __init__(self, named: str | None, kind: Kind, environment: Mapping[str, str]) -> None:
        variable = variable_in(named or "")
        if variable and words_of(variable).isdisjoint({"FORGE", *OWN_WORDS[kind]}):
            raise ForgeError.because(f"{variable} is another forge's token; name one such as {_USUAL[kind][-1]}")
        names = (variable,) if variable else _USUAL[kind]
        self._value = next(filter(None, (environment.get(name, "").strip() for name in names)), "")
        if not self._value:
            raise ForgeError.because(f"there is no token for {kind}; set {' or '.join(names)}")
        if not re.fullmatch(r"[!-~]+", self._value):
            raise ForgeError.because(f"{' or '.join(names)} holds more than a token; set it to the token alone")

    def current(self) -> str:
        return self._value

    def give_up(self, token: str) -> bool:
        return False


class App:
    def __init__(
        self, settings: AppSettings, address: Address, transport: Transport, environment: Mapping[str, str], root: Path
    ) -> None:
        if address.kind != "github":
            raise ForgeError.because(f"forge.app is for GitHub; give {address.kind} a token")
        self._id = _number(settings.id, environment)
        self._installation = settings.installation and _number(settings.installation, environment)
        try:
            self._key = (root / Path(_expanded(settings.key_file, environment)).expanduser()).read_text("utf-8-sig")
            self._signed()
        except (OSError, RuntimeError, ValueError, TypeError, AttributeError, jwt.PyJWTError):
            # The value stays out of the message: people put the key itself in the variable.
            message = f"forge.app.key-file ({settings.key_file}) is not the path of a readable RSA private key"
            raise ForgeError.because(f"{message}; give the .pem file from the App's settings") from None
        self._repository = address.repository
        self._transport = transport
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0

    def current(self) -> str:
        with self._lock:
            if time.time() >= self._renew_at:
                self._renew()
            return self._token

    def give_up(self, token: str) -> bool:
        with self._lock:
            if token == self._token:
                self._renew_at = 0
        return True

    def login(self) -> str:
        return f"{self._transport.request('GET', '/app', token=self._signed()).data['slug']}[bot]"

    def _renew(self) -> None:
        if not self._installation:
            found = self._transport.request("GET", f"/repos/{self._repository}/installation", token=self._signed())
            self._installation = str(found.data["id"])
        granted = self._transport.request(
            "POST",
            f"/app/installations/{self._installation}/access_tokens",
            body={"repositories": [self._repository.split("/")[1]]},
            token=self._signed(),
            is_repeatable=True,
        ).data
        self._token = granted["token"]
        self._renew_at = datetime.fromisoformat(granted["expires_at"]).timestamp() - _RENEW_BEFORE

    def _signed(self) -> str:
        now = int(time.time())
        # GitHub allows ten minutes, and its clock may differ from ours.
        return jwt.encode({"iat": now - 60, "exp": now + 540, "iss": self._id}, self._key, "RS256")


def _expanded(text: str, environment: Mapping[str, str]) -> str:
    if not (variable := variable_in(text)):
        return text
    if not (value := environment.get(variable, "").strip()):
        raise ForgeError.because(f"forge.app names {variable}, which is not set; set it")
    return value


def _number(text: str, environment: Mapping[str, str]) -> str:
    if not APP_NUMBER.fullmatch(value := _expanded(text, environment)):
        raise ForgeError.because(f"{text} is not an App's or an installation's id; set it to the one that GitHub shows")
    return value
