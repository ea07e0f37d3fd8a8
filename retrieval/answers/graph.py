"""The edges that queries run on, sorted by predicate, so that a step from a set of nodes is one look-up."""

import json
from functools import cached_property, lru_cache

import numpy as np
import pyarrow.compute as pc

from kgnli.kg.arrays import Ids, distinct, mapped_strings, ranges
from kgnli.kg.derived import derived
from kgnli.kg.union import GraphUnion
from kgnli.kg.values import Kind
from kgnli.retrieval.answers.edges import Predicate
from kgnli.retrieval.answers.steps import build_steps


class QueryGraph:
    """A set of nodes is a sorted array. `steps.py` says what arcs, steps and sorts are."""

    def __init__(self, graphs: GraphUnion) -> None:
        self.graphs = graphs
        arrays = derived(graphs, "steps", lambda: build_steps(graphs))
        names = json.loads(arrays["names"].tobytes())
        self.types: list[str] = names["types"]
        self.predicates = [Predicate(*each) for each in names["predicates"]]
        self.usable_types: Ids = np.flatnonzero(arrays["is_usable"])
        # Of each node.
        self.kind: Ids = arrays["kind"]
        self.number = arrays["number"]
        self.type: Ids = arrays["type"]
        self.canonical: Ids = arrays["canonical"]
        # Of each edge.
        self.source: Ids = arrays["source"]
        self.target: Ids = arrays["target"]
        self.fact: Ids = arrays["fact"]
        # Of each step.
        self.arc: Ids = arrays["step_arc"]
        self.step_type: Ids = arrays["step_type"]
        self.sort: Ids = arrays["step_sort"]
        self.from_kind: Ids = arrays["step_from"]
        self.to_kind: Ids = arrays["step_to"]
        self.is_of_years = arrays["step_is_of_years"]
        self.is_ordered = arrays["step_is_ordered"]
        self.fan_out = arrays["step_fan_out"]
        self.fan_in = arrays["step_fan_in"]
        self.is_filtered = arrays["step_is_filtered"]
        self.exits = arrays["exits"]  # (sorts, steps)
        self.overlaps = arrays["overlaps"]  # (sorts, sorts)
        self.arc_start: Ids = arrays["arc_start"]
        self._type_start = arrays["type_start"]
        self._members = arrays["members"]
        self._texts = mapped_strings(arrays, "texts")
        self.first_added = len(self.kind) - len(self._texts)
        self.targets = lru_cache(maxsize=256)(self._targets)

    def predicate(self, step: int) -> Predicate:
        return self.predicates[int(self.arc[step]) // 2]

    def members(self, kind: int) -> Ids:
        return self._members[self._type_start[kind] : self._type_start[kind + 1]]

    def all_edges(self, step: int) -> Ids:
        return self.of_step(np.arange(*self.arc_start[self.arc[step] : self.arc[step] + 2]), step)

    def edge_count(self, step: int) -> int:
        """At most."""
        return int(self.arc_start[self.arc[step] + 1] - self.arc_start[self.arc[step]])

    def bounds(self, nodes: Ids, arc: int) -> tuple[Ids, Ids]:
        """Where each node's edges of this arc start and stop."""
        start, stop = self.arc_start[arc : arc + 2].tolist()
        sources = self.source[start:stop]
        nodes = nodes.astype(np.int32, copy=False)
        return start + sources.searchsorted(nodes), start + sources.searchsorted(nodes, "right")

    def edges_from(self, nodes: Ids, step: int) -> Ids:
        return self.of_step(ranges(*self.bounds(nodes, self.arc[step])), step)

    def edges_into(self, node: int, step: int) -> Ids:
        """As edges of the opposite arc, whose targets are this step's sources."""
        return ranges(*self.bounds(np.array([node]), self.arc[step] ^ 1))

    def steps_from(self, nodes: Ids) -> Ids:
        """Those that any of these few nodes has."""
        keys = self._arcs_by_node
        arcs = keys[ranges(*keys.searchsorted((nodes.astype(np.int64) << 32, nodes.astype(np.int64) + 1 << 32)))]
        steps = np.flatnonzero(np.isin(self.arc, arcs & 2**32 - 1))
        is_open = [not self.is_filtered[step] or len(self.edges_from(nodes, step)) > 0 for step in steps.tolist()]
        return np.compress(is_open, steps)

    def is_qualified_fact(self, node: int) -> bool:
        return node >= self.first_added and self.kind[node] == Kind.ENTITY

    def name_of(self, node: int) -> str:
        if node < self.first_added:
            return self.graphs.name_of_node(node)
        if not self.is_qualified_fact(node):
            return str(self._texts[node - self.first_added].as_py())
        edge = self.edges_from(np.array([node]), self.steps_from(np.array([node]))[0])[0]
        return self.graphs.sentences(self.fact[edge : edge + 1])[0]

    @cached_property
    def added_texts(self) -> dict[str, list[int]]:
        """The keys and qualifiers that are words, which the linker does not know, in lower case."""
        places = np.flatnonzero(np.isin(self.kind[self.first_added :], (Kind.TEXT, Kind.BOOLEAN)))
        found: dict[str, list[int]] = {}
        for at, text in zip(places.tolist(), pc.utf8_lower(self._texts.take(places)).to_pylist(), strict=True):
            found.setdefault(text, []).append(int(self.canonical[self.first_added + at]))
        return found

    @cached_property
    def _arcs_by_node(self) -> Ids:
        def build() -> dict[str, np.ndarray]:
            arc = np.arange(len(self.arc_start) - 1).repeat(np.diff(self.arc_start))
            return {"keys": distinct(self.source.astype(np.int64) << 32 | arc)}

        return derived(self.graphs, "arcs by node", build)["keys"]

    def _targets(self, step: int) -> Ids:
        return distinct(self.target[self.all_edges(step)])

    def of_step(self, edges: Ids, step: int) -> Ids:
        return edges[self.type[self.target[edges]] == self.step_type[step]] if self.is_filtered[step] else edges
