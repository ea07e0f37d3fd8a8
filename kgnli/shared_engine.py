"""One retriever's engine, for all the threads of a process and for the processes that come from it."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgnli.io.errors import InputError
from kgnli.kg.store import Graph
from kgnli.kg.tables import read_manifest
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions

_all: "weakref.WeakSet[SharedEngine]" = weakref.WeakSet()
_is_forked = False


class SharedEngine:
    """Each process builds its own engine, on first use. Threads take turns."""

    _engine: Engine | None

    def __init__(
        self,
        graphs: Sequence[Graph],
        options: RetrievalOptions,
        index: Path | None,
        encoders: dict[Any, Any] | None = None,
    ) -> None:
        self._encoders = encoders
        self.graphs = list(graphs)
        self.options = options
        self.index = index
        self._reset()
        _all.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        stores = [(graph.folder.absolute(), graph.name, graph.manifest["hash"]) for graph in self.graphs]
        return _unpickled, (stores, self.options.model_dump(), self.index)

    @contextmanager
    def held(self) -> Iterator[Engine]:
        with self._lock:
            if self._engine is None:
                _avoid_inherited_threads()
                self._engine = Engine(self.graphs, self.options, self.index, self._encoders)
            yield self._engine

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._engine = None


def _unpickled(stores: list[tuple[Path, str, str]], params: dict[str, Any], index: Path | None) -> SharedEngine:
    for folder, name, expected in stores:
        if not folder.exists() or read_manifest(folder)["hash"] != expected:
            cause = f"the KG '{name}' is not here as it was when the retriever was pickled"
            raise InputError(cause, "Use `save` and `load` to keep a retriever, or to move it.", file=folder)
    return SharedEngine([Graph(folder, name) for folder, name, _ in stores], RetrievalOptions.parse(params), index)


def _after_fork() -> None:
    """A child would wait for a lock that no thread of its own holds, and write into its parent's file of vectors."""
    global _is_forked
    _is_forked = True
    for each in _all:
        each._reset()


def _avoid_inherited_threads() -> None:
    """After a fork, OpenMP waits for ever for the threads that it had in the parent."""
    if _is_forked and (torch := sys.modules.get("torch")):
        torch.set_num_threads(1)
    if _is_forked and (faiss := sys.modules.get("faiss")):
        faiss.omp_set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
