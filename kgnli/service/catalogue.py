"""What has been built, as it is on disk now. It loads no model."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.vectors import read_kg_vectors
from kgnli.inspection.pages import Examples
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.progress import log
from kgnli.kg.store import MANIFEST, Graph
from kgnli.pipeline.params import NOUNS, SPLITS, Params
from kgnli.pipeline.workspace import Workspace
from kgnli.service.errors import Refusal

T = TypeVar("T")


class Retrieval(NamedTuple):
    name: str
    dataset: str
    splits: dict[str, Examples]

    @property
    def metadata(self) -> dict[str, Any]:
        return next(iter(self.splits.values())).metadata

    @property
    def kgs(self) -> list[str]:
        return [kg["name"] for kg in self.metadata.get("kgs", [])]

    def split(self, name: str) -> Examples:
        if name not in self.splits:
            raise Refusal(404, InputError(f"there is no split {excerpt(name)}", suggest(name, self.splits)))
        return self.splits[name]


class Run(NamedTuple):
    name: str
    retrieval: str
    dataset: str
    folder: Path
    record: dict[str, Any]
    stamp: object


class Catalogue:
    """Each part is opened again when its file changes.

    DVC deletes an output before it rebuilds it. Until the new one is whole, the one that is already open is served.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._opened = workspace, dict[Path, tuple[object, Any]]()

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    @property
    def params(self) -> Params:
        root = self.workspace.root
        return self._current(root / "params.yaml", lambda _: Workspace(root).params) or self.workspace.params

    def kgs(self) -> dict[str, Graph]:
        return _built(self.params.kgs, self._kg)

    def retrievals(self) -> dict[str, Retrieval]:
        return _built(self.params.retrievals, self._retrieval)

    def runs(self) -> dict[str, Run]:
        return _built(self.params.runs, self._run)

    def kg(self, name: str) -> Graph:
        return self._named("kgs", name, self._kg)

    def retrieval(self, name: str | None) -> Retrieval:
        """With no name, the workspace's first."""
        if name is None:
            name = next(iter(self.retrievals()), "")
        return self._named("retrievals", name, self._retrieval)

    def run(self, name: str) -> Run:
        return self._named("runs", name, self._run)

    def predictions(self, run: Run, retrieval: Retrieval, split: str) -> pa.Table | None:
        """The run's stored predictions for that file's rows, if it made any."""
        table = self._current(run.folder / f"{split}.parquet", pq.read_table)
        fits = run.dataset == retrieval.dataset and table is not None and len(table) == len(retrieval.split(split))
        return table if fits else None

    def vectors(self, retrieval: str, kind: str) -> dict[str, Any]:
        """The retrieval's `entities` or `relations`, by name."""

        def read(path: Path) -> dict[str, Any]:
            vectors = read_kg_vectors(path)
            return dict(zip(vectors.names, vectors.values, strict=False))

        folder = self.workspace.out("embed", retrieval)
        path = folder / f"{kind}.parquet"
        if folder.exists() and not path.exists():
            self._opened.pop(path, None)
        return self._current(path, read) or {}

    def _kg(self, name: str) -> Graph | None:
        return self._current(self.workspace.out("kg", name) / MANIFEST, lambda path: Graph(path.parent, name))

    def _retrieval(self, name: str) -> Retrieval | None:
        def read(folder: Path) -> dict[str, Examples]:
            return {split: Examples(path) for split in SPLITS if (path := folder / f"{split}.parquet").exists()}

        splits = self._current(self.workspace.out("retrieve", name), read)
        return Retrieval(name, self.params.retrievals[name].dataset, splits) if splits else None

    def _run(self, name: str) -> Run | None:
        path, retrieval = self.workspace.out("train", name) / "run.json", self.params.runs[name].retrieval
        if not (record := self._current(path, lambda path: json.loads(path.read_text(encoding="utf-8")))):
            return None
        dataset = self.params.retrievals[retrieval].dataset
        return Run(name, retrieval, dataset, path.parent, record, self._opened[path][0])

    def _named(self, section: str, name: str, find: Callable[[str], T | None]) -> T:
        known = getattr(self.params, section)
        if name not in known:
            raise Refusal(404, InputError(f"there is no {NOUNS[section]} {excerpt(name)}", suggest(name, known)))
        if (found := find(name)) is None:
            raise Refusal(409, InputError(f"the {NOUNS[section]} '{name}' has not been built", "Run `dvc repro`."))
        return found

    def _current(self, path: Path, read: Callable[[Path], T]) -> T | None:
        value: T | None
        stamp, value = self._opened.get(path, (None, None))
        try:
            status = path.stat()
            if (now := (status.st_ino, status.st_mtime_ns, status.st_size)) != stamp:
                self._opened[path] = now, (value := _or_else(read, path, value))
        except FileNotFoundError:
            pass
        return value


class LoneFile(Catalogue):
    """One augmented file, with no workspace around it."""

    def __init__(self, path: Path) -> None:
        self._path, self._opened = path, {}
        Examples(path)

    @property
    def workspace(self) -> Workspace:
        cause = "this service shows a lone file, and has no KG or model"
        raise Refusal(409, InputError(cause, "Run `kgnli serve` in a workspace."))

    def kgs(self) -> dict[str, Graph]:
        return {}

    def runs(self) -> dict[str, Run]:
        return {}

    def retrievals(self) -> dict[str, Retrieval]:
        examples, name = self._current(self._path, Examples), self._path.stem
        return {} if examples is None else {name: Retrieval(name, name, {"all": examples})}

    def retrieval(self, name: str | None) -> Retrieval:
        found = self.retrievals()
        if (name := name or self._path.stem) not in found:
            raise Refusal(404, InputError(f"there is no retrieval {excerpt(name)}", suggest(name, found)))
        return found[name]


def _built(names: Iterable[str], find: Callable[[str], T | None]) -> dict[str, T]:
    return {name: found for name in names if (found := find(name)) is not None}


def _or_else(read: Callable[[Path], T], path: Path, earlier: T | None) -> T | None:
    try:
        return read(path)
    except (ValueError, OSError) as error:
        log.warning("Passed over: %s", error)
        return earlier
