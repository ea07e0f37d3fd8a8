"""A model's replies on disk, so that a stopped trial resumes and repeats no call."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from kgnli.io.cache import cache_root
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_value
from kgnli.trials.models.base import Reply


class ReplyCache:
    """By the hash of the prompt, whose text is not stored. Threads may share it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = threading.Lock()
        database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
        database.execute("CREATE TABLE IF NOT EXISTS scores (key TEXT PRIMARY KEY, scores TEXT NOT NULL)")
        database.execute("CREATE TABLE IF NOT EXISTS models (kind TEXT, said TEXT, PRIMARY KEY (kind, said))")

    def get(self, key: str) -> Reply | None:
        with self._lock:
            query = "SELECT reply, scores FROM replies LEFT JOIN scores USING (key) WHERE key = ?"
            row = self._database.execute(query, (key,)).fetchone()
        return None if row is None else Reply(row[0], scores=row[1] and json.loads(row[1]))

    def put(self, replies: Mapping[str, Reply]) -> None:
        """All but the failed ones."""
        texts = [(key, reply.text) for key, reply in replies.items() if reply.text is not None]
        scores = [(key, json.dumps(reply.scores)) for key, reply in replies.items() if reply.scores]
        with self._lock, self._database:
            self._database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", texts)
            self._database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", scores)

    def said(self, kind: str) -> set[str]:
        """All that a server has said of the model whose replies these are, in one kind of place."""
        with self._lock:
            return {said for (said,) in self._database.execute("SELECT said FROM models WHERE kind = ?", (kind,))}

    def note(self, kind: str, said: Iterable[str | None]) -> None:
        with self._lock, self._database:
            rows = [(kind, each) for each in said if each]
            self._database.executemany("INSERT OR IGNORE INTO models VALUES (?, ?)", rows)

    def clear(self) -> None:
        with self._lock, self._database:
            self._database.execute("DELETE FROM replies")
            self._database.execute("DELETE FROM scores")
            self._database.execute("DELETE FROM models")


@contextmanager
def open_cache(identity: object) -> Iterator[ReplyCache]:
    """One file for each model. For None, nothing is kept."""
    path = cache_root() / "replies" / f"{hash_value(identity)[:32]}.sqlite"
    if identity is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(
            sqlite3.connect(":memory:" if identity is None else path, 60, check_same_thread=False)
        ) as database:
            yield ReplyCache(database)
    except sqlite3.DatabaseError as error:
        remedy = "Check the free space. If the file is damaged, delete it; the model is then asked again."
        raise InputError(f"the cache of replies cannot be used ({error})", remedy, file=path) from None
