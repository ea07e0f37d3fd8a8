"""A batch for each core. Short texts make small matrices, which cores share badly."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from kgnli.io.prefetch import prefetched

T = TypeVar("T")
R = TypeVar("R")


def on_each_core(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    cores = torch.get_num_threads()
    if cores == 1 or len(items) < 2 * cores:
        yield from map(work, items)
        return
    try:
        with ThreadPoolExecutor(cores, initializer=_keep_to_one_core) as pool:
            _keep_to_one_core()  # The reader of the results works meanwhile.
            yield from prefetched(lambda item: pool.submit(work, item), items, lambda: 2 * cores)
    finally:
        torch.set_num_threads(cores)


def _keep_to_one_core() -> None:
    torch.get_num_threads()  # A thread takes the process's setting at its first call, which would undo its own.
    torch.set_num_threads(1)
