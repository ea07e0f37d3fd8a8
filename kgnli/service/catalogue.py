"""What has been built, as it is on disk now: a workspace's outputs."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.hardware import Device
from kgnli.embeddings.vectors import read_kg_vectors
from kgnli.inspection.pages import Examples
from kgnli.io.errors import InputError
from kgnli.io.stamps import stamp_of
from kgnli.kg.store import Graph
from kgnli.pipeline.params import NOUNS, SPLITS, Params
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.options import RetrievalOptions
from kgnli.service.files import OpenFiles
from kgnli.service.refusals import Refusal, not_found
from kgnli.service.served import Recipe, Retrieval, Run, Served

if TYPE_CHECKING:
    from kgnli.trials.result import Trial

T = TypeVar("T")


class Catalogue(Served):
    """Each part is opened again when its files change. A list leaves out what is damaged; asking for that says why."""

    def __init__(self, workspace: Workspace, device: Device = "auto") -> None:
        self.workspace = workspace
        self._device = device
        self._files = OpenFiles()

    @property
    def params(self) -> Params:
        root = self.workspace.root
        return self._files.current(root / "params.yaml", lambda _: Workspace(root).params) or self.workspace.params

    def check(self) -> None:
        """That there is something to serve."""
        if not self.retrievals() and not any(map(self._retrieval, self.params.retrievals)):
            raise InputError("no retrieval of this workspace has been built", "Run `dvc repro`.")

    def kgs(self) -> dict[str, Graph]:
        return _built(self.params.kgs, self._kg)

    def retrievals(self) -> dict[str, Retrieval]:
        return _built(self.params.retrievals, self._retrieval)

    def runs(self) -> dict[str, Run]:
        return _built(self.params.runs, self._run)

    def trials(self) -> dict[str, "Trial"]:
        names = [name for name, run in self.params.runs.items() if run.is_trial]
        if not names:
            return {}
        from kgnli.trials.result import ROWS, Trial

        return _built(names, lambda name: self._files.current(self.workspace.out("train", name) / ROWS, Trial.load))

    def kg(self, name: str) -> Graph:
        return self._named("kgs", name, self._kg)

    def retrieval(self, name: str | None) -> Retrieval:
        if name is None:  # A damaged first one is an error, as another's facts would pass for its own.
            names = self.params.retrievals
            name = next(filter(self._retrieval, names), next(iter(names), ""))
        return self._named("retrievals", name, self._retrieval)

    def run(self, name: str) -> Run:
        if name in self.params.runs and self.params.runs[name].is_trial:
            raise InputError(f"the run '{name}' is a trial, which trains nothing that could predict", "Name another.")
        return self._named("runs", name, self._run)

    def recipe_as_built(self, retrieval: Retrieval, kgs: Sequence[str]) -> Recipe:
        options = RetrievalOptions.as_built(retrieval.metadata, self.workspace.model, self._device)
        return Recipe(list(map(self.kg, kgs)), options)

    def predictions(self, run: Run, retrieval: Retrieval, split: str) -> pa.Table | None:
        table = self._files.current(run.folder / f"{split}.parquet", pq.read_table)
        fits = run.dataset == retrieval.dataset and table is not None and len(table) == len(retrieval.split(split))
        return table if fits else None

    def vectors(self, retrieval: str, kind: str) -> dict[str, Any]:
        def read(path: Path) -> dict[str, Any]:
            vectors = read_kg_vectors(path)
            return dict(zip(vectors.names, vectors.values, strict=False))

        folder = self.workspace.out("embed", retrieval)
        path = folder / f"{kind}.parquet"
        if folder.exists() and not path.exists():
            self._files.forget(path)
        return self._files.current(path, read) or {}

    def passed_over(self) -> list[InputError]:
        return self._files.passed_over()

    def _kg(self, name: str) -> Graph | None:
        return self._files.current(self.workspace.out("kg", name), lambda folder: Graph(folder, name))

    def _retrieval(self, name: str) -> Retrieval | None:
        def read(folder: Path) -> dict[str, Examples]:
            return {split: Examples(path) for split in SPLITS if (path := folder / f"{split}.parquet").exists()}

        splits = self._files.current(self.workspace.out("retrieve", name), read)
        return Retrieval.of_files(name, self.params.retrievals[name].dataset, splits) if splits else None

    def _run(self, name: str) -> Run | None:
        def read(path: Path) -> tuple[dict[str, Any], tuple[object, ...]]:
            return json.loads(path.read_text(encoding="utf-8")), tuple(stamp_of([path]).values())

        path = self.workspace.out("train", name) / "run.json"
        retrieval = self.params.runs[name].retrieval
        if self.params.runs[name].is_trial or not (found := self._files.current(path, read)):
            return None
        dataset = self.params.retrievals[retrieval].dataset
        return Run(name, retrieval, dataset, path.parent, found[0], (found[1], self._files.overwrites))

    def _named(self, section: str, name: str, find: Callable[[str], T | None]) -> T:
        if name not in (known := getattr(self.params, section)):
            raise not_found(NOUNS[section], name, known)
        found = find(name)
        if found is None:
            raise Refusal(409, InputError(f"the {NOUNS[section]} '{name}' has not been built", "Run `dvc repro`."))
        return found


def _built(names: Iterable[str], find: Callable[[str], T | None]) -> dict[str, T]:
    built = {}
    for name in names:
        with suppress(InputError):
            found = find(name)
            if found is not None:
                built[name] = found
    return built
