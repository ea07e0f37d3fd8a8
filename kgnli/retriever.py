"""Retrieval from Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from embeddings.text.hub import pin
from kg.ingest import load
from kg.options import GraphOptions
from kg.store import Graph
from kgio.atomic import atomic_file
from kgio.errors import InputError
from kgio.sources import split_member
from kgnli.inputs import read_pairs
from nli.pairs import Pairs
from pipeline.editing import free_name
from pipeline.workspace import Workspace
from retrieval.augmenting import BATCH_ROWS, augmented, write_augmented
from retrieval.engine import Engine, pairs_of
from retrieval.facts import Fact
from retrieval.methods.registry import DEFAULT_METHOD
from retrieval.options import RetrievalOptions


class KG:
    """A KG's source with a name, or with options for reading it such as `language`, `columns` or `templates`."""

    def __init__(self, source: Any, name: str | None = None, **options: Any) -> None:
        self.source, self.name, self.options = source, name, options

    def _open(self, taken: Mapping[str, Graph]) -> Graph:
        workspace = Workspace.find()
        if workspace and isinstance(self.source, str) and self.source in workspace.file.values["kgs"]:
            kg = workspace.params.kgs[self.source]
            options = GraphOptions.parse(kg.part(GraphOptions).model_dump() | self.options)
            name = free_name(self.name or self.source, taken)
            return load(name, workspace.root / kg.source, options, built=workspace.out("kg", self.source))
        if not isinstance(self.source, str | os.PathLike):
            raise InputError(f"a KG cannot be read from a {type(self.source).__name__}", "Give the path of a file.")
        path, member = split_member(Path(self.source).expanduser())
        options = GraphOptions.parse({"member": member} | self.options)
        name = self.name or Path(options.member or path).absolute().name.partition(".")[0] or "kg"
        return load(free_name(name, taken), Path(path), options)


class Retriever:
    """Finds the facts that bear on a premise and a hypothesis.

    `kgs` is one KG or a list; each is a path, the name of a KG in the current workspace, or a `KG`. `options` are a
    retrieval's other params, such as `encoder`, `precision` or `lemmas`.
    """

    def __init__(self, kgs: Any, method: str = DEFAULT_METHOD, k: int = 10, **options: Any) -> None:
        parsed = RetrievalOptions.parse({"method": method, "k": k, **options})
        if parsed.needs_encoder:
            pin(
                parsed.encoder, parsed.revision
            )  # A large KG takes minutes to read; a wrong name should not wait for it.
        graphs: dict[str, Graph] = {}
        for kg in kgs if isinstance(kgs, list | tuple) else [kgs]:
            graph = (kg if isinstance(kg, KG) else KG(kg))._open(graphs)
            graphs[graph.name] = graph
        if not graphs:
            raise InputError("no KG was given", "Give at least one (--kg SOURCE).")
        self._engine = Engine(list(graphs.values()), parsed)

    def query(self, premise: str, hypothesis: str = "") -> list[Fact]:
        """The facts for one pair, best first."""
        return [Fact.from_row(row) for row in self._engine.knowledge([(premise, hypothesis or "")])[0].as_py()]

    def augment(self, pairs: Any, **options: Any) -> Any:
        """A DataFrame with the augmented parquet's columns.

        `pairs` is a path, a DataFrame, or a list of dicts or of (premise, hypothesis) tuples. `options` say how to read
        it, such as `columns` or `encoding`.
        """
        read = read_pairs(pairs, **options)
        return pa.Table.from_batches(augmented(self._engine, self._prepared(read), read.count)).to_pandas()

    def write(self, pairs: Any, path: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """As `augment`, but streamed into a parquet file. Returns the retrieval's metrics."""
        read = read_pairs(pairs, **options)
        with atomic_file(Path(path)) as scratch:
            return write_augmented(self._engine, self._prepared(read), read.count, scratch).metrics()

    def _prepared(self, pairs: Pairs) -> Iterable[pa.RecordBatch]:
        self._engine.prepare(map(pairs_of, pairs.batches(BATCH_ROWS)))
        return pairs.batches(BATCH_ROWS)
