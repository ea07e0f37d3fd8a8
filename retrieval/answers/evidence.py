"""The edges by which a node comes to be in a set."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.execution import Execution, contains

_WALKS_OF_A_NODE = 10


class Link(NamedTuple):
    fact: int  # NO_ID for a key.
    step: int
    source: int
    target: int


Walk = list[Link]


def walks_for(query: q.Query, execution: Execution, first: np.ndarray) -> Iterator[tuple[Walk, int]]:
    """With the node that each arrives at. One for each node comes before a second for any, and those `first` lead."""
    tree = query.of
    if query.step is not None:
        tree = (
            q.Extreme(tree, query.step, query.ending == "greatest") if query.ending in ("greatest", "least") else tree
        )
        tree = q.Follow(tree, query.step)
    # A "no" rests on what the graph says in its place.
    while query.ending == "whether" and isinstance(tree, q.Both) and not len(execution.nodes(tree)):
        tree = tree.of
    nodes = execution.nodes(tree)
    later = []
    for node in map(int, np.concatenate((first[contains(nodes, first)], nodes[~contains(first, nodes)]))):
        own = _walks_to(tree, node, execution)
        walk = next(own, [])
        if all(link.fact == NO_ID for link in walk):  # It is there by its type or its key, so any fact of it will do.
            walk = _any_fact(walk[0].source if walk else node, execution)
        yield walk, node
        later.append((own, node))
    for own, node in later:
        yield from ((walk, node) for walk in islice(own, _WALKS_OF_A_NODE))


def _any_fact(node: int, execution: Execution) -> Walk:
    graph = execution.graph
    own = np.array([node])
    links = (_link(execution, int(graph.edges_from(own, step)[0]), step) for step in graph.steps_from(own).tolist())
    return list(islice((link for link in links if link.fact != NO_ID), 1))


def _walks_to(tree: q.Set, node: int, execution: Execution) -> Iterator[Walk]:
    graph = execution.graph
    match tree:
        case q.OfType() | q.Named():
            yield []
        case q.Except(_, among):
            yield from _walks_to(among, node, execution)
        case q.Both(of, other):
            second = next(_walks_to(other, node, execution), [])
            yield from (walk + second[::-1] for walk in _walks_to(of, node, execution))
        case q.Either(of, other):
            for side in (of, other):
                yield from (
                    _walks_to(side, node, execution) if contains(execution.nodes(side), np.array([node]))[0] else ()
                )
        case q.Extreme(of, step, is_greatest):
            edges = execution.valued_edges(np.array([node]), step)
            best = edges[np.argmax(graph.number[graph.target[edges]] * (1 if is_greatest else -1))]
            yield from ([*walk, _link(execution, int(best), step)] for walk in _walks_to(of, node, execution))
        case q.Targets(step) | q.Within(step) | q.Follow(_, step) | q.ByCount(_, step):
            edges = graph.edges_into(node, step)
            sources = graph.target[edges]
            if isinstance(tree, q.Within):
                edges = edges[execution.interval_of(tree).holds(graph.number[sources])]
            elif not isinstance(tree, q.Targets):
                edges = edges[contains(execution.nodes(tree.of), sources)]
            for edge in map(int, edges):
                link = Link(int(graph.fact[edge]), step, int(graph.target[edge]), node)
                before = [[]] if isinstance(tree, q.Targets | q.Within) else _walks_to(tree.of, link.source, execution)
                yield from ([*walk, link] for walk in islice(before, 2))


def _link(execution: Execution, edge: int, step: int) -> Link:
    graph = execution.graph
    return Link(int(graph.fact[edge]), step, int(graph.source[edge]), int(graph.target[edge]))
