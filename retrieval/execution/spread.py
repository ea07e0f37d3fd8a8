"""An executor of workers that share a file system with this process.

Workers only read files. Their results come back here, so that one process writes the cache and the output:
SQLite's locks are unsafe on network file systems, and a worker that dies then leaves nothing half done.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from kgnli.io.atomic import atomic_folder, remove
from kgnli.io.cache import cache_root
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution import worker
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.options import RetrievalOptions

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_ROWS = 16
_SHARDS_FOR_A_WORKER = 8  # At least, so that none waits long for the last.


class SpreadExecutor(Executor):
    def __init__(
        self, workers: worker.Workers, graphs: Sequence[Graph], options: RetrievalOptions, index: Path | None
    ) -> None:
        self._workers = workers
        self._params = options.params()
        self._scratch = cache_root().absolute() / "vectors" / f"{uuid.uuid4().hex}.index"
        self._job = worker.job_for(graphs, options, index)
        # The workers' hardware settles `auto`, and this machine needs no GPU. Asking each starts them all at once.
        encoder = next(self.map(worker.metadata, [None] * self.size))["encoder"]
        settled = {"precision": encoder["precision"], "int8_pairs": "int8_pairs" in encoder} if encoder else {}
        self._encoder = encoder
        self._job = replace(self._job, options=self._job.options.model_copy(update=settled))
        super().__init__(Engine(graphs, options.model_copy(update=settled | {"device": "cpu"}), index))

    @property
    def size(self) -> int:
        return self._workers.size

    def map(self, task: Callable[[Engine, T], R], items: Iterable[T]) -> Iterator[R]:
        return worker.map_on(self._workers, self._job, task, items)

    def choosers(self, total: int) -> int:
        return self.size

    def columns(self, shards: Iterable[Sequence[Pair]]) -> Iterator[pa.RecordBatch]:
        return self.map(worker.columns, ((pairs, self.engine.method.export_cache(pairs)) for pairs in shards))

    def metadata(self) -> dict[str, Any]:
        """As one process would write it: the params as given, and not as they were sent."""
        own = self.engine.metadata() | {"params": self._params}
        if self._encoder:  # The workers' CPUs may have the int8 that this one lacks.
            own["encoder"] = self._encoder | {"name": own["encoder"]["name"]}
        return own

    def share_vectors(self) -> None:
        if self.engine.options.needs_encoder and not self._job.index:
            with atomic_folder(self._scratch) as folder:
                self.engine.method.vectors.save(folder)
            self._job = replace(self._job, index=self._scratch)

    def shard_rows(self, total: int) -> int:
        return min(super().shard_rows(total), max(_FEWEST_ROWS, math.ceil(total / (_SHARDS_FOR_A_WORKER * self.size))))

    def close(self) -> None:
        remove(self._scratch)

    def _chosen(self, shards: Iterable[Sequence[Pair]], total: int) -> Iterator[worker.Chosen]:
        return self.map(worker.facts_to_encode, shards)
