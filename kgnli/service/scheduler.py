"""Which thread does a request's work, so that no request waits behind a long one.

One long text can take seconds, and an engine cannot be used by two threads. So each model has a lane for short requests
and, once there is a long one, another lane with a second copy. Long work pauses while short work runs.
"""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.service.lane import Job, Lane, OverrunError, Work
from kgnli.service.refusals import Refusal

T = TypeVar("T")

LANES = 24

_SHORT_ITEMS = 4
_SHORT_CHARACTERS = 1000
_SHORT_SECONDS = 0.25  # A slice that has taken longer is long work, in whichever lane.
_RETRY = {"Retry-After": "1"}

_unpaused_since = ContextVar("since when this lane has run without pausing as long", default=0.0)


class Model(NamedTuple):
    """What a lane holds. Equal keys load the same thing."""

    key: Hashable
    load: Callable[[], Any]
    graphs: Sequence[object] = ()  # It is freed once one of these is no longer served.


def is_long(texts: Sequence[Sequence[str]]) -> bool:
    """For a request with these texts in each of its items."""
    return len(texts) > _SHORT_ITEMS or sum(len(text) for item in texts for text in item) > _SHORT_CHARACTERS


class Scheduler:
    """Only the event loop's thread may call it."""

    def __init__(self) -> None:
        self._lanes: dict[tuple[Hashable, bool], tuple[Lane, Model]] = {}  # The most recently used is last.
        self._short: tuple[Lane, ...] = ()
        self._kept: Hashable = None

    async def run(self, model: Model, key: Hashable, items: Sequence[Any], work: Work, long: bool = False) -> list[Any]:
        """A result for each item. Calls with equal keys must have the same `work`. Cancelling the call stops it."""
        if not items:
            return []
        if not long:
            with suppress(OverrunError):
                return await self._finished(model, False, Job(key, items, work, len(items), may_overrun=False))
        return await self._finished(model, True, Job(key, items, work, step=1))

    async def call(self, model: Model, work: Callable[[Any], T], long: bool = False) -> T:
        """Work that is not made of items."""
        found: list[T] = await self.run(model, object(), [None], lambda loaded, _: [work(loaded)], long)
        return found[0]

    async def warm_up(self, model: Model, work: Callable[[Any], object]) -> None:
        """Load the model for short requests, and keep it loaded whatever else is asked for."""
        await self._finished(model, False, Job("warm up", [None], lambda loaded, _: [work(loaded)], step=1))
        self._kept = model.key

    def keep_only(self, graphs: Sequence[object]) -> None:
        """Free the models of other graphs than these, once nobody waits for them."""
        for place, (lane, model) in list(self._lanes.items()):
            if lane.is_idle and any(graph not in graphs for graph in model.graphs):
                self._close(place)

    def close(self, seconds: float) -> None:
        """Stop all work, and wait so long for it to stop."""
        end = time.monotonic() + seconds
        lanes = [lane for lane, _ in self._lanes.values()]
        for lane in lanes:
            lane.close()
        for lane in lanes:
            lane.join(max(0, end - time.monotonic()))

    async def _finished(self, model: Model, long: bool, job: Job) -> list[Any]:
        lane = self._lane(model, long)
        waiting = lane.waiting
        if waiting and waiting + job.left > limits.QUEUE.value:
            raise Refusal(503, limits.QUEUE.exceeded(), _RETRY)
        lane.add(job)
        return await asyncio.wrap_future(job.done)

    def _lane(self, model: Model, long: bool) -> Lane:
        place = model.key, long
        if place not in self._lanes and len(self._lanes) >= LANES:
            spare = [each for each, (lane, _) in self._lanes.items() if lane.is_idle and each != (self._kept, False)]
            if not spare:
                raise Refusal(503, InputError(f"{LANES} other retrievers or runs are at work", "Try again."), _RETRY)
            self._close(spare[0])
        self._lanes[place] = (
            self._lanes.pop(place) if place in self._lanes else (Lane(model.load, self._give_way), model)
        )
        self._list_short()
        return self._lanes[place][0]

    def _close(self, place: tuple[Hashable, bool]) -> None:
        self._lanes.pop(place)[0].close()
        self._list_short()

    def _list_short(self) -> None:
        """A tuple, as the lanes' threads read it."""
        self._short = tuple(lane for (_, long), (lane, _) in self._lanes.items() if not long)

    def _give_way(self, lane: Lane) -> None:
        """Long work waits for short work, but no longer than it has run, so it keeps half of the time."""
        if lane in self._short and _is_young(lane):
            return
        now = time.monotonic()
        end = now + min(now - _unpaused_since.get(), _SHORT_SECONDS)
        while time.monotonic() < end and any(_is_young(other) for other in self._short if other is not lane):
            time.sleep(0.002)
        now = time.monotonic()
        _unpaused_since.set(now - (end - now))  # The part of the pause that was not needed is kept for the next.


def _is_young(lane: Lane) -> bool:
    began = lane.slice_began
    return began is not None and time.monotonic() - began < _SHORT_SECONDS
