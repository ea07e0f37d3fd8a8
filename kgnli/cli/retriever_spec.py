"""The retriever that a command line asks for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kgnli.cli.output import report_reading
from kgnli.io.flags import advising

if TYPE_CHECKING:
    from kgnli.graphs import KG
    from kgnli.pipeline.workspace import Workspace
    from kgnli.retrieval.options import RetrievalOptions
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

        with advising(table_prefix=self.prefix):
            retriever = Retriever(self.sources(), **self.settled(**params))
            for graph in () if quiet else retriever.graphs:
                report_reading(graph)
        return retriever

    def sources(self) -> list["KG"]:
        """Those of --kg, or else the retrieval's, or else all of the workspace's."""
        from kgnli.graphs import KG

        return [KG(name, **self.reading) for name in self.kgs or self._kgs_of_workspace()]

    def _kgs_of_workspace(self) -> list[str]:
        from kgnli.pipeline.workspace import Workspace

        if self.like:
            return list(Workspace.current().params.entry("retrievals", self.like).kgs)
        workspace = Workspace.find()
        return list(workspace.params.kgs) if workspace else []

    def settled(self, **params: Any) -> dict[str, Any]:
        """The keyword arguments of the `Retriever`."""
        params = self.params | params
        if not self.like:
            return params
        from kgnli.pipeline.workspace import Workspace
        from kgnli.retrieval.options import ScaleOptions

        own = {name: value for name, value in params.items() if name not in ScaleOptions.model_fields}
        options = _options_of(Workspace.current(), self.like).changed(own)
        return options.model_dump(exclude_unset=True, exclude=set(options.ignored())) | params


def _options_of(workspace: "Workspace", name: str) -> "RetrievalOptions":
    """What params.yaml sets for a retrieval, with the revision of the encoder that it was built with."""
    from kgnli.retrieval.augmented.reader import open_augmented
    from kgnli.retrieval.fitted import FIT
    from kgnli.retrieval.options import RetrievalOptions

    retrieval = workspace.params.entry("retrievals", name)
    params = {
        key: value for key, value in retrieval.with_models(workspace.model).items() if key in retrieval.model_fields_set
    }
    if params.get("ranker") == FIT:
        params["ranker"] = str(workspace.out("index", name) / "ranker")
    file = next(iter(workspace.splits("retrieve", name).values()), None)
    if file:
        built = open_augmented(file)[1]
        if built.get("encoder") and built["params"]["encoder"] == retrieval.encoder and not params.get("revision"):
            params["revision"] = built["encoder"]["revision"]
    return RetrievalOptions.parse(params)
