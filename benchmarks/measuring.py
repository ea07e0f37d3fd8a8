"""What the benchmarks share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kg.ingest import load
from kg.options import GraphOptions
from kg.store import Graph

CONCEPTNET = "conceptnet/assertions-en-subset.csv.gz"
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
