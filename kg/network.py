"""Several KGs as one undirected network, with concepts joined on their names."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kgnli.kg.store import Ids, slices
from kgnli.kg.union import GraphUnion


class Network:
    """`head`, `relation` and `tail` have an entry for each fact. A plain sentence's tail is the concept `nothing`."""

    def __init__(self, graphs: GraphUnion) -> None:
        self.graphs, parts = graphs, graphs.graphs
        self.names = parts[0].concepts
        if len(parts) > 1:
            self.names = pc.unique(pa.concat_arrays([graph.concepts for graph in parts])).sort()
        self.nothing = len(self.names)
        offsets = np.cumsum([0, *(len(graph.relations) for graph in parts)])
        columns = []
        for graph, offset in zip(parts, offsets, strict=False):
            numbers = pc.index_in(graph.concepts, self.names) if len(parts) > 1 else np.arange(self.nothing)
            # NO_ID indexes the place that is appended.
            concept = np.append(numbers, self.nothing).astype(np.int32)
            relation = np.append(offset + np.arange(len(graph.relations)), offsets[-1]).astype(np.int32)
            columns.append((concept[graph.head], relation[graph.relation], concept[graph.tail]))
        self.head, self.relation, self.tail = map(np.concatenate, zip(*columns, strict=True))

    @cached_property
    def weight(self) -> np.ndarray:
        return np.concatenate([graph.weight for graph in self.graphs.graphs])

    @cached_property
    def degree(self) -> Ids:
        return np.append(np.diff(self._touching.indptr), 0)

    def find(self, name: str) -> tuple[int | None, bool]:
        """The concept of this name, if a triple has it, and whether a longer name may start with it."""
        at = bisect_left(self._listed, name)
        is_start = at < self.nothing and self._listed[at].startswith(name)
        return at if is_start and self._listed[at] == name and self.degree[at] else None, is_start

    def named(self, names: Iterable[str]) -> Ids:
        return np.array(sorted({at for at, _ in map(self.find, names) if at is not None}), np.int64)

    def around(self, concepts: Ids) -> tuple[Ids, Ids, Ids]:
        """The triples that touch each of these concepts, with that end and the other."""
        starts, stops = self._touching.indptr[concepts], self._touching.indptr[concepts + 1]
        facts, far = (slices(column, starts, stops) for column in (self._touching.indices, self._touching.data))
        return facts, np.repeat(concepts, stops - starts), far

    @cached_property
    def _listed(self) -> list[str]:
        listed: list[str] = self.names.to_numpy(zero_copy_only=False).tolist()
        return listed

    @cached_property
    def _touching(self) -> sparse.csr_array:
        """(concepts, facts), holding the fact's other end."""
        facts = np.flatnonzero(self.graphs.first & (self.tail != self.nothing)).astype(np.int32)
        ends = np.stack((self.head[facts], self.tail[facts]), axis=1)
        places = ends.ravel(), np.repeat(facts, 2)  # In order of fact, so SciPy has nothing to sort.
        return sparse.csr_array((ends[:, ::-1].ravel(), places), (self.nothing, len(self.head)))
