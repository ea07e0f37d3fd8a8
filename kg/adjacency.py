"""Each node's facts, in both directions. Step `2r` follows relation `r` from head to tail, and `2r + 1` goes back."""

from collections.abc import Mapping

import numpy as np

from kgnli.kg.arrays import NO_ID, Ids, ranges, slices
from kgnli.kg.values import Kind


class Adjacency:
    """An edge is a fact as seen from one end. They are sorted by node, step and far node, and nodes by concept.

    A group is the edges of one node and one step.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.concept: Ids = arrays["concept"]  # Of each node.
        self.is_value = arrays["is_value"]
        self.degree: Ids = arrays["degree"]  # Of each concept: the facts that join it to another.
        self.step: Ids = arrays["step"]  # Of each group.
        self.group_start: Ids = arrays["group_start"]
        self.fact: Ids = arrays["fact"]  # Of each edge.
        self.uses: Ids = arrays["uses"]  # For each step, how many edges it has,
        self.sources: Ids = arrays["sources"]  # and from how many nodes.
        self._first_node = arrays["first_node"]
        self._first_group = arrays["first_group"]
        self._first_edge = arrays["first_edge"]
        self._neighbour = arrays["neighbour"]
        self._keys = arrays["keys"]

    def nodes_of(self, concept: int) -> range:
        return range(*self._first_node[concept : concept + 2].tolist())

    def groups_of(self, nodes: Ids) -> tuple[Ids, Ids]:
        """Their groups, and for each its node's place in `nodes`."""
        first = self._first_group[nodes]
        last = self._first_group[nodes + 1]
        return ranges(first, last), np.repeat(np.arange(len(nodes)), last - first)

    def edges_of(self, nodes: Ids) -> Ids:
        return ranges(self.group_start[self._first_group[nodes]], self.group_start[self._first_group[nodes + 1]])

    def far(self, edges: Ids) -> Ids:
        return np.asarray(self._keys[edges] % len(self.concept))

    def edges_to(self, groups: Ids, node: int) -> tuple[Ids, Ids]:
        """These groups' edges to this node, and for each its group's place in `groups`."""
        wanted = groups.astype(np.int64) * len(self.concept) + node
        first, last = self._keys.searchsorted((wanted, wanted + 1))
        return ranges(first, last), np.repeat(np.arange(len(groups)), last - first)

    def around(self, concepts: Ids) -> tuple[Ids, Ids, Ids]:
        """The facts that join each of these concepts to another, with that concept and the other."""
        starts = self._first_edge[concepts]
        stops = self._first_edge[concepts + 1]
        facts = slices(self.fact, starts, stops)
        near = np.repeat(concepts, stops - starts)
        far = slices(self._neighbour, starts, stops)
        if len(facts) == self.degree[concepts].sum():
            return facts, near, far
        is_between = near != far
        return facts[is_between], near[is_between], far[is_between]


def build_adjacency(
    facts: Ids, head: Ids, relation: Ids, tail: Ids, concept: Ids, kind: Ids, concepts: int, relations: int
) -> dict[str, np.ndarray]:
    """`concept` and `kind` are those of each node."""
    nodes = len(concept)
    steps = 2 * relations
    near = np.concatenate((head, tail))
    far = np.concatenate((tail, head))
    step = np.concatenate((2 * relation, 2 * relation + 1))
    order = np.argsort(np.ravel_multi_index((near, step, far), (nodes, max(steps, 1), nodes)), kind="stable")
    near = near[order]
    far = far[order]
    step = step[order]
    is_first = (np.diff(near, prepend=NO_ID) != 0) | (np.diff(step, prepend=NO_ID) != 0)
    group_start = np.append(np.flatnonzero(is_first), len(near))
    first_node = np.searchsorted(concept, np.arange(concepts + 2))
    first_group = np.searchsorted(near[is_first], np.arange(nodes + 1))
    return {
        "concept": concept,
        "is_value": kind != Kind.ENTITY,
        "degree": np.bincount(concept[near][concept[near] != concept[far]], minlength=concepts + 1),
        "first_node": first_node,
        "first_group": first_group,
        "first_edge": group_start[first_group[first_node]],
        "step": step[is_first],
        "group_start": group_start,
        "keys": (np.cumsum(is_first) - 1) * nodes + far,  # Sorted, so that an edge can be looked up.
        "neighbour": concept[far],
        "fact": np.tile(facts, 2)[order],
        "uses": np.bincount(step, minlength=steps),
        "sources": np.bincount(step[is_first], minlength=steps),
    }
