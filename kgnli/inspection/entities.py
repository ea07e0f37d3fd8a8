"""The things that a set of KGs names: what is known of each, and how two of them are joined."""

from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io.interrupts import interruption_point
from kgnli.kg.store import NO_ID, Graph, Ids, distinct
from kgnli.kg.text import relation_key, words
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.engine import make_analyser
from kgnli.retrieval.facts import ENDS, SIDES, Pair
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.linker import Linker

LONGEST_CHAIN = 4

_MOST_STEPS = 5000  # Of a search for chains of one length.
_NAMESAKES = 20
_SEARCHED_WORDS = 6
_COMPARED = 5000


class Named(NamedTuple):
    """A concept and, if it was asked for by id, which of the entities of that name."""

    concept: int
    id: str | None = None


class Entities:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._network = linker.network
        self.graphs = linker.network.graphs
        self._relations = [name for graph in self.graphs.graphs for name in graph.relations]

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> Self:
        return cls(make_analyser(GraphUnion(graphs), RetrievalOptions()).linker)

    def name_of(self, named: Named) -> str:
        return self._network.name_of(named.concept)

    def named(self, name: str) -> list[Named]:
        """What has this name, alias or id, the best first."""
        return [Named(concept) for concept in self._linker.named(name)] or list(self._with_id(name.strip()))

    def search(self, text: str, limit: int) -> list[Named]:
        """Those named so, then names that start so, then names that hold its words. Failing all, the nearest."""
        wanted = words(text)[:_SEARCHED_WORDS]
        names = self._network.names
        found = [*self.named(text), *map(Named, self._linker.search(text, limit))]
        if wanted and len(found) < limit:
            found += map(Named, self._holding(wanted, pc.and_)[:limit])
        if wanted and not found:
            # One slip leaves half of a word as it should be.
            halves = [half for word in wanted for half in (word[: (len(word) + 1) // 2], word[len(word) // 2 :])]
            alike = self._holding(halves, pc.or_)[:_COMPARED]
            by_name = dict(zip(names.take(pa.array(alike, pa.int64())).to_pylist(), alike, strict=True))
            found += (Named(by_name[name]) for name in get_close_matches(" ".join(wanted)[:100], by_name, limit))
            held = sorted(self._linker.mentions(text), key=lambda each: each.start - each.end)
            found += (Named(each.concept) for each in held)
        return list(dict.fromkeys(found))[:limit]

    def mentions(self, pair: Pair) -> list[dict[str, Any]]:
        """The names that retrieval finds in a pair."""
        return [
            {"name": self.name_of(Named(each.concept)), "side": side, "start": each.start, "end": each.end}
            for side, text in zip(SIDES, pair, strict=True)
            for each in self._linker.mentions(text)
        ]

    def describe(self, named: Named) -> dict[str, Any]:
        """`entities` has what the sources say of each thing of this name."""
        facts = self.facts_of(named)
        known = [each._asdict() for each in self._network.entities(named.concept) if named.id in (None, each.id)]
        about = {"name": self.name_of(named), "concept": self._network.names[named.concept].as_py()}
        return about | {"entities": known[:_NAMESAKES], "facts": len(facts), "relations": self.relations_of(facts)}

    def facts_of(self, named: Named, relation: str | None = None) -> Ids:
        """The triples with it at either end, the heaviest first."""
        interruption_point()
        network = self._network
        facts = np.flatnonzero((network.head == named.concept) | (network.tail == named.concept))
        facts = facts[self.graphs.first[facts] & (network.tail[facts] != network.nothing)]
        if relation is not None:
            wanted = [at for at, name in enumerate(self._relations) if relation_key(name) == relation_key(relation)]
            facts = facts[np.isin(network.relation[facts], wanted)]
        if named.id is not None:
            facts = facts[self._have_id(facts, named.id)]
        return np.take(facts, np.argsort(-network.weight[facts], kind="stable"))

    def relations_of(self, triples: Ids) -> dict[str, int]:
        """How many of these each relation has, the commonest first."""
        counts = dict[str, int]()
        spelled = dict[str, str]()
        for at, count in enumerate(np.bincount(self._network.relation[triples]).tolist()):
            if count:
                name = spelled.setdefault(relation_key(self._relations[at]), self._relations[at])
                counts[name] = counts.get(name, 0) + count
        return dict(sorted(counts.items(), key=lambda each: -each[1]))

    def one_of_each_in_turn(self, triples: Ids) -> Ids:
        """So that a first page shows every relation, and not only the commonest."""
        relations = self._network.relation[triples]
        order = np.argsort(relations, kind="stable")
        turn = np.empty(len(triples), np.int64)
        turn[order] = np.arange(len(order)) - np.searchsorted(relations[order], relations[order])
        return triples[np.argsort(turn, kind="stable")]

    def chains(self, start: Named, end: Named, most: int) -> list[list[int]]:
        """The shortest chains of triples from one to the other, those through the least common things first."""
        steps = np.full(self._network.nothing, LONGEST_CHAIN, np.int8)
        reached = np.array([end.concept])
        for length in range(1, LONGEST_CHAIN + 1):
            steps[reached] = length - 1
            budget = iter(range(_MOST_STEPS))
            found = list(islice(self._walks([start.concept], start.id, end, length, steps, budget), most))
            if found:
                return found
            far = self._network.around(reached)[2]
            reached = distinct(far[steps[far] == LONGEST_CHAIN])
        return []

    def _holding(self, parts: Sequence[str], joined: Callable[[Any, Any], Any]) -> list[int]:
        """The concepts with these in their names, the best connected first."""
        degree = self._network.degree[:-1]
        holds = reduce(joined, (pc.match_substring(self._network.names, part) for part in parts))
        found = np.flatnonzero(np.asarray(holds) & (degree > 0))
        ordered: list[int] = found[np.argsort(-degree[found], kind="stable")].tolist()
        return ordered

    def _walks(
        self, passed: list[int], entity: str | None, end: Named, left: int, steps: Ids, budget: Iterator[int]
    ) -> Iterator[list[int]]:
        """`steps` is each concept's distance from the end. No walk slips between two entities that share a name."""
        interruption_point()
        facts, _, far = self._network.around(np.array(passed[-1:]))
        near = np.flatnonzero((steps[far] < left) & ((far == end.concept) == (left == 1)) & ~np.isin(far, passed))
        for at, _ in zip(near[np.argsort(self._network.degree[far[near]], kind="stable")], budget, strict=False):
            fact = int(facts[at])
            concept = int(far[at])
            if entity is not None and self._id_at(fact, passed[-1]) not in (None, entity):
                continue
            if left > 1:
                onward = self._walks([*passed, concept], self._id_at(fact, concept), end, left - 1, steps, budget)
                yield from ([fact, *rest] for rest in onward)
            elif end.id in (None, self._id_at(fact, concept)):
                yield [fact]

    def _id_at(self, fact: int, concept: int) -> str | None:
        ((graph, (row,)),) = (each for each in self.graphs.by_graph(np.array([fact])) if len(each[1]))
        place = graph.pointers("head_entity" if self._network.head[fact] == concept else "tail_entity")[row]
        return None if place == NO_ID else str(graph.details["entities"]["id"][place].as_py())

    def _with_id(self, entity: str) -> Iterator[Named]:
        for graph, numbers in zip(self.graphs.graphs, self._network.numbering, strict=True):
            place = _place_of(graph, entity)
            if place is not None:
                yield Named(int(numbers[graph.details["entities"]["concept"][place].as_py()]), entity)

    def _have_id(self, facts: Ids, entity: str) -> np.ndarray:
        found = []
        for graph, rows in self.graphs.by_graph(facts):
            place = _place_of(graph, entity)
            ends = np.stack([graph.pointers(f"{end}_entity")[rows] for end in ENDS])
            found.append(np.zeros(len(rows), bool) if place is None else (ends == place).any(axis=0))
        return np.concatenate(found)


def _place_of(graph: Graph, entity: str) -> int | None:
    place = pc.index(graph.details["entities"]["id"], entity).as_py() if "entities" in graph.details else NO_ID
    return None if place == NO_ID else int(place)
