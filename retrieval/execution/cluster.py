"""An executor of Dask workers that share a file system with this process.

Workers only read files. Their results come back here, so that one process writes the cache and the output:
SQLite's locks are unsafe on network file systems, and a worker that dies then leaves nothing half done.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from kgnli.embeddings.hardware import visible_gpus
from kgnli.embeddings.text.hub import pin
from kgnli.io.atomic import atomic_folder, remove
from kgnli.io.cache import cache_root
from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.prefetch import prefetched
from kgnli.io.progress import log
from kgnli.kg.arrays import Ids
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution import worker
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.local_cluster import local_cluster
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 5
_FEWEST_ROWS = 16
_SHARDS_FOR_A_WORKER = 8  # At least, so that none waits long for the last.


class ClusterExecutor(Executor):
    def __init__(self, client: Any, graphs: Sequence[Graph], options: RetrievalOptions, index: Path | None) -> None:
        self._client = client
        self._params = options.params()
        self._scratch = cache_root().absolute() / "vectors" / f"{uuid.uuid4().hex}.index"
        stores = tuple((graph.folder.absolute(), graph.name) for graph in graphs)
        self._job = worker.Job(
            uuid.uuid4().hex, worker.code_hash(), stores, _portable(options), index and index.absolute()
        )
        # The workers' hardware settles `auto`, and this machine needs no GPU.
        encoder = next(self.map(worker.metadata, [None]))["encoder"]
        settled = {"precision": encoder["precision"]} if encoder else {}
        self._job = replace(self._job, options=self._job.options.model_copy(update=settled))
        super().__init__(Engine(graphs, options.model_copy(update=settled | {"device": "cpu"}), index))

    @property
    def size(self) -> int:
        return max(1, len(self._client.nthreads()))

    def map(self, task: Callable[[Engine, T], R], items: Iterable[T]) -> Iterator[R]:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        def submit(item: T) -> Any:
            return self._client.submit(worker.perform, self._job, task, worker.Opaque(item), pure=False)

        try:
            yield from prefetched(submit, items, lambda: 3 * self.size)
        except KilledWorker as error:
            remedy = "Give the workers more memory, and run again. The facts encoded so far are kept."
            raise InputError("one task has ended several workers in a row", remedy) from error
        except (FutureCancelledError, OSError) as error:
            remedy = "Check the scheduler and the workers' logs, and run again. The facts encoded so far are kept."
            raise InputError(f"the cluster failed ({str(error).strip().partition(chr(10))[0]})", remedy) from error

    def facts_to_encode(self, shards: Iterable[Sequence[Pair]]) -> Iterator[tuple[int, Ids]]:
        for count, facts, work in self.map(worker.facts_to_encode, shards):
            self.engine.method.import_cache(work)  # Another worker may be the one to retrieve for these pairs.
            yield count, facts

    def columns(self, shards: Iterable[Sequence[Pair]]) -> Iterator[pa.RecordBatch]:
        return self.map(worker.columns, ((pairs, self.engine.method.export_cache(pairs)) for pairs in shards))

    def metadata(self) -> dict[str, Any]:
        """As one process would write it: the params as given, and not as they were sent."""
        return self.engine.metadata() | {"params": self._params}

    def share_vectors(self) -> None:
        if self.engine.options.needs_encoder and not self._job.index:
            with atomic_folder(self._scratch) as folder:
                self.engine.method.vectors.save(folder)
            self._job = replace(self._job, index=self._scratch)

    def shard_rows(self, total: int) -> int:
        return min(super().shard_rows(total), max(_FEWEST_ROWS, math.ceil(total / (_SHARDS_FOR_A_WORKER * self.size))))

    def close(self) -> None:
        try:
            if self._client.status == "running":
                self._client.run(worker.close_job, self._job.name, on_error="ignore")
        finally:
            remove(self._scratch)


@contextmanager
def cluster_executor(
    graphs: Sequence[Graph], options: RetrievalOptions, scale: ScaleOptions, index: Path | None
) -> Iterator[ClusterExecutor]:
    with ExitStack() as stack:
        executor = ClusterExecutor(_connect(scale, options, stack), graphs, options, index)
        stack.callback(executor.close)
        yield executor


def _connect(scale: ScaleOptions, options: RetrievalOptions, stack: ExitStack) -> Any:
    with needing_extra("cluster"):
        from distributed import Client
    address = scale.scheduler
    security = None
    if not address:
        may_use_cuda = (options.needs_encoder or options.reranker) and options.device in ("auto", "cuda")
        cluster = stack.enter_context(local_cluster(scale.workers, visible_gpus() if may_use_cuda else []))
        address = cluster.scheduler_address
        security = cluster.security
    try:
        client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, security=security))
    except (OSError, ValueError) as error:
        remedy = "Check that `dask scheduler` runs there, and write its address as tcp://HOST:PORT."
        raise InputError(f"no Dask scheduler answers at {address!r}", remedy) from error
    if not client.nthreads():
        log.warning("The scheduler at %s has no workers yet; waiting for one", address)
        client.wait_for_workers(1)
    log.info("Workers: %d, at %s", len(client.nthreads()), address)
    return client


def _portable(options: RetrievalOptions) -> RetrievalOptions:
    """With the models named so that every worker, wherever it was started, loads the same ones."""
    models = options.with_models(lambda name: str(Path(name).absolute()) if Path(name).is_dir() else name)
    if options.needs_encoder:
        models["revision"] = pin(options.encoder, options.revision).revision
    if options.reranker:
        models["reranker_revision"] = pin(options.reranker, options.reranker_revision).revision
    return RetrievalOptions.parse(models)
