"""A pair's shortlist is needed twice: to learn what to encode, and to rank. It is made once."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, NamedTuple

import numpy as np
import xxhash

from kgnli.io.cache import cache_root
from kgnli.kg.store import Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.hybrid.lexicon import Floats
from kgnli.retrieval.methods.hybrid.weights import LEXICAL

IN_MEMORY = 4096  # Pairs.
_ROW = np.dtype([("facts", np.int32), ("signals", np.float32, len(LEXICAL)), ("leads_to", np.int32)])


class Candidates(NamedTuple):
    facts: Ids
    signals: Floats  # (facts, signals)
    leads_to: Ids


class Shortlists:
    def __init__(self, make: Callable[[Pair], Candidates]) -> None:
        self._make, self.of = make, lru_cache(maxsize=IN_MEMORY)(self._read_or_make)
        self._file: IO[bytes] | None = None
        self._places: dict[int, tuple[int, int]] = {}

    @contextmanager
    def on_disk(self) -> Iterator[None]:
        # The system's folder for temporary files is often memory.
        (folder := cache_root() / "vectors").mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryFile(dir=folder) as self._file:
                yield
        finally:
            self._file, self._places = None, {}

    def _read_or_make(self, pair: Pair) -> Candidates:
        if self._file is None:
            return self._make(pair)
        if place := self._places.get(key := xxhash.xxh3_128_intdigest(repr(pair).encode())):
            self._file.seek(place[0])
            rows = np.frombuffer(self._file.read(place[1]), _ROW)
            return Candidates(rows["facts"].astype(np.int64), rows["signals"].copy(), rows["leads_to"].copy())
        found = self._make(pair)
        rows = np.rec.fromarrays(found, _ROW)
        self._places[key] = self._file.seek(0, 2), self._file.write(rows.tobytes())
        return found
