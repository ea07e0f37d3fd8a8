"""The retriever that a command line asks for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kgnli.cli.advice import advising_prefix
from kgnli.cli.output import report_reading
from kgnli.pipeline.workspace import Workspace

if TYPE_CHECKING:
    from kgnli.graphs import KG
    from kgnli.retriever import Retriever


@dataclass(frozen=True)
class RetrieverSpec:
    """The options as they were typed. Nothing is read before `open`."""

    kgs: list[str]
    like: str | None  # A retrieval of the workspace, to start from.
    params: dict[str, Any]
    reading: dict[str, Any]
    prefix: str = ""  # Of the flags for a KG's table.

    def open(self, *, quiet: bool = False, **params: Any) -> "Retriever":
        """Reads the KGs and, unless `quiet`, says how. `params` come before those that were typed."""
        from kgnli.retriever import Retriever

        with advising_prefix(self.prefix):
            retriever = Retriever(self.sources(), **self.settled(**params))
            for graph in () if quiet else retriever.graphs:
                report_reading(graph)
        return retriever

    def sources(self) -> list["KG"]:
        """Those of --kg, or else the retrieval's, or else all of the workspace's."""
        from kgnli.graphs import KG

        names = self.kgs
        if not names and self.like:
            names = Workspace.current().params.entry("retrievals", self.like).kgs
        elif not names and (workspace := Workspace.find()):
            names = list(workspace.params.kgs)
        return [KG(name, **self.reading) for name in names]

    def settled(self, **params: Any) -> dict[str, Any]:
        """The keyword arguments of the `Retriever`."""
        params = self.params | params
        return _params_of(Workspace.current(), self.like, params) | params if self.like else params


def _params_of(workspace: Workspace, name: str, typed: dict[str, Any]) -> dict[str, Any]:
    """What params.yaml sets for a retrieval, with the revision of the encoder that it was built with."""
    from kgnli.retrieval.augmented.reader import open_augmented
    from kgnli.retrieval.methods.fitted import FIT

    retrieval = workspace.params.entry("retrievals", name)
    params = retrieval.with_method(typed.get("method")).with_models(workspace.model)
    params = {key: params[key] for key in params if key in retrieval.model_fields_set}
    if params.get("ranker") == FIT:
        params["ranker"] = str(workspace.out("index", name) / "ranker")
    file = next(iter(workspace.splits("retrieve", name).values()), None)
    if file:
        built = open_augmented(file)[1]
        if built.get("encoder") and built["params"]["encoder"] == retrieval.encoder and not params.get("revision"):
            params["revision"] = built["encoder"]["revision"]
    for model, revision in (("encoder", "revision"), ("reranker", "reranker_revision")):
        if model in typed:
            params.pop(revision, None)
    return params
