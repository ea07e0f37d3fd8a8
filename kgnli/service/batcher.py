"""One thread runs all models. Requests that wait for the same work are served as one batch."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from kgnli.io import limits
from kgnli.service.errors import Refusal

Work = Callable[[list[Any]], list[Any]]

_BATCH = 256


class _Job(NamedTuple):
    key: Hashable
    items: Sequence[Any]
    work: Work
    done: Future[list[Any]]


class Batcher:
    """It never waits to fill a batch: what arrives during one batch makes the next."""

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="kgnli models", daemon=True)
        self._thread.start()

    async def run(self, key: Hashable, items: Sequence[Any], work: Work) -> list[Any]:
        """`work` gives one result for each item. Calls with equal keys must have the same `work`."""
        if not items:
            return []
        job = _Job(key, items, work, Future())
        with self._changed:
            if self._jobs and len(items) + sum(len(each.items) for each in self._jobs) > limits.QUEUE.value:
                raise Refusal(503, limits.QUEUE.exceeded(), {"Retry-After": "1"})
            self._jobs.append(job)
            self._changed.notify()
        return await asyncio.wrap_future(job.done)

    def close(self) -> None:
        """Waits for the batch in hand, as torch aborts if Python ends under it."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _serve(self) -> None:
        while jobs := self._next_batch():
            self._finish([job for job in jobs if job.done.set_running_or_notify_cancel()])

    def _next_batch(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            taken: list[_Job] = []
            rest, size = [], 0
            for job in () if self._closed else self._jobs:
                if job.key == self._jobs[0].key and size < _BATCH:
                    taken.append(job)
                    size += len(job.items)
                else:
                    rest.append(job)
            self._jobs = rest
            return taken

    def _finish(self, jobs: list[_Job]) -> None:
        try:
            results = jobs[0].work([item for job in jobs for item in job.items]) if jobs else []
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].done.set_exception(error)
            else:  # One request's fault must not fail the others.
                for job in jobs:
                    self._finish([job])
            return
        for job in jobs:
            job.done.set_result(results[: len(job.items)])
            del results[: len(job.items)]
