"""Pajek's networks."""

import re
from collections.abc import Iterator, Sequence

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import Link, link_edges

_REMEDY = "Save it with *Vertices and *Arcs or *Edges, or as GraphML."


def _recognises(source: Source) -> bool:
    return bool(re.match(r"(?i)(\s*%.*\n)*\s*\*(network|vertices)\b", source.head()))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    """networkx takes all that follows the first list of edges for more of it, so each list is read alone."""
    import networkx as nx

    for source in files:
        text = "\n".join(line.strip() for line in source.lines() if line.strip() and not line.lstrip().startswith("%"))
        vertices, *lists = [part.strip() for part in re.split(r"(?mi)^(?=\*(?!network|vertices))", text)]
        nodes: dict[str, dict[str, str]] = {}
        links = []
        for part in lists:
            heading = re.match(r'(?i)\*(arcs|edges)\b(?:.*"(.*)")?', part)
            if not heading:
                raise InputError(f"Pajek's section {part.split()[0]} cannot be read", _REMEDY, file=source)
            try:
                # Under their numbers, as two vertices may have one label.
                graph = nx.parse_pajek(["*vertices 0", "*arcs", *part.splitlines()[1:]])
            except (ValueError, IndexError) as error:
                raise InputError(f"not a valid Pajek file ({error})", _REMEDY, file=source) from None
            for start, end, data in graph.edges(data=True):
                own = {"weight": data.get("weight")}
                links.append(Link(start, end, own, data.get("l") or heading[2], heading[1].lower() == "arcs"))
        for number, label in re.findall(r'(?m)^(\d+)\s+("[^"]*"|\S+)', vertices):
            nodes[number] = {"name": label.strip('"')}
        yield from link_edges(nodes, links, str(source), reading)


FORMAT = Format("pajek", _recognises, _read)
