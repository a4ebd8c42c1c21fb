"""What a project's code holds: a ranked map, its imports, its tests and commands, and what language servers say.

Each name loads its module on first use, so only parsing needs the extra `server`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harnessc.codemap.commands import Commands as Commands
    from harnessc.codemap.commands import detect_commands as detect_commands
    from harnessc.codemap.impact import LikelyTest as LikelyTest
    from harnessc.codemap.index import CodeIndex as CodeIndex
    from harnessc.codemap.lsp.pool import Inspection as Inspection
    from harnessc.codemap.lsp.pool import LanguageServers as LanguageServers
    from harnessc.codemap.lsp.pool import Skipped as Skipped
    from harnessc.codemap.lsp.pool import Usage as Usage
    from harnessc.codemap.lsp.servers import ServerAdvice as ServerAdvice
    from harnessc.codemap.lsp.servers import recommend_servers as recommend_servers
    from harnessc.codemap.lsp.session import Place as Place
    from harnessc.codemap.lsp.session import Problem as Problem
    from harnessc.codemap.outline import RepoMap as RepoMap

_HOMES = {
    "commands": "Commands detect_commands",
    "impact": "LikelyTest",
    "index": "CodeIndex",
    "lsp.pool": "Inspection LanguageServers Skipped Usage",
    "lsp.servers": "ServerAdvice recommend_servers",
    "lsp.session": "Place Problem",
    "outline": "RepoMap",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
