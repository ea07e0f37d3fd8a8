"""Arrays that are derived from graphs, such as an index of their words. Large ones are built once, and then mapped."""

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kgnli import io
from kgnli.io.atomic import atomic_folder
from kgnli.io.cache import cache_root
from kgnli.io.cache_limit import hold, trim
from kgnli.io.checksums import verify_checksums, write_checksums
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log

Arrays = dict[str, NDArray[Any]]
_WORTH_KEEPING = 20_000  # Facts.


class Graphs(Protocol):
    def __len__(self) -> int: ...

    @property
    def identity(self) -> object: ...


def derived(graphs: Graphs, settings: object, build: Callable[[], Arrays]) -> Arrays:
    """What `build` gives. It may depend on the graphs, on `settings`, and on the code of `kg` and `retrieval`."""
    if len(graphs) < _WORTH_KEEPING:
        return build()
    folder = folder_for(graphs, settings)
    hold(folder, graphs)
    try:
        verify_checksums(folder, "")
    except InputError:
        if folder.exists():
            log.warning("%s is damaged; building it again", folder)
            shutil.rmtree(folder, ignore_errors=True)
        arrays = build()
        with atomic_folder(folder, replace=False) as scratch:
            for name, values in arrays.items():
                np.save(scratch / f"{name}.npy", values)
            write_checksums(scratch)
        trim()
        return arrays
    return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in folder.glob("*.npy")}


def folder_for(graphs: Graphs, settings: object) -> Path:
    return cache_root() / "indexes" / hash_value([graphs.identity, settings, _code()])[:32]


@cache
def _code() -> list[str]:
    package = Path(io.__path__[0]).parent
    return [hash_path(package / name, "*.py") for name in ("kg", "retrieval")]
