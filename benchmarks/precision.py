"""What bfloat16 keeps of float32's results. A CPU without it emulates it, slowly and with the same rounding."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import CONCEPTNET, GOLD_SETS, SCITAIL_DEV, Result
from kgnli import Retriever
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.inputs import read_pairs

EVERY = 32  # Of SciTail dev's pairs.
PRECISIONS = ("float32", "bfloat16")


def run(data: Path) -> Iterator[Result]:
    pairs = pairs_of(next(read_pairs(data / SCITAIL_DEV).batches(2048)))[::EVERY]
    exact, low = (
        [
            {fact["triple_id"] for fact in facts}
            for facts in Retriever(data / CONCEPTNET, "contextual", precision=precision).augment(pairs)["knowledge"]
        ]
        for precision in PRECISIONS
    )
    kept, total = sum(len(ours & theirs) for ours, theirs in zip(exact, low, strict=True)), sum(map(len, exact))
    yield Result("Share of contextual's top 10 that bfloat16 keeps", kept / total, f"{kept} of {total} facts", 0.95)
    for name, kg in GOLD_SETS.items():
        before, after = (
            Retriever(data / kg, precision=precision).evaluate(data / f"gold/{name}/dev.jsonl")["recall_by_k"][-1]
            for precision in PRECISIONS
        )
        yield Result(f"{name}, hybrid's loss of recall@10", before - after, f"from {before:.4f}", below=0.005)
