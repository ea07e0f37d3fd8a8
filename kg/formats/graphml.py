"""GraphML, with all the graphs that a file holds."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, XMLParser

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import fold
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.columns import NAMES
from kgnli.kg.formats.directions import is_directed
from kgnli.kg.formats.networks import Link, are_names, link_edges
from kgnli.kg.formats.xml_text import root_element, xml_chunks


def _recognises(source: Source) -> bool:
    return source.name.suffix == ".graphml" or root_element(source) == "graphml"


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    """networkx reads only a file's first graph, and loses the direction of an undirected graph's edges."""
    for source in files:
        parser = XMLParser()
        for chunk in xml_chunks(source, "GraphML"):
            parser.feed(chunk)
        root = parser.close()
        keys = {key.get("id", ""): key for key in root.iterfind("{*}key")}
        if {"entity_type", "source_id"} <= {key.get("attr.name") for key in keys.values()}:
            _tidy_extracted(root)
        for graph in root.iterfind("{*}graph"):
            nodes = {node.get("id", ""): _properties(node, "node", keys) for node in graph.iterfind(".//{*}node")}
            yield from link_edges(nodes, _links(graph, keys, source), str(source), reading)
            reading.dropped["hyperedge"] += len(graph.findall(".//{*}hyperedge"))


def _tidy_extracted(root: Element) -> None:
    """LightRAG keeps the quotes that its model wrote, and joins what it wrote at different times with `<SEP>`."""

    def tidied(text: str) -> str:
        return " ".join(dict.fromkeys(re.sub(r'(?s)^"(.*)"$', r"\1", part.strip()) for part in text.split("<SEP>")))

    for element in root.iter():
        element.text = element.text and tidied(element.text)
        element.attrib = {name: tidied(text) for name, text in element.items()}


def _links(graph: Element, keys: dict[str, Element], source: Source) -> Iterator[Link]:
    edges = [(edge, usually, _properties(edge, "edge", keys)) for edge, usually in _edges(graph)]
    has_relation = any(fold(name) in NAMES["relation"] for *_, properties in edges for name in properties)
    is_keyed = not has_relation and are_names(edge.get("id") for edge, *_ in edges)
    for edge, usually, properties in edges:
        start = edge.get("source")
        end = edge.get("target")
        if start is None or end is None:
            raise InputError("not valid GraphML (an edge lacks its source or target)", "Export it again.", file=source)
        yield Link(start, end, properties, edge.get("id") if is_keyed else None, is_directed(edge.attrib, usually))


def _edges(graph: Element) -> Iterator[tuple[Element, bool]]:
    """Each with whether its graph is directed. A node may hold a graph that differs."""
    for inner in (graph, *graph.iterfind(".//{*}graph")):
        usually = is_directed({"direction": inner.get("edgedefault")})
        yield from ((edge, usually) for edge in inner.iterfind("{*}edge"))


def _properties(element: Element, kind: str, keys: dict[str, Element]) -> dict[str, str]:
    defaults = ((key, key.findtext("{*}default")) for key in keys.values() if key.get("for", "all") in (kind, "all"))
    found = {key.get("attr.name", ""): text for key, text in defaults if text and text.strip()}
    found |= {name: text for name, text in element.items() if name in ("label", "labels")}  # APOC's.
    for data in element.iterfind("{*}data"):
        name = data.get("key", "")
        if len(data):  # yEd keeps a label among the shapes.
            name = "label"
            text = data.findtext(f".//{{*}}{kind.title()}Label")
        else:
            name = keys[name].get("attr.name", name) if name in keys else name
            text = data.text
        if text and text.strip():
            found[name] = text
    return found


FORMAT = Format("graphml", _recognises, _read)
