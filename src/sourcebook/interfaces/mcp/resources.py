"""The protocol's handlers for resources. A caller who is not the local operator has none."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from sourcebook.errors import SourcebookError
from sourcebook.interfaces.mcp.caller import Call, Caller
from sourcebook.interfaces.mcp.tools import Resource

Context = ServerRequestContext[Any, Any]
T = TypeVar("T")


def resource_handlers(caller_of: Callable[[Any], Caller], resources: Sequence[Resource]) -> dict[str, Any]:
    """Return the resource arguments for `Server`, or none, so that the capability is not announced."""

    async def answer(context: Context, work: Callable[[Call, Sequence[Resource]], T]) -> T:
        caller = caller_of(context.request)
        try:
            return await anyio.to_thread.run_sync(work, Call(caller, None), resources if caller.local else ())
        except SourcebookError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error

    handlers = {
        "on_list_resources": lambda context, _: answer(context, _listing),
        "on_list_resource_templates": lambda context, _: answer(context, _templates),
        "on_read_resource": lambda context, asked: answer(context, partial(_read, asked.uri)),
    }
    return handlers if resources else {}


def _listing(call: Call, resources: Sequence[Resource]) -> types.ListResourcesResult:
    listed = []
    for one in resources:
        if one.names is None:
            listed.append(types.Resource(uri=one.uri, **_described(one)))
        elif call.caller.has_store():
            uris = {name: one.uri + quote(name, safe="") for name in one.names(call)}
            listed += [
                types.Resource(name=name, uri=uri, mime_type=one.mime_type) for name, uri in uris.items()
            ]
    return types.ListResourcesResult(resources=listed)


def _templates(_: Call, resources: Sequence[Resource]) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(
        resource_templates=[
            types.ResourceTemplate(uri_template=one.uri + "{path}", **_described(one))
            for one in resources
            if one.names
        ]
    )


def _described(one: Resource) -> dict[str, Any]:
    name = one.uri.partition("://")[2].rstrip("/")
    return {"name": name, "description": one.description, "mime_type": one.mime_type}


def _read(uri: str, call: Call, resources: Sequence[Resource]) -> types.ReadResourceResult:
    for one in resources:
        if uri.startswith(one.uri) if one.names else uri == one.uri:
            text = one.read(call, unquote(uri.removeprefix(one.uri))) if one.names else one.read(call)
            content = types.TextResourceContents(uri=uri, mime_type=one.mime_type, text=text)
            return types.ReadResourceResult(contents=[content])
    raise MCPError(types.INVALID_PARAMS, f"There is no resource {uri[:200]!r} here.")
