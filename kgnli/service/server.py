"""Binding an address, and serving on it."""

import ipaddress
import os
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

import uvicorn

from kgnli.embeddings.hardware import Device
from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.service.app import create_app
from kgnli.service.guard import Access
from kgnli.service.process import as_a_server
from kgnli.service.served import Served

if TYPE_CHECKING:
    from kgnli.link_prediction import Embeddings

TOKEN = "KGNLI_TOKEN"
_SHORTEST_TOKEN = 16


def access_for(host: str, token: str | None) -> Access:
    try:
        is_loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = False
    if (token or not is_loopback) and not (token and len(token) >= _SHORTEST_TOKEN and token.isascii()):
        cause = f"{TOKEN} is too short, or not ASCII" if token else f"serving on '{host}' needs a token"
        raise InputError(cause, f"Set {TOKEN} to a secret of {_SHORTEST_TOKEN} characters or more.")
    return Access(frozenset({*(Access().hosts or ()), _in_url(host)}) if is_loopback else None, token or None)


def serve(
    open_served: Callable[[], Served], host: str, port: int, device: Device, embeddings: "Embeddings | None" = None
) -> None:
    """Until SIGINT or SIGTERM. A wrong address is reported before `open_served`, which may take minutes."""
    access = access_for(host, os.environ.get(TOKEN))
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0].lower()}"
        raise InputError(cause, "Choose another with --port or --host; --port 0 takes a free one.") from None
    with listening:
        # asyncio sets this only on sockets of its own. Without it, an answer's body waits 40 ms behind its headers.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            create_app(open_served(), access, device, embeddings),
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=limits.DRAIN.value,
        )
        with as_a_server():
            log.info("Serving on http://%s:%d (Ctrl+C stops it)", _in_url(host), listening.getsockname()[1])
            uvicorn.Server(config).run([listening])


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
