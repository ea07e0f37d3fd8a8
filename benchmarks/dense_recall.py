"""How much of the exact top 10 `dense`'s approximate search finds, for SciTail dev in the ConceptNet subset."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measures import CONCEPTNET, Result, best_seconds, graph
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.inputs import read_pairs
from kgnli.retrieval.options import RetrievalOptions


def run(data: Path) -> Iterator[Result]:
    pairs = pairs_of(next(read_pairs(data / "scitail/scitail_1.0_dev.tsv.gz").batches(500)))
    store, lists, seconds = graph(data, CONCEPTNET), [], []
    for exact_up_to in (len(store), 0):
        engine = Engine([store], RetrievalOptions(method="dense", exact_up_to=exact_up_to))
        lists.append([{hit.fact for hit in hits} for hits in engine.hits(pairs)])
        seconds += best_seconds(lambda engine=engine: [engine.hits([pair]) for pair in pairs[:50]])
    kept = np.mean([len(exact & near) / len(exact) for exact, near in zip(*lists, strict=True)])
    yield Result("Share of the exact top 10 that is found", kept, f"{len(store):,} facts, {len(pairs)} pairs")
    yield Result(
        "Speed-up for one pair", seconds[0] / seconds[1], f"{20 * seconds[1]:.0f} against {20 * seconds[0]:.0f} ms"
    )
