"""Typed functions as MCP tools: short schemas, checked arguments, and answers that say what to do next."""

import inspect
import json
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from harnessc import __version__
from harnessc.diagnostics import HarnesscError, did_you_mean
from harnessc_base import secrets
from harnessc_base.extras import needing

with needing("server"):
    import anyio
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

Data = dict[str, Any]
# After these nothing was half done, and the same call may pass later.
_PASSING = ("unreachable", "io", "embedder")


class Tool:
    """Its parameters are the function's, and its description the docstring."""

    def __init__(self, function: Callable[..., Data], *, reads: bool = False, **shared: Any) -> None:
        self.function, self.name, self.reads = function, function.__name__.rstrip("_"), reads
        fields: Data = {
            name: (one.annotation, ... if one.default is one.empty else one.default)
            for name, one in inspect.signature(function).parameters.items()
            if one.kind is not one.POSITIONAL_ONLY
        }
        self.arguments: type[BaseModel] = create_model(
            self.name, __config__=ConfigDict(extra="forbid"), **shared, **fields
        )

    def described(self) -> "types.Tool":
        schema = self.arguments.model_json_schema()
        del schema["title"], schema["additionalProperties"]
        hints = types.ToolAnnotations(read_only_hint=True) if self.reads else None
        text = " ".join((self.function.__doc__ or "").split())
        return types.Tool(
            name=self.name, description=text, input_schema=_short(schema, schema.pop("$defs", {})), annotations=hints
        )


def _short(schema: Any, definitions: Data) -> Any:
    """With no titles, defaults or references, which cost tokens and which some harnesses refuse."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _short(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    inner = {name: _short(one, definitions) for name, one in schema.get("properties", {}).items()}
    kept = {
        key: _short(value, definitions)
        for key, value in schema.items()
        if key not in ("title", "default", "properties")
    }
    return kept | ({"properties": inner} if "properties" in schema else {})


def as_json(value: Any) -> str:
    def plain(one: Any) -> Any:
        if is_dataclass(one) and not isinstance(one, type):
            return asdict(one)
        return [*one] if isinstance(one, set) else str(one)

    return secrets.redact(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain))


def failure(error: Exception) -> Data:
    if isinstance(error, HarnesscError):
        code, message = error.code, "\n".join(str(one) if one.path else one.message for one in error.diagnostics[:20])
    elif isinstance(error, ValidationError):
        code, message = "usage", "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
    elif isinstance(error, OSError):
        code, message = "io", str(error)
    else:
        traceback.print_exception(error, file=sys.stderr)
        code, message = "io", f"harnessc failed with {type(error).__name__}; look at the state before you go on"
        return {"ok": False, "code": code, "error": message, "retry_safe": False}
    return {"ok": False, "code": code, "error": message, "retry_safe": code in _PASSING}


def build(
    tools: Iterable[Tool],
    call: Callable[[Tool, Data], Data],
    instructions: str,
    resources: Mapping[str, Callable[[], Any]] | None = None,
) -> "Server[Any]":
    """`call` runs on a worker thread, and gets the arguments unchecked. An answer with `ok: false` is an error."""
    by_name, readers = {tool.name: tool for tool in tools}, resources or {}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.described() for tool in by_name.values()])

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if tool := by_name.get(asked.name):
            answer = await anyio.to_thread.run_sync(partial(call, tool, asked.arguments or {}), abandon_on_cancel=True)
        else:
            answer = failure(HarnesscError.of("usage", f'no tool "{asked.name}"{did_you_mean(asked.name, by_name)}'))
        return types.CallToolResult(
            content=[types.TextContent(text=as_json(answer))], is_error=not answer.get("ok", True)
        )

    async def list_resources(*_: object) -> types.ListResourcesResult:
        listed = [
            types.Resource(uri=f"harnessc://{name}", name=name, description=read.__doc__, mime_type="application/json")
            for name, read in readers.items()
        ]
        return types.ListResourcesResult(resources=listed)

    async def read_resource(_: object, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if not (read := readers.get(str(asked.uri).removeprefix("harnessc://").rstrip("/"))):
            raise MCPError(types.INVALID_PARAMS, f"no resource {asked.uri}; there are: {', '.join(readers)}")
        try:
            answer = await anyio.to_thread.run_sync(read)
        except Exception as error:
            answer = failure(error)
        text = types.TextResourceContents(uri=asked.uri, mime_type="application/json", text=as_json(answer))
        return types.ReadResourceResult(contents=[text])

    return Server(
        "harnessc",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )


def over_stdio(server: "Server[Any]") -> None:
    """Until the client closes the input."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
