"""Who does the work for many pairs: this process, or workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from multiprocessing import current_process
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

from kgnli.io.progress import progress
from kgnli.kg.arrays import Ids
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution import worker
from kgnli.retrieval.facts import Pair

if TYPE_CHECKING:
    from kgnli.retrieval.index.estimate import Encoding

T = TypeVar("T")
R = TypeVar("R")

_WORTH_PROCESSES = 10_000  # Pairs.
_MOST_CHOOSERS = 8  # Each takes about 400 MB.


class Executor:
    """One process. `engine` gathers the facts' vectors, whoever encodes them."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @property
    def size(self) -> int:
        return 1

    def map(self, task: Callable[[Engine, T], R], items: Iterable[T]) -> Iterator[R]:
        """The results, in order."""
        return (task(self.engine, item) for item in items)

    def metadata(self) -> dict[str, Any]:
        return self.engine.metadata()

    def share_vectors(self) -> None:
        """Make what `prepare` has gathered readable to those who retrieve."""

    def shard_rows(self, total: int) -> int:
        """How many of `total` pairs make a task."""
        return self.engine.method.batch_rows

    def prepare(self, batches: Iterable[Sequence[Pair]], total: int) -> None:
        """Encode all that these pairs can reach in one go, which fills the batches and gives a true time left."""
        if self.engine.options.needs_encoder:
            self.encode(self._reached(batches, total))

    def encode(self, facts: Ids) -> None:
        self.engine.method.vectors.ensure(facts, self.encoding())

    def encoding(self) -> "Encoding":
        from kgnli.retrieval.index.estimate import Encoding

        return Encoding(partial(self.map, _encode), self.size)

    def choosers(self, total: int) -> int:
        """How many processes choose the facts to encode for `total` pairs. That is Python's work, a core each."""
        # A daemon, such as a DataLoader's worker, may not start processes.
        if total < _WORTH_PROCESSES or not self.engine.method.chooses_slowly or current_process().daemon:
            return 1
        import torch

        return min(torch.get_num_threads(), _MOST_CHOOSERS)

    def columns(self, shards: Iterable[Sequence[Pair]]) -> Iterator[pa.RecordBatch]:
        return map(self.engine.columns, shards)

    def _chosen(self, shards: Iterable[Sequence[Pair]], total: int) -> Iterator[worker.Chosen]:
        count = self.choosers(total)
        if count == 1:
            yield from ((len(pairs), self.engine.method.facts_to_encode(pairs), {}) for pairs in shards)
            return
        from kgnli.retrieval.execution.local_workers import LocalWorkers

        encoder = self.engine.method.vectors.encoder
        alike = {"device": "cpu", "precision": encoder.precision, "reranker": None}
        job = worker.job_for(self.engine.graphs.graphs, self.engine.options.model_copy(update=alike), None)
        with closing(LocalWorkers(count, threads=1)) as workers:
            yield from worker.map_on(workers, job, worker.facts_to_encode, shards)

    def _reached(self, batches: Iterable[Sequence[Pair]], total: int) -> Ids:
        reached = np.zeros(len(self.engine.graphs), bool)
        size = self.shard_rows(total)
        shards = (pairs[start : start + size] for pairs in batches for start in range(0, len(pairs), size))
        with progress("Choosing facts to encode", total, "pairs") as bar:
            for count, facts, work in self._chosen(shards, total):
                self.engine.method.import_cache(work)
                reached[facts] = True
                bar.update(count)
        return np.flatnonzero(reached)


def _encode(engine: Engine, facts: Ids) -> Any:
    return engine.method.vectors.encode(facts)
