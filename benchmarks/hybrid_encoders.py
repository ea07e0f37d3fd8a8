"""`hybrid` with encoders that its weights were not fitted on, beside the better of `dense` and `bm25`."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import GOLD_SETS, Result
from kgnli import Retriever

ENCODERS = ("intfloat/e5-small-v2", "sentence-transformers/all-mpnet-base-v2")


def run(data: Path) -> Iterator[Result]:
    for encoder in ENCODERS:
        for name, kg in GOLD_SETS.items():
            options = {"encoder": encoder, "precision": "float32"}
            hybrid, dense, bm25 = (
                Retriever(data / kg, method, **own).evaluate(data / "gold" / name / "dev.jsonl")["recall@10"]
                for method, own in (("hybrid", options), ("dense", options), ("bm25", {}))
            )
            detail = f"dense {dense:.3f}, bm25 {bm25:.3f}"
            yield Result(f"{encoder} on {name}: recall@10", hybrid, detail, round(max(dense, bm25) - 0.01, 4))
