"""How many of `contextual`'s facts bfloat16 keeps, on the first pairs of SciTail dev with the ConceptNet subset."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import CONCEPTNET, Result
from kgnli import Retriever
from kgnli.inputs import read_pairs
from retrieval.engine import pairs_of

PAIRS = 40


def run(data: Path) -> Iterator[Result]:
    pairs = pairs_of(next(read_pairs(data / "scitail/scitail_1.0_dev.tsv.gz").batches(PAIRS)))
    exact, low = (
        [
            {fact["triple_id"] for fact in facts}
            for facts in Retriever(data / CONCEPTNET, "contextual", precision=precision).augment(pairs)["knowledge"]
        ]
        for precision in ("float32", "bfloat16")
    )
    kept, total = sum(len(ours & theirs) for ours, theirs in zip(exact, low, strict=True)), sum(map(len, exact))
    yield Result("Share of float32's top 10 that bfloat16 keeps", kept / total, f"{kept} of {total} facts")
