"""One KG as a typed graph: nodes, which are entities or values, and the facts that join them."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.io.cache_limit import hold
from kgnli.kg.arrays import NO_ID, Ids, mapping_of, position, taken
from kgnli.kg.edges import Entity
from kgnli.kg.fact_ids import fact_id
from kgnli.kg.qualifiers import UNIT
from kgnli.kg.schema import Schema, derive_schema
from kgnli.kg.tables import FACT_DEFAULTS, FORMAT_VERSION, damaged, read_manifest, read_tables, verify
from kgnli.kg.text import UNDIRECTED, relation_key, tidy
from kgnli.kg.values import Kind, Value
from kgnli.kg.wording import Wording

_SHORT_IRI = re.compile(r"(?:([A-Za-z]+)[:_])?([A-Za-z]{0,4}\d{2,})")
ATTRIBUTES = pa.list_(pa.struct([("name", pa.string()), ("value", pa.string())]))


class Graph:
    """A concept is a name in lower case. Nodes are sorted by theirs, and facts by head's, relation and tail's.

    A fact that is only a sentence has that for its head, and NO_ID for its relation and tail.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.name = name
        hold(folder, self)
        self.manifest = read_manifest(folder)
        verify(folder, self.manifest)
        try:
            tables = read_tables(folder)
            if self.manifest["format_version"] < FORMAT_VERSION:
                from kgnli.kg.migration import migrated

                tables = migrated(folder, tables)
        except (OSError, ValueError, EOFError, KeyError) as error:
            raise damaged(folder, error) from None
        self._tables = tables
        self.concepts: pa.Array = tables["concepts"]["text"]
        self.nodes: pa.RecordBatch = tables["nodes"]
        self.node_concept: Ids = self.nodes["concept"].to_numpy()
        self.node_kind: Ids = self.nodes["kind"].to_numpy()
        facts = tables["facts"]
        self.columns = {name: np.broadcast_to(default, len(facts)) for name, default in FACT_DEFAULTS.items()}
        self.columns |= {name: facts[name].to_numpy(zero_copy_only=False) for name in facts.schema.names}
        self.relation: Ids = self.columns["relation"]
        self.weight: NDArray[np.float32] = self.columns["weight"]
        self.relations: list[str] = self.manifest["relations"]
        self._wordings = Wording(self.manifest), Wording.of_thesis(self.manifest)

    def __len__(self) -> int:
        return len(self.relation)

    @cached_property
    def head(self) -> Ids:
        """Each fact's concept. `columns` has its node."""
        return self.node_concept[self.columns["head"]]

    @cached_property
    def tail(self) -> Ids:
        return mapping_of(self.node_concept)[self.columns["tail"]]

    @cached_property
    def relation_keys(self) -> list[str]:
        return [relation_key(name) for name in self.relations]

    @cached_property
    def schema(self) -> Schema:
        stored = self.manifest.get("schema")
        return Schema.model_validate(stored) if stored else derive_schema(self._tables, self.relations)

    @cached_property
    def _has_ids(self) -> bool:
        """Whether any entity has one of its own."""
        return bool(self.nodes["id"].to_numpy().max() != NO_ID)

    @property
    def spellings(self) -> pa.Array:
        """The names that nodes and facts point to, with their capitals."""
        return self._tables["spellings"]["name"]

    def concept_id(self, name: str) -> int | None:
        return position(self.concepts, name)

    def nodes_of(self, concept: int) -> range:
        return range(*self.node_concept.searchsorted(np.array((concept, concept + 1), np.int32)).tolist())

    def node_with_id(self, identifier: str) -> int | None:
        """An IRI is also known by its short form, as `SYMP:0000099`."""
        ids = self._tables["ids"]["text"]
        at = position(ids, identifier)
        short = _SHORT_IRI.fullmatch(identifier)
        if at is None and short:
            ending = rf"[/#]{short[1]}[:_/]{short[2]}$" if short[1] else rf"[/#]{short[2]}$"
            at = pc.index(pc.match_substring_regex(ids, ending, ignore_case=True), True).as_py()
            at = None if at < 0 else at
        node = NO_ID if at is None else pc.index(self.nodes["id"], at).as_py()
        return None if node == NO_ID else int(node)

    def name_of(self, node: int) -> str:
        return self._spelled(self.nodes["spelling"][node].as_py(), node)

    def name_at(self, row: int, end: str) -> str:
        """The `head` or the `tail` of a triple, as that row of its source spells it."""
        return self._spelled(self.columns[f"{end}_spelling"][row], self.columns[end][row])

    def entity(self, node: int) -> Entity:
        """One that its source gives only a name has that for its id."""
        (row,) = self.nodes.slice(node, 1).to_pylist()
        name = self.name_of(node)
        identifier = name if row["id"] == NO_ID else self._tables["ids"]["text"][row["id"]].as_py()
        return Entity(identifier, name, tuple(row["aliases"] or ()), tuple(row["types"] or ()), row["description"])

    def has_id(self, node: int) -> bool:
        return bool(self.nodes["id"][node].as_py() != NO_ID)

    def entities(self, name: str) -> list[Entity]:
        """Those of this concept of which the source says more than their names."""
        concept = self.concept_id(name) if self._has_ids else None
        return [] if concept is None else [self.entity(node) for node in self.nodes_of(concept) if self.has_id(node)]

    def value(self, row: int) -> Value | None:
        """A fact's tail, unless that is an entity."""
        node = int(self.columns["tail"][row])
        if node == NO_ID or self.node_kind[node] == Kind.ENTITY:
            return None
        (own,) = self.nodes.slice(node, 1).to_pylist()
        (qualifiers,) = self.qualifiers(np.array([row]))
        unit = own["unit"] or qualifiers.get(UNIT, "")
        return Value.of(Kind(own["kind"]), self.name_at(row, "tail"), own["number"], unit)

    def senses(self, end: str) -> Ids:
        """A number for the source's id at this end of each fact, or else for its spelling. WordNet's are synsets."""
        ids = self.columns[f"{end}_id"]
        return np.where(ids == NO_ID, len(self._tables["ids"]) + self.columns[f"{end}_spelling"], ids)

    def texts(self, table: str) -> pa.Array:
        return self._tables[table]["text"]

    def qualifiers(self, rows: Ids) -> list[dict[str, str]]:
        return [json.loads(text) if text else {} for text in self._texts("qualifiers", "qualifiers", rows)]

    def own_sentences(self, rows: Ids) -> list[str | None]:
        """Where the source words a triple itself."""
        return self._texts("sentences", "sentence", rows)

    def wording(self, thesis: bool = False) -> Wording:
        """The graph's own, or the thesis's whichever the graph has."""
        return self._wordings[thesis]

    def sentences(self, rows: Ids, thesis: bool = False) -> list[str]:
        wording = self.wording(thesis)
        return self._worded(rows, wording, self._names(rows) if wording.uses_names else self.ends(rows))

    def _worded(self, rows: Ids, wording: Wording, ends: list[pa.Array]) -> list[str]:
        heads, tails = (column.to_pylist() for column in ends)
        relations = self.relation[rows].tolist()
        own = self.own_sentences(rows)
        if NO_ID in relations:
            texts = self.texts("spellings").take(self.columns["head_spelling"][rows]).to_pylist()
            own = [tidy(text) if kind == NO_ID else one for one, text, kind in zip(own, texts, relations, strict=True)]
        names = [*self.relations, ""]
        qualifiers = self.qualifiers(rows)
        return list(map(wording.sentence, heads, map(names.__getitem__, relations), tails, qualifiers, own))

    def facts(self, rows: Ids) -> pa.Table:
        """These rows under the augmented parquet's field names."""
        ends = self.ends(rows)
        names = self._names(rows)
        sentences = self._worded(rows, self.wording(), names if self.wording().uses_names else ends)
        head_id, tail_id = (self._source_ids(rows, end) for end in ("head", "tail"))
        return pa.table(
            {
                "kg": pa.repeat(self.name, len(rows)),
                "triple_id": pa.array(rows, pa.int64()),
                "head": ends[0],
                "relation": taken(pa.array(self.relations, pa.string()), self.relation[rows]),
                "tail": ends[1],
                "head_id": head_id,
                "tail_id": tail_id,
                "weight": self.weight[rows],
                "sentence": pa.array(sentences, pa.string()),
                "fact_id": pa.array(self._fact_ids(rows, ends), pa.string()),
                "head_name": names[0],
                "tail_name": names[1],
                "attributes": pa.array(self._attributes(rows), ATTRIBUTES),
            }
        )

    def ends(self, rows: Ids) -> list[pa.Array]:
        """The concepts of the heads and of the tails."""
        return [
            self._of_triples(rows, self.concepts, self.node_concept[self.columns[end][rows]])
            for end in ("head", "tail")
        ]

    def with_relations(self, rows: Ids, keys: Iterable[str]) -> NDArray[np.bool_]:
        wanted = set(keys)
        return np.isin(self.relation[rows], [at for at, key in enumerate(self.relation_keys) if key in wanted])

    def _of_triples(self, rows: Ids, strings: pa.Array, ids: Ids) -> pa.Array:
        if self.manifest["sentences"]:
            ids = np.where(self.relation[rows] == NO_ID, NO_ID, ids)
        return taken(strings, ids).cast(pa.string())

    def _spelled(self, spelling: int, node: int) -> str:
        if self.node_kind[node] == Kind.ENTITY:
            return str(self.spellings[spelling].as_py())
        return " ".join(self.texts("spellings")[spelling].as_py().split())

    def _names(self, rows: Ids) -> list[pa.Array]:
        """An underscore is a space in an entity's name, and not in a value."""
        spelled = [self.columns[f"{end}_spelling"][rows] for end in ("head", "tail")]
        heads, tails = (self._of_triples(rows, self.spellings, ids) for ids in spelled)
        is_value = self.node_kind[self.columns["tail"][rows]] != Kind.ENTITY
        if is_value.any():
            texts = self._of_triples(rows, self.texts("spellings"), spelled[1])
            tails = pc.if_else(is_value, pc.replace_substring_regex(texts, r"\s+", " "), tails)
        return [heads, tails]

    def _source_ids(self, rows: Ids, end: str) -> pa.Array:
        ids = self._of_triples(rows, self.texts("ids"), self.columns[f"{end}_id"][rows])
        if not ids.null_count:
            return ids
        return pc.coalesce(ids, self._of_triples(rows, self.texts("spellings"), self.columns[f"{end}_spelling"][rows]))

    def _fact_ids(self, rows: Ids, ends: list[pa.Array]) -> Iterable[str]:
        def identity(end: str, concepts: pa.Array) -> Any:
            """An entity is known by its id, and any other end by its concept, however it is spelled."""
            if not self._has_ids:
                return concepts.to_pylist()
            ids = self.columns[f"{end}_id"][rows]
            is_entitys = self.nodes["id"].to_numpy()[self.columns[end][rows]] == ids
            return pc.coalesce(taken(self.texts("ids"), np.where(is_entitys, ids, NO_ID)), concepts).to_pylist()

        heads = self.concepts.take(self.node_concept[self.columns["head"][rows]]) if ends[0].null_count else ends[0]
        keys = map([*self.relation_keys, None].__getitem__, self.relation[rows].tolist())
        qualifiers = self._texts("qualifiers", "qualifiers", rows)
        return map(fact_id, identity("head", heads), keys, identity("tail", ends[1]), qualifiers)

    def _attributes(self, rows: Ids) -> list[list[tuple[str, str]]]:
        provenance = self._texts("provenance", "provenance", rows)
        parts = zip(self.qualifiers(rows), provenance, self.columns["is_directed"][rows].tolist(), strict=True)
        return [
            sorted((own | json.loads(more or "{}") | ({} if is_directed else UNDIRECTED)).items())
            if own or more or not is_directed
            else []
            for own, more, is_directed in parts
        ]

    def _texts(self, table: str, column: str, rows: Ids) -> list[Any]:
        texts = self.texts(table)
        return list(taken(texts, self.columns[column][rows]).to_pylist()) if len(texts) else [None] * len(rows)
