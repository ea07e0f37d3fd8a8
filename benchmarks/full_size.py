"""`augment` at the size of SNLI and of English ConceptNet, from an empty vector cache.

`contextual` and `hybrid` use a one-layer encoder. They take hours even so; KGNLI_BENCH_PAIRS gives them fewer pairs.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measures import KGNLI, Cost, Result, cost

PAIRS = 550_000
SNLI = "snli/train-partial.jsonl.gz"


def run(data: Path) -> Iterator[Result]:
    kg, encoder = synthetic.conceptnet(data, 7, foreign=True), synthetic.one_layer_encoder()
    with tempfile.TemporaryDirectory() as folder:

        def augment(method: str, count: int) -> Cost:
            shutil.rmtree(Path(folder, "vectors"), ignore_errors=True)
            job = ("augment", synthetic.pairs(data, SNLI, count), "--kg", kg, "-o", Path(folder, "out.parquet"))
            return cost(KGNLI, *job, "--method", method, "--encoder", encoder, KGNLI_CACHE=folder)

        augment("heuristic", 1)  # Ingests.
        tenth, fewer = augment("heuristic", PAIRS // 10), int(os.environ.get("KGNLI_BENCH_PAIRS", PAIRS))
        for method, count in (("heuristic", PAIRS), ("contextual", fewer), ("hybrid", fewer)):
            whole = augment(method, count)
            yield Result(f"{method}, {count:,} pairs, peak MB", whole.peak_mb, str(whole), below=6000)
            if method == "heuristic":
                yield Result("Its memory over that for a tenth", whole.own_mb / tenth.own_mb, str(tenth), below=1.5)
