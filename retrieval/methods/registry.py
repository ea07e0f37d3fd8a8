"""The retrieval methods. Each is imported only when used, as some need torch."""

from typing import NamedTuple


class Entry(NamedTuple):
    path: str
    needs_encoder: bool
    scores: bool = True


METHODS = {
    "heuristic": Entry("kgnli.retrieval.methods.heuristic:HeuristicRetriever", needs_encoder=False, scores=False),
    "contextual": Entry("kgnli.retrieval.methods.contextual:ContextualRetriever", needs_encoder=True),
    "subgraph": Entry("kgnli.retrieval.methods.subgraph:SubgraphRetriever", needs_encoder=False, scores=False),
    "paths": Entry("kgnli.retrieval.methods.paths:PathRetriever", needs_encoder=False),
    "bm25": Entry("kgnli.retrieval.methods.bm25:BM25Retriever", needs_encoder=False),
    "dense": Entry("kgnli.retrieval.methods.dense:DenseRetriever", needs_encoder=True),
    "hybrid": Entry("kgnli.retrieval.methods.hybrid.retriever:HybridRetriever", needs_encoder=True),
}
DEFAULT_METHOD = "hybrid"
