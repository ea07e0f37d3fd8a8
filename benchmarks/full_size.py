"""`augment` at the size of SNLI and of English ConceptNet, from an empty vector cache.

`contextual` and `hybrid` use a one-layer encoder. `contextual` would take hours even so, and gets fewer pairs.
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measures import KGNLI, Result, cost

PAIRS = 550_000
SNLI = "snli/train-partial.jsonl.gz"


def run(data: Path) -> Iterator[Result]:
    kg, encoder = synthetic.conceptnet(data, 7, foreign=True), synthetic.one_layer_encoder()
    with tempfile.TemporaryDirectory() as folder:

        def job(method: str, count: int) -> list[str]:
            shutil.rmtree(Path(folder, "vectors"), ignore_errors=True)
            files = synthetic.pairs(data, SNLI, count), "--kg", kg, "-o", Path(folder, "out.parquet")
            return list(map(str, (KGNLI, "augment", *files, "--method", method, "--encoder", encoder)))

        cost(*job("heuristic", 1), KGNLI_CACHE=folder)  # Ingests.
        tenth = cost(*job("heuristic", PAIRS // 10), KGNLI_CACHE=folder)
        for method, count in (("heuristic", PAIRS), ("hybrid", PAIRS), ("contextual", PAIRS // 100)):
            command, variables = job(method, count), os.environ | {"KGNLI_CACHE": folder}
            told = json.loads(subprocess.check_output([*command, "--estimate", "--json"], env=variables))
            whole = cost(*command, KGNLI_CACHE=folder)
            yield Result(f"{method}, {count:,} pairs, peak MB", whole.peak_mb, str(whole), below=6000)
            yield Result("Its estimate's error", abs(told["total_seconds"] / whole.seconds - 1), str(told), below=1 / 3)
            if method == "heuristic":
                yield Result("Its memory over that for a tenth", whole.own_mb / tenth.own_mb, str(tenth), below=1.5)
