"""Gephi's own format."""

import io
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import network_edges
from kgnli.kg.formats.xml_text import root_element, xml_chunks


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    import networkx as nx

    for source in files:
        root = ElementTree.fromstring("".join(xml_chunks(source, "GEXF")))
        undirected = _make_directed(root)
        try:
            graph = nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))
        except (nx.NetworkXError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"not valid GEXF ({error})", "Export it as GraphML.", file=source) from None
        for *_, data in graph.edges(data=True):
            data.pop("networkx_key", None)
            data["directed"] = data.get("id") not in undirected
        yield from network_edges(graph, str(source), reading)


def _make_directed(root: ElementTree.Element) -> set[str]:
    """networkx refuses a graph that has both kinds of edge, so it is shown one. Returns the ids of the undirected."""
    undirected = set()
    for graph in root.iterfind("{*}graph"):
        usually = graph.get("defaultedgetype", "undirected")
        graph.set("defaultedgetype", "directed")
        for number, edge in enumerate(graph.iterfind(".//{*}edge")):
            edge.set("id", str(number))
            if edge.get("type", usually) == "undirected":
                undirected.add(str(number))
            edge.set("type", "mutual" if edge.get("type", usually) == "mutual" else "directed")
    return undirected


FORMAT = Format("gexf", lambda source: source.name.suffix == ".gexf" or root_element(source) == "gexf", _read)
