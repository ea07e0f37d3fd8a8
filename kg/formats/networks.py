"""Graphs whose nodes and edges have properties: those of networkx, GraphML, Neo4j and node-link JSON."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from kgnli.io import limits
from kgnli.io.errors import InputError, suggest
from kgnli.io.settings import one_of
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.edges import Edge, Entity, annotated
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import attributes_of, parse_weight, plain
from kgnli.kg.formats.columns import NAMES
from kgnli.kg.formats.nodes import ROLES, Nodes, entities_of
from kgnli.kg.formats.roles import UNNAMED, is_bookkeeping, relation_column, says_direction
from kgnli.kg.identifiers import is_bare_id

_SAMPLE = 5000


class Link(NamedTuple):
    start: str
    end: str
    properties: Mapping[str, Any]
    relation: str | None = None  # Where the format has a place of its own for it.
    is_directed: bool = True


def link_edges(nodes: Nodes, links: Iterable[Link], origin: str, reading: Reading) -> Iterator[Edge]:
    entities, links = entities_of(nodes, origin, reading), iter(links)
    sample = list(islice(links, _SAMPLE))
    relation, weight, description, unused = _roles(sample, origin, reading)
    ids: dict[str, str | None] = {}

    def end(node: str) -> tuple[str, str | None]:
        entity = entities.get(node) or Entity(node, node)
        if node not in ids:
            if len(entity.name) > limits.LINE.value:
                raise limits.LINE.exceeded(origin)
            ids[node] = node if entity == Entity(node, node) else reading.add(entity)
        return entity.name, ids[node]

    for link in chain(sample, links):
        (head, head_id), (tail, tail_id), properties = end(link.start), end(link.end), link.properties
        kind = plain(properties.get(relation or "")) or link.relation
        sentence = None if kind else plain(properties.get(description or "")) or None
        strength = parse_weight(plain(properties.get(weight or "")), origin, None)
        attributes = attributes_of(properties, {*unused, description or ""} if sentence else unused)
        yield annotated(Edge(head, kind or UNNAMED, tail, strength, head_id, tail_id), attributes, sentence)
        if not link.is_directed and not sentence:
            reading.warn("The graph is undirected, so every edge is read in both directions.")
            yield annotated(Edge(tail, kind or UNNAMED, head, strength, tail_id, head_id), attributes)
    if nodes and (unknown := sorted(filter(is_bare_id, ids.keys() - nodes.keys()))) and not reading.options.names:
        reading.warn(f"Ends that are not among the nodes, and so have no name: {len(unknown):,}, such as {unknown[0]}.")


def _roles(sample: list[Link], origin: str, reading: Reading) -> tuple[str | None, str | None, str | None, set[Any]]:
    """The properties that hold the relation, the weight and a description, and all that are no attributes."""
    rows = [link.properties for link in sample]
    keys = sorted({key for row in rows for key in row if isinstance(key, str)})
    present, given = {fold(key): key for key in keys}, dict[str, str | None]()
    for role, name in reading.options.columns.items():
        if one_of(role, ("relation", "weight", "description", *ROLES), "column role") not in ROLES:
            if name != NO_COLUMN and fold(str(name)) not in present:
                raise InputError(f"there is no attribute '{name}'", suggest(str(name), keys), file=origin)
            given[role] = present.get(fold(str(name)))
    weight = given.get("weight", next((present[name] for name in NAMES["weight"] if name in present), None))
    description = given.get("description", present.get("description"))
    if "relation" in given or all(link.relation for link in sample):
        relation = given.get("relation")
    else:
        relation = relation_column(
            [key for key in keys if key not in (weight, description)], rows, origin, ("title", "name")
        )
    kind = relation or ("the edge's type" if any(link.relation for link in sample) else UNNAMED)
    worded = f", sentence = {description}" if description and kind == UNNAMED else ""
    reading.notes.append(f"edges: relation = {kind}{f', weight = {weight}' if weight else ''}{worded}")
    unused = {key for key in keys if is_bookkeeping(key) or (fold(key) == "type" and says_direction(rows, key))}
    return relation, weight, description, {*unused, relation, weight}


def network_edges(graph: Any, origin: str, reading: Reading) -> Iterator[Edge]:
    """A networkx graph's."""
    found = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    defaults = graph.graph.get("edge_default", {})
    edges = [(each[0], each[1], each[2] if len(each) == 4 else None, defaults | each[-1]) for each in found]
    has_relation = any(fold(str(name)) in NAMES["relation"] for *_, data in edges for name in data)
    is_keyed = not has_relation and are_names(key for _, _, key, _ in edges)
    links = (
        Link(plain(start), plain(end), _by_text(data), key if is_keyed else None, graph.is_directed())
        for start, end, key, data in edges
    )
    return link_edges({plain(node): _by_text(data) for node, data in graph.nodes(data=True)}, links, origin, reading)


def are_names(keys: Iterable[object]) -> bool:
    """Writers number their edges `0` or `e0`; a key with no digit is a name that somebody chose."""
    return all(isinstance(key, str) and key and not re.search(r"\d", key) for key in keys)


def _by_text(data: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in data.items() if key not in ("viz", "graphics")}
