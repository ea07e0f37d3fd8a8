"""The workers of a running Dask scheduler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.progress import log
from kgnli.retrieval.execution import worker

with needing_extra("cluster"):
    from distributed import Client, KilledWorker
    from distributed.client import FutureCancelledError

_CONNECT_SECONDS = 5


class DaskWorkers:
    def __init__(self, address: str) -> None:
        self._jobs: set[str] = set()
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            remedy = "Check that `dask scheduler` runs there, and write its address as tcp://HOST:PORT."
            raise InputError(f"no Dask scheduler answers at {address!r}", remedy) from error
        if not self._client.nthreads():
            log.warning("The scheduler at %s has no workers yet; waiting for one", address)
            self._client.wait_for_workers(1)

    @property
    def size(self) -> int:
        return max(1, len(self._client.nthreads()))

    def submit(self, function: Callable[..., Any], job: worker.Job, *arguments: Any) -> "_Task":
        self._jobs.add(job.name)
        with _explained():
            return _Task(self._client.submit(function, job, *arguments, pure=False))

    def close(self) -> None:
        """The workers live on, so they are told to forget."""
        with self._client:
            for name in self._jobs if self._client.status == "running" else ():
                self._client.run(worker.close_job, name, on_error="ignore")


class _Task:
    def __init__(self, future: Any) -> None:
        self._future = future
        self.cancel = future.cancel

    def result(self) -> Any:
        with _explained():
            return self._future.result()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise worker.deadly_task() from error
    except (FutureCancelledError, OSError) as error:
        first_line = str(error).strip().partition("\n")[0]
        remedy = "Check the scheduler and the workers' logs, and run again. The facts encoded so far are kept."
        raise InputError(f"the cluster failed ({first_line})", remedy) from error
