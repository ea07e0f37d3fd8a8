"""JSON that lists nodes and edges, as networkx, D3, Cytoscape, vis.js, LangChain and Neo4j write it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import is_json, json_values
from kgnli.io.tables.layout import fold
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.columns import NAMES, paired_ends
from kgnli.kg.formats.directions import is_directed
from kgnli.kg.formats.networks import Link, are_names, link_edges
from kgnli.kg.formats.table import read_tables

Item = dict[str, Any]

_NODES = ("nodes", "vertices", "entities")
_EDGES = ("edges", "links", "relationships", "rels", "relations", "triples", "triplets")
_IDS = (
    "id",
    "key",
    "identity",
    "elementId",
    "_id",
    "uid",
    "entity_id",
    "node_id",
    "name",
    "entity_name",
    "title",
    "label",
)
_LISTS = (*_NODES, *_EDGES[:5])  # A list of triples alone is a table.
_NESTED = ("data", "attributes", "properties", "metadata")
_SIGNS = re.compile(
    rf'"({"|".join(_LISTS)}|elements|segments)"\s*:\s*[\[{{]|"labels"\s*:\s*\['
    r'|"type"\s*:\s*"(node|relationship|entity)"|"(tail|target|object)"\s*:\s*\{\s*"[^\d"]'
)


def _recognises(source: Source) -> bool:
    return is_json(source) and bool(_SIGNS.search(source.head(1 << 16)))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    """Nodes that come in a file of their own serve the files that have none."""
    graphs = {source: Graph(value for _, value in json_values(source)) for source in files}
    alone = [node for graph in graphs.values() if not graph.edges for node in graph.nodes]
    for source, graph in graphs.items():
        if graph.edges:
            graph.nodes[:0] = alone
            yield from graph.read(source, reading)
        elif not graph.nodes or not any(each.edges for each in graphs.values()):
            yield from read_tables([source], reading)


class Graph:
    """The nodes and edges at any depth of some JSON values, as a query's result has them in rows and paths."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.nodes: list[Item] = []
        self.edges: list[Any] = []
        self._is_directed = True
        for value in values:
            self._gather(value)

    def _gather(self, value: Any) -> None:
        if isinstance(value, list):
            for item in value:
                self._gather(item)
        elif not isinstance(value, dict) or (value.keys() & _LISTS and _ends(value)):  # Or a row of a table.
            return
        elif any(isinstance(value.get(key), list | dict) for key in _LISTS):
            options = value.get("options")  # graphology's.
            self._is_directed &= is_directed(value) and is_directed(options if isinstance(options, dict) else {})
            for key in _NODES:
                self.nodes += _listed_nodes(value.get(key))
            found = [list(each.values()) if isinstance(each, dict) else each for each in map(value.get, _EDGES)]
            lists = [each for each in found if each and isinstance(each, list)]
            # kg-gen has the edges in `relations`, and only their names in `edges`.
            for edges in [each for each in lists if not isinstance(each[0], str)] or lists:
                self.edges += edges
        elif _is_edge(value):
            self.edges.append(value)
        elif value.get("type") in ("node", "entity") or (
            isinstance(value.get("labels"), list) and "properties" in value
        ):
            self.nodes.append(value)
        elif isinstance(value.get("data"), dict) and value["data"].keys() & {"id", "source"}:  # Cytoscape's elements.
            (self.edges if "source" in value["data"] else self.nodes).append(value)
        else:
            self._gather(list(value.values()))

    def read(self, source: Source, reading: Reading) -> Iterator[Edge]:
        nodes: dict[str, Item] = {}

        def add(node: Item) -> str:
            identifier, properties = _node(node)
            nodes.setdefault(identifier, {}).update(properties)
            return identifier

        listed = list(map(add, self.nodes))
        links = [self._link(edge, add, source) for edge in self.edges]
        ends = {end for link in links for end in link[:2]}
        if not ends <= nodes.keys():
            others = {plain(node.get(key)): known for known, node in nodes.items() for key in ("title", "name")}
            if all(end.isdecimal() and int(end) < len(listed) for end in ends):  # D3 counts places in the list.
                others = {str(at): identifier for at, identifier in enumerate(listed)}
            known = {end: others.get(end, end) for end in ends if ends.isdisjoint(nodes) or end not in nodes}
            links = [
                link._replace(start=known.get(link[0], link[0]), end=known.get(link[1], link[1])) for link in links
            ]
        has_relation = any(
            link.relation or any(fold(key) in NAMES["relation"] for key in link.properties) for link in links
        )
        if not has_relation and are_names(link.properties.get("key") for link in links):
            links = [link._replace(relation=link.properties["key"]) for link in links]
        return link_edges(nodes, links, str(source), reading)

    def _link(self, edge: Any, add: Any, source: Source) -> Link:
        if isinstance(edge, list) and len(edge) in (2, 3):
            relation = plain(edge[1]) if len(edge) == 3 else None
            return Link(plain(edge[0]), plain(edge[-1]), {}, relation, self._is_directed)
        outer = dict(edge) if isinstance(edge, dict) else {}
        inner = {
            key: value
            for name in _NESTED
            if isinstance(outer.get(name), dict)
            for key, value in outer.pop(name).items()
        }
        ends = _ends(outer)
        if not ends:
            outer = inner | outer
            inner = {}
        ends = ends or _ends(outer)
        if not ends:
            remedy = "Give each edge a `source` and a `target`."
            raise InputError(f"the edge {excerpt(edge, 100)} has no ends", remedy, file=source)
        start, end = (add(node) if isinstance(node, dict) else _id(node) for node in map(outer.pop, ends))
        if outer.get("type") in ("relationship", "relation", "edge"):
            del outer["type"]
        outer = {
            key: value for key, value in outer.items() if key != "identity" and not key.lower().endswith("elementid")
        }
        # A property named `type` or `label` is not the edge's own.
        own = next((key for key in ("label", "type") if inner and isinstance(outer.get(key), str)), None)
        relation = outer.pop(own) if own and not any(fold(key) in NAMES["relation"][:10] for key in outer) else None
        return Link(start, end, inner | outer, relation, self._is_directed)


