"""Gephi's own format."""

import io
from collections.abc import Iterator, Sequence

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import network_edges
from kgnli.kg.formats.xml_text import root_element, xml_chunks


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    import networkx as nx

    for source in files:
        text = "".join(xml_chunks(source, "GEXF"))
        try:
            graph = nx.read_gexf(io.BytesIO(text.encode()))
        except (nx.NetworkXError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"not valid GEXF ({error})", "Export it as GraphML.", file=source) from None
        for *_, data in graph.edges(data=True):
            data.pop("networkx_key", None)
        yield from network_edges(graph, str(source), reading)


FORMAT = Format("gexf", lambda source: source.name.suffix == ".gexf" or root_element(source) == "gexf", _read)
