"""Several KGs as one graph, with their concepts joined by name."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.io.errors import InputError, suggest
from kgnli.kg.adjacency import Adjacency, build_adjacency
from kgnli.kg.arrays import Ids, distinct, mapping_of, position, ranges
from kgnli.kg.derived import derived
from kgnli.kg.edges import Entity
from kgnli.kg.store import Graph
from kgnli.kg.text import WHOLE_NAME, relation_key
from kgnli.kg.values import Kind
from kgnli.kg.word_index import WordIndex, build_word_index


class Nodes(NamedTuple):
    concept: Ids
    kind: Ids
    numbering: list[Ids]  # For each graph, the number here of each of its nodes.


class GraphUnion:
    """Fact ids run through the graphs in order. A fact that an earlier graph also has is never returned.

    `head`, `relation` and `tail` have an entry for each fact. A plain sentence's tail is the concept `nothing`.
    """

    def __init__(self, graphs: Sequence[Graph], relations: Sequence[str] = (), dropped: Sequence[str] = ()) -> None:
        """With `relations`, only their facts are returned; those of the `dropped` relations never are."""
        self.graphs = list(graphs)
        self.starts = np.cumsum([0, *map(len, graphs)])
        self.relations = [name for graph in graphs for name in graph.relations]
        self.relation_keys = [key for graph in graphs for key in graph.relation_keys]
        self.names = graphs[0].concepts
        # For each graph, the number here of each of its concepts, and last of NO_ID.
        self.numbering: list[Ids] = [np.arange(len(self.names) + 1, dtype=np.int32)]
        if len(graphs) > 1:
            self.names = pc.unique(pa.concat_arrays([graph.concepts for graph in graphs])).sort()
            self.numbering = [mapping_of(pc.index_in(each.concepts, self.names), len(self.names)) for each in graphs]
        self.nothing = len(self.names)
        self.first = self._first_statements() if len(graphs) > 1 else np.ones(len(self), bool)
        known = dict(zip(self.relation_keys, self.relations, strict=True))
        self._kept, self._dropped = ({_key_among(name, known) for name in names} for names in (relations, dropped))
        if relations or dropped:
            is_kept = np.array([*map(self._keeps, self.relation_keys), not relations])  # The last is a sentence's.
            self.first &= is_kept[self.relation]
        self.with_head_word = lru_cache(maxsize=100_000)(self._with_head_word)
        self.concept_id = lru_cache(maxsize=200_000)(lambda name: position(self.names, name))

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def identity(self) -> list[object]:
        """All that a structure derived from these graphs depends on."""
        return [[graph.manifest["hash"] for graph in self.graphs], sorted(self._kept), sorted(self._dropped)]

    @cached_property
    def head(self) -> Ids:
        return np.concatenate([own[graph.head] for graph, own in zip(self.graphs, self.numbering, strict=True)])

    @cached_property
    def tail(self) -> Ids:
        return np.concatenate([own[graph.tail] for graph, own in zip(self.graphs, self.numbering, strict=True)])

    @cached_property
    def relation(self) -> Ids:
        """A place in `relations`, or their count for a plain sentence."""
        parts = []
        offset = 0
        for graph in self.graphs:
            parts.append(mapping_of(offset + np.arange(len(graph.relations)), len(self.relations))[graph.relation])
            offset += len(graph.relations)
        return np.concatenate(parts)

    @cached_property
    def weight(self) -> np.ndarray:
        return self.column("weight")

    @cached_property
    def is_directed(self) -> NDArray[np.bool_]:
        return self.column("is_directed")

    @cached_property
    def qualifiers(self) -> Ids:
        """A number that is the same for facts with the same qualifiers, and NO_ID for none."""
        texts = [graph.texts("qualifiers") for graph in self.graphs]
        known = pc.unique(pa.concat_arrays(texts))
        pairs = zip(self.graphs, texts, strict=True)
        return np.concatenate([mapping_of(pc.index_in(own, known))[each.columns["qualifiers"]] for each, own in pairs])

    @cached_property
    def is_literal(self) -> NDArray[np.bool_]:
        """Whether each fact's tail is a value, through which no path goes on."""
        return (
            np.concatenate([mapping_of(graph.node_kind, Kind.ENTITY)[graph.columns["tail"]] for graph in self.graphs])
            > 0
        )

    @cached_property
    def triples(self) -> Ids:
        """Those that a retrieval may return."""
        return np.flatnonzero(self.first & (self.tail != self.nothing)).astype(np.int32)

    @cached_property
    def adjacency(self) -> Adjacency:
        def build() -> dict[str, np.ndarray]:
            nodes = self.nodes
            head, tail = map(self.node_at, ("head", "tail"))
            triples = self.triples
            ends = head[triples], self.relation[triples], tail[triples]
            return build_adjacency(triples, *ends, nodes.concept, nodes.kind, self.nothing, len(self.relations))

        return Adjacency(derived(self, "adjacency", build))

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(derived(self, "words", lambda: build_word_index(self.names)))

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([graph.columns[name] for graph in self.graphs])

    def node_at(self, end: str) -> Ids:
        """The `head` or the `tail` of each fact."""
        pairs = zip(self.graphs, self.nodes.numbering, strict=True)
        return np.concatenate([own[graph.columns[end]] for graph, own in pairs])

    def find(self, name: str) -> int | None:
        """The concept of this name, if a triple joins it to another."""
        at = self.concept_id(name)
        return at if at is not None and self.adjacency.degree[at] else None

    def named(self, names: Iterable[str]) -> Ids:
        return np.array(sorted({at for at in map(self.find, names) if at is not None}), np.int64)

    def name_in(self, fact: int, concept: int) -> str:
        """As this fact spells that end of it."""
        at = int(np.searchsorted(self.starts, fact, "right")) - 1
        return self.graphs[at].name_at(fact - int(self.starts[at]), "tail" if self.tail[fact] == concept else "head")

    def name_of(self, concept: int) -> str:
        """As the first KG that has it spells it most often."""
        return self.name_of_node(self.adjacency.nodes_of(concept)[0])

    def name_of_node(self, node: int) -> str:
        graph, own = self._origins(node)[0]
        return graph.name_of(own)

    def entities(self, node: int) -> list[Entity]:
        """What each KG says of it, if that is more than its name."""
        return [graph.entity(own) for graph, own in self._origins(node) if graph.has_id(own)]

    def nodes_with_id(self, identifier: str) -> list[int]:
        found = (
            (graph.node_with_id(identifier), own) for graph, own in zip(self.graphs, self.nodes.numbering, strict=True)
        )
        return [int(own[node]) for node, own in found if node is not None]

    def with_head_words(self, words: Iterable[str]) -> Ids:
        """The facts with any of these words in their head, in order."""
        return distinct(*map(self.with_head_word, words))

    def headed_by(self, name: str, relations: Iterable[str]) -> Ids:
        """The facts with exactly this head and one of these relation keys."""
        concept = self.concept_id(name)
        facts = self._headed_by(np.array([] if concept is None else [concept], np.int32))
        wanted = set(relations)
        is_wanted = np.array([*(key in wanted for key in self.relation_keys), False])
        return np.compress(is_wanted[self.relation[facts]], facts)

    def among(self, names: Sequence[str]) -> list[tuple[int, int, int, str]]:
        """The facts among these concepts: the places of head and tail in `names`, the id, and the relation key."""
        places = {concept: at for at, name in enumerate(names) if (concept := self.concept_id(name)) is not None}
        concepts = np.array(sorted(places), np.int32)
        facts = self._headed_by(concepts)
        tails = self.tail[facts]
        facts = facts[concepts.take(concepts.searchsorted(tails), mode="clip") == tails]
        columns = (column.tolist() for column in (self.head[facts], self.tail[facts], facts, self.relation[facts]))
        return [
            (places[head], places[tail], fact, self.relation_keys[relation])
            for head, tail, fact, relation in zip(*columns, strict=True)
        ]

    def facts(self, ids: Ids) -> pa.Table:
        """These facts, in this order, under the augmented parquet's field names."""
        rows, order = np.unique(ids, return_inverse=True)
        parts = [graph.facts(part) for graph, part in self.by_graph(rows) if len(part) or not len(ids)]
        return pa.concat_tables(parts).take(order)

    def sentences(self, ids: Ids, thesis: bool = False) -> list[str]:
        rows, order = np.unique(ids, return_inverse=True)
        sentences = [text for graph, part in self.by_graph(rows) for text in graph.sentences(part, thesis)]
        return [sentences[at] for at in order.tolist()]

    def ends(self, ids: Ids) -> list[list[str | None]]:
        """The heads and the tails of these facts, which are in order."""
        parts = [graph.ends(part) for graph, part in self.by_graph(ids)]
        return [[name for own in parts for name in own[end].to_pylist()] for end in (0, 1)]

    def by_graph(self, ids: Ids) -> list[tuple[Graph, Ids]]:
        """For sorted ids, each graph's rows."""
        parts = np.split(ids, np.searchsorted(ids, self.starts[1:-1]))
        return [(graph, part - start) for graph, part, start in zip(self.graphs, parts, self.starts, strict=False)]

    @cached_property
    def nodes(self) -> Nodes:
        """KGs share a value, and an entity whose name is no other's in either. Namesakes stay apart."""
        if len(self.graphs) == 1:
            (graph,) = self.graphs
            return Nodes(graph.node_concept, graph.node_kind, [mapping_of(np.arange(len(graph.nodes)))])
        keys = []
        namesakes = len(Kind)
        for graph, own in zip(self.graphs, self.numbering, strict=True):
            variant = graph.node_kind.astype(np.int64)
            entities = np.bincount(graph.node_concept[variant == Kind.ENTITY], minlength=len(own))
            shared = np.flatnonzero((variant == Kind.ENTITY) & (entities[graph.node_concept] > 1))
            variant[shared] = namesakes + np.arange(len(shared))
            namesakes += len(shared)
            keys.append(own[graph.node_concept].astype(np.int64) << 32 | variant)
        nodes = distinct(*keys)
        variant = nodes & 2**32 - 1
        kind = np.where(variant < len(Kind), variant, Kind.ENTITY).astype(np.int8)
        return Nodes((nodes >> 32).astype(np.int32), kind, [mapping_of(nodes.searchsorted(own)) for own in keys])

    def _origins(self, node: int) -> list[tuple[Graph, int]]:
        if len(self.graphs) == 1:
            return [(self.graphs[0], node)]
        name = self.names[self.nodes.concept[node]].as_py()
        return [
            (graph, own)
            for graph, numbering in zip(self.graphs, self.nodes.numbering, strict=True)
            if (concept := graph.concept_id(name)) is not None
            for own in graph.nodes_of(concept)
            if numbering[own] == node
        ]

    def _keeps(self, key: str) -> bool:
        return key not in self._dropped and (not self._kept or key in self._kept)

    def _headed_by(self, concepts: Ids) -> Ids:
        """Each graph's facts are sorted by their heads."""
        concepts = concepts.astype(np.int32, copy=False)
        parts = []
        for start, stop in zip(self.starts.tolist(), self.starts[1:].tolist(), strict=False):
            heads = self.head[start:stop]
            parts.append(start + ranges(heads.searchsorted(concepts), heads.searchsorted(concepts, "right")))
        ids = np.concatenate(parts)
        return np.compress(self.first[ids], ids)

    def _with_head_word(self, word: str) -> Ids:
        """A fact that is only a sentence may have the word anywhere."""
        if word.startswith(WHOLE_NAME):
            return self.headed_by(word.removeprefix(WHOLE_NAME), self.relation_keys)
        return self._headed_by(self.words.concepts_with(word))

    def _first_statements(self) -> NDArray[np.bool_]:
        """Whether no earlier graph has each fact, however it spells the relation."""
        _, key_of = np.unique([*self.relation_keys, ""], return_inverse=True)
        shape = self.nothing + 1, len(key_of), self.nothing + 1
        packed = np.ravel_multi_index((self.head, key_of[self.relation], self.tail), shape)
        _, triples = np.unique(packed, return_inverse=True)
        keys = triples * (int(self.qualifiers.max()) + 2) + self.qualifiers
        bounds = zip(self.starts, self.starts[1:], strict=False)
        return np.concatenate([~np.isin(keys[start:stop], keys[:start]) for start, stop in bounds])


def _key_among(relation: str, known: dict[str, str]) -> str:
    if relation_key(relation) not in known:
        raise InputError(f"the KG has no relation '{relation}'", suggest(relation, known.values()))
    return relation_key(relation)
