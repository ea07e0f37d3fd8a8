"""A request's work ends when its client goes, when its time is up, or when the service has to stop."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgnli.io import interrupts, limits
from kgnli.service.errors import response_to
from kgnli.service.refusals import Refusal


class Deadline:
    """It stands behind the `Guard`, which hands on the whole body as one message."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        unread = [await receive()]
        deadline = asyncio.timeout(limits.SECONDS.value)
        has_answered = is_over = False

        async def await_disconnect() -> Message:
            message = await receive()
            if not has_answered and not deadline.expired():
                deadline.reschedule(0)
            return message

        async def receive_again() -> Message:
            return unread.pop() if unread else await asyncio.shield(disconnect)

        async def send_noted(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        def stop_if_over() -> None:
            if is_over:
                raise interrupts.Interrupted

        interrupts.handler.set(stop_if_over)  # For routes that run in a thread, which cancelling does not reach.
        disconnect = asyncio.create_task(await_disconnect())
        try:
            async with deadline:
                await self._app(scope, receive_again, send_noted)
            return
        except TimeoutError:
            refusal = Refusal(504, limits.SECONDS.exceeded())
        except asyncio.CancelledError:  # By uvicorn, once the time for draining is up.
            refusal = Refusal(503, limits.DRAIN.exceeded())
        finally:
            is_over = True
            disconnect.cancel()
        if not has_answered:
            await response_to(refusal)(scope, receive, send)
