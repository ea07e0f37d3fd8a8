"""The one retriever behind the stages, the commands and the Python API."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from kgnli.embeddings.hardware import resolve_device
from kgnli.io.progress import log
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.hit_table import HitTable
from kgnli.retrieval.augmented.schema import FORMAT_VERSION
from kgnli.retrieval.augmented.verdicts import with_typed_answers
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.methods.registry import method_class
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.ranking import Hit, Ranking
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.retrieval.answers.sparql.store import SparqlStore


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

    @cached_property
    def rdf(self) -> "SparqlStore":
        from kgnli.retrieval.answers.sparql.store import SparqlStore

        return SparqlStore(self.graphs)

    def rankings(self, pairs: Sequence[Pair], k: int | None = None) -> list[Ranking]:
        k = self._checked(k)
        found = self._method_for(pairs, k).retrieve(pairs)
        kept = [ranking.at_least(self.options.min_relevance) for ranking in found] if self.options.abstain else found
        kept = self._reranker.rerank(pairs, kept, k) if self._reranker else kept
        return [ranking._replace(verdict=first.verdict) for ranking, first in zip(kept, found, strict=True)]

    def hits(self, pairs: Sequence[Pair]) -> list[Sequence[Hit]]:
        return [ranking.hits for ranking in self.rankings(pairs)]

    def columns(self, pairs: Sequence[Pair], k: int | None = None) -> pa.RecordBatch:
        """The columns of every method for these pairs, and any of this one's own."""
        if self._reranker or self.options.abstain:
            table = HitTable.of(self.rankings(pairs, k))
        else:
            table = self._method_for(pairs, self._checked(k)).hit_table(pairs)
        results = zip_longest(pairs, table.counts, table.notes, table.verdicts)
        notes = [note if count or note or verdict else self._why_empty(pair) for pair, count, note, verdict in results]
        return table._replace(notes=notes).columns(self.graphs)

    def rows(self, pairs: Sequence[Pair], k: int | None = None) -> list[dict[str, Any]]:
        """Each pair's text with its columns."""
        found = zip(pairs, self.columns(pairs, k).to_pylist(), strict=True)
        return [dict(zip(SIDES, pair, strict=True)) | with_typed_answers(row) for pair, row in found]

    def metadata(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "method": self.options.method,
            "params": self.options.params(),
            "output": self.options.output._asdict(),
            "encoder": self._encoder_as_run() if self.options.needs_encoder else None,
            "kgs": [
                {"name": graph.name, **{key: graph.manifest[key] for key in ("hash", "licence", "facts")}}
                for graph in self.graphs.graphs
            ],
        }

    def _encoder_as_run(self) -> dict[str, Any]:
        vectors = self.method.vectors
        int8 = {"int8_pairs": True} if self.method.takes_int8 and vectors.int8_pairs else {}
        return vectors.encoder.describe() | int8

    def _why_empty(self, pair: Pair) -> str:
        if not any(map(self.method.analyser.words, pair)):
            return "The text has no word but stop words."
        return self.method.why_empty(pair)

    def _checked(self, k: int | None) -> int:
        return self.options.k if k is None or k == self.options.k else self.options.changed({"k": k}).k

    def _method_for(self, pairs: Sequence[Pair], k: int) -> RetrievalMethod:
        """With the vectors that these pairs need."""
        if self.options.needs_encoder:
            self.method.vectors.ensure(self.method.facts_to_encode(pairs))
        return self.method.with_k(self.options.rerank_depth if self._reranker else k)
