"""A thread with one model of its own, which does its requests in slices, the shortest first."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from kgnli.io import interrupts

Work = Callable[[Any, list[Any]], list[Any]]  # From the model and some items, a result for each.

_SLICE_SECONDS = 0.05
_BATCH = 64
_PATIENCE_SECONDS = 0.4
_PATIENCE_FOR_EACH_JOB = 0.1


class OverrunError(Exception):
    """The job looked short, but others have had to wait for it."""


@dataclass(eq=False)
class Job:
    """Jobs with equal keys have the same `work`, and may share a slice. Cancelling `done` stops the work."""

    key: Hashable
    items: Sequence[Any]
    work: Work
    step: int  # Items in its next slice.
    may_overrun: bool = True
    results: list[Any] = field(default_factory=list)
    done: Future[list[Any]] = field(default_factory=Future)

    @property
    def left(self) -> int:
        return len(self.items) - len(self.results)

    def next_slice(self) -> Sequence[Any]:
        return self.items[len(self.results) : len(self.results) + self.step]

    def fail(self, error: Exception) -> None:
        if self.done.set_running_or_notify_cancel():
            self.done.set_exception(error)


class Lane:
    """It never waits to fill a slice: what arrives during one makes the next. `give_way` is called within them."""

    def __init__(self, load: Callable[[], Any], give_way: Callable[["Lane"], None]) -> None:
        self._model = cache(load)
        self._give_way = give_way
        self._jobs: list[Job] = []
        self._running: list[Job] = []
        self._changed = threading.Condition()
        self._closed = False
        self.slice_began: float | None = None
        self._thread = threading.Thread(target=self._serve, name="kgnli lane", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        """The items that are not done."""
        with self._changed:
            return sum(job.left for job in self._jobs if not job.done.done())

    @property
    def is_idle(self) -> bool:
        return self.slice_began is None and not self.waiting

    def add(self, job: Job) -> None:
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _serve(self) -> None:
        interrupts.handler.set(self._interruption_point)
        while jobs := self._next_jobs():
            self._run(jobs)
        self._model.cache_clear()

    def _next_jobs(self) -> list[Job]:
        with self._changed:
            self._running = []
            while not self._closed:
                self._jobs = sorted((job for job in self._jobs if not job.done.done()), key=lambda job: job.left)
                if self._jobs:
                    first, *rest = self._jobs
                    # Only jobs of one item share a slice, so that it stays short.
                    return [first, *(job for job in rest if job.key == first.key and job.left == 1)][:_BATCH]
                self.slice_began = None
                self._changed.wait()
            return []

    def _run(self, jobs: list[Job]) -> None:
        self._running, self.slice_began = jobs, time.monotonic()
        slices = [job.next_slice() for job in jobs]
        try:
            self._interruption_point()
            model = self._model()
            self.slice_began = began = time.monotonic()  # Loading is not held against the job.
            results = jobs[0].work(model, [item for items in slices for item in items])
        except interrupts.Interrupted:
            return
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].fail(error)
                return
            for job in jobs:  # One request's fault must not fail the others.
                self._run([job])
            return
        fitting = int(len(results) * _SLICE_SECONDS / max(time.monotonic() - began, 1e-6))
        for job, items in zip(jobs, slices, strict=True):
            job.results += results[: len(items)]
            del results[: len(items)]
            job.step = max(1, min(fitting, 2 * job.step, _BATCH))
            if not job.left and job.done.set_running_or_notify_cancel():
                job.done.set_result(job.results)

    def _interruption_point(self) -> None:
        self._give_way(self)
        if self._is_holding_others_up():
            for job in self._running:
                job.fail(OverrunError())
        if self._closed or all(job.done.done() for job in self._running):
            raise interrupts.Interrupted

    def _is_holding_others_up(self) -> bool:
        patience = _PATIENCE_SECONDS + _PATIENCE_FOR_EACH_JOB * len(self._running)
        is_late = self.slice_began is not None and time.monotonic() - self.slice_began > patience
        if not is_late or any(job.may_overrun for job in self._running):
            return False
        with self._changed:
            return any(job not in self._running and not job.done.done() for job in self._jobs)
