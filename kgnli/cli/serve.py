"""The command that starts the service."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.retriever_spec import RetrieverSpec
from kgnli.io.errors import InputError

if TYPE_CHECKING:
    from kgnli.embeddings.hardware import Device
    from kgnli.link_prediction import Embeddings
    from kgnli.service.served import Served
    from kgnli.service.sources import Sources

EmbeddingsFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Offer what is similar, and predictions, from these.")
]


def serve(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="An augmented parquet or a trial's, to browse; or a saved retriever. [default: the workspace]"
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token in KGNLI_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    embeddings: EmbeddingsFolder = None,
    *,
    retrieval: opt.Retrieval,
) -> None:
    """Serve a workspace, or the KGs of --kg, over HTTP: retrieval, prediction, an assistant's tools and a page."""
    from kgnli.retrieval.options import RetrievalOptions
    from kgnli.service import server

    device = RetrievalOptions.parse(opt.given(device=retrieval.params.get("device"))).device
    server.serve(lambda: _served(file, retrieval, device), host, port, device, open_embeddings(embeddings))


def open_embeddings(folder: Path | None) -> "Embeddings | None":
    if folder is None:
        return None
    from kgnli.link_prediction import Embeddings

    return Embeddings(folder)


def sources_of(spec: RetrieverSpec) -> "Sources":
    """Nothing is read yet, but a file that is missing is reported now."""
    from kgnli.graphs import locate
    from kgnli.pipeline.workspace import Workspace
    from kgnli.service.sources import Sources

    def paths() -> list[Path]:
        located = locate(spec.sources())
        workspace = Workspace.find()
        found = [path for each in located for path in each.paths]
        by_name = workspace and (spec.like or any(each.built and not each.saved for each in located))
        return [*found, workspace.root / "params.yaml"] if workspace and by_name else found

    for each in locate(spec.sources()):
        if not (each.built and each.built.exists()) and (missing := [p for p in each.paths if not p.exists()]):
            raise InputError(
                "no such file", "Check the path; a relative one starts at the current folder.", file=missing[0]
            )
    return Sources(spec.open, paths)


def _served(file: Path | None, spec: RetrieverSpec, device: "Device") -> "Served":
    from kgnli.pipeline.workspace import Workspace
    from kgnli.saved import is_saved
    from kgnli.service.catalogue import Catalogue
    from kgnli.service.lone_file import LoneFile

    is_typed = bool(spec.kgs or spec.like or spec.reading or spec.params.keys() - {"device"})
    if file and not is_saved(file):
        if is_typed:
            remedy = "Give a KG's source with --kg, or leave the options of retrieval out."
            raise InputError("a file that is given so is only browsed, and takes no KG or params", remedy, file=file)
        return LoneFile(file)
    if file:
        spec = replace(spec, kgs=[str(file), *spec.kgs])
    elif not is_typed:
        workspace = Workspace.find()
        if not workspace:
            raise InputError(
                "this is no kgnli workspace", "Go to one, or serve a KG with --kg SOURCE.", file=Path.cwd()
            )
        if workspace.params.retrievals:
            catalogue = Catalogue(workspace, device)
            catalogue.check()
            return catalogue
        if not workspace.params.kgs:
            remedy = "Add one with `kgnli kg add`; for examples, add a data set too and run `dvc repro`."
            raise InputError("this workspace has no KG", remedy)
    sources = sources_of(spec)
    sources.open()
    return sources
