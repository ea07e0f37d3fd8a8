"""A retriever as a folder, which needs neither its sources nor the cache."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kgnli.embeddings.text.hub import pin
from kgnli.io.atomic import write_json
from kgnli.io.checksums import CHECKSUMS, verify_checksums, write_checksums
from kgnli.io.errors import InputError
from kgnli.io.replacing import replacing
from kgnli.kg.store import Graph
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.index.options import EncoderOptions
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.methods.registry import method_class
from kgnli.retrieval.options import FOLDER_PARAMS, RetrievalOptions

FORMAT_VERSION = 1
MANIFEST = "retriever.json"

_INDEX = "index"
_REVISIONS = {"encoder": "revision", "reranker": "reranker_revision"}
_REMEDY = "Copy the whole folder again, or make it anew with `Retriever.save`."


def is_saved(path: Path) -> bool:
    """A user's own folder may hold a file of the manifest's name."""
    return (path / MANIFEST).is_file() and ((path / CHECKSUMS).is_file() or _store(path, 0).is_dir())


def require(folder: Path) -> None:
    if not is_saved(folder):
        cause = f"this is no saved retriever, with {MANIFEST} and {CHECKSUMS}" if folder.exists() else "no such folder"
        raise InputError(cause, "Give a folder that `Retriever.save` wrote.", file=folder)


class SavedRetriever:
    """An opened folder, checked against its checksums."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        try:
            self._manifest = json.loads((folder / MANIFEST).read_bytes())
            version = self._manifest["format_version"]
            is_later = version > FORMAT_VERSION
        except (ValueError, LookupError, TypeError):
            raise InputError("this file is damaged", _REMEDY, file=folder / MANIFEST) from None
        if is_later:
            cause = f"this saved retriever has format {version}, and this kgnli reads up to {FORMAT_VERSION}"
            raise InputError(cause, "Upgrade kgnli.", file=folder)
        verify_checksums(folder, _REMEDY)

    @property
    def stores(self) -> dict[str, Path]:
        """By the KG's name."""
        return {name: _store(self.folder, at) for at, name in enumerate(self._manifest["kgs"])}

    @property
    def options(self) -> RetrievalOptions:
        folders = {name: str(self.folder / name) for name in self._manifest["folders"]}
        return RetrievalOptions.parse(self._manifest["params"] | folders)

    def index_for(self, options: RetrievalOptions) -> Path | None:
        """The saved vectors, unless these options would encode the facts otherwise."""
        saved = self.options.changed({"device": options.device})
        fits = saved.part(EncoderOptions) == options.part(EncoderOptions)
        fits &= method_class(saved.method).thesis_wording == method_class(options.method).thesis_wording
        return self.folder / _INDEX if fits and (self.folder / _INDEX).is_dir() else None


def save(folder: Path, graphs: Sequence[Graph], options: RetrievalOptions, executor: Executor) -> None:
    params = options.params() | {"device": "auto"}
    method = executor.engine.method
    used = [name for name in FOLDER_PARAMS if params.get(name) and (name != "encoder" or options.needs_encoder)]
    folders = [name for name in used if Path(params[name]).is_dir()]
    with replacing(folder, MANIFEST, "saved retriever") as scratch:
        for at, graph in enumerate(graphs):
            shutil.copytree(graph.folder, _store(scratch, at), copy_function=shutil.copyfile)
        for name in used:
            if name in folders:
                shutil.copytree(params[name], scratch / name, ignore=shutil.ignore_patterns(scratch.name))
                params[name] = name
            elif revision := _REVISIONS.get(name):
                params[revision] = pin(params[name], params[revision]).revision
        if options.needs_encoder and type(method).facts_to_encode is not RetrievalMethod.facts_to_encode:
            executor.encode(np.arange(len(executor.engine.graphs)))
            (scratch / _INDEX).mkdir()
            method.vectors.save(scratch / _INDEX)
        manifest = {"format_version": FORMAT_VERSION, "kgs": [graph.name for graph in graphs], "folders": folders}
        write_json(scratch / MANIFEST, manifest | {"params": params})
        write_checksums(scratch)


def _store(folder: Path, at: int) -> Path:
    """Numbered, since a KG's name need not be fit for a folder."""
    return folder / "kgs" / str(at)
