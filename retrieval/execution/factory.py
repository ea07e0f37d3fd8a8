"""Choosing the executor."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from kgnli.embeddings.hardware import visible_gpus
from kgnli.io.progress import log
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.spread import SpreadExecutor
from kgnli.retrieval.execution.worker import Workers
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions


@contextmanager
def open_executor(
    graphs: Sequence[Graph], options: RetrievalOptions, scale: ScaleOptions, index: Path | None = None
) -> Iterator[Executor]:
    if not scale.is_spread:
        yield Executor(Engine(graphs, options, index))
        return
    with closing(_workers(scale, options)) as workers:
        log.info("Workers: %d", workers.size)
        with closing(SpreadExecutor(workers, graphs, options, index)) as executor:
            yield executor


def _workers(scale: ScaleOptions, options: RetrievalOptions) -> Workers:
    if scale.scheduler:
        from kgnli.retrieval.execution.dask_workers import DaskWorkers

        return DaskWorkers(scale.scheduler)
    from kgnli.retrieval.execution.local_workers import LocalWorkers

    may_use_cuda = (options.needs_encoder or options.reranker) and options.device in ("auto", "cuda")
    return LocalWorkers(scale.workers, visible_gpus() if may_use_cuda else [])
