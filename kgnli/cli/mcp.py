"""The command that an assistant starts."""

from dataclasses import replace
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.serve import EmbeddingsFolder, open_embeddings, sources_of
from kgnli.io.extras import needing_extra


def mcp(
    folder: Annotated[str | None, typer.Argument(help="A saved retriever, in place of --kg.")] = None,
    embeddings: EmbeddingsFolder = None,
    *,
    retrieval: opt.Retrieval,
) -> None:
    """Be an MCP server on stdin and stdout, with tools that search KGs. In a workspace, its KGs are the default."""
    import asyncio
    import signal

    from kgnli.retrieval.options import RetrievalOptions
    from kgnli.service.backend import Backend
    from kgnli.service.process import as_a_server, exit_at_once

    with needing_extra("mcp"):
        from kgnli.assistant.mcp_server import serve_stdio

    RetrievalOptions.parse(retrieval.settled())
    sources = sources_of(replace(retrieval, kgs=[folder, *retrieval.kgs]) if folder else retrieval)
    backend = Backend(sources, embeddings=open_embeddings(embeddings))

    async def run() -> None:
        async with backend.running():
            await serve_stdio(backend)

    with as_a_server():
        for number in (signal.SIGINT, signal.SIGTERM):  # The SDK would wait for another line of stdin.
            signal.signal(number, exit_at_once)
        asyncio.run(run())
