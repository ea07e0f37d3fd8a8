"""Points in long work at which whoever started it may pause or stop it, as the service does for a client."""

from collections.abc import Callable
from contextvars import ContextVar

handler: ContextVar[Callable[[], None]] = ContextVar("handler", default=lambda: None)


class Interrupted(BaseException):
    """Nobody waits for the result any more. As with `KeyboardInterrupt`, `except Exception` lets it pass."""


def interruption_point() -> None:
    """May wait, or raise `Interrupted`. Call it where an exception leaves everything fit for the next use."""
    handler.get()()
