"""Whether the program that changes a served file has finished with it."""

import math
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from kgnli.io.stamps import Stamp

# A writer on another machine, or one that reopens the file for each piece, cannot be seen. So a file that looks
# unfinished must stay the same for this long.
SECONDS_IF_ODD = 5.0
SECONDS_IF_SHORTER = 60.0


class Shape(NamedTuple):
    size: int
    ends_a_line: bool


class Wait(NamedTuple):
    seconds: float  # Since the file last changed.
    path: str
    reason: str


def shapes_of(files: Stamp) -> dict[str, Shape]:
    return {path: Shape(status.size, _last_byte(path) in (b"\n", b"\r")) for path, status in files.items()}


def longest_wait(changed: Stamp, served: Mapping[str, Shape]) -> Wait | None:
    """For files that have changed since they had the shapes that are `served`."""
    modes = _open_modes(changed)
    waits = []
    for path, shape in shapes_of(changed).items():
        before = served.get(path)
        is_cut = before is not None and before.ends_a_line and not shape.ends_a_line
        # A spreadsheet program keeps its file open for reading and writing, also when all is saved.
        if os.O_WRONLY in modes[path] or (modes[path] and is_cut):
            waits.append(Wait(math.inf, path, "a program has it open for writing"))
        elif before and (is_cut or modes[path]):
            seconds = SECONDS_IF_SHORTER if shape.size < before.size else SECONDS_IF_ODD
            sign = "its last line has no end" if is_cut else "a program has it open"
            waits.append(
                Wait(seconds, path, f"{sign}, so it is read once it has stayed the same for {seconds:g} seconds")
            )
    return max(waits, default=None)


def _open_modes(paths: Collection[str]) -> dict[str, set[int]]:
    """How each is open, other than for reading, in the processes that this user may see. Only Linux tells how."""
    real = {path: os.path.realpath(path) for path in paths}
    modes: dict[str, set[int]] = {path: set() for path in real.values()}
    for process in psutil.process_iter() if paths else ():
        with suppress(psutil.Error, OSError):
            for file in process.open_files():
                mode = getattr(file, "flags", os.O_RDWR) & os.O_ACCMODE
                if file.path in modes and mode != os.O_RDONLY:
                    modes[file.path].add(mode)
    return {path: modes[real[path]] for path in paths}


def _last_byte(path: str) -> bytes:
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1)
    return b""
