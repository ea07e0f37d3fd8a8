"""The triples as steps between entities. Step `2r` follows relation `r` from head to tail, and `2r + 1` goes back."""

from typing import NamedTuple

import numpy as np

from kgnli.kg.derived import Arrays, derived
from kgnli.kg.network import Network
from kgnli.kg.store import NO_ID, Ids, distinct, ranges


class Walks(NamedTuple):
    """Each follows one of a list of paths of steps."""

    path: Ids
    nodes: Ids  # (walks, steps + 1)
    facts: Ids  # (walks, steps)

    def take(self, rows: np.ndarray) -> "Walks":
        return Walks(self.path[rows], self.nodes[rows], self.facts[rows])


class Exits(NamedTuple):
    """Each step that can be taken from the end of each walk."""

    walk: Ids
    group: Ids  # The edges that the step may take.
    step: Ids


class Adjacency:
    """A node is a concept. Where several entities share a name, each is a node of its own, after the concepts."""

    def __init__(self, network: Network) -> None:
        self.network = network
        arrays = derived(network.graphs, "adjacency", lambda: _build(network))
        self._namesakes = arrays["namesakes"]
        self._node_start = arrays["node_start"]
        self._step = arrays["step"]
        self._group_start = arrays["group_start"]
        self._edges = arrays["edges"]
        self._fact = arrays["fact"]
        self._nodes = len(self._node_start) - 1
        self.uses: Ids = arrays["uses"]  # For each step, how many edges it has,
        self.sources: Ids = arrays["sources"]  # and from how many nodes.

    def nodes_of(self, concept: int) -> list[int]:
        first, last = self._namesakes.searchsorted((concept, concept + 1)) + self.network.nothing
        return [concept, *range(first, last)]

    def concept_of(self, node: int) -> int:
        return node if node < self.network.nothing else int(self._namesakes[node - self.network.nothing])

    def degree(self, concept: int) -> int:
        bounds = (self._group_start[self._node_start[node : node + 2]] for node in self.nodes_of(concept))
        return int(sum(last - first for first, last in bounds))

    def steps_from(self, concepts: Ids) -> Ids:
        """Each step once for each of these concepts that has it."""
        nodes = np.array([node for concept in concepts.tolist() for node in self.nodes_of(concept)], int)
        return self._step[ranges(self._node_start[nodes], self._node_start[nodes + 1])]

    def exits(self, walks: Walks) -> Exits:
        """A step that only leads back along the walk's last fact is none."""
        first = self._node_start[walks.nodes[:, -1]]
        last = self._node_start[walks.nodes[:, -1] + 1]
        group = ranges(first, last)
        walk = np.repeat(np.arange(len(first)), last - first)
        if walks.facts.shape[1]:
            start = self._group_start[group]
            is_open = (self._group_start[group + 1] > start + 1) | (self._fact[start] != walks.facts[walk, -1])
            group = group[is_open]
            walk = walk[is_open]
        return Exits(walk, group, self._step[group])

    def leading_to(self, group: Ids, node: int) -> Ids:
        """For each group, its edge to this node, or NO_ID."""
        wanted = group.astype(np.int64) * self._nodes + node
        at = self._edges.searchsorted(wanted).clip(max=len(self._edges) - 1)
        return np.where(self._edges[at] == wanted, at, NO_ID)

    def edges_of(self, path: Ids, group: Ids, most: int) -> tuple[Ids, Ids]:
        """About `most` edges for each path, shared among its groups: each one's place in `group`, and its number."""
        share = np.maximum(2, most // np.bincount(path)[path])
        first = self._group_start[group]
        last = np.minimum(self._group_start[group + 1], first + share)
        return np.repeat(np.arange(len(group)), last - first), ranges(first, last)

    def extended(self, walks: Walks, walk: Ids, path: Ids, edge: Ids) -> Walks:
        """These walks, each one edge longer and now of that path. None takes a fact twice."""
        fact = self._fact[edge, None]
        far = (self._edges[edge] % self._nodes)[:, None]
        longer = Walks(path, np.hstack((walks.nodes[walk], far)), np.hstack((walks.facts[walk], fact)))
        return longer.take(np.flatnonzero((walks.facts[walk] != fact).all(axis=1)))


def _build(network: Network) -> Arrays:
    facts = network.triples
    head, tail, namesakes = _nodes(network)
    near = np.concatenate((head[facts], tail[facts]))
    far = np.concatenate((tail[facts], head[facts]))
    step = np.concatenate((2 * network.relation[facts], 2 * network.relation[facts] + 1))
    order = np.lexsort((far, step, near))
    near = near[order]
    step = step[order]
    nodes = network.nothing + len(namesakes)
    is_first = np.ones(len(near), bool)
    is_first[1:] = (near[1:] != near[:-1]) | (step[1:] != step[:-1])
    steps = 2 * sum(len(graph.relations) for graph in network.graphs.graphs)
    return {
        "namesakes": namesakes,
        "node_start": np.searchsorted(near[is_first], np.arange(nodes + 1)),
        "step": step[is_first].astype(np.int32),
        "group_start": np.append(np.flatnonzero(is_first), len(near)),
        "edges": (np.cumsum(is_first) - 1) * nodes + far[order],  # Sorted, so that one can be looked up.
        "fact": np.tile(facts, 2)[order],
        "uses": np.bincount(step, minlength=steps),
        "sources": np.bincount(step[is_first], minlength=steps),
    }


def _nodes(network: Network) -> tuple[Ids, Ids, Ids]:
    """Each fact's ends as nodes, and the concept of each node that follows the concepts."""
    head = network.head.copy()
    tail = network.tail.copy()
    offset = 0
    concepts = [np.empty(0, np.int32)]
    shared = [np.empty(0, np.int64)]
    entities = []
    for graph, numbering in zip(network.graphs.graphs, network.numbering, strict=True):
        own = numbering[graph.details["entities"]["concept"].to_numpy()] if "entities" in graph.details else concepts[0]
        namesakes = np.flatnonzero(np.bincount(own)[own] > 1)
        pointers = [graph.pointers(name) for name in ("head_entity", "tail_entity")]
        entities.append([np.where(each == NO_ID, NO_ID, each + offset) for each in pointers])
        concepts.append(own[namesakes])
        shared.append(namesakes + offset)
        offset += len(own)
    concept = np.concatenate(concepts)
    order = np.argsort(concept, kind="stable")
    node = np.full(offset + 1, NO_ID, np.int32)  # NO_ID indexes the last place.
    node[distinct(*shared)[order]] = network.nothing + np.arange(len(order))
    for end, parts in zip((head, tail), zip(*entities, strict=True), strict=True):
        own = node[np.concatenate(parts)]
        end[own != NO_ID] = own[own != NO_ID]
    return head, tail, concept[order]
