"""The retrieval methods. Each module has a class `Method`, and is imported only when used, as some need torch."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    needs_encoder: bool
    scores: bool = True


METHODS = {
    "heuristic": Entry("retrieval.methods.heuristic", needs_encoder=False, scores=False),
    "contextual": Entry("retrieval.methods.contextual", needs_encoder=True),
    "subgraph": Entry("retrieval.methods.subgraph", needs_encoder=False, scores=False),
    "paths": Entry("retrieval.methods.paths", needs_encoder=False),
    "bm25": Entry("retrieval.methods.bm25", needs_encoder=False),
    "dense": Entry("retrieval.methods.dense", needs_encoder=True),
    "hybrid": Entry("retrieval.methods.hybrid", needs_encoder=True),
}
DEFAULT_METHOD = "hybrid"
