"""What a request must pass before any route sees it."""

import asyncio
import hmac
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.service.errors import response_to
from kgnli.service.refusals import Refusal

MCP_PATH = "/mcp"

_CLOSE = {"Connection": "close"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Access:
    """`hosts` stops a foreign site from reaching loopback through a name of its own. Elsewhere the token does."""

    hosts: frozenset[str] | None = frozenset({"127.0.0.1", "localhost", "[::1]"})
    token: str | None = None

    def check(self, path: str, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if self.hosts is not None and (name if port.isdecimal() else host) not in self.hosts:
            raise Refusal(403, InputError("the Host header is foreign", "Use 127.0.0.1 or localhost."))
        is_api = path.startswith(("/v1/", MCP_PATH))
        is_foreign = headers.get("origin", f"//{host}").lower().partition("//")[2] != host
        if is_foreign or (is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            raise Refusal(403, InputError("pages of other origins may not use this service"))
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and is_api and not (scheme.lower() == "bearer" and _same(given, self.token)):
            error = InputError("the token is missing or wrong", "Send `Authorization: Bearer TOKEN`.")
            raise Refusal(401, error, {"WWW-Authenticate": "Bearer"})


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._access.check(scope["path"], headers)
            unread = [{"type": "http.request", "body": await _body_in_time(headers, receive)}]
        except Refusal as refusal:
            return await response_to(refusal)(scope, receive, send_with_headers)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)


async def _body_in_time(headers: Headers, receive: Receive) -> bytes:
    """A client may stall before the `Deadline` has seen its request."""
    try:
        async with asyncio.timeout(limits.SECONDS.value):
            return await _body(headers, receive)
    except TimeoutError:
        error = InputError(f"the body did not arrive within {limits.SECONDS.value:,} seconds", "Send it again.")
        raise Refusal(408, error, _CLOSE) from None
    except asyncio.CancelledError:  # By uvicorn, once the time for draining is up.
        raise Refusal(503, limits.DRAIN.exceeded(), _CLOSE) from None


async def _body(headers: Headers, receive: Receive) -> bytes:
    body = bytearray()
    size = int(headers.get("content-length", 0))
    more = True
    while max(size, len(body)) <= limits.BODY.value:
        if not more:
            if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise Refusal(
                    415, InputError("the body is not marked as JSON", "Send `Content-Type: application/json`.")
                )
            return bytes(body)
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    raise Refusal(413, limits.BODY.exceeded())


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())
