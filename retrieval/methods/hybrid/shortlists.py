"""A pair's shortlist is needed twice: to learn what to encode, and to rank. It is made once."""

import tempfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


class Candidates(NamedTuple):
    facts: Ids
    signals: Floats  # (facts, signals)
    leads_to: Ids


class Shortlists:
    def __init__(self, make: Callable[[Pair], Candidates]) -> None:
        self._make = make
        self._recent = OrderedDict[Pair, Candidates]()
        self._file: IO[bytes] | None = None
        self._places: dict[int, tuple[int, int]] = {}

    @contextmanager
    def on_disk(self) -> Iterator[None]:
        # The system's folder for temporary files is often memory.
        folder = cache_root() / "vectors"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryFile(dir=folder) as self._file:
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
        if self._file and (key := _key(pair)) not in self._places:
            self._places[key] = self._file.seek(0, 2), self._file.write(np.rec.fromarrays(found, _ROW).tobytes())

    def clear(self) -> None:
        self._recent.clear()


def _key(pair: Pair) -> int:
    return xxhash.xxh3_128_intdigest(repr(pair).encode())
