"""Commands that should feel instant, against a bare import of pyarrow."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measures import CONCEPTNET, KGNLI, SCITAIL_DEV, Result, best_seconds
from kgnli import Retriever


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "dev.parquet")
        Retriever(data / CONCEPTNET, "bm25").write(data / SCITAIL_DEV, file)
        commands = {
            "import": [sys.executable, "-c", "import pyarrow.parquet"],
            "kgnli --help": [KGNLI, "--help"],
            "kgnli show FILE": [KGNLI, "show", file],
            "kgnli show FILE ID": [KGNLI, "show", file, "1000"],
        }
        runs = (partial(subprocess.run, command, check=True, capture_output=True) for command in commands.values())
        baseline, *times = best_seconds(*runs, rounds=7)
    for name, seconds in zip(list(commands)[1:], times, strict=True):
        yield Result(
            f"{name}, time over the import", seconds / baseline, f"{seconds:.2f} against {baseline:.2f} s", below=3
        )
