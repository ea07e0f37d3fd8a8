"""Several KGs as one undirected network, with concepts joined on their names."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.derived import Arrays, derived
from kgnli.kg.edges import Entity
from kgnli.kg.store import Ids, position, slices
from kgnli.kg.union import GraphUnion


class Network:
    """`head`, `relation` and `tail` have an entry for each fact. A plain sentence's tail is the concept `nothing`."""

    def __init__(self, graphs: GraphUnion) -> None:
        self.graphs = graphs
        parts = graphs.graphs
        self.names = parts[0].concepts
        if len(parts) > 1:
            self.names = pc.unique(pa.concat_arrays([graph.concepts for graph in parts])).sort()
        self.nothing = len(self.names)
        offsets = np.cumsum([0, *(len(graph.relations) for graph in parts)])
        columns, self.numbering = [], []  # For each graph, the number here of each of its concepts.
        for graph, offset in zip(parts, offsets, strict=False):
            numbers = pc.index_in(graph.concepts, self.names) if len(parts) > 1 else np.arange(self.nothing)
            # NO_ID indexes the place that is appended.
            concept = np.append(numbers, self.nothing).astype(np.int32)
            relation = np.append(offset + np.arange(len(graph.relations)), offsets[-1]).astype(np.int32)
            self.numbering.append(concept)
            columns.append((concept[graph.head], relation[graph.relation], concept[graph.tail]))
        self.head, self.relation, self.tail = map(np.concatenate, zip(*columns, strict=True))
        self.find = lru_cache(maxsize=200_000)(self._find)

    @cached_property
    def triples(self) -> Ids:
        """Those that a retrieval may return."""
        return np.flatnonzero(self.graphs.first & (self.tail != self.nothing)).astype(np.int32)

    @cached_property
    def weight(self) -> np.ndarray:
        return np.concatenate([graph.weight for graph in self.graphs.graphs])

    @property
    def degree(self) -> Ids:
        return self._incidence["degree"]

    def named(self, names: Iterable[str]) -> Ids:
        return np.array(sorted({at for at in map(self.find, names) if at is not None}), np.int64)

    def name_in(self, fact: int, concept: int) -> str:
        """As this fact spells that end of it."""
        at = int(np.searchsorted(self.graphs.starts, fact, "right")) - 1
        end = "tail" if self.tail[fact] == concept else "head"
        return self.graphs.graphs[at].name_at(fact - int(self.graphs.starts[at]), end)

    def name_of(self, concept: int) -> str:
        """Its commonest spelling, among up to 64 facts spread over all of its own."""
        start, stop = self._incidence["starts"][concept : concept + 2]
        facts = self._incidence["facts"][start:stop]
        spellings = Counter(self.name_in(fact, concept) for fact in facts[:: len(facts) // 64 + 1].tolist())
        return spellings.most_common(1)[0][0] if spellings else str(self.names[concept].as_py())

    def entities(self, concept: int) -> list[Entity]:
        """Those of this name, where a KG's source says more of its things than their names."""
        return [entity for graph in self.graphs.graphs for entity in graph.entities(self.names[concept].as_py())]

    def around(self, concepts: Ids) -> tuple[Ids, Ids, Ids]:
        """The triples that touch each of these concepts, with that end and the other."""
        starts = self._incidence["starts"][concepts]
        stops = self._incidence["starts"][concepts + 1]
        facts = slices(self._incidence["facts"], starts, stops)
        far = slices(self._incidence["neighbours"], starts, stops)
        return facts, np.repeat(concepts, stops - starts), far

    def _find(self, name: str) -> int | None:
        """The concept of this name, if a triple joins it to another."""
        at = position(self.names, name)
        return at if at is not None and self.degree[at] else None

    @cached_property
    def _incidence(self) -> Arrays:
        return derived(self.graphs, "incidence", self._build_incidence)

    def _build_incidence(self) -> Arrays:
        """Each concept's facts and their other ends. A fact whose ends share a name joins no two concepts."""
        from scipy import sparse

        facts = self.triples[self.head[self.triples] != self.tail[self.triples]]
        ends = np.stack((self.head[facts], self.tail[facts]), axis=1)
        places = ends.ravel(), np.repeat(facts, 2)  # In order of fact, so SciPy has nothing to sort.
        matrix = sparse.csr_array((ends[:, ::-1].ravel(), places), (self.nothing, len(self.head)))
        degree = np.append(np.diff(matrix.indptr), 0)
        return {"starts": matrix.indptr, "facts": matrix.indices, "neighbours": matrix.data, "degree": degree}
