"""What a worker is sent and runs: tasks on an engine that is built once for each job."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import pyarrow as pa

from kgnli import kg, retrieval
from kgnli.embeddings import text
from kgnli.embeddings.text.hub import pin
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.prefetch import prefetched
from kgnli.kg.arrays import Ids
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.options import RetrievalOptions

T = TypeVar("T")
R = TypeVar("R")
Chosen = tuple[int, Ids, Mapping[Pair, Any]]  # How many pairs, the facts that they reach, and the method's cache.


@dataclass(frozen=True)
class Job:
    name: str
    code: str
    stores: tuple[tuple[Path, str], ...]
    options: RetrievalOptions
    index: Path | None


class Workers(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., Any], job: Job, /, *arguments: Any) -> Any:
        """A future."""

    def close(self) -> None: ...


class Opaque(Generic[T]):
    """Dask searches lists and tuples for tasks and keys. It does not look in here, so users' text stays text."""

    def __init__(self, content: T) -> None:
        self.content = content


_engines: dict[str, tuple[Job, Engine]] = {}
_encoders: dict[Any, Any] = {}
_one_at_a_time = threading.Lock()  # An engine serves one thread, and uses the worker's cores itself.


@cache
def code_hash() -> str:
    return hash_value([hash_path(Path(package.__path__[0]), "*.py") for package in (retrieval, text, kg)])


def job_for(graphs: Sequence[Graph], options: RetrievalOptions, index: Path | None) -> Job:
    stores = tuple((graph.folder.absolute(), graph.name) for graph in graphs)
    return Job(uuid.uuid4().hex, code_hash(), stores, _portable(options), index and index.absolute())


def map_on(workers: Workers, job: Job, task: Callable[[Engine, T], R], items: Iterable[T]) -> Iterator[R]:
    return prefetched(lambda item: workers.submit(perform, job, task, Opaque(item)), items, lambda: 3 * workers.size)


def deadly_task() -> InputError:
    remedy = "Give the workers more memory, and run again. The facts encoded so far are kept."
    return InputError("one task has ended several workers in a row", remedy)


def perform(job: Job, task: Callable[[Engine, T], R], item: Opaque[T]) -> R:
    with _one_at_a_time:
        before, engine = _engines.get(job.name, (None, None))
        if before != job:
            _check(job)
        if engine and job.index and before == replace(job, index=None):
            engine.method.vectors.open(job.index)
        elif not engine or before != job:
            engine = Engine([Graph(*store) for store in job.stores], job.options, job.index, _encoders)
        _engines[job.name] = job, engine
        return task(engine, item.content)


def facts_to_encode(engine: Engine, pairs: Sequence[Pair]) -> Chosen:
    return len(pairs), engine.method.facts_to_encode(pairs), engine.method.export_cache(pairs)


def columns(engine: Engine, shard: tuple[Sequence[Pair], Mapping[Pair, Any]]) -> pa.RecordBatch:
    pairs, work = shard
    engine.method.import_cache(work)
    return engine.columns(pairs)


def metadata(engine: Engine, _: None) -> dict[str, Any]:
    return engine.metadata()


def close_job(name: str) -> None:
    _engines.pop(name, None)


def _portable(options: RetrievalOptions) -> RetrievalOptions:
    """With the models named so that every worker, wherever it was started, loads the same ones."""
    models = options.with_models(lambda name: str(Path(name).absolute()) if Path(name).is_dir() else name)
    if options.needs_encoder:
        models["revision"] = pin(options.encoder, options.revision).revision
    if options.reranker:
        models["reranker_revision"] = pin(options.reranker, options.reranker_revision).revision
    return RetrievalOptions.parse(models)


def _check(job: Job) -> None:
    if job.code != code_hash():
        raise InputError("a worker has another version of kgnli", "Install the same one everywhere, and restart them.")
    for folder in (*(folder for folder, _ in job.stores), job.index):
        if folder and not folder.exists():
            remedy = "Keep the workspace and KGNLI_CACHE on a file system that all workers mount at the same path."
            raise InputError("a worker cannot see this folder", remedy, file=folder)
