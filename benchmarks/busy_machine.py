"""The sample's `dvc repro` from an empty cache, beside one busy process and alone."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import Result, cost
from kgnli.pipeline.scaffold import create


def seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "sample")
        create(workspace, "sample")
        return cost(sys.executable, "-m", "dvc", "repro", cwd=workspace, KGNLI_CACHE=Path(folder, "cache")).seconds


def run(data: Path) -> Iterator[Result]:
    alone = seconds()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = seconds()
        finally:
            busy.kill()
    yield Result("Beside a busy process, over alone", beside / alone, f"{beside:.0f} against {alone:.0f} s", below=2.2)
