"""Choosing the executor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions


@contextmanager
def open_executor(
    graphs: Sequence[Graph], options: RetrievalOptions, scale: ScaleOptions, index: Path | None = None
) -> Iterator[Executor]:
    if scale.is_spread:
        from kgnli.retrieval.execution.cluster import cluster_executor

        with cluster_executor(graphs, options, scale, index) as executor:
            yield executor
    else:
        yield Executor(Engine(graphs, options, index))