def _ends(edge: Item) -> tuple[str, str] | None:
    keys = list(edge)
    found = next(paired_ends(keys), None)
    if not found:
        return None
    return keys[found.get("head_id", found["head"])], keys[found.get("tail_id", found["tail"])]


def _is_edge(row: Item) -> bool:
    """One that says so, or that holds its two nodes and is no part of a Neo4j path."""
    if row.get("type") in ("relationship", "relation", "edge") or row.keys() >= {"start", "end", "type"}:
        return True
    is_path = "segments" in row or isinstance(row.get("relationship"), dict)
    ends = not is_path and sum(isinstance(value, dict) for value in row.values()) > 1 and _ends(row)
    return bool(ends and all(isinstance(row[end], dict) and row[end].keys() & _IDS for end in ends))


def _listed_nodes(nodes: Any) -> list[Item]:
    if isinstance(nodes, dict):
        return [{"id": key, **(node if isinstance(node, dict) else {"name": node})} for key, node in nodes.items()]
    return [node if isinstance(node, dict) else {"id": node} for node in nodes] if isinstance(nodes, list) else []


def _id(value: Any) -> str:
    return "::".join(map(plain, value)) if isinstance(value, list) else plain(value)


def _node(node: Item) -> tuple[str, Item]:
    outer = {key: value for key, value in node.items() if key != "type" or value not in ("node", "entity")}
    inner = {
        key: value for name in _NESTED if isinstance(outer.get(name), dict) for key, value in outer.pop(name).items()
    }
    if "identifier" in outer and "kind" in outer:  # Hetionet's.
        outer["id"] = [outer["kind"], outer["identifier"]]
    for place in (outer, inner):
        key = next((key for key in _IDS if place.get(key) is not None), None)
        if key:
            identifier = _id(place.pop(key) if key in _IDS[:6] else place[key])
            return identifier, inner | outer
    return "", {}


FORMAT = Format("node-link", _recognises, _read)
