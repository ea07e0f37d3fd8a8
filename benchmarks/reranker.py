"""What a cross-encoder adds to `hybrid` on the gold sets, and what it costs."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import GOLD_SETS, Result
from benchmarks.relevance import rows_of
from kgnli import Retriever

RERANKER, DEPTH, EVERY = "cross-encoder/ms-marco-MiniLM-L6-v2", 20, 2


def run(data: Path) -> Iterator[Result]:
    for name, kg in GOLD_SETS.items():
        rows = rows_of(data, name, "dev")[::EVERY]
        before, after = (
            Retriever(data / kg, **options).evaluate(rows)
            for options in ({}, {"reranker": RERANKER, "rerank_depth": DEPTH})
        )
        for measure in ("recall@10", "mrr", "ms_per_pair"):
            yield Result(f"{name}, {measure} with the reranker", after[measure], f"{before[measure]} without")
