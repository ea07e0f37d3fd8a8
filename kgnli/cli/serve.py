"""The command that starts the service."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.io.errors import InputError
from kgnli.pipeline.workspace import Workspace


def serve(
    file: Annotated[
        Path | None, typer.Argument(help="An augmented parquet to browse. [default: the workspace]")
    ] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token in KGNLI_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    device: opt.Device = None,
) -> None:
    """Serve retrieval and prediction over HTTP, with a page for browsing examples."""
    from kgnli.retrieval.options import RetrievalOptions
    from kgnli.service import server
    from kgnli.service.catalogue import Catalogue, LoneFile

    chosen = RetrievalOptions.parse(opt.given(device=device)).device
    catalogue = LoneFile(file) if file else Catalogue(Workspace.current())
    if not file and not catalogue.workspace.params.retrievals:
        raise InputError("this workspace has no retrieval", "Add a KG and a data set, and run `dvc repro`.")
    if not catalogue.retrievals():
        raise InputError("no retrieval of this workspace has been built", "Run `dvc repro`.")
    with suppress(KeyboardInterrupt):
        server.serve(catalogue, host, port, chosen)
