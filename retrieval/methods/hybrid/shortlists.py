"""A pair's shortlist is needed twice: to learn what to encode, and to rank. It is made once."""

import tempfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import xxhash

from kgnli.io.cache import cache_root
from kgnli.kg.arrays import Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.hybrid.lexicon import Floats
from kgnli.retrieval.methods.hybrid.signals import LEXICAL

IN_MEMORY = 4096  # Pairs.
_ROW = np.dtype([("facts", np.int32), ("signals", np.float32, len(LEXICAL)), ("leads_to", np.int32)])
_PLACE = np.dtype([("pair", "V16"), ("start", np.int64), ("size", np.int64)])
_ROWS = "shortlists.bin"
_PLACES = "shortlists.npy"


class Candidates(NamedTuple):
    facts: Ids
    signals: Floats  # (facts, signals)
    leads_to: Ids


class Shortlists:
    def __init__(self, make: Callable[[Pair], Candidates]) -> None:
        self._make = make
        self._recent = OrderedDict[Pair, Candidates]()
        self._file: IO[bytes] | None = None
        self._places: dict[bytes, tuple[int, int]] = {}

    @contextmanager
    def on_disk(self) -> Iterator[None]:
        # The system's folder for temporary files is often memory.
        folder = cache_root() / "vectors"
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file, self._using(file, {}):
            yield

    @contextmanager
    def saving(self, folder: Path) -> Iterator[None]:
        with (folder / _ROWS).open("w+b") as file, self._using(file, {}):
            yield
            np.save(folder / _PLACES, np.array([(key, *place) for key, place in self._places.items()], _PLACE))

    @contextmanager
    def reading(self, folder: Path) -> Iterator[None]:
        """An index may have no shortlists, and they are then made again."""
        if not (folder / _PLACES).exists():
            yield
            return
        places = {key: (start, size) for key, start, size in np.load(folder / _PLACES).tolist()}
        with (folder / _ROWS).open("rb") as file, self._using(file, places):
            yield

    @contextmanager
    def _using(self, file: IO[bytes], places: dict[bytes, tuple[int, int]]) -> Iterator[None]:
        self._file = file
        self._places = places
        try:
            yield
        finally:
            self._file = None
            self._places = {}

    def of(self, pair: Pair) -> Candidates:
        found = self.get(pair) or self._make(pair)
        self.put(pair, found)
        return found

    def get(self, pair: Pair) -> Candidates | None:
        if pair in self._recent or self._file is None or not (place := self._places.get(_key(pair))):
            return self._recent.get(pair)
        self._file.seek(place[0])
        rows = np.frombuffer(self._file.read(place[1]), _ROW)
        return Candidates(rows["facts"].astype(np.int64), rows["signals"].copy(), rows["leads_to"].copy())

    def put(self, pair: Pair, found: Candidates) -> None:
        self._recent[pair] = found
        self._recent.move_to_end(pair)
        if len(self._recent) > IN_MEMORY:
            self._recent.popitem(last=False)
        if self._file and self._file.writable() and (key := _key(pair)) not in self._places:
            self._places[key] = self._file.seek(0, 2), self._file.write(np.rec.fromarrays(found, _ROW).tobytes())

    def clear(self) -> None:
        self._recent.clear()


def _key(pair: Pair) -> bytes:
    return xxhash.xxh3_128_digest(repr(pair).encode())
