"""What bfloat16 and int8 keep of float32's results. A CPU without bfloat16 emulates it, with the same rounding."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measures import CONCEPTNET, GOLD_SETS, SCITAIL_DEV, Result
from kgnli import Retriever
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.inputs import read_pairs

EVERY = 32  # Of SciTail dev's pairs.
PRECISIONS = ("float32", "bfloat16")


def recall(data: Path, name: str, **options: Any) -> float:
    retriever = Retriever(data / GOLD_SETS[name], **options)
    return float(retriever.evaluate(data / f"gold/{name}/dev.jsonl")["recall_by_k"][-1])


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
    for name in GOLD_SETS:
        before = recall(data, name, precision="float32")
        for int8 in (False, True):
            loss = before - recall(data, name, precision="bfloat16", int8_pairs=int8)
            told = f"{name}, hybrid's loss of recall@10" + " with int8 pairs" * int8
            yield Result(told, loss, f"from {before:.4f}", below=0.005)
