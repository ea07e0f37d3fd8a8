"""`augment` at the size of SNLI and of English ConceptNet, with the default encoder and no vector cached."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measures import KGNLI, Result, cost

PAIRS = 550_000
SNLI = "snli/train-partial.jsonl.gz"


def run(data: Path) -> Iterator[Result]:
    kg = synthetic.conceptnet(data, 7, foreign=True)
    with tempfile.TemporaryDirectory() as folder:

        def job(method: str, count: int) -> list[str]:
            files = synthetic.pairs(data, SNLI, count), "--kg", kg, "-o", Path(folder, "out.parquet")
            return list(map(str, (KGNLI, "augment", *files, "--method", method)))

        cost(*job("heuristic", 1), KGNLI_CACHE=folder)  # Ingests.
        command = job("hybrid", PAIRS)
        variables = os.environ | {"KGNLI_CACHE": folder}
        told = json.loads(subprocess.check_output([*command, "--estimate", "--json"], env=variables))
        whole = cost(*command, KGNLI_CACHE=folder)
        yield Result(f"hybrid, {PAIRS:,} pairs, minutes", whole.seconds / 60, str(whole), below=60)
        yield Result("Its peak MB", whole.peak_mb, "with its workers", below=4000)
        yield Result("Its estimate's error", abs(told["total_seconds"] / whole.seconds - 1), str(told), below=0.2)
        tenth, every = (cost(*job("heuristic", count), KGNLI_CACHE=folder) for count in (PAIRS // 10, PAIRS))
        yield Result("heuristic's memory over that for a tenth", every.own_mb / tenth.own_mb, str(every), below=1.5)
