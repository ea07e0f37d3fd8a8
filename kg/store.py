"""The graph store: a folder of memory-mapped arrays. `docs/architecture.md` lists its files."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.kg.text import relation_key, sentence

FORMAT_VERSION = 1
MANIFEST = "graph.json"
NO_ID = -1  # The relation and tail of a fact that is only a sentence.

Ids = NDArray[np.integer[Any]]


def write_strings(path: Path, strings: pa.Array) -> None:
    batch = pa.record_batch({"text": strings})
    with pa.ipc.new_file(str(path), batch.schema) as writer:
        writer.write_batch(batch)


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        is_later = manifest["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise _damaged(folder, error) from None
    if is_later:
        cause = f"this graph store has format {manifest['format_version']}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=folder)
    return manifest


def content_hash(folder: Path, relations: Sequence[str], templates: Mapping[str, str]) -> str:
    return hash_value([hash_path(folder, "*.npy"), hash_path(folder, "*.arrow"), relations, templates])


def is_whole(folder: Path) -> bool:
    try:
        manifest = read_manifest(folder)
        return bool(manifest["hash"] == content_hash(folder, manifest["relations"], manifest["templates"]))
    except (InputError, KeyError):
        return False


class Graph:
    """One KG. A fact's id is its row; rows are sorted by head, relation and tail, and names by code point."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.manifest = read_manifest(folder)

        def array(name: str) -> NDArray[Any]:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        def strings(name: str) -> pa.Array:
            return pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).get_batch(0).column(0)

        try:
            self.concepts, self._spellings, self._words = strings("concepts"), strings("spellings"), strings("words")
            self.head, self.relation, self.tail = array("head"), array("relation"), array("tail")
            self.weight = array("weight")
            self.head_spelling, self.tail_spelling = array("head_spelling"), array("tail_spelling")
            self._head_start = array("head_start")
            self._word_start, self._word_concepts = array("word_start"), array("word_concepts")
            self._link_keys, self._link_rows = array("link_keys"), array("link_rows")
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(folder, error) from None
        self.relations: list[str] = self.manifest["relations"]
        self._templates: dict[str, str] = self.manifest["templates"]

    def __len__(self) -> int:
        return len(self.head)

    @cached_property
    def relation_keys(self) -> list[str]:
        return [relation_key(name) for name in self.relations]

    def concept_id(self, name: str) -> int | None:
        return _position(self.concepts, name)

    def headed_by(self, concepts: Ids) -> Ids:
        """The facts whose head is one of these concepts."""
        return ranges(self._head_start[concepts], self._head_start[concepts + 1])

    def with_head_word(self, word: str) -> Ids:
        """The facts that have this word in their head, or anywhere if they are only a sentence."""
        position = _position(self._words, word)
        if position is None:
            return np.empty(0, np.int64)
        return self.headed_by(self._word_concepts[self._word_start[position] : self._word_start[position + 1]])

    def between(self, heads: Ids, tails: Ids) -> tuple[Ids, Ids, Ids]:
        """The facts from any of `heads` to any of `tails`, with each one's positions in those two arrays."""
        keys = (heads.astype(np.int64)[:, None] * len(self.concepts) + tails).ravel()
        first, last = np.searchsorted(self._link_keys, (keys, keys + 1))
        head_at, tail_at = np.divmod(np.repeat(np.arange(len(keys)), last - first), max(len(tails), 1))
        return self._link_rows[ranges(first, last)], head_at, tail_at

    def facts(self, rows: Ids) -> pa.Table:
        """These rows under the augmented parquet's field names."""
        plain = self.relation[rows] == NO_ID
        spelling = self._spellings.take(self.head_spelling[rows]).to_pylist()

        def column(strings: pa.Array, ids: Ids) -> pa.Array:
            return strings.take(pa.array(ids[rows], mask=plain)).cast(pa.string())

        ends = {
            "head": column(self.concepts, self.head),
            "relation": column(pa.array(self.relations, pa.string()), self.relation),
            "tail": column(self.concepts, self.tail),
        }
        triples = zip(*(end.to_pylist() for end in ends.values()), spelling, strict=True)
        sentences = [text if r is None else sentence(h, r, t, self._templates) for h, r, t, text in triples]
        return pa.table(
            {
                "kg": pa.array([self.name] * len(rows), pa.string()),
                "triple_id": pa.array(rows, pa.int64()),
                **ends,
                "head_id": column(self._spellings, self.head_spelling),
                "tail_id": column(self._spellings, self.tail_spelling),
                "weight": self.weight[rows],
                "sentence": pa.array(sentences, pa.string()),
            }
        )

    def with_relations(self, rows: Ids, keys: Iterable[str]) -> NDArray[np.bool_]:
        wanted = set(keys)
        return np.isin(self.relation[rows], [at for at, key in enumerate(self.relation_keys) if key in wanted])


def ranges(starts: Ids, stops: Ids) -> Ids:
    """Every `range(start, stop)`, joined."""
    lengths = stops - starts
    joined: Ids = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return joined


def slices(ids: Ids, starts: Ids, stops: Ids) -> Ids:
    """`ids[ranges(starts, stops)]`, which this is faster than for a few long runs."""
    runs = map(slice, starts.tolist(), stops.tolist())
    return np.concatenate([ids[:0], *(ids[run] for run in runs)], dtype=np.int64)


def distinct(*parts: Ids) -> Ids:
    """All their ids once, in order. `np.unique` hashes them, which takes 20 to 50 times as long as this sort."""
    ids = np.sort(np.concatenate(parts or [np.empty(0, np.int64)]))
    return np.append(ids[:1], ids[1:][ids[1:] != ids[:-1]])


def _position(strings: pa.Array, text: str) -> int | None:
    at = bisect_left(strings, text, key=lambda scalar: scalar.as_py())
    return at if at < len(strings) and strings[at].as_py() == text else None


def _damaged(folder: Path, error: Exception) -> InputError:
    remedy = "Delete the folder, and it is built again (in a workspace, by `dvc repro`)."
    return InputError(f"the graph store is missing or damaged ({error})", remedy, file=folder)
