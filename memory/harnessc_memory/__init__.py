"""File-per-tenant memory with hybrid search. Names load on first use, so that importing this costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harnessc_memory.embedders.endpoint import EndpointEmbedder as EndpointEmbedder
    from harnessc_memory.embedders.endpoint import EndpointReranker as EndpointReranker
    from harnessc_memory.embedders.local import LocalEmbedder as LocalEmbedder
    from harnessc_memory.errors import EmbedderError as EmbedderError
    from harnessc_memory.errors import InvalidInput as InvalidInput
    from harnessc_memory.errors import StoreError as StoreError
    from harnessc_memory.memory import Memory as Memory
    from harnessc_memory.records import Hit as Hit
    from harnessc_memory.records import Record as Record
    from harnessc_memory.tenants import Tenant as Tenant

_MODULES = {
    "EmbedderError": "errors",
    "EndpointEmbedder": "embedders.endpoint",
    "EndpointReranker": "embedders.endpoint",
    "Hit": "records",
    "InvalidInput": "errors",
    "LocalEmbedder": "embedders.local",
    "Memory": "memory",
    "Record": "records",
    "StoreError": "errors",
    "Tenant": "tenants",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
