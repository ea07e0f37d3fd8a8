"""Encoded sentences, kept between runs and shared between processes."""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from embeddings.text.encoder import Encoder, Vectors
from kgio.cache import cache_root
from kgio.errors import InputError
from kgio.hashing import hash_value
from kgio.progress import log, progress

_SAVE_EVERY_SECONDS = 5
_LOOKUP = 900  # Old SQLite builds take at most 999 variables.


class VectorCache:
    """One SQLite file for each model, revision, precision, pooling and length cut; in it, a row for each text."""

    def __init__(self, encoder: Encoder, max_tokens: int) -> None:
        self._encoder, self._max_tokens = encoder, max_tokens
        key = hash_value([encoder.describe(), "mean of all tokens, unit length", max_tokens])
        self.path = cache_root() / "vectors" / f"{key[:32]}.sqlite"
        self.encoded = 0  # How many sentences went through the model.

    def vectors(self, sentences: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Batches of positions in `sentences`, which are distinct, and their vectors. What is missing is encoded."""
        missing: list[int] = []
        with self._database() as database:
            for start in range(0, len(sentences), _LOOKUP):
                found = _read(database, sentences[start : start + _LOOKUP])
                missing += [at for at, blob in enumerate(found, start) if blob is None]
                if hits := [at for at, blob in enumerate(found, start) if blob is not None]:
                    yield hits, np.frombuffer(b"".join(filter(None, found)), np.float32).reshape(len(hits), -1)
            if missing:
                if len(sentences) >= 5000:
                    log.info(
                        "%s facts to encode; %s are cached", f"{len(missing):,}", f"{len(sentences) - len(missing):,}"
                    )
                for batch, vectors in self._encode(database, [sentences[at] for at in missing]):
                    yield [missing[at] for at in batch], vectors

    def _encode(self, database: sqlite3.Connection, sentences: list[str]) -> Iterator[tuple[list[int], Vectors]]:
        unsaved: list[tuple[bytes, int, bytes]] = []
        saved_at = time.monotonic()
        self._encoder.load()
        with progress("Encoding", len(sentences), "facts") as bar:
            for batch, vectors in self._encoder.encode(sentences, self._max_tokens):
                for at, vector in zip(batch, vectors, strict=True):
                    key, blob = _key(sentences[at]), vector.tobytes()
                    unsaved.append((key, zlib.crc32(key + blob), blob))
                if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    _write(database, unsaved)
                    unsaved, saved_at = [], time.monotonic()
                self.encoded += len(batch)
                bar.update(len(batch))
                yield batch, vectors
        _write(database, unsaved)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=600)) as database:
                database.execute("PRAGMA page_size = 32768")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, crc INTEGER, vector BLOB)")
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            remedy = (
                "Check the free space and permissions there, or move the cache with KGNLI_CACHE. Saved vectors stay."
            )
            raise InputError(f"the vector cache cannot be used ({error})", remedy, file=self.path) from error
        except sqlite3.DatabaseError as error:
            remedy = "Delete the file, and its facts are encoded again. No finished output needs it."
            raise InputError(f"the vector cache is damaged ({error})", remedy, file=self.path) from error


def _key(sentence: str) -> bytes:
    return hashlib.blake2b(sentence.encode(), digest_size=16).digest()


def _read(database: sqlite3.Connection, sentences: Sequence[str]) -> list[bytes | None]:
    """SQLite does not check a blob's bytes, so each has a checksum. One that fails counts as missing."""
    keys = [_key(sentence) for sentence in sentences]
    rows = database.execute(f"SELECT key, crc, vector FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys)
    sound = {key: blob for key, crc, blob in rows if isinstance(blob, bytes) and zlib.crc32(key + blob) == crc}
    return [sound.get(key) for key in keys]


def _write(database: sqlite3.Connection, rows: list[tuple[bytes, int, bytes]]) -> None:
    with database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
