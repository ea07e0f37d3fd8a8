"""The graph store: a folder of memory-mapped arrays. `docs/architecture.md` lists its files."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from kgnli.io.checksums import verify_checksums
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.kg.edges import Entity
from kgnli.kg.file_paths import without_folders
from kgnli.kg.text import relation_key
from kgnli.kg.wording import Wording

FORMAT_VERSION = 2
MANIFEST = "graph.json"
NO_ID = -1  # The relation and tail of a fact that is only a sentence.

# Files that only some graphs have, and none of format 1, each with the arrays that point into it.
DETAILS = {
    "names": ("head_name", "tail_name"),
    "entities": ("head_entity", "tail_entity"),
    "annotations": ("annotation",),
}
ATTRIBUTES = pa.list_(pa.struct([("name", pa.string()), ("value", pa.string())]))
_TWO_LETTERS = ["".join(each) for each in product("abcdefghijklmnopqrstuvwxyz234567", repeat=2)]  # Base 32.
_REBUILD = "Delete the folder, and it is built again (in a workspace, by `dvc repro`)."
Ids = NDArray[np.integer[Any]]


def write_strings(path: Path, strings: pa.Array) -> None:
    write_table(path, pa.record_batch({"text": strings}))


def write_table(path: Path, batch: pa.RecordBatch) -> None:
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


def content_hash(folder: Path, manifest: Mapping[str, Any]) -> str:
    """Of all that bears on results. A graph that format 1 could hold keeps the hash that it had then."""
    unused = () if "english" in manifest else ("names", *DETAILS["names"])
    files = [
        hash_value({file.name: hash_path(file) for file in folder.glob(pattern) if file.stem not in unused})
        for pattern in ("*.npy", "*.arrow")
    ]
    return hash_value([*files, *(manifest[key] for key in ("relations", "templates", "english") if key in manifest)])


def verify(folder: Path, manifest: Mapping[str, Any]) -> None:
    if manifest["format_version"] > 1:
        verify_checksums(folder, _REBUILD)
    elif not {"relations", "templates"} <= manifest.keys() or manifest.get("hash") != content_hash(folder, manifest):
        raise _damaged(folder, ValueError("its files have changed since they were written"))


def is_whole(folder: Path) -> bool:
    try:
        verify(folder, read_manifest(folder))
    except InputError:
        return False
    return True


def fact_id(*parts: str | None) -> str:
    """Ten letters and digits that depend on nothing but the fact."""
    bits = xxhash.xxh3_64_intdigest("\0".join(filter(None, parts)).encode())
    return "".join([_TWO_LETTERS[bits >> shift & 1023] for shift in (54, 44, 34, 24, 14)])


class Graph:
    """One KG. A fact's id is its row; rows are sorted by head, relation and tail, and names by code point."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.name = name
        self.manifest = read_manifest(folder)
        verify(folder, self.manifest)

        def array(name: str) -> NDArray[Any]:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        def strings(name: str) -> pa.Array:
            return table(name).column(0)

        def table(name: str) -> pa.RecordBatch:
            return pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).get_batch(0)

        try:
            self.concepts = strings("concepts")
            self._spellings = strings("spellings")
            self._words = strings("words")
            self.head = array("head")
            self.relation = array("relation")
            self.tail = array("tail")
            self.weight = array("weight")
            self.head_spelling = array("head_spelling")
            self.tail_spelling = array("tail_spelling")
            self._head_start = array("head_start")
            self._word_start = array("word_start")
            self._word_concepts = array("word_concepts")
            self._link_keys = array("link_keys")
            self._link_rows = array("link_rows")
            self.details = {kind: table(kind) for kind in DETAILS if (folder / f"{kind}.arrow").exists()}
            self._pointers = {name: array(name) for kind in self.details for name in DETAILS[kind]}
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(folder, error) from None
        self.relations: list[str] = self.manifest["relations"]
        self._wordings = Wording(self.manifest), Wording.of_thesis(self.manifest)

    def __len__(self) -> int:
        return len(self.head)

    @cached_property
    def relation_keys(self) -> list[str]:
        return [relation_key(name) for name in self.relations]

    def concept_id(self, name: str) -> int | None:
        return position(self.concepts, name)

    def headed_by(self, concepts: Ids) -> Ids:
        """The facts whose head is one of these concepts."""
        return ranges(self._head_start[concepts], self._head_start[concepts + 1])

    def with_head_word(self, word: str) -> Ids:
        """The facts that have this word in their head, or anywhere if they are only a sentence."""
        at = position(self._words, word)
        if at is None:
            return np.empty(0, np.int64)
        return self.headed_by(self._word_concepts[self._word_start[at] : self._word_start[at + 1]])

    def between(self, heads: Ids, tails: Ids) -> tuple[Ids, Ids, Ids]:
        """The facts from any of `heads` to any of `tails`, with each one's positions in those two arrays."""
        keys = (heads.astype(np.int64)[:, None] * len(self.concepts) + tails).ravel()
        first, last = np.searchsorted(self._link_keys, (keys, keys + 1))
        head_at, tail_at = np.divmod(np.repeat(np.arange(len(keys)), last - first), max(len(tails), 1))
        return self._link_rows[ranges(first, last)], head_at, tail_at

    def pointers(self, name: str) -> Ids:
        """One of the arrays in `DETAILS`. Where the graph has no such details, it is all NO_ID."""
        return self._pointers.get(name, np.broadcast_to(np.int32(NO_ID), len(self)))

    def name_at(self, row: int, end: str) -> str:
        """The `head` or the `tail` of a triple, as its source spells it."""
        name = self.pointers(f"{end}_name")[row]
        if name != NO_ID:
            return str(self.details["names"].column(0)[name].as_py())
        return str(self.concepts[getattr(self, end)[row]].as_py())

    def entities(self, name: str) -> list[Entity]:
        if "entities" not in self.details or (concept := self.concept_id(name)) is None:
            return []
        table = self.details["entities"]
        found = table.filter(pc.equal(table["concept"], concept)).drop_columns("concept").to_pylist()
        return [Entity(**each | {"aliases": tuple(each["aliases"])}) for each in found]

    def wording(self, thesis: bool = False) -> Wording:
        """The graph's own, or the thesis's whichever the graph has."""
        return self._wordings[thesis]

    def own_sentences(self, rows: Ids) -> list[str | None]:
        """Where the source words a triple itself."""
        return [each and each["sentence"] for each in self._annotations(rows)]

    def sentences(self, rows: Ids, thesis: bool = False) -> list[str]:
        wording = self.wording(thesis)
        names = self._names(rows) if wording.uses_names else self.ends(rows)
        heads, tails = (column.to_pylist() for column in names)
        relations = self.relation[rows].tolist()
        sentence = wording.sentence
        own = self.own_sentences(rows)
        if NO_ID in relations:
            spellings = self._spellings.take(self.head_spelling[rows]).to_pylist()
            own = [text if kind == NO_ID else one for one, text, kind in zip(own, spellings, relations, strict=True)]
        triples = zip(own, heads, relations, tails, strict=True)
        return [text or sentence(head, self.relations[relation], tail) for text, head, relation, tail in triples]

    def facts(self, rows: Ids) -> pa.Table:
        """These rows under the augmented parquet's field names."""
        head, tail = self.ends(rows)
        names = self._names(rows)
        sentences = self.sentences(rows)
        keys = [self.relation_keys[at] if at != NO_ID else None for at in self.relation[rows].tolist()]
        ids = [self._of_triples(rows, self._spellings, end) for end in (self.head_spelling, self.tail_spelling)]
        # An entity is known by its id, and any other end by its concept, however it is spelled.
        ends = [
            pc.coalesce(self._detail("entities", f"{end}_entity", rows), own).to_pylist()
            for end, own in (("head", self.concepts.take(self.head[rows]).cast(pa.string())), ("tail", tail))
        ]
        # A store from release 0.1 has the folders still.
        attributes = [
            list(without_folders(each["attributes"]).items()) if each else [] for each in self._annotations(rows)
        ]
        return pa.table(
            {
                "kg": pa.repeat(self.name, len(rows)),
                "triple_id": pa.array(rows, pa.int64()),
                "head": head,
                "relation": self._of_triples(rows, pa.array(self.relations, pa.string()), self.relation),
                "tail": tail,
                "head_id": ids[0],
                "tail_id": ids[1],
                "weight": self.weight[rows],
                "sentence": pa.array(sentences, pa.string()),
                "fact_id": pa.array(map(fact_id, ends[0], keys, ends[1]), pa.string()),
                "head_name": names[0],
                "tail_name": names[1],
                "attributes": pa.array(attributes, ATTRIBUTES),
            }
        )

    def with_relations(self, rows: Ids, keys: Iterable[str]) -> NDArray[np.bool_]:
        wanted = set(keys)
        return np.isin(self.relation[rows], [at for at, key in enumerate(self.relation_keys) if key in wanted])

    def _of_triples(self, rows: Ids, strings: pa.Array, ids: Ids) -> pa.Array:
        return strings.take(pa.array(ids[rows], mask=self.relation[rows] == NO_ID)).cast(pa.string())

    def ends(self, rows: Ids) -> list[pa.Array]:
        return [self._of_triples(rows, self.concepts, end) for end in (self.head, self.tail)]

    def _names(self, rows: Ids) -> list[pa.Array]:
        spelled = (self._detail("names", name, rows) for name in DETAILS["names"])
        return list(map(pc.coalesce, spelled, self.ends(rows)))

    def _detail(self, kind: str, name: str, rows: Ids) -> pa.Array:
        if kind not in self.details:
            return pa.nulls(len(rows), pa.string())
        ids = self._pointers[name][rows]
        return self.details[kind].column(0).take(pa.array(ids, mask=ids == NO_ID)).cast(pa.string())

    def _annotations(self, rows: Ids) -> list[Any]:
        if "annotations" not in self.details:
            return [None] * len(rows)
        return [text and json.loads(text) for text in self._detail("annotations", "annotation", rows).to_pylist()]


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
    return np.append(ids[:1], ids[1:].compress(ids[1:] != ids[:-1]))


def position(strings: pa.Array, text: str) -> int | None:
    at = bisect_left(strings, text, key=lambda scalar: scalar.as_py())
    return at if at < len(strings) and strings[at].as_py() == text else None


def _damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"the graph store is missing or damaged ({error})", _REBUILD, file=folder)
