"""What a whole job will cost, from a sample of its pairs."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import hypergeom

from kgnli.io.progress import progress
from kgnli.kg.arrays import Ids
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.index.estimate import Estimate, duration

# Neighbouring pairs share sentences, which saves work, so the sample is made of runs of them.
_RUNS = 64
_RUN_PAIRS = 160
_TIMED_RUN_PAIRS = 32
_TIMED_BATCHES = 8
_FEWEST_BATCHES = 3
_LONG_ENOUGH_SECONDS = 5


class JobEstimate(NamedTuple):
    encoding: Estimate
    pairs: int
    sampled: int  # Of the pairs. If that is not all, the counts of facts are projected.
    choosing_seconds: float
    retrieving_seconds: float

    @classmethod
    def of_report(cls, report: dict[str, Any]) -> "JobEstimate":
        return cls(Estimate(*map(report.__getitem__, Estimate._fields)), *map(report.__getitem__, cls._fields[1:]))

    @property
    def total_seconds(self) -> float:
        return self.choosing_seconds + self.encoding.seconds + self.retrieving_seconds

    def report(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in (*self._fields[1:], "total_seconds")}
        return self.encoding._asdict() | own

    def __str__(self) -> str:
        steps = {"choose facts": self.choosing_seconds, "encode": self.encoding.seconds}
        steps |= {"retrieve": self.retrieving_seconds}
        parts = [f"{duration(seconds)} to {step}" for step, seconds in steps.items() if seconds >= 1]
        return (
            f"{self.encoding}\nIn all, about {duration(self.total_seconds)} for {self.pairs:,} pair"
            + "s" * (self.pairs != 1)
            + f": {', '.join(parts)}" * (len(parts) > 1)
            + f" (projected from {self.sampled:,} of them)" * (self.sampled < self.pairs)
        )


def estimate_job(executor: Executor, batches: Iterable[Sequence[Pair]], total: int) -> JobEstimate:
    """`batches` hold `total` pairs. Starting up is left out, and nothing is written to the cache of vectors."""
    began = time.perf_counter()
    runs = _sample(chain.from_iterable(batches), total)
    reading = time.perf_counter() - began
    sampled = sum(map(len, runs))
    retrieving = reading + total * _seconds_for_a_pair(executor, runs)
    if not executor.engine.options.needs_encoder:
        return JobEstimate(Estimate(0, 0, 0, 0, 0), total, total, 0, retrieving)
    reached_by = np.zeros(len(executor.engine.graphs), np.uint8)
    seconds = 0.0
    with progress("Choosing facts to encode", sampled, "pairs") as bar:
        for run, (facts, taken) in zip(runs, executor.map(_time_choosing, runs), strict=True):
            reached_by[facts] += 1
            seconds += taken
            bar.update(len(run))
    facts = np.flatnonzero(reached_by)
    vectors = executor.engine.method.vectors
    expected = projected_facts(np.bincount(reached_by[facts], minlength=len(runs) + 1), total / sampled)
    unseen = min(expected, int(executor.engine.graphs.first.sum())) - len(facts)
    # Facts that the sample missed are as likely to be cached as those that it only just found.
    encoding = vectors.estimate(facts, executor.encoding(), unseen, like=np.flatnonzero(reached_by == 1))
    choosing = reading + seconds * total / sampled / executor.choosers(total)
    return JobEstimate(encoding, total, sampled, choosing, retrieving)


def projected_facts(counts: Ids, times: float) -> int:
    """How many facts so many `times` the sample will reach. `counts[n]` facts were reached by n of its runs.

    They grow as a power of the pairs, as a text's vocabulary does. The power keeps falling as it fell in the sample.
    """
    runs = len(counts) - 1
    seen = int(counts.sum())
    if times <= 1 or not counts[1]:
        return seen
    missed, once = hypergeom.pmf([[0], [1]], runs, np.arange(runs + 1), fewer := max(1, runs // 4)) @ counts
    power = counts[1] / seen
    earlier = once / (seen - missed)
    decay = max(math.log(earlier / power) / math.log(runs / fewer), 1e-6)
    return round(seen * math.exp(power * (1 - times**-decay) / decay))


def _sample(pairs: Iterable[Pair], total: int) -> list[list[Pair]]:
    """Evenly spaced runs, which in a small job are all of it."""
    pairs = iter(pairs)
    bounds = np.linspace(0, total, min(_RUNS, total) + 1).astype(int)
    return [list(islice(pairs, length))[:_RUN_PAIRS] for length in np.diff(bounds).tolist()]


def _seconds_for_a_pair(executor: Executor, runs: list[list[Pair]]) -> float:
    count = min(_TIMED_BATCHES, len(runs))
    batches = [[pair for run in runs[at::count] for pair in run[:_TIMED_RUN_PAIRS]] for at in range(count)]
    return float(np.mean(list(executor.map(_time_retrieval, [batches] * executor.size)))) / executor.size


def _time_choosing(engine: Engine, pairs: Sequence[Pair]) -> tuple[Ids, float]:
    engine.method.clear_cache()
    began = time.perf_counter()
    return engine.method.facts_to_encode(pairs), time.perf_counter() - began


def _time_retrieval(engine: Engine, batches: list[list[Pair]]) -> float:
    """The median for a pair, because any batch may be the first to need a model or an index."""
    seconds = 0.0
    times = list[float]()
    with engine.method.vectors.standing_in() if engine.options.needs_encoder else nullcontext():
        engine.columns(batches[0][:_TIMED_RUN_PAIRS])
        for pairs in reversed(batches):
            engine.method.facts_to_encode(pairs)
            began = time.perf_counter()
            pq.write_table(pa.table(engine.columns(pairs)), pa.MockOutputStream(), compression="zstd")
            seconds += (taken := time.perf_counter() - began)
            times.append(taken / len(pairs))
            if len(times) >= _FEWEST_BATCHES and seconds >= _LONG_ENOUGH_SECONDS:
                break
    return median_low(times)
