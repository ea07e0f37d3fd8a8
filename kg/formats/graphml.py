"""GraphML files and networkx graphs. An edge's attributes are found as a table's columns are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import ParseError

from kgnli.io import limits
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.progress import log
from kgnli.io.settings import one_of
from kgnli.io.sources import Source
from kgnli.io.tables.layout import fold
from kgnli.io.tables.records import as_cell
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.table import TRIPLES, parse_weight

UNNAMED = "RelatedTo"
_ATTRIBUTES = {
    "name": ("name", "label", "title"),
    "relation": (*TRIPLES.names["relation"], "edgetype", "interaction", "title", "name"),
    "weight": TRIPLES.names["weight"],
}


def network_edges(graph: Any, origin: str, reading: Reading) -> Iterator[Edge]:
    given = {one_of(role, _ATTRIBUTES, "column role"): str(name) for role, name in reading.options.columns.items()}
    links = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    defaults = graph.graph.get("edge_default", {})
    edges = [(link[0], link[1], link[2] if len(link) == 4 else None, defaults | link[-1]) for link in links]
    on_edges = {key for *_, data in edges for key in data}
    name = _attribute("name", {key for _, data in graph.nodes(data=True) for key in data}, given, origin)
    relation, weight = (_attribute(role, on_edges, given, origin) for role in ("relation", "weight"))
    # Writers number their edges `0` or `e0`; a key with no digit is a name that somebody chose.
    keyed = relation is None and all(isinstance(key, str) and not re.search(r"\d", key) for _, _, key, _ in edges)
    if relation is None and not keyed:
        texts = {key for *_, data in edges for key, value in data.items() if isinstance(value, str)} - {"id", weight}
        if texts:
            remedy = f"Name it 'relation', or give the `columns` option (--column relation={min(texts)})."
            raise InputError(f"no attribute for the relation among {excerpt(sorted(texts))}", remedy, file=origin)
    chosen = relation or ("the edge's key" if keyed else UNNAMED)
    reading.notes.append(f"name = {name or 'the id'}, relation = {chosen}{f', weight = {weight}' if weight else ''}")
    if not graph.is_directed():
        log.warning("%s is undirected, so every edge is read in both directions", origin)

    for start, end, key, data in edges:
        ids = _text(start, origin), _text(end, origin)
        head, tail = (_text(graph.nodes[node].get(name), origin) or _text(node, origin) for node in (start, end))
        kind = _text(data.get(relation), origin) if relation else key if keyed else UNNAMED
        strength = parse_weight(as_cell(data.get(weight)), origin, None)
        yield Edge(head, kind, tail, strength, *ids)
        if not graph.is_directed():
            yield Edge(tail, kind, head, strength, *ids[::-1])


def _attribute(role: str, present: set[Any], given: Mapping[str, str], origin: str) -> str | None:
    folded = {fold(key): key for key in sorted(key for key in present if isinstance(key, str))}
    if role in given and fold(given[role]) not in folded:
        raise InputError(f"there is no attribute '{given[role]}'", suggest(given[role], folded.values()), file=origin)
    wanted = [fold(given[role])] if role in given else _ATTRIBUTES[role]
    return next((folded[name] for name in wanted if name in folded), None)


def _text(value: object, origin: str) -> str:
    text = str(as_cell(value) or "")
    if len(text) > limits.LINE.value:
        raise limits.LINE.exceeded(origin)
    return text


def _recognises(source: Source) -> bool:
    """Any XML is claimed, so that it gets this reader's error and is not taken for a table or for sentences."""
    return source.name.suffix == ".graphml" or bool(re.match(rb"\W*<(\?xml|graphml|rdf:RDF)", source.start(100)))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    import networkx as nx

    for source in files:
        with source.open() as stream:
            try:
                graph = nx.read_graphml(stream, edge_key_type=str, force_multigraph=True)
            except InputError:
                raise
            except (ParseError, nx.NetworkXError, ValueError, KeyError, RecursionError) as error:
                remedy = "Save it as GraphML again; RDF/XML as Turtle or N-Triples."
                line = error.position[0] if isinstance(error, ParseError) else None
                raise InputError(f"not valid GraphML ({error})", remedy, file=source, line=line) from None
        yield from network_edges(graph, str(source), reading)


FORMAT = Format("graphml", _recognises, _read)
