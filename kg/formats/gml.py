"""The Graph Modelling Language."""

import re
from collections.abc import Iterator, Sequence

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import network_edges

_START = re.compile(r"(?m)^\s*graph\s*\[")


def _recognises(source: Source) -> bool:
    start = source.head()
    return bool(re.match(r"(\s*(#.*|(Creator|Version)\s.*)\n)*\s*graph\s*\[", start))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    import networkx as nx

    for source in files:
        text = "".join(source.lines())
        # networkx refuses two edges between the same nodes, unless the file says that it has some.
        if not re.search(r"\bmultigraph\s+\d", text):
            text = _START.sub(r"\g<0> multigraph 1", text, count=1)
        try:
            graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
        except (nx.NetworkXError, AttributeError, TypeError, RecursionError) as error:
            raise InputError(f"not valid GML ({error})", "Correct it, or export it as GraphML.", file=source) from None
        yield from network_edges(graph, str(source), reading)


FORMAT = Format("gml", _recognises, _read)
