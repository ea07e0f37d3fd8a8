"""SciTail dev with the ConceptNet subset: `contextual` against the library's encoding, and `hybrid` against both."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.encoding import library_model, random_facts
from benchmarks.measures import CONCEPTNET, KGNLI, SCITAIL_DEV, Result, best_seconds, cost, graph
from kgnli import Retriever
from kgnli.embeddings.hardware import resolve_precision
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.inputs import read_pairs

PROJECTED_FROM = 10_000


def run(data: Path) -> Iterator[Result]:
    library, sample = library_model(), random_facts(data, PROJECTED_FROM)
    library.encode(sample[:100])
    all_facts = best_seconds(lambda: library.encode(sample), rounds=1)[0] * len(graph(data, CONCEPTNET)) / len(sample)
    with tempfile.TemporaryDirectory() as folder:

        def seconds(method: str) -> float:
            job = ("augment", data / SCITAIL_DEV, "--kg", data / CONCEPTNET, "-o", f"{folder}/out.parquet")
            return cost(KGNLI, *job, "--method", method, KGNLI_CACHE=f"{folder}/{method}").seconds

        cold, *warm = ([seconds("hybrid"), seconds("contextual")] for _ in range(3))
        times = {"Cold": cold, "Warm": list(map(min, *warm))}
        detail = f"{times['Cold'][1]:.0f} s against {all_facts:,.0f} s for all facts"
        target = 20 if (precision := resolve_precision("auto", "cpu")) == "bfloat16" else None
        yield Result(f"Cold contextual in {precision}, speed-up", all_facts / times["Cold"][1], detail, target)
        for state, (hybrid, contextual) in times.items():
            detail = f"{hybrid:.1f} against {contextual:.1f} s"
            yield Result(f"{state}, hybrid's time over contextual's", hybrid / contextual, detail, below=1.5)

        with patch.dict(os.environ, KGNLI_CACHE=f"{folder}/contextual"):
            retriever = Retriever(data / CONCEPTNET, "contextual")
            retriever.write(data / SCITAIL_DEV, f"{folder}/out.parquet")  # Loads the model and the vectors.
            batches = read_pairs(data / SCITAIL_DEV).batches(2048)
            texts = sorted({text for batch in batches for pair in pairs_of(batch) for text in pair})
            theirs, ours = best_seconds(
                lambda: library.encode(texts),
                lambda: retriever.write(data / SCITAIL_DEV, f"{folder}/out.parquet"),
                rounds=3,
            )
    detail = f"{ours:.1f} against {theirs:.1f} s for {len(texts):,} sentences"
    yield Result("Warm contextual, time over the library's encoding", ours / theirs, detail, below=1)
