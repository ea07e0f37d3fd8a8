"""Telling that a file has changed, without reading it."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from kgnli.io.errors import InputError

T = TypeVar("T")

_ATTEMPTS = 3


class Status(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int  # Moves even where a tool puts the time of modification back.

    @classmethod
    def of(cls, status: os.stat_result) -> "Status":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


Stamp = dict[str, Status]


class ChangedError(InputError):
    """What was read may be of two versions of a file, and nothing may be kept of it."""

    def __init__(self, file: object) -> None:
        super().__init__("this changed while it was read", "Run again when nothing is writing to it.", file=file)


def stamp_of(paths: Iterable[str | Path]) -> Stamp:
    """Of each of these files that exists, and of those under each folder. Any write changes it."""
    return {path: Status.of(status) for each in paths for path, status in _walk(str(each), ())}


def files_under(folder: Path) -> list[Path]:
    """Through links too, and without hidden ones."""
    return [Path(path) for path, status in _walk(str(folder), ()) if stat.S_ISREG(status.st_mode)]


class Watch:
    """Files as they were when this was made. It also notices one that was changed and then put back."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._before = self._stamp()

    def has_changed(self) -> bool:
        return self._stamp() != self._before

    def check(self) -> None:
        now = self._stamp()
        if now != self._before:
            raise ChangedError(min(path for path, _ in now.items() ^ self._before.items()).removesuffix("@"))

    def _stamp(self) -> Stamp:
        """A link that is pointed elsewhere and back changes no file, so links count too."""
        files = stamp_of(self._paths)
        places = {*map(Path, files), *self._paths}
        places |= {parent for path in places for parent in path.parents}
        return files | {f"{path}@": Status.of(path.lstat()) for path in places if path.is_symlink()}


def read_unchanged(paths: Sequence[Path], read: Callable[[Watch], T]) -> T:
    """What `read` gives in a pass during which the files stay the same. Before it keeps anything, it checks."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return _read_once(paths, read)
        except ChangedError:
            continue
    return _read_once(paths, read)


def _read_once(paths: Sequence[Path], read: Callable[[Watch], T]) -> T:
    watch = Watch(paths)
    try:
        result = read(watch)
    except InputError:
        watch.check()  # The fault may be no file's, but lie between two versions.
        raise
    watch.check()
    return result


def _walk(path: str, above: tuple[tuple[int, int], ...]) -> Iterator[tuple[str, os.stat_result]]:
    """Each request of the service asks, and pathlib would double the time."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISDIR(status.st_mode):
            yield path, status
            return
        place = status.st_dev, status.st_ino
        if place in above:  # A link to a folder that holds it.
            return
        with os.scandir(path) as entries:
            inner = [entry.path for entry in entries if not entry.name.startswith(".")]
    except OSError:
        return
    for each in inner:
        yield from _walk(each, (*above, place))
