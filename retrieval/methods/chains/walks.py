"""Walks along the graph's steps, many at a time."""

from typing import NamedTuple

import numpy as np

from kgnli.kg.adjacency import Adjacency
from kgnli.kg.arrays import Ids, ranges


class Exits(NamedTuple):
    """Each step that can be taken from the end of each walk."""

    walk: Ids
    group: Ids  # The edges that the step may take.
    step: Ids

    def take(self, rows: np.ndarray) -> "Exits":
        return Exits(self.walk[rows], self.group[rows], self.step[rows])


class Walks(NamedTuple):
    """Each follows one of a list of paths of steps."""

    path: Ids
    nodes: Ids  # (walks, steps + 1)
    facts: Ids  # (walks, steps)

    def take(self, rows: np.ndarray) -> "Walks":
        return Walks(self.path[rows], self.nodes[rows], self.facts[rows])

    def exits(self, adjacency: Adjacency) -> Exits:
        """A step that only leads back along the walk's last fact is none."""
        group, walk = adjacency.groups_of(self.nodes[:, -1])
        exits = Exits(walk, group, adjacency.step[group])
        if not self.facts.shape[1]:
            return exits
        start = adjacency.group_start[group]
        return exits.take(
            (adjacency.group_start[group + 1] > start + 1) | (adjacency.fact[start] != self.facts[walk, -1])
        )

    def extended(self, adjacency: Adjacency, walk: Ids, path: Ids, edge: Ids) -> "Walks":
        """These walks, each one edge longer and now of that path. None takes a fact twice."""
        fact = adjacency.fact[edge, None]
        nodes = np.hstack((self.nodes[walk], adjacency.far(edge)[:, None]))
        longer = Walks(path, nodes, np.hstack((self.facts[walk], fact)))
        return longer.take(np.flatnonzero((self.facts[walk] != fact).all(axis=1)))


def sampled_edges(adjacency: Adjacency, path: Ids, group: Ids, most: int) -> tuple[Ids, Ids]:
    """About `most` edges for each path, shared among its groups: each one's place in `group`, and its number."""
    share = np.maximum(2, most // np.bincount(path)[path])
    first = adjacency.group_start[group]
    last = np.minimum(adjacency.group_start[group + 1], first + share)
    return np.repeat(np.arange(len(group)), last - first), ranges(first, last)
