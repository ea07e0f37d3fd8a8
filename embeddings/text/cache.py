"""Encoded sentences, kept between runs and shared between processes."""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import numpy as np
from numpy.typing import NDArray

from kgnli.embeddings.text.encoder import Vectors
from kgnli.io.cache import cache_root
from kgnli.io.cache_limit import hold
from kgnli.io.errors import InputError
from kgnli.kg.arrays import Ids

Keys = NDArray[np.void]

KEY = np.dtype("V16")
ROW_OVERHEAD = 120  # Bytes on disk beside each vector: its key twice, its checksum and the slack of pages.

_SAVE_EVERY_SECONDS = 5
_LOOKUP = 900  # Old SQLite builds take at most 999 variables.


def keys_of(sentences: Iterable[str]) -> Keys:
    digests = (hashlib.blake2b(sentence.encode(), digest_size=KEY.itemsize).digest() for sentence in sentences)
    return np.frombuffer(b"".join(digests), KEY)


class VectorCache:
    """One SQLite file for each function from text to vectors (`Encoder.fingerprint`); in it, a row for each text."""

    def __init__(self, key: str) -> None:
        self.path = cache_root() / "vectors" / f"{key[:32]}.sqlite"
        hold(self.path, self)

    @contextmanager
    def open(self) -> Iterator["OpenCache"]:
        """What was written is saved on the way out, after an interruption too."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=600)) as database, closing(OpenCache(database)) as opened:
                yield opened
        except (sqlite3.OperationalError, OSError) as error:
            remedy = (
                "Check the free space and permissions there, or move the cache with KGNLI_CACHE. Saved vectors stay."
            )
            raise InputError(f"the vector cache cannot be used ({error})", remedy, file=self.path) from error
        except sqlite3.DatabaseError as error:
            remedy = "Delete the file, and its facts are encoded again. No finished output needs it."
            raise InputError(f"the vector cache is damaged ({error})", remedy, file=self.path) from error


class OpenCache:
    def __init__(self, database: sqlite3.Connection) -> None:
        database.execute("PRAGMA page_size = 32768")
        database.execute("PRAGMA cache_size = -131072")  # KiB; enough for the keys of all of ConceptNet.
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, crc INTEGER, vector BLOB)")
        self._database = database
        self._saved_at = time.monotonic()
        self._unsaved: list[tuple[bytes, int, bytes]] = []

    def read(self, keys: Keys) -> Iterator[tuple[Ids, Vectors]]:
        """Batches of the positions in `keys` that are cached, and their vectors.

        SQLite does not check a blob's bytes, so each has a checksum. One that fails counts as missing.
        """
        for start in range(0, len(keys), _LOOKUP):
            asked = keys[start : start + _LOOKUP].tolist()
            query = f"SELECT key, crc, vector FROM vectors WHERE key IN ({','.join('?' * len(asked))})"
            rows = self._database.execute(query, asked)
            sound = {key: blob for key, crc, blob in rows if isinstance(blob, bytes) and _checksum(key, blob) == crc}
            found = [at for at, key in enumerate(asked) if key in sound]
            if found:
                blobs = b"".join(sound[asked[at]] for at in found)
                yield start + np.array(found), np.frombuffer(blobs, np.float32).reshape(len(found), -1)

    def write(self, keys: Keys, vectors: Vectors) -> None:
        blobs = (vector.tobytes() for vector in vectors)
        self._unsaved += [(key, _checksum(key, blob), blob) for key, blob in zip(keys.tolist(), blobs, strict=True)]
        if time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
            self._save()

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        rows = self._unsaved
        self._unsaved = []
        if rows:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        self._saved_at = time.monotonic()


def _checksum(key: bytes, blob: bytes) -> int:
    return zlib.crc32(blob, zlib.crc32(key))
