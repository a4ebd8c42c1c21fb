"""One interface to GitHub, GitLab and Gitea. Only `connect` needs the extra `forge`."""

from harnessc.forges.connecting import connect
from harnessc.forges.forge import Forge
from harnessc.forges.settings import AppSettings, ForgeSettings
from harnessc.forges.values import Check, Comment, ForgeError, Issue, Limits, Pull, Review, Unreachable

__all__ = [
    "AppSettings",
    "Check",
    "Comment",
    "Forge",
    "ForgeError",
    "ForgeSettings",
    "Issue",
    "Limits",
    "Pull",
    "Review",
    "Unreachable",
    "connect",
]
