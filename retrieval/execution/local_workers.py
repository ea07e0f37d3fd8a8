"""Worker processes on this machine. Unlike multiprocessing's, loky's do not run the user's script again."""

import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import loky

from kgnli.retrieval.execution.worker import deadly_task

_ATTEMPTS = 3
_IDLE_SECONDS = 120  # A worker then ends, so that none outlives a parent that was killed.
# loky restarts a worker that grows by 300 MB. Ours do, as they load a model and map indexes.
_MAY_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60)}


class _Process:
    """A pool of one, so that its death loses no other task, and it can have a GPU of its own."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._variables = variables
        self._is_closed = False
        self._pool = self._start()

    def run(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        for _ in range(_ATTEMPTS):
            try:
                return self._pool.submit(function, *arguments).result()
            except loky.BrokenProcessPool:
                if self._is_closed:
                    raise
                self._pool = self._start()
        raise deadly_task()

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(kill_workers=True)

    def _start(self) -> Any:
        # Ctrl-C is the parent's to report.
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        return loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=self._variables, **deaf)


class LocalWorkers:
    """They share out the cores, and take the `gpus` in turn."""

    def __init__(self, count: int, gpus: Sequence[str] = (), threads: int | None = None) -> None:
        self.size = count
        each = threads or os.environ.get("OMP_NUM_THREADS") or max(1, loky.cpu_count() // count)
        self._processes = []
        self._free = SimpleQueue[_Process]()
        for number in range(count):
            gpu = {"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if gpus else {}
            self._processes.append(_Process({"OMP_NUM_THREADS": str(each), **gpu, **_MAY_GROW}))
            self._free.put(self._processes[-1])
        self._waiters = ThreadPoolExecutor(count)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._waiters.submit(self._run, function, arguments)

    def close(self) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.close()

    def _run(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        process = self._free.get()
        try:
            return process.run(function, arguments)
        finally:
            self._free.put(process)
