"""Commands that should feel instant, against a bare import of pyarrow, or of torch."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measures import CONCEPTNET, KGNLI, SCITAIL_DEV, Result, best_seconds
from kgnli import Retriever


def run(data: Path) -> Iterator[Result]:
    yield from of_files(data)
    yield from of_query(data)


def of_query(data: Path) -> Iterator[Result]:
    query = [KGNLI, "query", "A dog drinks water.", "An animal drinks.", "--kg", data / CONCEPTNET]
    runs = (
        partial(subprocess.run, each, check=True, capture_output=True)
        for each in ([sys.executable, "-c", "import torch"], query)
    )
    baseline, ours = best_seconds(*runs, rounds=5)
    yield Result("kgnli query, over import torch", ours / baseline, f"{ours:.2f} against {baseline:.2f} s", below=1.5)


def of_files(data: Path) -> Iterator[Result]:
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
