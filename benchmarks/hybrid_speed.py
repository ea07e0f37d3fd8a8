"""`hybrid` against `contextual` on SciTail dev with the ConceptNet subset: the whole `augment` process."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import CONCEPTNET, Result


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments: object) -> float:
            began = time.perf_counter()
            command = [Path(sys.executable).with_name("kgnli"), *arguments, "--kg", data / CONCEPTNET]
            subprocess.run(command, env=os.environ | {"KGNLI_CACHE": folder}, check=True, capture_output=True)
            return time.perf_counter() - began

        seconds("query", "dog", "--method", "heuristic")  # Both would ingest the KG alike.
        times = []
        for method in ("hybrid", "contextual"):
            shutil.rmtree(Path(folder, "vectors"), ignore_errors=True)
            job = ("augment", data / "scitail/scitail_1.0_dev.tsv.gz", "--method", method, "-o", f"{folder}/o.parquet")
            times.append([seconds(*job), seconds(*job)])
    for state, ours, theirs in zip(("Cold", "Warm"), *times, strict=True):
        detail = f"{ours:.1f} against {theirs:.1f} s"
        yield Result(f"{state}, hybrid's time over contextual's", ours / theirs, detail, below=1.5)
