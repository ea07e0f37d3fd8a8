"""What the HTTP service and the MCP server share: the models, their threads, and keeping them current."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from kgnli.assistant.answers import Answer
from kgnli.assistant.embedding_tools import EmbeddingTool, tools_for
from kgnli.assistant.tools import Tool
from kgnli.embeddings.hardware import Device
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.retriever import Retriever
from kgnli.service.models import Models
from kgnli.service.refusals import Refusal
from kgnli.service.scheduler import Scheduler, is_long
from kgnli.service.served import Recipe, Served, Update

if TYPE_CHECKING:
    from kgnli.link_prediction import Embeddings

T = TypeVar("T")

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5
_CLOSING_SECONDS = 2
_LOADING_PATIENCE_SECONDS = 40  # MCP clients commonly give up on a call after 60.


class Backend:
    def __init__(self, served: Served, device: Device = "auto", embeddings: "Embeddings | None" = None) -> None:
        self.served = served
        self.tools = tools_for(embeddings)
        self._embeddings = embeddings
        self.models = Models(device)
        self.scheduler = Scheduler()
        self._warm: Hashable = None  # The key of the last recipe that answered.
        self._fault: InputError | None = None  # Why a later one did not.
        self._has_tried = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        keeping = asyncio.create_task(self._keep_current())
        try:
            yield
        finally:
            keeping.cancel()
            self.scheduler.close(_CLOSING_SECONDS)

    def health(self) -> dict[str, str]:
        """`loading`, `ok` or `failed`, as things are now. `detail` says what failed, or what is not served yet."""
        if not self.served.can_retrieve:
            return {"status": "ok"}
        faults = [*self.served.passed_over(), *filter(None, [self._fault])]
        try:
            is_failed = self.served.recipe().key != self._warm and self._fault is not None
        except InputError as error:
            is_failed = True
            faults = [error]
        status = "failed" if is_failed else "loading" if self._warm is None else "ok"
        return {"status": status} | ({"detail": " ".join(Refusal.of(each).text for each in faults)} if faults else {})

    async def call(self, tool: Tool) -> Answer:
        """A tool's answer, from the first retrieval."""
        try:
            await asyncio.wait_for(self._has_tried.wait(), _LOADING_PATIENCE_SECONDS)
        except TimeoutError:
            raise Refusal(503, InputError("the KG is still loading", "Call again in a minute.")) from None
        try:
            recipe = self.served.recipe()
            long = is_long([[str(value) for _, value in tool]])
            work = partial(tool.answer, embeddings=self._embeddings) if isinstance(tool, EmbeddingTool) else tool.answer
            answer = await self.scheduler.call(self.models.retriever(recipe), work, long)
        except InputError as error:
            raise Refusal.of(error) from None
        for fault in self.served.passed_over()[:1]:
            stale = f"This is from before the last edit, which has not been read: {Refusal.of(fault).text[:500]}"
            answer.note = f"{answer.note or ''} {stale}".strip()
        return answer

    async def _keep_current(self) -> None:
        while True:
            try:
                await self._refresh()
                self._fault = None
            except Exception as error:
                fault = error if isinstance(error, InputError) else InputError(f"the retriever failed ({error!r})")
                if str(fault) != str(self._fault):
                    log.error("The first retrieval cannot run: %s", fault, exc_info=fault is not error)
                self._fault = fault
            self._has_tried.set()
            await asyncio.sleep(_RETRY_SECONDS if self._fault else _POLL_SECONDS)

    async def _refresh(self) -> None:
        update = await _in_thread(self.served.update)
        if update:
            await self._take(update)
        try:
            self.scheduler.keep_only(list((await _in_thread(self.served.kgs)).values()))
            recipe = self.served.recipe()
        except InputError:  # It has been logged, and `health` and each request meet it themselves.
            return
        if recipe.key != self._warm:
            await self._warm_up(recipe)

    async def _take(self, update: Update) -> None:
        try:
            await self._warm_up(update.recipe)
        except Exception as error:
            update.reject(error)
            return
        update.commit()
        log.info("Serving %s", ", ".join(f"{each.name} ({len(each):,} facts)" for each in update.recipe.graphs))

    async def _warm_up(self, recipe: Recipe) -> None:
        def work(retriever: Retriever) -> None:
            (text,) = recipe.graphs[0].sentences(np.zeros(1, np.int64))
            retriever.columns([(text, "")])
            retriever.entities.mentions((text, ""))

        await self.scheduler.warm_up(self.models.retriever(recipe), work)
        if self._warm is None:
            log.info("Ready")
        self._warm = recipe.key


async def _in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`'s, this thread is not waited for when the service stops."""
    done: Future[Any] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except Exception as error:
                done.set_exception(error)

    threading.Thread(target=run, name="kgnli update", daemon=True).start()
    found: T = await asyncio.wrap_future(done)
    return found
