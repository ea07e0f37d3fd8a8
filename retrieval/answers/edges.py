"""The graph as questions see it, where a row's key, a qualified fact and its qualifiers are nodes too."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.arrays import NO_ID, Ids, distinct, mapping_of
from kgnli.kg.formats.naming import is_key_name
from kgnli.kg.qualifiers import UNIT
from kgnli.kg.schema import TYPE_RELATIONS
from kgnli.kg.text import relation_key, relation_words
from kgnli.kg.union import GraphUnion
from kgnli.kg.values import Kind, parse_column


class Predicate(NamedTuple):
    """A relation of the KG, or one that leads from a qualified fact, or to a key."""

    name: str
    origin: Literal["relation", "head", "tail", "qualifier", "key"] = "relation"
    of: str = ""  # The relation of the qualified fact.


@dataclass
class Edges:
    """The KGs' own nodes come first. Equal values are one node, whatever their spelling."""

    kind: Ids
    number: np.ndarray
    types: list[str] = field(default_factory=list)
    members: list[tuple[Ids, Ids]] = field(default_factory=list)  # Nodes and their types. A node's first is its main.
    predicates: dict[Predicate, int] = field(default_factory=dict)
    parts: list[tuple[Ids, Ids, Ids, Ids]] = field(default_factory=list)  # Heads, predicates, tails and facts.
    texts: list[pa.Array] = field(default_factory=list)  # Of the added nodes. Null for a qualified fact.
    mixed_units: set[int] = field(default_factory=set)  # Predicates whose numbers cannot be compared.

    def add(self, head: Ids, predicate: Predicate, tail: Ids, fact: Ids) -> None:
        number = self.predicates.setdefault(predicate, len(self.predicates))
        self.parts.append((head, np.full(len(head), number, np.int32), tail, fact))

    def add_values(self, texts: pa.Array) -> Ids:
        found = texts.dictionary_encode()
        parsed = parse_column(found.dictionary)
        is_ambiguous = (parsed.kinds == Kind.DATE) & (np.abs(parsed.numbers[0] - parsed.numbers[1]) > 0)
        numbers = np.where(np.isnan(parsed.numbers[0]), parsed.numbers[1], parsed.numbers[0])
        nodes = self.add_nodes(found.dictionary, np.where(is_ambiguous, Kind.TEXT, parsed.kinds), numbers)
        return np.asarray(nodes[found.indices.to_numpy()])

    def add_nodes(self, texts: pa.Array, kind: Ids, number: np.ndarray) -> Ids:
        self.texts.append(texts.cast(pa.large_string()))
        self.kind = np.append(self.kind, kind).astype(np.int8)
        self.number = np.append(self.number, number)
        return np.arange(len(self.kind) - len(texts), len(self.kind), dtype=np.int32)

    def type_number(self, name: str) -> int:
        if name not in self.types:
            self.types.append(name)
        return self.types.index(name)

    def main_types(self) -> Ids:
        main = np.full(len(self.kind), NO_ID, np.int32)
        for nodes, types in reversed(self.members):
            main[nodes[::-1]] = types[::-1]
        return main

    def canonical(self) -> Ids:
        """For each node, the first that has its value."""
        same = np.arange(len(self.kind), dtype=np.int32)
        for kind in (Kind.NUMBER, Kind.DATE, Kind.BOOLEAN):
            nodes = np.flatnonzero(self.kind == kind)
            _, first, places = np.unique(self.number[nodes], return_index=True, return_inverse=True)
            same[nodes] = nodes[first][places]
        return same


def gather_edges(graphs: GraphUnion) -> Edges:
    edges = Edges(graphs.nodes.kind, np.full(len(graphs.nodes.kind), np.nan))
    for graph, numbering in zip(graphs.graphs, graphs.nodes.numbering, strict=True):
        edges.number[numbering[:-1]] = graph.nodes["number"].to_numpy()
        found = graph.nodes["types"].flatten().dictionary_encode()
        numbers = np.array(list(map(edges.type_number, found.dictionary.to_pylist())), np.int32)
        owners = graph.nodes["types"].value_parent_indices().to_numpy()
        edges.members.append((numbering[owners], numbers[found.indices.to_numpy()]))
    facts = graphs.triples
    head = graphs.node_at("head")[facts]
    tail = graphs.node_at("tail")[facts]
    names = dict(zip(reversed(graphs.relation_keys), reversed(graphs.relations), strict=True))
    numbered = [
        edges.predicates.setdefault(Predicate(names[key]), len(edges.predicates)) for key in graphs.relation_keys
    ]
    predicate = mapping_of(np.array(numbered, np.int32))[graphs.relation[facts]]
    both_ways = ~graphs.is_directed[facts]
    edges.parts += [
        (head, predicate, tail, facts),
        (tail[both_ways], predicate[both_ways], head[both_ways], facts[both_ways]),
    ]
    _add_stated_types(edges, graphs)
    _add_keys(edges, graphs)
    _add_qualified_facts(edges, graphs)
    _find_mixed_units(edges, graphs)
    return edges


