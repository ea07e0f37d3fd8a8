"""`hybrid`, warm and loaded, for a SciTail pair: against a release, on ten times the KG, and on two workers."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import synthetic
from benchmarks.encoding import random_facts
from benchmarks.measures import CONCEPTNET, KGNLI, SCITAIL_DEV, Result, best_seconds, cost
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, pin
from kgnli.retrieval.inputs import read_pairs

RELEASE, PAIRS = "c6088f6", 400
# A full stop more in each round keeps a pair's shortlist from being remembered, and reaches the same facts.
TIMED = f"""
import gzip, json, sys, time, kgnli
retriever, times = kgnli.Retriever(sys.argv[1], **json.loads(sys.argv[3])), []
rows = [line.split("\\t") for line in gzip.open(sys.argv[2], "rt")][:{PAIRS}]
for stops in range(3):
    began = time.perf_counter()
    retriever.augment([(premise + "." * stops, hypothesis + "." * stops) for premise, hypothesis, _ in rows])
    times.append(time.perf_counter() - began)
print(1000 * min(times[1:]) / len(rows))
"""


def milliseconds(kg: Path, data: Path, source: Path, **options: object) -> float:
    command = [sys.executable, "-c", TIMED, kg, data / SCITAIL_DEV, json.dumps(options)]
    variables = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.run(command, cwd=source, env=variables, stdout=subprocess.PIPE, check=True).stdout)


def of_pairs(data: Path) -> Iterator[Result]:
    here = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        timed = partial(milliseconds, data / CONCEPTNET, data)
        contenders = (
            partial(timed, Path(folder)),
            partial(timed, here),
            partial(timed, Path(folder), precision="float32"),
            partial(timed, here, precision="float32", int8_pairs=True),
        )
        # They take turns, so that a slow spell of the machine hits all alike.
        theirs, ours, their_float, our_float = np.median([[each() for each in contenders] for _ in range(3)], axis=0)
    yield Result(f"hybrid, speed-up over {RELEASE}", theirs / ours, f"{ours:.1f} against {theirs:.1f} ms", 1.8)
    detail = f"{our_float:.1f} against {their_float:.1f} ms"
    yield Result("The same with what a CPU without bfloat16 runs by default", their_float / our_float, detail)
    rows, encoder = next(read_pairs(data / SCITAIL_DEV).batches(PAIRS)).to_pylist(), Encoder(pin(DEFAULT_ENCODER))
    texts = [f"{row['premise']} {row['hypothesis']}" for row in rows]
    (seconds,) = best_seconds(lambda: list(encoder.pieces(texts, encoder.has_int8)))
    encoding = 1000 * seconds / PAIRS
    yield Result("The speed-up if only the pair were encoded", theirs / encoding, f"{encoding:.1f} ms")
    large = milliseconds(synthetic.conceptnet(data, 10), data, here)
    yield Result("hybrid, ten times the KG", large / ours, f"{large:.1f} against {ours:.1f} ms", below=2)


def of_workers(data: Path, pairs: str) -> Iterator[Result]:
    """From an empty cache, with the process that gathers the results on the same two cores."""

    def seconds(workers: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            job = "augment", data / pairs, "--kg", data / CONCEPTNET, "-o", Path(folder, "out.parquet")
            return cost(KGNLI, *job, "--workers", workers, KGNLI_CACHE=folder, OMP_NUM_THREADS=1).seconds

    one, two = seconds(1), seconds(2)
    yield Result(f"Two workers over one, a core each, {pairs}", one / two, f"{two:.0f} against {one:.0f} s", 1.8)


def of_cores(data: Path) -> Iterator[Result]:
    """Two workers can gain no more than this, as a core may slow down while the other works."""
    encode = partial(Encoder(pin(DEFAULT_ENCODER)).encode, random_facts(data, 4000), 64)

    def on(cores: int) -> None:
        torch.set_num_threads(cores)
        encode()

    one, two = best_seconds(partial(on, 1), partial(on, 2))
    yield Result("Two cores over one, encoding alone", one / two, f"{two:.1f} against {one:.1f} s")


def run(data: Path) -> Iterator[Result]:
    yield from of_pairs(data)
    yield from of_cores(data)
    yield from of_workers(data, "scitail/train-partial.tsv.gz")
