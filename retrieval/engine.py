"""The one retriever behind the stages, the commands and the Python API."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kg.store import Graph
from kg.union import GraphUnion
from retrieval.analysis import Analyser
from retrieval.facts import Hit, Pair
from retrieval.methods.base import BaseMethod
from retrieval.methods.registry import METHODS
from retrieval.options import RetrievalOptions
from retrieval.schema import FACT, FORMAT_VERSION, KNOWLEDGE


def make_analyser(graphs: Sequence[Graph], options: RetrievalOptions) -> Analyser:
    return Analyser([graph.manifest["language"] for graph in graphs], options.stop_words, options.lemmas)


def pairs_of(batch: pa.RecordBatch) -> list[Pair]:
    return list(zip(batch["premise"].to_pylist(), batch["hypothesis"].to_pylist(), strict=True))


class Engine:
    """Facts' vectors come from the saved `index`, or else are encoded on demand, through the cache."""

    def __init__(self, graphs: Sequence[Graph], options: RetrievalOptions, index: Path | None = None) -> None:
        self.graphs, self.options = GraphUnion(graphs), options
        module = import_module(METHODS[options.method].module)
        asked, self._reranker = options, None
        if options.reranker:
            from retrieval.reranking import Reranker

            asked = options.model_copy(update={"k": options.rerank_depth})
            self._reranker = Reranker(options.reranker, self.graphs, options)
        self.method: BaseMethod = module.Method(self.graphs, make_analyser(graphs, options), asked)
        if options.needs_encoder:
            from retrieval.vectors import FactVectors

            self.method.vectors = FactVectors(self.graphs, options, index)

    def prepare(self, batches: Iterable[Sequence[Pair]]) -> None:
        """Encode all that these pairs can reach in one go, which fills the batches and gives a true time left."""
        if self.options.needs_encoder:
            reached = np.zeros(len(self.graphs), bool)
            for pairs in batches:
                reached[self.method.reach(pairs)] = True
            self.method.vectors.ensure(np.flatnonzero(reached))

    def hits(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        self.prepare([pairs])
        found = self.method.retrieve(pairs)
        return self._reranker.rerank(pairs, found) if self._reranker else found

    def knowledge(self, pairs: Sequence[Pair]) -> pa.ListArray:
        """The `knowledge` column for these pairs."""
        found = self.hits(pairs)
        hits = [hit for pair_hits in found for hit in pair_hits]
        facts = self.graphs.facts(np.array([hit.fact for hit in hits], np.int64))
        columns = [
            pa.array([getattr(hit, field.name) for hit in hits], field.type)
            if field.name in Hit._fields
            else facts[field.name].combine_chunks()
            for field in FACT
        ]
        offsets = pa.array(np.cumsum([0, *map(len, found)]), pa.int32())
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, fields=FACT), type=KNOWLEDGE.type)

    def metadata(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "method": self.options.method,
            "params": self.options.model_dump(),
            "encoder": self.method.vectors.encoder.describe() if self.options.needs_encoder else None,
            "kgs": [
                {"name": graph.name, **{key: graph.manifest[key] for key in ("hash", "licence", "facts")}}
                for graph in self.graphs.graphs
            ],
        }
