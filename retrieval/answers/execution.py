"""Running a query."""

from collections.abc import Mapping
from math import fsum

import numpy as np

from kgnli.kg.arrays import Ids, distinct, ranges
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.facts import Answer

Result = Ids | float | bool  # Nodes, a number, or yes or no.
NO_NODES: Ids = np.empty(0, np.int32)


class TooLargeError(Exception):
    """A step would read more edges than this execution may."""


class Execution:
    """Each set is computed once. `replaced` gives some sets other nodes."""

    def __init__(self, graph: QueryGraph, most: float = np.inf, replaced: Mapping[q.Set, Ids] | None = None) -> None:
        self.graph = graph
        self._most = most
        self._known: dict[q.Set, Ids] = dict(replaced or {})

    def result(self, query: q.Query) -> Result:
        nodes = self.nodes(query.of)
        if query.step is None:
            return nodes if query.ending == "list" else float(len(nodes)) if query.ending == "count" else len(nodes) > 0
        values = self.graph.target[self.valued_edges(nodes, query.step)]
        numbers = self.graph.number[values]
        if not len(values):
            return NO_NODES
        if query.ending in ("greatest", "least"):
            return values[[numbers.argmax() if query.ending == "greatest" else numbers.argmin()]]
        return fsum(numbers.tolist()) / (len(values) if query.ending == "average" else 1)

    def nodes(self, tree: q.Set) -> Ids:
        if tree not in self._known:
            self._known[tree] = self._computed(tree)
        return self._known[tree]

    def valued_edges(self, nodes: Ids, step: int) -> Ids:
        """Without those to a text among numbers or dates."""
        edges = self._edges(nodes, step)
        return np.compress(self.graph.kind[self.graph.target[edges]] == self.graph.to_kind[step], edges)

    def interval_of(self, tree: q.Within) -> q.Interval:
        if isinstance(tree.interval, q.Interval):
            return tree.interval
        numbers = self.graph.number[self.graph.source[self._compared(tree.step)]]
        mean = fsum(numbers.tolist()) / len(numbers)
        return (
            q.Interval(low=mean, has_low=False) if tree.interval == "above" else q.Interval(high=mean, has_high=False)
        )

    def _computed(self, tree: q.Set) -> Ids:
        graph = self.graph
        match tree:
            case q.OfType(kind):
                return graph.members(kind)
            case q.Targets(step):
                self._check(graph.edge_count(step))
                return graph.targets(step)
            case q.Named(nodes):
                return nodes
            case q.Within(step):
                edges = self._compared(step)
                return distinct(graph.target[edges[self.interval_of(tree).holds(graph.number[graph.source[edges]])]])
            case q.Follow(of, step, apart_from):
                found = distinct(graph.target[self._edges(self.nodes(of), step)])
                return found if apart_from is None else found[~contains(apart_from.nodes, found)]
            case q.Except(of, among):
                whole = self.nodes(among)
                self._check(len(whole))
                return np.compress(~contains(self.nodes(of), whole), whole)
            case q.Both(of, other):
                fewer, more = sorted((self.nodes(of), self.nodes(other)), key=len)
                return np.compress(contains(more, fewer), fewer)
            case q.Either(of, other):
                return distinct(self.nodes(of), self.nodes(other))
            case q.Extreme(of, step, is_greatest):
                edges = self.valued_edges(self.nodes(of), step)
                numbers = graph.number[graph.target[edges]] * (1 if is_greatest else -1)
                return distinct(graph.source[edges[numbers == numbers.max(initial=-np.inf)]])
            case q.ByCount():
                return self._by_count(tree)

    def _by_count(self, tree: q.ByCount) -> Ids:
        reached = np.sort(self.graph.target[self._edges(self.nodes(tree.of), tree.step)])
        nodes = distinct(reached) if tree.among is None else self.nodes(tree.among)
        self._check(len(nodes))
        counts = reached.searchsorted(nodes, "right") - reached.searchsorted(nodes)
        if isinstance(tree.count, q.Interval):
            return np.compress(tree.count.holds(counts), nodes)
        return (
            np.compress(counts == (counts.max() if tree.count == "most" else counts.min()), nodes)
            if len(nodes)
            else nodes
        )

    def _compared(self, step: int) -> Ids:
        self._check(self.graph.edge_count(step))
        edges = self.graph.all_edges(step)
        return np.compress(self.graph.kind[self.graph.source[edges]] == self.graph.from_kind[step], edges)

    def _edges(self, nodes: Ids, step: int) -> Ids:
        self._check(len(nodes))
        starts, stops = self.graph.bounds(nodes, self.graph.arc[step])
        self._check(int((stops - starts).sum()))
        return self.graph.of_step(ranges(starts, stops), step)

    def _check(self, count: int) -> None:
        if count > self._most:
            raise TooLargeError


def contains(nodes: Ids, wanted: Ids) -> np.ndarray:
    """For each of those wanted, whether this set has it."""
    if not len(nodes):
        return np.zeros(len(wanted), bool)
    return np.asarray(nodes.take(nodes.searchsorted(wanted), mode="clip") == wanted)


def answers_of(result: Result, graph: QueryGraph) -> list[Answer]:
    """Names in the order of the alphabet, and values in their own."""
    if isinstance(result, bool):
        return [result]
    if isinstance(result, float):
        return [_number(result)]
    kinds = graph.kind[result]
    found: list[Answer] = []
    for at in np.lexsort((graph.number[result], kinds)).tolist():
        node = int(result[at])
        found.append(_number(float(graph.number[node])) if kinds[at] == Kind.NUMBER else graph.name_of(node))
    return list(dict.fromkeys(found))


def _number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
