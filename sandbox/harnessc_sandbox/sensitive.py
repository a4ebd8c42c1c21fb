"""The files that no agent may read, and those that none may change."""

import os
import re
from collections.abc import Iterator

HOME_SECRETS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".config/gcloud", ".config/gh", ".docker/config.json"),
    *(".netrc", ".git-credentials", ".config/git/credentials", ".npmrc", ".pypirc", ".gem/credentials"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".terraform.d/credentials.tfrc.json", ".vault-token"),
    *(".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/keyrings"),
)
# Whoever changes these decides what runs later, outside any confinement.
PROTECTED = (".harnessc", ".git/hooks", ".git/config", ".git/harnessc", ".agents/harnessc")
_SECRET_NAME = r"\.env(?:\.(?!(?:.*\.)?(?:example|sample|template|dist)$).+)?|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-]\w+)?"
_NOT_SEARCHED = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", "target", ".worktrees"})


def is_secret_name(name: str) -> bool:
    return (name := name.lower()).startswith((".env", "id_")) and bool(re.fullmatch(_SECRET_NAME, name))


def is_secret(path: str, home: str) -> bool:
    """Public keys, ssh's hosts and config, and a virtual environment called .env are no secrets."""
    name, inner = os.path.basename(path), path[len(home) + 1 :].replace(os.sep, "/").lower()
    if (
        name.endswith(".pub")
        or name == "known_hosts"
        or inner == ".ssh/config"
        or (name == ".env" and os.path.isdir(path))
    ):
        return False
    is_at_home = path.startswith(home + os.sep) and any(f"{inner}/".startswith(f"{one}/") for one in HOME_SECRETS)
    return is_at_home or is_secret_name(name)


def user_folder(kind: str) -> str:
    """Where harnessc keeps the user's "CONFIG", "STATE", "DATA" or "CACHE"."""
    usual = {"CONFIG": "~/.config", "STATE": "~/.local/state", "DATA": "~/.local/share", "CACHE": "~/.cache"}[kind]
    return os.path.join(os.environ.get(f"XDG_{kind}_HOME") or os.path.expanduser(usual), "harnessc")


def secret_paths(root: str) -> Iterator[str]:
    """The real paths of the user's credentials, and of those in the project."""
    home = os.path.expanduser("~")
    yield from (os.path.realpath(path) for name in HOME_SECRETS if os.path.exists(path := os.path.join(home, name)))
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
        found = (os.path.join(folder, name) for name in names if is_secret_name(name))
        yield from map(os.path.realpath, filter(os.path.exists, found))
