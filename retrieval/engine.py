"""The one retriever behind the stages, the commands and the Python API."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from kgnli.embeddings.hardware import resolve_device
from kgnli.io.progress import log
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.hit_table import HitTable
from kgnli.retrieval.augmented.schema import FORMAT_VERSION
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.methods.registry import method_class
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.ranking import Hit, Ranking
from kgnli.retrieval.text.analyser import Analyser


def make_analyser(graphs: GraphUnion, options: RetrievalOptions) -> Analyser:
    return Analyser([graph.manifest["language"] for graph in graphs.graphs], options.stop_words, options.lemmas, graphs)


def pairs_of(batch: pa.RecordBatch) -> list[Pair]:
    return list(zip(batch["premise"].to_pylist(), batch["hypothesis"].to_pylist(), strict=True))


class Engine:
    """Facts' vectors come from the saved `index`, or else are encoded on demand, through the cache.

    Engines that are given one `encoders` load each model once. Each engine serves one thread at a time.
    """

    def __init__(
        self,
        graphs: Sequence[Graph],
        options: RetrievalOptions,
        index: Path | None = None,
        encoders: dict[Any, Any] | None = None,
    ) -> None:
        if options.device not in ("auto", "cpu"):
            resolve_device(options.device)  # An error where there is none, though the method might not have used it.
        self.graphs = GraphUnion(graphs, options.relations, options.drop_relations)
        self.options = options
        asked = options
        self._reranker = None
        if options.reranker:
            from kgnli.retrieval.reranker import Reranker

            asked = options.model_copy(update={"k": options.rerank_depth})
            self._reranker = Reranker(options.reranker, self.graphs, options)
        self.method = method_class(options.method)(self.graphs, make_analyser(self.graphs, options), asked.own)
        for warning in self.method.warnings():
            log.warning("%s", warning)
        if options.needs_encoder:
            from kgnli.retrieval.index.vectors import FactVectors

            self.method.vectors = FactVectors(self.graphs, options, index, encoders, self.method.thesis_wording)

    def with_k(self, k: int | None) -> Self:
        """An engine that gives this many facts. Nothing that a method builds depends on k, so the two share it."""
        if k is None or k == self.options.k:
            return self
        other = copy(self)
        other.options = RetrievalOptions.parse(self.options.model_dump() | {"k": k})
        return other

    def rankings(self, pairs: Sequence[Pair]) -> list[Ranking]:
        with self._method_for(pairs) as method:
            found = method.retrieve(pairs)
        if self.options.abstain:
            found = [ranking.at_least(self.options.min_relevance) for ranking in found]
        return self._reranker.rerank(pairs, found, self.options.k) if self._reranker else found

    def hits(self, pairs: Sequence[Pair]) -> list[Sequence[Hit]]:
        return [ranking.hits for ranking in self.rankings(pairs)]

    def columns(self, pairs: Sequence[Pair]) -> pa.RecordBatch:
        """`knowledge`, `chains` and `retrieval_note` for these pairs, and any columns of the method's own."""
        if self._reranker or self.options.abstain:
            table = HitTable.of(self.rankings(pairs))
        else:
            with self._method_for(pairs) as method:
                table = method.hit_table(pairs)
        results = zip(pairs, table.counts, table.notes, strict=True)
        notes = [note if count or note else self._why_empty(pair) for pair, count, note in results]
        return table._replace(notes=notes).columns(self.graphs)

    def rows(self, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        """Each pair's text with its columns."""
        found = zip(pairs, self.columns(pairs).to_pylist(), strict=True)
        return [dict(zip(SIDES, pair, strict=True)) | row for pair, row in found]

    def metadata(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "method": self.options.method,
            "params": self.options.params(),
            "output": self.options.output._asdict(),
            "encoder": self.method.vectors.encoder.describe() if self.options.needs_encoder else None,
            "kgs": [
                {"name": graph.name, **{key: graph.manifest[key] for key in ("hash", "licence", "facts")}}
                for graph in self.graphs.graphs
            ],
        }

    def _why_empty(self, pair: Pair) -> str:
        if not any(map(self.method.analyser.words, pair)):
            return "The text has no word but stop words."
        return self.method.why_empty(pair)

    def _encode_for(self, pairs: Sequence[Pair]) -> None:
        if self.options.needs_encoder:
            self.method.vectors.ensure(self.method.facts_to_encode(pairs))

    @contextmanager
    def _method_for(self, pairs: Sequence[Pair]) -> Iterator[RetrievalMethod]:
        """With the vectors that these pairs need, and with this engine's k, which a method reads in its options."""
        self._encode_for(pairs)
        usual = self.method.options
        if not self._reranker and usual.k != self.options.k:
            self.method.options = usual.model_copy(update={"k": self.options.k})
        try:
            yield self.method
        finally:
            self.method.options = usual
