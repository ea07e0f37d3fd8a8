"""The things that a set of KGs names: what is known of each, and how two of them are joined."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgnli.io.errors import InputError, excerpt
from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import Ids, distinct
from kgnli.kg.text import relation_key
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.retrieval.text.linker import Linker

LONGEST_CHAIN = 4

_MOST_STEPS = 5000  # Of a search for chains of one length.
_NAMESAKES = 20
_HUB = 2000  # Facts. All hubs together hold each fact at most twice, so none is dropped from memory.


class Named(NamedTuple):
    """A concept and, if it was asked for by id, which of the nodes of that name."""

    concept: int
    node: int | None = None


_of_hubs: WeakKeyDictionary[GraphUnion, dict[Named, dict[str, Ids]]] = WeakKeyDictionary()


class Entities:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self.graphs = linker.graphs
        self._adjacency = linker.graphs.adjacency

    def name_of(self, named: Named) -> str:
        return self.graphs.name_of(named.concept)

    def named(self, name: str) -> list[Named]:
        """What has this name, alias or id, the best first."""
        found = list(map(Named, self._linker.named(name)))
        return found or [Named(int(self._adjacency.concept[at]), at) for at in self.graphs.nodes_with_id(name.strip())]

    def identified(self, name: str, identifier: str) -> list[Named]:
        """Those of this name that have the id, or else all of the name."""
        found = self.named(name)
        nodes = self.graphs.nodes_with_id(identifier)
        own = [
            Named(each.concept, node)
            for each in found
            for node in nodes
            if self._adjacency.concept[node] == each.concept
        ]
        return own or found

    def required(self, name: str) -> list[Named]:
        """As `named`, but an unknown name is an error, which offers the nearest."""
        found = self.named(name)
        if not found:
            near = ", ".join(excerpt(self.name_of(each)) for each in self.search(name, 5))
            remedy = f"The nearest names are: {near}." if near else "Try another spelling."
            raise InputError(f"no entity is named {excerpt(name)}", remedy)
        return found

    def search(self, text: str, limit: int) -> list[Named]:
        return list(dict.fromkeys([*self.named(text), *map(Named, self._linker.search(text, limit))]))[:limit]

    def namesakes(self, named: Named) -> list[Named]:
        """Each that has an id of its own, if any has."""
        nodes = (node for node in self.nodes(named).tolist() if self.graphs.entities(node))
        return [named._replace(node=node) for node in islice(nodes, _NAMESAKES)] or [named]

    def mentions(self, pair: Pair) -> list[dict[str, Any]]:
        """The names that retrieval finds in a pair."""
        return [
            {"name": self.name_of(Named(each.concept)), "side": side, "start": each.start, "end": each.end}
            for side, text in zip(SIDES, pair, strict=True)
            for each in self._linker.mentions(text)
        ]

    def describe(self, named: Named) -> dict[str, Any]:
        """`entities` has what the sources say of each thing of this name."""
        relations = {name: len(facts) for name, facts in self.by_relation(named).items()}
        known = islice((each for node in self.nodes(named).tolist() for each in self.graphs.entities(node)), _NAMESAKES)
        return {
            "name": self.name_of(named),
            "concept": self.graphs.names[named.concept].as_py(),
            "entities": [each._asdict() | {"type": next(iter(each.types), None)} for each in known],
            "facts": sum(relations.values()),
            "relations": relations,
        }

    def facts_of(self, named: Named, relation: str | None = None) -> Ids:
        """The triples with it at either end, the heaviest first."""
        interruption_point()
        facts = distinct(self._adjacency.fact[self._adjacency.edges_of(self.nodes(named))])
        if relation is not None:
            is_wanted = np.array([key == relation_key(relation) for key in self.graphs.relation_keys], bool)
            facts = facts[is_wanted[self.graphs.relation[facts]]]
        return np.take(facts, np.argsort(-self.graphs.weight[facts], kind="stable"))

    def by_relation(self, named: Named) -> dict[str, Ids]:
        """As `facts_of`, the commonest relation first. A hub's are sorted once."""
        known = _of_hubs.setdefault(self.graphs, {})
        if named in known:
            return known[named]
        facts = self.facts_of(named)
        _, key_of = np.unique(self.graphs.relation_keys, return_inverse=True)
        keys = key_of[self.graphs.relation[facts]]
        order = np.argsort(keys, kind="stable")
        groups = np.split(facts[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(facts) else []
        groups.sort(key=lambda own: -len(own))
        found = {self.graphs.relations[self.graphs.relation[own].min()]: own for own in groups}
        if len(facts) > _HUB:
            known[named] = found
        return found

    def relations_of(self, triples: Ids) -> dict[str, int]:
        """How many of these each relation has, the commonest first."""
        counts = dict[str, int]()
        spelled = dict[str, str]()
        for at, count in enumerate(np.bincount(self.graphs.relation[triples]).tolist()):
            if count:
                name = spelled.setdefault(self.graphs.relation_keys[at], self.graphs.relations[at])
                counts[name] = counts.get(name, 0) + count
        return dict(sorted(counts.items(), key=lambda each: -each[1]))

    def one_of_each_in_turn(self, triples: Ids) -> Ids:
        """So that a first page shows every relation, and not only the commonest."""
        relations = self.graphs.relation[triples]
        order = np.argsort(relations, kind="stable")
        turn = np.empty(len(triples), np.int64)
        turn[order] = np.arange(len(order)) - np.searchsorted(relations[order], relations[order])
        return triples[np.argsort(turn, kind="stable")]

    def chains(self, start: Named, end: Named, most: int, longest: int = LONGEST_CHAIN) -> list[list[int]]:
        """The shortest chains of triples from one to the other, those through the least common things first."""
        distance = np.full(len(self._adjacency.concept), LONGEST_CHAIN, np.int8)
        level = self.nodes(end)
        for length in range(1, longest + 1):
            distance[level] = length - 1
            budget = iter(range(_MOST_STEPS))
            found = list(islice(self._walks(self.nodes(start), [start.concept], length, distance, budget), most))
            if found:
                return found
            far = self._adjacency.far(self._adjacency.edges_of(level))
            level = distinct(far[(distance[far] == LONGEST_CHAIN) & ~self._adjacency.is_value[far]])
        return []

    def nodes(self, named: Named) -> Ids:
        return np.array(self._adjacency.nodes_of(named.concept) if named.node is None else [named.node], np.int64)

    def _walks(
        self, nodes: Ids, passed: list[int], left: int, distance: Ids, budget: Iterator[int]
    ) -> Iterator[list[int]]:
        """`passed` has the concepts so far, and `distance` each node's from the end."""
        interruption_point()
        edges = self._adjacency.edges_of(nodes)
        far = self._adjacency.far(edges)
        concepts = self._adjacency.concept[far]
        onward = np.flatnonzero((distance[far] < left) & ((distance[far] == 0) == (left == 1)))
        onward = onward[~np.isin(concepts[onward], passed)]
        facts = self._adjacency.fact[edges[onward]]
        order = np.lexsort((facts, self._adjacency.degree[concepts[onward]]))
        for at, fact, _ in zip(onward[order].tolist(), facts[order].tolist(), budget, strict=False):
            if left == 1:
                yield [fact]
            else:
                rests = self._walks(far[at : at + 1], [*passed, int(concepts[at])], left - 1, distance, budget)
                yield from ([fact, *rest] for rest in rests)
