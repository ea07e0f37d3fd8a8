"""An assistant's tools over HTTP: a plain route for each, and MCP's own transport."""

from collections.abc import Awaitable, Callable
from importlib import import_module

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from kgnli.assistant.tools import Tool
from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.service.backend import Backend
from kgnli.service.refusals import Refusal


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1/tools")

    def route_of(tool: type[Tool]) -> Callable[..., Awaitable[JSONResponse]]:
        async def call(arguments: Tool | None = None) -> JSONResponse:
            return JSONResponse((await backend.call(arguments or tool.parse({}))).as_json())

        call.__annotations__["arguments"] = tool | None  # FastAPI reads the body's schema from here.
        return call

    for name, tool in backend.tools.items():
        router.post(f"/{name}", name=name, description=tool.description(), response_model=tool.gives)(route_of(tool))
    return router


class McpEndpoint:
    """The SDK is an extra, and slow to import, so it waits for the first request."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with needing_extra("mcp"):
                mcp_server = await run_in_threadpool(import_module, "kgnli.assistant.mcp_server")
        except InputError as error:
            raise Refusal(501, error) from None
        await mcp_server.answer_http(self._backend, scope, receive, send)
