"""Each stage on the ConceptNet subset and SciTail dev, on ten times the KG, and on ten times the pairs."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measures import SCITAIL_DEV, Cost, Result
from benchmarks.stages import workspace
from kgnli.pipeline.params import NO_SPLIT

PAIRS = 1304
METHODS = ("heuristic", "contextual", "hybrid", "bm25", "subgraph")
STAGES = (
    *("ingest@kg", "prepare@pairs", "plan", "index@contextual", "index@hybrid"),
    *(f"retrieve@{method}" for method in METHODS),
    *("embed@heuristic", "train@bicam", "report"),
)


def run(data: Path) -> Iterator[Result]:
    base = _costs(data, 1, 1)
    for label, grown in (("KG", (10, 1)), ("pairs", (1, 10))):
        for stage, cost in _costs(data, *grown).items():
            detail = f"{cost}; before, {base[stage]}"
            yield Result(
                f"{stage}, time for 10 times the {label}", cost.seconds / base[stage].seconds, detail, below=12
            )


def _costs(data: Path, kg_copies: int, pair_copies: int) -> dict[str, Cost]:
    pairs = synthetic.pairs(data, SCITAIL_DEV, PAIRS * pair_copies)
    shared = {"dataset": "pairs", "kgs": ["kg"], "encoder": str(synthetic.one_layer_encoder())}
    retrievals = {method: shared | {"method": method} for method in METHODS}
    retrievals["heuristic"]["embed"] = {"epochs": 1, "eval_triples": 50}
    with workspace(
        kgs={"kg": {"source": str(synthetic.conceptnet(data, kg_copies))}},
        datasets={"pairs": {"train": str(pairs), "dev": NO_SPLIT, "test": NO_SPLIT}},
        retrievals=retrievals,
        runs={"bicam": {"retrieval": "heuristic", "model": "bidcam", "epochs": 1, "hidden": 32, "word_dim": 32}},
    ) as (_, stage):
        return {address: stage(address) for address in STAGES}
