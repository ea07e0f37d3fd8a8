"""`bm25` on SciTail dev, as a whole process: against a tantivy script, and on ten times the KG."""

import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.measures import CONCEPTNET, KGNLI, SCITAIL_DEV, Result, cost

SCRIPT = Path(__file__).with_name("tantivy_script.py")


def cold_and_warm(kg: Path, pairs: Path, ours: bool = True) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.parquet")
        command = (
            (KGNLI, "augment", pairs, "--kg", kg, "--method", "bm25", "-o", output)
            if ours
            else (sys.executable, SCRIPT, kg, pairs, Path(folder, "index"), output)
        )
        # Away from the repository, which is a workspace whose params would be read.
        cold, *warm = (cost(*command, cwd=Path(folder), KGNLI_CACHE=folder).seconds for _ in range(3))
    return cold, min(warm)


def run(data: Path) -> Iterator[Result]:
    pairs, states = data / SCITAIL_DEV, ("cold", "warm")
    if find_spec("tantivy"):
        # They take turns, so that a slow spell of the machine hits both.
        rounds = [[cold_and_warm(data / CONCEPTNET, pairs, is_ours) for is_ours in (True, False)] for _ in range(5)]
        ours, theirs = np.median(rounds, axis=0)
        for state, own, other, target in zip(states, ours, theirs, (1, 1.5), strict=True):
            yield Result(f"bm25, {state}, over tantivy", own / other, f"{own:.2f} against {other:.2f} s", below=target)
    else:
        print("Skipped the peer: pip install tantivy")
    small, large = (cold_and_warm(synthetic.conceptnet(data, copies), pairs) for copies in (1, 10))
    for state, before, after in zip(states, small, large, strict=True):
        yield Result(
            f"bm25, {state}, ten times the KG", after / before, f"{after:.1f} against {before:.1f} s", below=10
        )
