"""What the benchmarks share."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.kg.store import Graph

CONCEPTNET = "conceptnet/assertions-en-subset.csv.gz"
SCITAIL_DEV = "scitail/scitail_1.0_dev.tsv.gz"
KGNLI = Path(sys.executable).with_name("kgnli")
_WORKERS_AFTER_SECONDS = 10  # A shorter job has none.
GOLD_SETS = {"openbookqa": "gold/openbookqa/facts.txt", "explagraphs": "gold/explagraphs/triples.tsv"}


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    detail: str
    at_least: float | None = None
    below: float | None = None

    @property
    def missed(self) -> bool:
        return (self.at_least is not None and self.value < self.at_least) or (
            self.below is not None and self.value >= self.below
        )

    def __str__(self) -> str:
        bound = f">= {self.at_least}" if self.at_least else f"< {self.below}" if self.below else ""
        verdict = bound and f"; target {bound}: {'MISSED' if self.missed else 'met'}"
        return f"{self.name}: {self.value:.4g} ({self.detail}{verdict})"


def graph(data: Path, file: str) -> Graph:
    return load(Path(file).stem, data / file, GraphOptions())


def best_seconds(*contenders: Callable[[], object], rounds: int = 2) -> list[float]:
    """Each one's shortest time. They take turns, so that a slow spell of the machine hits all alike."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return [min(times) for times in zip(*([*map(seconds, contenders)] for _ in range(rounds)), strict=True)]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # With the pages of mapped files, which the system takes back when it needs them.
    own_mb: float  # Without them.

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.peak_mb:,.0f} MB, {self.own_mb:,.0f} MB without mapped files"


def _with_children_kb(pid: int) -> int:
    """What the children map, their parent maps too, so it counts once."""
    with suppress(psutil.Error):  # One has just ended.
        parent = psutil.Process(pid)
        children = [child.memory_info() for child in parent.children()]
        return (parent.memory_info().rss + sum(each.rss - each.shared for each in children)) // 1024
    return 0


def cost(*command: object, cwd: Path | None = None, **variables: object) -> Cost:
    """Of a whole process. Memory is read from Linux's /proc, since `ru_maxrss` would start at this process's size."""
    environment, peaks = (
        os.environ | {name: str(value) for name, value in variables.items()},
        {"VmHWM": 0, "RssAnon": 0},
    )
    with_workers = 0
    with tempfile.TemporaryFile("w+") as said:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stderr=said
        )
        while process.poll() is None:
            for name, size in re.findall(r"(VmHWM|RssAnon):\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peaks[name] = max(peaks[name], int(size))
            if time.perf_counter() - began > _WORKERS_AFTER_SECONDS:
                with_workers = max(with_workers, _with_children_kb(process.pid))
            time.sleep(min(0.1, (time.perf_counter() - began) / 100))
        seconds = time.perf_counter() - began
        said.seek(0)
        assert process.returncode == 0, said.read()
    return Cost(seconds, max(peaks["VmHWM"], with_workers) / 1024, peaks["RssAnon"] / 1024)