def _add_stated_types(edges: Edges, graphs: GraphUnion) -> None:
    """A bare table gives them as facts."""
    head, predicate, tail, _ = edges.parts[0]
    stating = [at for each, at in edges.predicates.items() if relation_key(each.name) in TYPE_RELATIONS]
    rows = np.flatnonzero(np.isin(predicate, stating) & (edges.kind[tail] == Kind.ENTITY))
    rows = rows[edges.main_types()[head[rows]] == NO_ID]
    classes, places = np.unique(tail[rows], return_inverse=True)
    numbers = np.array([edges.type_number(graphs.name_of_node(node)) for node in classes.tolist()], np.int32)
    edges.members.append((head[rows], numbers[places]))


def _add_keys(edges: Edges, graphs: GraphUnion) -> None:
    for graph, numbering in zip(graphs.graphs, graphs.nodes.numbering, strict=True):
        first = pc.list_slice(graph.nodes["types"], 0, 1)
        for kind, column in graph.manifest.get("key_columns", {}).items():
            own = first.value_parent_indices().filter(pc.equal(first.flatten(), kind)).to_numpy()
            if is_key_name(column) and len(own):
                ids = graph.texts("ids").take(graph.nodes["id"].take(own))
                keys = edges.add_values(pc.replace_substring_regex(ids, "^[^:]*:", "", max_replacements=1))
                edges.add(numbering[own], Predicate(column, "key"), keys, np.full(len(own), NO_ID, np.int32))


def _add_qualified_facts(edges: Edges, graphs: GraphUnion) -> None:
    """Each fact of a relation that has qualifiers. Its type is the relation."""
    head, predicate, tail, facts = edges.parts[0]
    qualified = np.flatnonzero(graphs.qualifiers[facts] != NO_ID)
    predicates = list(edges.predicates)
    main = edges.main_types()
    for number in distinct(predicate[qualified]).tolist():
        rows = np.flatnonzero(predicate == number)
        qualifiers = [each for graph, own in graphs.by_graph(facts[rows]) for each in graph.qualifiers(own)]
        names = sorted({name for each in qualifiers for name in each} - {UNIT})
        if not names:
            continue
        relation = predicates[number].name
        nodes = edges.add_nodes(pa.nulls(len(rows), pa.string()), np.zeros(len(rows), int), np.full(len(rows), np.nan))
        own_type = relation_words(relation)
        is_taken = any(relation_key(each) == relation_key(own_type) for each in edges.types)
        edges.members.append((nodes, np.full(len(rows), edges.type_number(own_type + " record" * is_taken), np.int32)))
        for origin, ends in (("head", head[rows]), ("tail", tail[rows])):
            kind = main[ends[0]]
            name = edges.types[kind] if kind != NO_ID and origin == "head" else relation if origin == "tail" else origin
            edges.add(nodes, Predicate(name, "head" if origin == "head" else "tail", relation), ends, facts[rows])
        for name in names:
            own = np.flatnonzero([name in each for each in qualifiers])
            values = edges.add_values(pa.array([str(qualifiers[at][name]) for at in own]))
            edges.add(nodes[own], Predicate(name, "qualifier", relation), values, facts[rows[own]])


def _find_mixed_units(edges: Edges, graphs: GraphUnion) -> None:
    for graph in graphs.graphs:
        units = graph.nodes["unit"].dictionary_encode()
        of_node = mapping_of(units.indices.fill_null(NO_ID).to_numpy())
        named = [
            json.loads(each).get(UNIT) if f'"{UNIT}"' in each else None
            for each in graph.texts("qualifiers").to_pylist()
        ]
        others = pa.array(named, pa.string()).dictionary_encode().indices.fill_null(NO_ID).to_numpy()
        of_qualifiers = mapping_of(np.where(others == NO_ID, NO_ID, others + len(units.dictionary)))
        unit = np.maximum(of_node[graph.columns["tail"]], of_qualifiers[graph.columns["qualifiers"]])
        pairs = distinct(graph.relation[unit != NO_ID].astype(np.int64) << 32 | unit[unit != NO_ID])
        mixed = {graph.relation_keys[at] for at in np.flatnonzero(np.bincount(pairs >> 32) > 1)}
        edges.mixed_units |= {at for each, at in edges.predicates.items() if relation_key(each.name) in mixed}
