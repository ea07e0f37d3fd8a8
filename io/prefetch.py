"""Work that runs ahead of its reader, but not far."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def prefetched(submit: Callable[[T], Any], items: Iterable[T], ahead: Callable[[], int]) -> Generator[Any, None, None]:
    """Each item's result. `Executor.map` would take all the items at once, and hold all their results."""
    waiting: deque[Any] = deque()
    try:
        for item in items:
            waiting.append(submit(item))
            while len(waiting) > ahead():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
