"""Keeping the cache within its size. A process holds a shared lock for each entry that it uses."""

import fcntl
import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from kgnli.io import cache
from kgnli.io.errors import InputError
from kgnli.io.progress import log

VARIABLE = "KGNLI_CACHE_GB"
_DEFAULT_GB = 20
# What is quickest to make again goes first. Replies may have been paid for, so they stay.
_ORDER = (("graphs", "indexes"), ("vectors", "embeddings"))


def limit_bytes() -> int:
    given = os.environ.get(VARIABLE) or _DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if float(given) >= 0:
            return round(float(given) * 1e9)
    raise InputError(f"{VARIABLE} is {given!r}", "Give the cache's size in gigabytes, such as 20 or 0.5.")


@contextmanager
def in_use(entry: Path) -> Iterator[None]:
    """No process evicts it meanwhile. The entry need not exist yet, nor be in the cache."""
    with ExitStack() as stack:
        if entry.absolute().parent.parent == cache.cache_root().absolute():
            with suppress(OSError):  # Where nothing can be locked, nothing is evicted.
                lock = stack.enter_context(_locked(entry, fcntl.LOCK_SH))
                lock.touch()
        yield


def hold(entry: Path, owner: object) -> None:
    """The entry is in use for as long as `owner` lives."""
    stack = ExitStack()
    stack.enter_context(in_use(entry))
    weakref.finalize(owner, stack.close)


def trim() -> None:
    """Delete the entries that have gone longest unused, until the cache fits or only those in use are left."""
    limit = limit_bytes()
    sizes = {entry: size for group in _ORDER for section in group for entry, size in cache.sizes(section).items()}
    excess = sum(sizes.values()) - limit
    freed = 0
    for group in _ORDER:
        for entry in sorted((each for each in sizes if each.parent.name in group), key=_last_use):
            if freed < excess and _evicted(entry):
                freed += sizes[entry]
    if freed:
        log.info("Freed %.1f MB, to keep the cache within %s=%g", freed / 1e6, VARIABLE, limit / 1e9)


def _evicted(entry: Path) -> bool:
    try:
        with _locked(entry, fcntl.LOCK_EX | fcntl.LOCK_NB) as lock:
            cache.delete(entry)
            lock.unlink()
    except OSError:
        return False
    return not entry.exists()


def _last_use(entry: Path) -> float:
    for path in (cache.lock_of(entry), entry):
        with suppress(OSError):
            return path.stat().st_mtime
    return 0


@contextmanager
def _locked(entry: Path, how: int) -> Iterator[Path]:
    path = cache.lock_of(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("a") as file:
            fcntl.flock(file, how)
            if os.fstat(file.fileno()).st_nlink:  # Or an eviction deleted it while we waited.
                yield path
                return
