"""Files that change while they are served."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.io.stamps import Stamp, stamp_of

T = TypeVar("T")


def is_overwritten(before: Stamp, now: Stamp) -> bool:
    """Whether a file that may be mapped was written in place. One that was deleted or replaced stays whole for us."""
    return any(
        (later := now.get(path)) and later.inode == status.inode and later != status and not _is_read_whole(path)
        for path, status in before.items()
    )


class _Opened(NamedTuple):
    seen: Stamp
    value: Any = None
    read_at: Stamp | None = None
    fault: InputError | None = None


class OpenFiles:
    """What was read from each file or folder, and is read again when that changes.

    DVC deletes an output before it rebuilds it. Until the new one is whole, the one that is already open is served,
    unless its own bytes were overwritten.
    """

    def __init__(self) -> None:
        self._opened: dict[Path, _Opened] = {}
        self._locks: dict[Path, threading.Lock] = {}
        self.overwrites = 0  # What others opened before the last of these may be reading damaged bytes.

    def current(self, path: Path, read: Callable[[Path], T]) -> T | None:
        """None if there has never been such a file, and an `InputError` if it cannot be read."""
        with self._locks.setdefault(path, threading.Lock()):
            opened = self._opened.get(path, _Opened({}))
            now = stamp_of([path])
            if now != opened.seen:
                self.overwrites += is_overwritten(opened.read_at or {}, now)
                self._opened[path] = opened = _reopened(opened, now, path, read)
        if opened.value is None and opened.fault:
            raise opened.fault.with_traceback(None)
        value: T | None = opened.value
        return value

    def forget(self, path: Path) -> None:
        self._opened.pop(path, None)

    def passed_over(self) -> list[InputError]:
        """Why files that were read before are served as they were then."""
        return [each.fault for each in list(self._opened.values()) if each.fault and each.value is not None]


def _reopened(earlier: _Opened, now: Stamp, path: Path, read: Callable[[Path], Any]) -> _Opened:
    if not now:
        return earlier._replace(seen=now, fault=None)
    try:
        return _Opened(now, read(path), now)
    except InputError as error:
        fault = error if error.file else InputError(error.cause, error.remedy, file=path)
    except (ValueError, LookupError, OSError) as error:
        log.debug("%s: %r", path, error)
        fault = InputError("this is damaged, and cannot be read", "Delete it, and run `dvc repro`.", file=path)
    log.warning("%s", fault)
    if is_overwritten(earlier.read_at or {}, now):
        return _Opened(now, fault=fault)
    return earlier._replace(seen=now, fault=fault)


def _is_read_whole(path: str) -> bool:
    return path.endswith((".json", ".yaml"))
