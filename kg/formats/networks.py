"""Graphs whose nodes and edges have properties: those of networkx, GraphML, Neo4j and node-link JSON."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from kgnli.io import limits
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.settings import one_of
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import attributes_of, plain, weight_of
from kgnli.kg.formats.columns import NAMES, paired_ends
from kgnli.kg.formats.denials import is_denied
from kgnli.kg.formats.directions import is_directed
from kgnli.kg.formats.nodes import ROLES, Nodes, read_nodes
from kgnli.kg.formats.properties import property_edges
from kgnli.kg.formats.roles import UNNAMED, relation_column, sentence_column, unused_columns
from kgnli.kg.identifiers import is_bare_id

_SAMPLE = 5000
_DANGLING = "end that is no node"
_EDGE_ROLES = ("relation", "weight", "sentence", "description", "truth")


class Link(NamedTuple):
    start: str
    end: str
    properties: Mapping[str, Any]
    relation: str | None = None  # Where the format has a place of its own for it.
    is_directed: bool = True


class _Roles(NamedTuple):
    """The properties of edges that are no plain attributes."""

    relation: str | None
    weight: str | None
    sentence: str | None
    description: str | None  # The sentence of an edge that has no relation.
    truth: str | None
    ends: tuple[str, str] | None  # Where an undirected graph keeps each edge's first direction.
    unused: set[Any]


def link_edges(
    nodes: Nodes, links: Iterable[Link], origin: str, reading: Reading, needs_nodes: bool = False
) -> Iterator[Edge]:
    """With `needs_nodes`, an end is a key into the nodes, and means nothing if they lack it."""
    read = read_nodes(nodes, origin, reading)
    links = iter(links)
    sample = list(islice(links, _SAMPLE))
    roles = _roles(sample, origin, reading)
    ids: dict[str, str | None] = {}

    def end(node: str) -> tuple[str, str | None]:
        entity = read[node].entity if node in read else Entity(node, node)
        if node not in ids:
            if len(entity.name) > limits.LINE.value:
                raise limits.LINE.exceeded(origin)
            ids[node] = node if entity == Entity(node, node) else reading.add(entity)
        return entity.name, ids[node]

    for listed in chain(sample, links):
        link = _oriented(listed, roles)
        if needs_nodes and not (link.start in nodes and link.end in nodes):
            if not reading.dropped[_DANGLING]:
                missing = link.end if link.start in nodes else link.start
                reading.warn(f"Edges are left out if an end is not among the nodes, as {excerpt(missing)} is not.")
            reading.dropped[_DANGLING] += 1
            continue
        properties = link.properties
        relation = plain(properties.get(roles.relation or "")) or link.relation
        if is_denied(relation or "", properties, reading, origin, truth=roles.truth):
            continue
        worded_by = roles.sentence or (None if relation else roles.description)
        sentence = plain(properties.get(worded_by or "")) or None
        attributes = attributes_of(properties, {*roles.unused, worded_by or ""})
        weight = weight_of(plain(properties.get(roles.weight or "")), attributes, reading)
        has_direction = link.is_directed or bool(sentence)
        head, head_id = end(link.start)
        tail, tail_id = end(link.end)
        yield Edge(head, relation or UNNAMED, tail, weight, head_id, tail_id, attributes, sentence, has_direction)
        if not has_direction:
            reading.warn("An undirected edge is read in both directions, with a sentence that claims neither.")
            yield Edge(tail, relation or UNNAMED, head, weight, tail_id, head_id, attributes, is_directed=False)
    for node, (_, properties) in read.items():
        yield from property_edges(*end(node), properties, reading)
    if nodes and (unknown := sorted(filter(is_bare_id, ids.keys() - nodes.keys()))) and not reading.options.names:
        reading.warn(f"Ends that are not among the nodes, and so have no name: {len(unknown):,}, such as {unknown[0]}.")


def _oriented(link: Link, roles: _Roles) -> Link:
    """As its own properties say, which come before the graph's."""
    if roles.ends and not link.is_directed:
        start, end = (plain(link.properties.get(key)) for key in roles.ends)
        if {start, end} == {link.start, link.end}:
            return link._replace(start=start, end=end, is_directed=True)
    return link._replace(is_directed=is_directed(link.properties, link.is_directed))


def _roles(sample: list[Link], origin: str, reading: Reading) -> _Roles:
    rows = [link.properties for link in sample]
    keys = sorted({key for row in rows for key in row if isinstance(key, str)})
    present = {fold(key): key for key in keys}
    given = dict[str, str | None]()
    for role, name in reading.options.columns.items():
        if one_of(role, (*_EDGE_ROLES, *ROLES), "column role") in _EDGE_ROLES:
            if name != NO_COLUMN and fold(str(name)) not in present:
                raise InputError(f"there is no attribute '{name}'", suggest(str(name), keys), file=origin)
            given[role] = present.get(fold(str(name)))
    weight = given.get("weight", next((present[name] for name in NAMES["weight"] if name in present), None))
    description = given.get("description", present.get("description"))
    sentence = given.get("sentence", sentence_column([key for key in keys if key != given.get("relation")], rows))
    ends = _kept_ends(sample, keys)
    if "relation" in given or all(link.relation for link in sample):
        relation = given.get("relation")
    else:
        free = [key for key in keys if key not in (weight, description, sentence, *(ends or ()))]
        relation = relation_column(free, rows, origin, ("title", "name"))
    kind = relation or ("the edge's type" if any(link.relation for link in sample) else UNNAMED)
    worded_by = sentence or (description if kind == UNNAMED else None)
    worded = f", sentence = {worded_by}" if worded_by else ""
    reading.notes.append(f"edges: relation = {kind}{f', weight = {weight}' if weight else ''}{worded}")
    unused = {*unused_columns(keys, rows, reading), relation, weight, given.get("truth"), *(ends or ())}
    return _Roles(relation, weight, sentence, description, given.get("truth"), ends, unused)


def _kept_ends(sample: list[Link], keys: list[str]) -> tuple[str, str] | None:
    for pair in paired_ends(keys):
        start = keys[pair["head"]]
        end = keys[pair["tail"]]
        for link in sample:
            if {plain(link.properties.get(start)), plain(link.properties.get(end))} == {link.start, link.end}:
                return start, end
    return None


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
